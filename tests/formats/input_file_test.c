#include "formats/input_file.h"

#include <sys/stat.h>
#include <unistd.h>

#include "compress.h"
#include "data/label_file.h"

#define TABLE "a,b\n1,2.5\n3,4.5\n5,6.5\n"
#define MEMBERS SETTINGS

static void expect_table(const char *path, const char *memory) {
    const loaded_rows *read = load_rows(path, SETTINGS("run.memory", memory));
    OK(read);
    ck_assert_uint_eq(read->rows, 3);
    for (size_t i = 0; i < 6; i++)
        ck_assert_double_eq(read->features[i], ((double[]){1, 2.5, 3, 4.5, 5, 6.5})[i]);
}

static void write_array(const char *path) {
    write_npy(path, "{'descr': '<f4', 'fortran_order': False, 'shape': (3, 2)}",
              (float[]){1, 2.5F, 3, 4.5F, 5, 6.5F}, 24);
}

TESTS(tables_arrays_and_labels_are_read_from_every_container, COMPRESSION_COUNT) {
    setenv("XDG_CACHE_HOME", "cache", true);
    write_text("table", TABLE);
    write_array("npy");
    write_idx("idx", (ae_tensor){AE_F64, 2, {3, 2}, NULL}, (double[]){1, 2.5, 3, 4.5, 5, 6.5});
    for (const char *const *path = SETTINGS("table", "npy", "idx"); *path; path++) {
        compress_file(*path, (ae_compression)_i);
        expect_table(*path, "auto");
        expect_table(*path, "1K");
    }
    write_compressed("labels", (ae_compression)_i, "kind\noak\nelm\noak\n", 17);
    ae_data *labels =
        ae_labels_read("labels", &(ae_data){.path = "table", .rows = 3, .budget = SIZE_MAX}, &error);
    OK(labels);
    ck_assert_str_eq(ae_data_name(labels, 0), "kind");
    ae_data_free(labels);
}

/* Reads in pieces of random sizes. It gives false on an error, and else whether the bytes are these. */
static bool gives(const char *path, const unsigned char *expected, size_t size, bool *same) {
    static unsigned char piece[70000];
    ae_input_file file;
    bool ok = ae_input_file_open(&file, path, &error);
    size_t done = 0;
    *same = true;
    for (size_t got = 1, turn = 1; ok && got; done += got, turn++) {
        ok = ae_input_file_read(&file, piece, 1 + (turn * size * 7919) % (turn % 2 ? 700 : sizeof piece),
                                &got, &error);
        *same = *same && done + got <= size && memcmp(piece, expected + done, got) == 0;
    }
    *same &= done == size;
    ae_input_file_close(&file);
    return ok;
}

static unsigned char *random_digits(uint64_t seed, size_t size) {
    const double *values = random_values(seed, size, '0', '9');
    unsigned char *bytes = scratch(size, 1);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (unsigned char)values[i];
    return bytes;
}

TESTS(any_bytes_come_back_in_pieces_of_any_size, COMPRESSION_COUNT) {
    const size_t sizes[] = {0, 1, AE_START_BYTES - 1, AE_START_BYTES, AE_START_BYTES + 1, 1 << 16, 400001};
    for (size_t i = 0; i < AE_COUNT(sizes); i++) {
        const unsigned char *bytes = random_digits(i, sizes[i]);
        bool same;
        write_compressed("t", (ae_compression)_i, bytes, sizes[i]);
        OK(gives("t", bytes, sizes[i], &same));
        ck_assert(same);
    }
}

TESTS(joined_streams_are_one_file_and_other_bytes_after_them_are_refused, AE_ZSTD) {
    const ae_compression compression = (ae_compression)(_i + 1);
    bool same;
    write_repeated("t", compression, "12", 2, 3);
    OK(gives("t", (const unsigned char *)"121212", 6, &same));
    ck_assert(same);
    for (const char *const *tail = SETTINGS("\n", "\x1F", "7,8\n9,10\n11,12\n13,14\n"); *tail; tail++) {
        write_compressed("t.z", compression, TABLE, strlen(TABLE));
        put_bytes("t.z", "ab", *tail, strlen(*tail));
        REFUSED(load_rows("t.z", NULL), "t.z ");
        MENTIONS(error.message, AE_COPY_AGAIN);
    }
}

TESTS(a_container_cut_anywhere_is_refused_by_name, AE_ZIP) {
    size_t size;
    write_compressed("whole", (ae_compression)(_i + 1), TABLE, strlen(TABLE));
    const unsigned char *bytes = read_bytes("whole", &size);
    while (--size >= 14) { /* an empty bzip2 stream is that long */
        put_bytes("cut", "wb", bytes, size);
        REFUSED(load_rows("cut", NULL), "cut is ");
        MENTIONS(error.message, "truncated");
    }
}

/* libarchive writes zstd with no checksum. */
TESTS(a_changed_bit_never_changes_the_content_in_silence, 5) {
    enum { SIZE = 150 };
    const unsigned char *content = random_digits(1, SIZE);
    put_bytes("content", "wb", content, SIZE);
    if (_i < 3)
        write_compressed("whole", (ae_compression)(_i + 1), content, SIZE);
    else
        write_zip("whole", _i == 3 ? "compression=store" : "compression=deflate", MEMBERS("rows", "content"));
    size_t size, refusals = 0;
    unsigned char *bytes = read_bytes("whole", &size);
    for (size_t i = 10; i < size; i++) {
        bool same;
        bytes[i] ^= 1 << i % 8;
        put_bytes("changed", "wb", bytes, size);
        bytes[i] ^= 1 << i % 8;
        const bool read = gives("changed", content, SIZE, &same);
        ck_assert_msg(!read || same, "byte %zu", i);
        refusals += !read;
    }
    ck_assert_uint_gt(refusals, SIZE / 3);
}

TEST(a_wrong_checksum_is_blamed_before_the_rows_that_it_spoils) {
    size_t size;
    write_text("rows", "a,b\n1,2\n3\n");
    for (size_t i = 0; i < 20; i++)
        put_bytes("rows", "ab", random_digits(i, 4000), 4000), put_bytes("rows", "ab", ",1\n", 3);
    for (size_t i = 0; i < 2000; i++)
        put_bytes("rows", "ab", "1,2\n", 4);
    compress_file("rows", AE_GZIP);
    REFUSED(load_rows("rows", NULL), "rows:3:");
    unsigned char *bytes = read_bytes("rows", &size);
    bytes[size - 8] ^= 1;
    put_bytes("rows", "wb", bytes, size);
    REFUSED(load_rows("rows", NULL), "rows is a gzip file that is damaged (incorrect data check)");
}

TEST(a_zip_holds_one_table_despite_folders_and_clutter) {
    write_text("table", TABLE);
    write_text("other", "no table");
    write_zip("a.zip", "",
              MEMBERS("données/", "", "données/.DS_Store", "other", "README.md", "other", "données/été.csv",
                      "table", "__MACOSX/", "", "__MACOSX/données/._été.csv", "other", "données/Thumbs.db",
                      "other", "LICENSE", "other"));
    expect_table("a.zip", "auto");
    write_zip("a.zip", "zip64", MEMBERS("./licenses.csv", "table"));
    expect_table("a.zip", "auto");
}

TEST(a_zip_without_exactly_one_table_says_what_it_has) {
    write_text("table", TABLE);
    write_zip("a.zip", "", MEMBERS("train.csv", "table", ".DS_Store", "table", "été/\033[2J.csv", "table"));
    REFUSED(load_rows("a.zip", NULL),
            "a.zip holds 2 files, and aetrain reads one: 'train.csv', 'été/\\x1b[2J.csv'.");
    const char *many[2 * 15 + 1] = {0};
    for (size_t i = 0; i < 15; i++) {
        many[2 * i] = &"abcdefghijklmno.png"[i];
        many[2 * i + 1] = "table";
    }
    write_zip("a.zip", "", many);
    REFUSED(load_rows("a.zip", NULL), "'lmno.png' and 3 more");
    write_zip("a.zip", "", MEMBERS("empty/", ""));
    REFUSED(load_rows("a.zip", NULL), "a.zip is a ZIP archive that holds no data file");
    write_zip("a.zip", "encryption=zipcrypt", MEMBERS("secret.csv", "table"));
    REFUSED(load_rows("a.zip", NULL), "a.zip is a ZIP archive that aetrain cannot read");
}

TEST(an_npz_of_one_array_is_read_and_one_of_several_lists_them) {
    write_array("x");
    write_text("y", "short");
    write_zip("a.npz", "compression=store", MEMBERS("arr_0.npy", "x"));
    expect_table("a.npz", "1K");
    write_zip("a.npz", "", MEMBERS("y.npy", "y", "X.npy", "x"));
    REFUSED(load_rows("a.npz", NULL), "a.npz holds 2 arrays, and aetrain reads one: 'y', 'X'.");
    MENTIONS(error.message, "/a.npz')['X'])");
}

TESTS(a_file_that_is_compressed_twice_is_refused, AE_ZIP *AE_ZIP) {
    write_compressed("t", (ae_compression)(1 + _i % AE_ZIP), TABLE, strlen(TABLE));
    compress_file("t", (ae_compression)(1 + _i / AE_ZIP));
    REFUSED(load_rows("t", NULL), "t is compressed twice");
}

TEST(a_compressed_picture_is_to_be_unpacked) {
    write_compressed("a.png.gz", AE_GZIP, "\x89PNG\r\n\x1A\n", 8);
    REFUSED(load_rows("a.png.gz", NULL), "a.png.gz is a gzip file that holds a picture");
}

/* libarchive has no codec of its own for these, and would start the program of that name. */
TESTS(no_other_program_is_started, 2 * COMPRESSION_COUNT) {
    static const char STARTS[][32] = {"LRZI\0\6", "GRZipII\0\2\4:)"};
    char folder[PATH_MAX];
    for (const char *const *name = SETTINGS("lrzip", "grzip", "gzip", "bzip2", "xz", "zstd"); *name; name++) {
        write_text(*name, "#!/bin/sh\n: >started\n");
        ck_assert_int_eq(chmod(*name, 0755), 0);
    }
    setenv("PATH", getcwd(folder, sizeof folder), true);
    write_compressed("t", (ae_compression)(_i / 2), STARTS[_i % 2], sizeof *STARTS);
    REFUSED(load_rows("t", NULL), "t:1: there is a zero byte");
    ck_assert_int_ne(access("started", F_OK), 0);
}
