#include "formats/encoding.h"

#include "compress.h"
#include "data/dataset.h"

static void write_encoded(const char *path, const char *encoding, const char *text) {
    size_t left = strlen(text), room = 4 * left + 16;
    char *from = (char *)text, *bytes = scratch(room, 1), *to = bytes;
    iconv_t converter = iconv_open(encoding, "UTF-8");
    ck_assert(iconv(converter, &from, &left, &to, &room) == 0 &&
              iconv(converter, NULL, NULL, &to, &room) == 0);
    iconv_close(converter);
    put_bytes(path, "wb", bytes, (size_t)(to - bytes));
}

static const struct {
    const char *encoding, *letters[4];
} ALPHABETS[] = {
    {"UTF-8", {"a", "é", "€", "😀"}},        {"UTF-16", {"a", "é", "€", "😀"}},
    {"UTF-16BE", {"a", "é", "€", "😀"}},     {"UTF-32", {"a", "é", "€", "😀"}},
    {"GB18030", {"a", "中", "é", "😀"}},     {"Shift_JIS", {"a", "表", "ｱ", "ソ"}},
    {"ISO-2022-JP", {"a", "表", "1", "ソ"}}, {"cp1252", {"a", "é", "€", "ß"}},
    {"CP1258", {"a", "ế", "e", "o"}},
};

/* Characters fall on every side of the chunks' edges. The last pass is past what can be kept. */
TESTS(random_text_comes_back_as_utf8_on_every_pass, AE_COUNT(ALPHABETS)) {
    enum { LETTERS = 100000 };
    const double *draws = random_values((uint64_t)_i, LETTERS, 0, 4);
    char *text = scratch(4 * LETTERS + 2, 1), *end = text, chunk[AE_CHUNK_BYTES + 1];
    for (size_t i = 0; i < LETTERS; i++)
        end = stpcpy(end, ALPHABETS[_i].letters[(size_t)draws[i]]);
    *end++ = 'e';
    write_encoded("t", ALPHABETS[_i].encoding, text);
    compress_file("t", (ae_compression)(_i % COMPRESSION_COUNT));
    ae_text_file file;
    OK(ae_text_file_open(&file, "t", ALPHABETS[_i].encoding, &error));
    ae_text_file_peek(&file, chunk, 1);
    for (size_t pass = 0; pass < 3; pass++) {
        const char *next = text;
        file.last_pass = pass < 2;
        ae_text_file_rewind(&file);
        for (size_t size; (size = ae_text_file_read(&file, chunk)); next += size)
            ck_assert(size <= (size_t)(end - next) && memcmp(chunk, next, size) == 0);
        OK(ae_text_file_check(&file, 1, &error));
        ck_assert_ptr_eq(next, end);
    }
    ae_text_file_close(&file);
}

static ae_data *read_in(const char *path, const char *encoding) {
    return ae_data_read(
        path, (ae_read_options){.decimal = AE_DECIMAL_COUNT, .encoding = encoding, .budget = SIZE_MAX},
        &error);
}

static void expect_towns(const char *encoding) {
    ae_data *data = read_in("t", encoding);
    OK(data);
    ck_assert(data->kind == AE_DATA_TABLE && data->rows == 2 && data->columns == 2);
    ck_assert_str_eq(ae_data_name(data, 0), "Größe");
    ae_data_free(data);
}

#define TOWNS "Größe\tOrt\r\n1\tKöln\r\n2\tZürich\r\n"

static const char *const WIDE[][2] = {
    {"UTF-16LE", "UTF-16"}, {"UTF-16BE", "UTF-16"}, {"UTF-32LE", "UTF-32"}, {"UTF-32BE", "UTF-32"}};

TESTS(wide_text_is_refused_with_the_setting_that_reads_it, 2 * AE_COUNT(WIDE)) {
    const char *written = WIDE[_i / 2][0], *advised = WIDE[_i / 2][_i % 2];
    write_encoded("t", written, _i % 2 ? AE_BOM TOWNS : TOWNS);
    REFUSED(read_in("t", NULL), "t starts like text in");
    ck_assert_str_eq(strstr(error.message, "data.encoding = ") + strlen("data.encoding = "), advised);
    expect_towns(advised);
    expect_towns(written);
}

TEST(a_later_zero_byte_names_the_key_too) {
    put_bytes("t", "wb", "a,b\n1,2\n3,\0\n", 12);
    REFUSED(read_in("t", NULL), "t:3: there is a zero byte");
    MENTIONS(error.message, "data.encoding");
}

TEST(a_byte_order_mark_of_another_encoding_is_refused) {
    write_text("t", AE_BOM TOWNS);
    expect_towns("utf8");
    expect_towns("");
    REFUSED(read_in("t", "cp1252"), "set data.encoding = UTF-8");
    write_encoded("t", "UTF-16LE", AE_BOM TOWNS);
    REFUSED(read_in("t", "UTF-16BE"), "set data.encoding = UTF-16");
    REFUSED(read_in("t", "latin1"), "set data.encoding = UTF-16");
}

TEST(an_unknown_encoding_is_named) {
    write_text("t", TOWNS);
    REFUSED(read_in("t", "klingon"), "cannot read t: data.encoding is 'klingon'");
}

TESTS(binary_formats_are_told_by_their_own_bytes, 2) {
    const char *encoding = _i ? "UTF-32BE" : "UTF-16";
    write_idx("idx", (ae_tensor){AE_U8, 1, {3}, NULL}, (double[]){1, 2, 3});
    write_npy("npy.gz", "{'descr': '|u1', 'fortran_order': False, 'shape': (3,)}", "\1\2\3", 3);
    for (const char *const *path = SETTINGS("idx", "npy.gz"); *path; path++) {
        ae_data *data = read_in(*path, encoding);
        OK(data);
        ck_assert(data->kind == AE_DATA_ARRAY && data->rows == 3);
        ck_assert_double_eq(ae_values_get(&data->values, 2, 0), 3);
        ae_data_free(data);
    }
    write_encoded("t", encoding, "{\"a\": 1}\n{\"a\": 2}\n");
    REFUSED(read_in("t", encoding), "JSON Lines");
}

static const struct {
    const char *encoding, *bytes;
    size_t size;
    const char *problem;
} FAULTS[] = {
    {"cp1252", "1,\x81\r\n", 5, "the byte 0x81 here starts no character of cp1252"},
    {"UTF-8", "\xFC,1\r\n", 5, "the byte 0xFC here starts no character of UTF-8"},
    {"UTF-16LE", "\1\xDC,\0", 4, "the byte 0x01 here starts no character of UTF-16LE"},
    {"UTF-16LE", "1\0,\0\1\xD8", 6, "the file ends within a character of UTF-16LE"},
    {"UTF-16BE", "\0", 1, "the file ends within a character of UTF-16BE"},
    {"Shift_JIS", "1,\x95", 3, "the file ends within a character of Shift_JIS"},
};

TESTS(an_invalid_or_cut_off_character_is_refused_with_its_line, AE_COUNT(FAULTS)) {
    const double *draws = random_values((uint64_t)_i, 6, 0, 1);
    for (size_t turn = 0; turn < 6; turn++) {
        const size_t lines = (size_t)pow(20000, draws[turn]);
        char *text = scratch(lines + 1, 5), place[128];
        for (size_t i = 0; i < lines; i++)
            memcpy(text + 5 * i, "1,1\r\n", 6);
        write_encoded("t", FAULTS[_i].encoding, text);
        put_bytes("t", "ab", FAULTS[_i].bytes, FAULTS[_i].size);
        snprintf(place, sizeof place, "t:%zu: %s", lines + 1, FAULTS[_i].problem);
        REFUSED(read_in("t", FAULTS[_i].encoding), place);
    }
}
