#include "support.h"

static const unsigned MAXVALS[] = {1, 15, 100, 255, 256, 4095, 65535};

static void write_sample(FILE *file, bool plain, unsigned maxval, unsigned sample) {
    if (plain) {
        fprintf(file, sample % 3 ? "%u " : "%u\r\n", sample);
        return;
    }
    if (maxval > 255)
        fputc((int)(sample / 256), file);
    fputc((int)(sample % 256), file);
}

TESTS(random_samples_come_back_on_the_scale_of_bytes, 4 * AE_COUNT(MAXVALS)) {
    const unsigned maxval = MAXVALS[_i / 4];
    const bool plain = _i % 2, colour = _i / 2 % 2;
    const size_t count = colour ? 3 * 5 * 7 : 5 * 7;
    const double *draws = random_values((uint64_t)_i, count, 0, maxval + 1);
    FILE *file = fopen("picture", "wb");
    fprintf(file, "P%d\n# made by a test, 1 2\n7 5 # wide, high\n%u\n", (plain ? 2 : 5) + colour, maxval);
    for (size_t i = 0; i < count; i++)
        write_sample(file, plain, maxval, (unsigned)draws[i]);
    ck_assert_int_eq(fclose(file), 0);
    const loaded_rows *read = load_rows("picture", NULL);
    OK(read);
    ck_assert(read->schema.image.width == 7 && read->schema.features == count);
    for (size_t i = 0; i < count; i++) {
        const double exact = floor(draws[i]) * 255 / maxval;
        ck_assert_double_eq_tol(read->features[i], maxval > 255 ? exact : round(exact), 1e-4);
    }
}

TESTS(one_is_black_in_a_pbm, 2) {
    write_text("a.pbm", _i ? "P4\n9\n2\n\x80\xFF\x7F\x7F" : "P1 9 2\n100000001\n0 1 1 1 1 1 1 1 0");
    const loaded_rows *read = load_rows("a.pbm", NULL);
    OK(read);
    for (size_t i = 0; i < 18; i++)
        ck_assert_double_eq(read->features[i], "100000001011111110"[i] == '1' ? 0 : 255);
}

TESTS(a_copy_in_text_mode_gives_the_same_samples, 2) {
    write_text("a.pgm", _i ? "P5\r\n4 1\r\n255\r\n\r\n\r\r\na" : "P5\r\n4 1\r\n255\r\n\n\r\na");
    const loaded_rows *read = load_rows("a.pgm", NULL);
    OK(read);
    for (size_t i = 0; i < 4; i++)
        ck_assert_double_eq(read->features[i], "\n\r\na"[i]);
}

TEST(raw_samples_may_look_like_spaces_and_comments) {
    write_text("a.pgm", "P5 3 1 255\n\n# \n");
    const loaded_rows *read = load_rows("a.pgm", NULL);
    OK(read);
    for (size_t i = 0; i < 3; i++)
        ck_assert_double_eq(read->features[i], ((double[]){'\n', '#', ' '})[i]);
}

static const char *const FAULTS[][2] = {
    {"P5 2 2 255\nabc", "row 1 (from 0) is cut short"},
    {"P5 1 1 256\n\1", "row 0 (from 0) is cut short"},
    {"P4 9 1\na", "row 0 (from 0) is cut short"},
    {"P2 1 2 9\n1 -1\n", "row 1 (from 0) has text that is no sample"},
    {"P1 2 1\n02\n", "row 0 (from 0) has text that is no sample"},
    {"P2 1 1 9\n10", "has the sample 10, and its maxval is 9"},
    {"P5 1 1 255\nab", "more samples than its header promises"},
    {"P5 1 1 255\naP5 1 1 255\nb", "several pictures"},
    {"P5\r\n3 1\r\n255\r\n\r\n\r\n", "changed to CR LF as if it were text, in a way that cannot be undone"},
    {"P5 0 1 255\n", "its sides must be at least 1"},
    {"P5 1 1 65536\nab", "its maxval from 1 to 65535"},
    {"P5 1 1.5 255\na", "its header is not whole numbers"},
    {"P5 18446744073709551617 1 255\na", "its header is not whole numbers"},
    {"P6 100000 100000 255\n", "the limit is 268435456"},
};

TESTS(a_faulty_file_is_explained, AE_COUNT(FAULTS)) {
    write_text("a.pnm", FAULTS[_i][0]);
    REFUSED(load_rows(".", NULL), FAULTS[_i][1]);
    MENTIONS(error.message, "a.pnm ");
}
