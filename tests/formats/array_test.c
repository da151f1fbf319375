#include <sys/stat.h>
#include <unistd.h>

#include "support.h"

static void expect_rows(const char *path, const char *memory, size_t rows, const double *values,
                        size_t count) {
    const loaded_rows *read = load_rows(path, SETTINGS("run.memory", memory));
    OK(read);
    ck_assert_uint_eq(read->rows, rows);
    ck_assert_uint_eq(read->rows * read->schema.features, count);
    for (size_t i = 0; i < count; i++)
        ck_assert_double_eq(read->features[i], values[i]);
}

TESTS(every_idx_type_is_read_plain_compressed_and_mapped, 2 * (AE_F64 + 1)) {
    static const double EXTREMES[][2] = {{0, 255},       {-128, 127},  {-32768, 258}, {-2147483648.0, 66051},
                                         {-0.375, 1e10}, {-0.1, 1e300}};
    const ae_type type = (ae_type)(_i / 2);
    const char *path = _i % 2 ? "a.gz" : "a";
    const double values[18] = {EXTREMES[type][0], 1, 2, 3, 4, [17] = EXTREMES[type][1]};
    write_idx(path, (ae_tensor){type, 2, {2, 9}, NULL}, values);
    expect_rows(path, "auto", 2, values, 18);
    expect_rows(path, "1K", 2, values, 18);
}

static const struct {
    const char *code, *little_endian;
    double value;
} ELEMENTS[] = {
    {"b1", "\x01", 1},
    {"u1", "\xFE", 254},
    {"i1", "\xFE", -2},
    {"u2", "\x01\xFF", 65281},
    {"i2", "\x01\xFF", -255},
    {"u4", "\x01\0\0\xFF", 4278190081.0},
    {"i4", "\x01\0\0\xFF", -16777215},
    {"u8", "\0\0\0\0\0\0\0\x80", 0x1p63},
    {"i8", "\xFE\xFF\xFF\xFF\xFF\xFF\xFF\xFF", -2},
    {"f2", "\x80\xC1", -2.75},
    {"f2", "\x03\0", 0x3p-24},
    {"f4", "\0\0\x30\xC0", -2.75},
    {"f8", "\0\0\0\0\0\0\x06\xC0", -2.75},
#ifdef __x86_64__
    {"f16", "\0\0\0\0\0\0\0\xB0\0\xC0\0\0\0\0\0", -2.75},
#endif
};

TESTS(every_npy_type_is_read_in_either_byte_order, 2 * AE_COUNT(ELEMENTS)) {
    const char *code = ELEMENTS[_i / 2].code;
    const size_t size = strtoul(code + 1, NULL, 10);
    char dictionary[96], bytes[32] = {0};
    for (size_t i = 0; i < size; i++)
        bytes[size + i] = ELEMENTS[_i / 2].little_endian[_i % 2 ? size - 1 - i : i];
    snprintf(dictionary, sizeof dictionary, "{'shape': (2L,), \"descr\": \"%c%s\", 'fortran_order':False}",
             "<>"[_i % 2], code);
    write_npy("a.npy", dictionary, bytes, 2 * size);
    expect_rows("a.npy", "auto", 2, (double[]){0, ELEMENTS[_i / 2].value}, 2);
}

TESTS(column_major_arrays_are_flattened_as_numpy_would, 2) {
    const char *path = _i ? "a.npy.gz" : "a.npy";
    unsigned char stored[2 * 3 * 4];
    double expected[sizeof stored];
    for (size_t i = 0; i < sizeof stored; i++) {
        expected[i] = (double)i;
        stored[i / 12 + 2 * (i / 4 % 3) + 6 * (i % 4)] = (unsigned char)i;
    }
    write_npy(path, "{'descr': '|u1', 'fortran_order': True, 'shape': (2, 3, 4), }\n", stored, sizeof stored);
    expect_rows(path, "auto", 2, expected, sizeof stored);
    expect_rows(path, "1K", 2, expected, sizeof stored);
}

TESTS(a_file_cut_anywhere_is_refused_by_name, 3) {
    const char *path = (const char *[]){"cut.idx", "cut.gz", "cut.npy"}[_i];
    struct stat status;
    write_crosses(path, 5, 1);
    if (_i == 2)
        write_npy(path, "{'descr': '<f4', 'fortran_order': False, 'shape': (2,)}", (float[]){1, 2}, 8);
    ck_assert_int_eq(stat(path, &status), 0);
    for (off_t size = status.st_size; size-- > (_i ? 6 : 1);) {
        ck_assert_int_eq(truncate(path, size), 0);
        REFUSED(load_rows(path, NULL), path);
    }
}

static const char *const BAD_HEADERS[][2] = {
    {"{'descr': '|O', 'fortran_order': False, 'shape': (1,)}", "pickled"},
    {"{'descr': '<c8', 'fortran_order': False, 'shape': (1,)}", "complex"},
    {"{'descr': [('a', '<f8')], 'fortran_order': False, 'shape': (1,)}", "named fields"},
    {"{'descr': '<f8', 'fortran_order': False, 'shape': ()}", "single number"},
    {"{'descr': '<f8', 'fortran_order': False, 'shape': (-1,)}", "damaged"},
    {"{'descr': '<f8', 'shape': (1,)}", "damaged"},
    {"{'descr': '<f8', 'fortran_order': False, 'shape': (1, 99999999999999999999)}", "limits"},
    {"{'descr': '<f8', 'fortran_order': False, 'shape': (1,1,1,1,1,1,1,1,1)}", "8 dimensions"},
};

TESTS(an_unusable_npy_header_is_explained, AE_COUNT(BAD_HEADERS)) {
    write_npy("a.npy", BAD_HEADERS[_i][0], &(double){1}, 8);
    REFUSED(load_rows("a.npy", NULL), BAD_HEADERS[_i][1]);
}

TEST(a_header_is_not_believed) {
    write_idx("huge", (ae_tensor){AE_F64, 2, {1000000000, 1000000}, NULL}, NULL);
    REFUSED(load_rows("huge", NULL), "truncated");
    write_idx("wide", (ae_tensor){AE_U8, 4, {1, UINT32_MAX, UINT32_MAX, UINT32_MAX}, NULL}, NULL);
    REFUSED(load_rows("wide", NULL), "limits");
    write_idx("empty", (ae_tensor){AE_U8, 2, {0, 5}, NULL}, NULL);
    REFUSED(load_rows("empty", NULL), "no values");
    OK(ae_write_bytes("long", "\0\0\x08\x01\0\0\0\x01xy", 10, &error));
    REFUSED(load_rows("long", NULL), "more than");
    OK(ae_write_bytes("deep", "\x93NUMPY\2\0\0\0\0\x7F", 12, &error));
    REFUSED(load_rows("deep", NULL), "the limit is 65536");
    write_text("book.xlsx", "PK\3\4");
    REFUSED(load_rows("book.xlsx", NULL), "ZIP archive");
    REFUSED(load_rows("absent-idx3-ubyte", NULL), "fetch-mnist.sh");
    REFUSED(load_rows("/dev/null", NULL), "save it as a file");
}
