#include <sys/stat.h>

#include "compress.h"
#include "data/texts.h"
#include "formats/array_file.h"
#include "formats/sparse_writer.h"

#define COORDINATES "%%MatrixMarket matrix coordinate "
#define REAL COORDINATES "real general\n"

/* It lasts until the next call. */
static const ae_data *open_with(const char *path, const char *const *settings) {
    static ae_data *data;
    ae_data_free(data);
    ae_data_open(make_config(NULL, settings), path, &data, &error);
    return data;
}

static const ae_data *open_text(const char *text) {
    put_bytes("t", "w", text, strlen(text));
    return open_with("t", NULL);
}

static void expect(const ae_data *data, size_t rows, size_t columns, const double *values) {
    OK(data);
    ck_assert_uint_eq(data->rows, rows);
    ck_assert_uint_eq(data->columns, columns);
    for (size_t i = 0; i < rows * columns; i++)
        ck_assert_double_eq(ae_data_is_sparse(data) ? ae_sparse_get(&data->sparse, i / columns, i % columns)
                                                    : ae_values_get(&data->values, i / columns, i % columns),
                            values[i]);
}

static const struct {
    const char *text;
    size_t rows, columns;
    double values[9];
} GOOD[] = {
    {COORDINATES "integer general\n% note\n\n2 3 3\n2 3 7\n1 2 -4\n2 1 5", 2, 3, {0, -4, 0, 5, 0, 7}},
    {AE_BOM "%%matrixmarket MATRIX Coordinate Real General\r\n 1\t2  2 \r\n1 1 2.5e-1\r\n\r\n1 2 +3 \r\n",
     1,
     2,
     {0.25, 3}},
    {REAL "2 2 5\n1 1 1\n2 2 4\n1 1 2\n2 2 -4\n1 2 0\n", 2, 2, {3, 0, 0, 0}},
    {REAL "2 2 0\n", 2, 2, {0}},
    {COORDINATES "pattern symmetric\n3 3 2\n2 1\n3 3\n", 3, 3, {0, 1, 0, 1, 0, 0, 0, 0, 1}},
    {COORDINATES "real skew-symmetric\n2 2 1\n2 1 3\n", 2, 2, {0, -3, 3, 0}},
    {"%%MatrixMarket matrix array real general\n2 3\n1\n2\n3\n4\n5\n0.1\n", 2, 3, {1, 3, 5, 2, 4, 0.1}},
    {"%%MatrixMarket matrix array integer symmetric\n2 2\n1\n2\n3\n", 2, 2, {1, 2, 2, 3}},
    {"%%MatrixMarket matrix array real skew-symmetric\n3 3\n1\n2\n3\n", 3, 3, {0, -1, -2, 1, 0, -3, 2, 3, 0}},
    {"+1 1:2 3:0.5\n-1 2:4\n", 2, 3, {2, 0, 0.5, 0, 4, 0}},
    {"# note\n1 qid:7 2:1 0:3#x\r\n\n0\n2,3 1:1 1:1 # 9:9\n", 3, 3, {3, 0, 1, 0, 0, 0, 0, 2, 0}},
    {"# Column indices are zero-based\n 1:5\n \n", 2, 2, {0, 5, 0, 0}},
};

TESTS(matrices_in_text_are_read_however_they_are_compressed, AE_COUNT(GOOD)) {
    for (ae_compression compression = 0; compression <= AE_ZIP; compression++) {
        write_compressed("t", compression, GOOD[_i].text, strlen(GOOD[_i].text));
        const ae_data *data = open_with("t", NULL);
        expect(data, GOOD[_i].rows, GOOD[_i].columns, GOOD[_i].values);
        ck_assert(ae_data_is_sparse(data) == !strstr(GOOD[_i].text, " array "));
    }
}

static const struct {
    const char *text, *message;
} BAD[] = {
    {"%%MatrixMarket vector coordinate real general\n", "t:1: the banner is not like"},
    {COORDINATES "complex general\n1 1 0\n", "t:1: the matrix holds complex numbers"},
    {REAL, "rows, columns and entries should stand here"},
    {REAL "2 -2 1\n", "t:2: the numbers of rows"},
    {COORDINATES "real symmetric\n2 3 0\n", "t:2: a matrix of 2 by 3 cannot be symmetric"},
    {REAL "0 3 0\n", "t holds no values"},
    {REAL "2 4194305 0\n", "the limits are 2000000000 and 4194304"},
    {REAL "99999999999999999999999 1 0\n", "the limits are"},
    {REAL "2000000000 1 0\n", "more rows than entries"},
    {REAL "2 2 99999999999\n", "t:2: the file is too short for the 99999999999 entries"},
    {"%%MatrixMarket matrix array real general\n1000000 1000000\n", "too short"},
    {REAL "2 2 2\n1 1 1\n", "t:3: the file ends after 1 of the 2 entries"},
    {REAL "2 2 1\n1 1 1\n2 2 1\n", "t:4: the file has more than the 1 entries"},
    {REAL "2 2 1\n0 1 1\n", "t:3: row 0, column 1 is outside"},
    {REAL "2 2 1\n1 3 1\n", "t:3: row 1, column 3 is outside"},
    {REAL "2 2 1\n1 1\n", "t:3: the line should hold a row, a column and a value"},
    {REAL "2 2 1\n1 1 1,5\n", "t:3: the line should hold"},
    {REAL "2 2 1\n1 1.5\n", "t:3: the line should hold"},
    {REAL "2 2 1\n1 1 nan\n", "t:3: the value is NaN"},
    {REAL "2 2 1\n1 1 -inf\n", "t:3: the value is infinite"},
    {REAL "2 2 1\n1 1 1e39\n", "t:3: the value is too large for float32"},
    {REAL "2 2 2\n2 1 3e38\n2 1 3e38\n", "t: the sum of the entries in row 1, column 0"},
    {"1 1:1 2:1\n1 x:1\n", "t:2: 'x:1' is not an index and a value"},
    {"1 1:1 2:1\n1 -1:1\n", "t:2: '-1:1' is not"},
    {"1 1:1 2:1\n1 3: 4:1\n", "t:2: '3:' is not"},
    {"1 1:1 2:1\n1 3:1x\n", "t:2: '3:1x' is not"},
    {"1 1:1 2:1\n1 3:nan\n", "t:2: the value at index 3 is NaN"},
    {"1 1:1 4194305:1\n", "t:1: the index 4194305 is past the limit"},
};

TESTS(a_faulty_matrix_is_refused_with_its_place, AE_COUNT(BAD)) {
    REFUSED(open_text(BAD[_i].text), BAD[_i].message);
}

TEST(a_zero_byte_does_not_end_a_matrix) {
    static const char TEXT[] = REAL "1 1 1\n1 1 2\0 5\n";
    put_bytes("t", "w", TEXT, sizeof TEXT - 1);
    REFUSED(open_with("t", NULL), "t:3: the line has a zero byte");
}

TEST(times_of_day_do_not_make_a_table_svmlight) {
    static const char *const TABLES[] = {"2024-01-01 12:30\n2024-01-02 12:31\n", "1 12:30 5\n2 12:31 6\n",
                                         "1,12:30\n2,12:31\n", "n at\n1 12:30\n2 12:31\n"};
    for (size_t i = 0; i < AE_COUNT(TABLES); i++) {
        const ae_data *data = open_text(TABLES[i]);
        OK(data);
        ck_assert_int_eq(data->kind, AE_DATA_TABLE);
    }
    OK(open_text("1 12:30\n2 12:31\n"));
    ck_assert_int_eq(open_with("t", SETTINGS("data.header", "no"))->kind, AE_DATA_TABLE);
}

TEST(a_line_may_be_longer_than_many_chunks) {
    enum { PAIRS = 20000 };
    FILE *file = fopen("t", "w");
    for (int row = 0; row < 2; row++)
        for (int i = 0; i <= PAIRS; i++)
            fprintf(file, i ? " %d:%d.5%s" : "%d", i, i + row, i == PAIRS ? "\n" : "");
    fclose(file);
    const ae_data *data = open_with("t", NULL);
    OK(data);
    ck_assert_uint_eq(data->sparse.starts[2], (size_t)2 * PAIRS);
    for (size_t i = 0; i < PAIRS; i++)
        ck_assert_double_eq(ae_sparse_get(&data->sparse, 1, i), (double)i + 2.5);
}

/* ---- NPZ ---- */

static void write_vector(const char *path, const double *values, size_t count) {
    FILE *file = fopen(path, "w");
    ae_npy_write_header(file, &(ae_tensor){AE_F64, 1, {count}, NULL});
    fwrite(values, sizeof *values, count, file);
    fclose(file);
}

#define VECTOR(path, ...)                                                                                    \
    write_vector(path, (const double[]){__VA_ARGS__}, AE_COUNT(((const double[]){__VA_ARGS__})))

/* Packs the files major, minor, data and shape. */
static const ae_data *open_npz(const char *format) {
    const bool coo = strcmp(format, "coo") == 0;
    write_npy("format", "{'descr': '|S3', 'fortran_order': False, 'shape': ()}", format, 3);
    write_zip("t", "",
              SETTINGS(coo ? "col.npy" : "indices.npy", "minor", coo ? "row.npy" : "indptr.npy", "major",
                       "format.npy", "format", "shape.npy", "shape", "data.npy", "data"));
    return open_with("t", NULL);
}

static void write_parts(void) {
    VECTOR("shape", 2, 2);
    VECTOR("major", 0, 2, 3);
    VECTOR("minor", 1, 0, 1);
    VECTOR("data", 5, 6, 7);
}

TEST(each_layout_of_npz_is_read) {
    write_parts();
    expect(open_npz("csr"), 2, 2, (const double[]){6, 5, 0, 7});
    expect(open_npz("csc"), 2, 2, (const double[]){6, 0, 5, 7});
    expect(open_with("t", SETTINGS("data.transpose", "yes")), 2, 2, (const double[]){6, 5, 0, 7});
    VECTOR("major", 1, 0, 1);
    expect(open_npz("coo"), 2, 2, (const double[]){6, 0, 0, 12});
    REFUSED(open_npz("dia"), "tocsr()");
}

TEST(a_faulty_npz_is_refused_with_its_place) {
    static const struct {
        const char *part;
        size_t count;
        double values[4];
        const char *message;
    } FAULTS[] = {{"shape", 1, {2}, "of 1 dimensions"},
                  {"shape", 2, {-2, 2}, "t: shape.npy has -2 at position 0"},
                  {"shape", 2, {2, 5e6}, "the limits are"},
                  {"major", 2, {0, 3}, "t: indptr.npy has 2 values, and should have 3"},
                  {"major", 3, {1, 2, 3}, "indptr.npy has 1 at position 0"},
                  {"major", 3, {0, 4, 3}, "indptr.npy has 4 at position 1"},
                  {"major", 3, {0, 2, 2}, "indptr.npy has 2 at position 2"},
                  {"minor", 4, {0, 1, 0, 1}, "indices.npy has 4 values, and should have 3"},
                  {"minor", 3, {0, 2, 0}, "indices.npy has 2 at position 1 (from 0), where 0 to 1 can stand"},
                  {"minor", 3, {0, 0.5, 0}, "indices.npy has 0.5"},
                  {"data", 3, {1, 2, NAN}, "t: the value in row 1, column 1 (both from 0) is NaN"}};
    for (size_t i = 0; i < AE_COUNT(FAULTS); i++) {
        write_parts();
        write_vector(FAULTS[i].part, FAULTS[i].values, FAULTS[i].count);
        REFUSED(open_npz("csr"), FAULTS[i].message);
    }
    write_npy("data", "{'descr': '<f8', 'fortran_order': False, 'shape': (1000000000000,)}", "", 0);
    REFUSED(open_npz("csr"), "t: data.npy promises 1000000000000 values");
    write_npy("data", "{'descr': '<f8', 'fortran_order': False, 'shape': (3,)}", "", 0);
    REFUSED(open_npz("csr"), "t: data.npy is truncated");
    write_parts();
    write_zip("t", "", SETTINGS("format.npy", "format", "shape.npy", "shape", "data.npy", "data"));
    REFUSED(open_with("t", NULL), "t lacks indptr.npy");
}

/* ---- Writing ---- */

TESTS(what_is_written_reads_back, 4) {
    enum { ROWS = 300, COLUMNS = 90 };
    double *values = random_values((uint64_t)_i, (size_t)ROWS * COLUMNS, -1, 1);
    ae_sparse_writer writer = {.stream = fopen("t", "w"),
                               .npz = _i % 2,
                               .rows = ROWS,
                               .columns = COLUMNS,
                               .type = _i / 2 ? AE_F64 : AE_F32,
                               .digits = 9};
    OK(ae_sparse_writer_start(&writer, &error));
    size_t count = 0;
    for (size_t i = 0; i < (size_t)ROWS * COLUMNS; i++) {
        values[i] = i / COLUMNS % 7 == 5 || fabs(values[i]) > 0.3 ? 0 : (float)values[i];
        count += values[i] != 0;
        ae_sparse_writer_add(&writer, i % COLUMNS, values[i]);
        if ((i + 1) % COLUMNS == 0)
            ae_sparse_writer_end_row(&writer);
    }
    OK(ae_sparse_writer_end(&writer, true, &error));
    fclose(writer.stream);
    ck_assert_uint_eq(writer.entries, count);
    expect(open_with("t", NULL), ROWS, COLUMNS, values);
}

/* ---- 10x ---- */

static void write_tenx(void) {
    ck_assert_int_eq(mkdir("cells", 0700), 0);
    write_text("cells/matrix.mtx.gz", REAL "3 2 2\n3 1 4\n1 2 9\n");
    write_text("cells/features.tsv.gz",
               "E1\tCD3\tGene Expression\nE2\tCD3\tGene Expression\nE3\tMS4A1\tGene Expression\n");
    write_text("cells/barcodes.tsv", "AAAC-1\nTTG-1\n");
    compress_file("cells/matrix.mtx.gz", AE_GZIP);
    compress_file("cells/features.tsv.gz", AE_GZIP);
}

TEST(tenx_gives_cells_with_their_genes_and_barcodes) {
    write_tenx();
    REFUSED(open_with("cells/", NULL), "Name its matrix, cells/matrix.mtx.gz, and set data.transpose = yes");
    REFUSED(open_with("cells/matrix.mtx.gz", NULL),
            "3 genes and a column for each of 2 cells. Set data.transpose");
    expect(open_with("cells/matrix.mtx.gz", SETTINGS("data.transpose", "no")), 3, 2,
           (const double[]){0, 9, 0, 0, 4, 0});
    const ae_data *data = open_with("cells/matrix.mtx.gz", SETTINGS("data.transpose", "yes"));
    expect(data, 2, 3, (const double[]){0, 0, 4, 9, 0, 0});
    ck_assert_str_eq(ae_data_name(data, 0), "E1");
    ck_assert_str_eq(ae_data_name(data, 1), "E2");
    ck_assert_str_eq(ae_data_name(data, 2), "MS4A1");
    ae_texts texts = {.view = &(ae_view){.data = data}};
    OK(ae_texts_add_tags(&texts, AE_LABEL, &error) && ae_texts_add_tags(&texts, AE_IDENTIFIER, &error));
    ck_assert_uint_eq(texts.count, 1);
    ck_assert_str_eq(ae_texts_name(&texts, 0), "barcode");
    ck_assert_str_eq(ae_texts_next(&texts), "AAAC-1");
    ck_assert_str_eq(ae_texts_next(&texts), "TTG-1");
    ae_texts_clear(&texts);
}

TEST(lists_of_other_lengths_are_not_those_of_the_matrix) {
    write_tenx();
    write_text("cells/barcodes.tsv", "AAAC-1\n");
    const ae_data *data = open_with("cells/matrix.mtx.gz", NULL);
    OK(data);
    ck_assert(data->rows == 3 && !data->names && !data->tags.texts);
}

TESTS(svmlight_keeps_its_labels_also_in_the_cache, 2) {
    enum { ROWS = 9000 };
    static const char *const LABELS[] = {"+1", "-1", "3,17", ""};
    FILE *file = fopen("t", "w");
    for (int row = 0; row < ROWS; row++)
        fprintf(file, "%s 1:1 2:%d\n", LABELS[row % 4], row);
    fclose(file);
    for (int pass = 0; pass < 2; pass++) {
        const ae_data *data = open_with("t", _i ? SETTINGS("run.memory", "1M") : NULL);
        OK(data);
        ck_assert(data->storage.content.mapped == _i && data->tags.role == AE_LABEL);
        for (size_t row = 0; row < ROWS; row += 97) {
            ck_assert_str_eq(ae_row_tag(&data->tags, row), LABELS[row % 4]);
            ck_assert_double_eq(ae_sparse_get(&data->sparse, row, 1), (double)row);
        }
    }
}

/* ---- Dense arrays ---- */

static void write_tensors(const char *header, const void *bytes, size_t size) {
    put_bytes("t", "w", &(uint64_t){strlen(header)}, sizeof(uint64_t));
    put_bytes("t", "a", header, strlen(header));
    put_bytes("t", "a", bytes, size);
}

#define TENSOR(name, type, shape, offsets)                                                                   \
    "\"" name "\":{\"dtype\":\"" type "\",\"shape\":[" shape "],\"data_offsets\":[" offsets "]}"

TESTS(a_tensor_of_a_safetensors_file_gives_rows, 2) {
    static const uint16_t BITS[] = {0x3C00, 0xC000, 0x3800, 0, 0x3F80, 0xC040, 0, 0x4000, 0, 0x40A0};
    write_tensors("{\"__metadata__\":{}," TENSOR("h", "F16", "2,2", "0,8") "," TENSOR(
                      "b", "BF16", "1,2,2", "8,16") "," TENSOR("f", "F32", "1", "16,20") "}",
                  BITS, sizeof BITS);
    if (_i)
        compress_file("t", AE_ZSTD);
    expect(open_with("t", SETTINGS("data.tensor", "h")), 2, 2, (const double[]){1, -2, 0.5, 0});
    expect(open_with("t", SETTINGS("data.tensor", "h", "data.transpose", "yes")), 2, 2,
           (const double[]){1, 0.5, -2, 0});
    expect(open_with("t", SETTINGS("data.tensor", "b")), 1, 4, (const double[]){1, -3, 0, 2});
    expect(open_with("t", SETTINGS("data.tensor", "f")), 1, 1, (const double[]){5});
    REFUSED(open_with("t", NULL),
            "t holds 3 tensors; set data.tensor to the one with the rows: 'h', 'b', 'f'");
    REFUSED(open_with("t", SETTINGS("data.tensor", "x")), "t has no tensor 'x'");
    REFUSED(open_with("t", SETTINGS("data.tensor", "b", "data.transpose", "yes")), "has 3 dimensions");
}

TEST(a_large_tensor_is_mapped_where_it_lies) {
    float *values = scratch(20001, sizeof *values);
    values[20000] = 7;
    write_tensors("{" TENSOR("a", "F32", "1", "0,4") "," TENSOR("b", "F32", "200,100", "4,80004") "}", values,
                  80004);
    const ae_data *data = open_with("t", SETTINGS("data.tensor", "b", "run.memory", "1M"));
    OK(data);
    ck_assert(data->storage.content.mapped && !data->storage.notes);
    ck_assert_double_eq(ae_values_get(&data->values, 199, 99), 7);
}

TEST(a_faulty_safetensors_file_is_refused) {
    static const struct {
        const char *header, *message;
    } FAULTS[] = {{"{}", "t holds no tensor"},
                  {"{\"a\"", "damaged safetensors header"},
                  {"{" TENSOR("a", "F32", "3", "0,8") "}", "damaged safetensors header"},
                  {"{" TENSOR("a", "F32", "3", "0,12") "}", "t is truncated"},
                  {"{" TENSOR("a", "F32", "1", "0,4") "}", "has more than"},
                  {"{" TENSOR("a", "F64", "", "0,8") "}", "a single number"},
                  {"{" TENSOR("a", "F8_E4M3", "8", "0,8") "}", "a tensor of F8_E4M3"}};
    for (size_t i = 0; i < AE_COUNT(FAULTS); i++) {
        write_tensors(FAULTS[i].header, &(double){1}, sizeof(double));
        REFUSED(open_with("t", NULL), FAULTS[i].message);
    }
}

TEST(only_matrices_and_arrays_are_transposed) {
    write_npy("t", "{'descr': '|u1', 'fortran_order': False, 'shape': (2, 3)}", "\1\2\3\4\5\6", 6);
    expect(open_with("t", SETTINGS("data.transpose", "yes")), 3, 2, (const double[]){1, 4, 2, 5, 3, 6});
    write_text("t", "%%MatrixMarket matrix array real general\n2 1\n1\n2\n");
    expect(open_with("t", SETTINGS("data.transpose", "yes")), 1, 2, (const double[]){1, 2});
    write_text("t", "a,b\n1,2\n");
    REFUSED(open_with("t", SETTINGS("data.transpose", "yes")),
            "t is a table, and data.transpose is only for");
    write_text("t", "1 1:2 2:3\n");
    REFUSED(open_with("t", SETTINGS("data.transpose", "yes")), "t is an SVMlight file");
}

TEST(every_float16_converts_exactly) {
    enum { COUNT = 1 << 16, TAIL = 7 };
    uint16_t *bits = scratch(COUNT, sizeof *bits);
    double *values = scratch(COUNT, sizeof *values);
    for (size_t i = 0; i < COUNT; i++)
        bits[i] = (uint16_t)i;
    ae_read_doubles(bits, AE_F16, false, TAIL, values);
    ae_read_doubles(bits + TAIL, AE_F16, false, COUNT - TAIL, values + TAIL);
    size_t wrong = 0;
    for (int i = 0; i < COUNT; i++) {
        const int exponent = i >> 10 & 31, fraction = i & 1023;
        const double size = exponent == 31 ? INFINITY
                            : exponent     ? ldexp(1024 + fraction, exponent - 25)
                                           : ldexp(fraction, -24);
        wrong += exponent == 31 && fraction ? !isnan(values[i])
                                            : fabs(values[i]) != size || !signbit(values[i]) != !(i >> 15);
    }
    ck_assert_uint_eq(wrong, 0);
}

/* The fuzzer's seeds, with a few bytes changed or the end cut off. */
TESTS(a_damaged_matrix_is_refused_or_read_as_a_valid_one, 6) {
    enum { TRIALS = 400, CHANGES = 2 };
    static const char *const SEEDS[] = {"general.mtx",     "pattern.mtx", "array.mtx",
                                        "ranked.svmlight", "csr.sparse",  "halves.tensors"};
    static const char LETTERS[] = "0123456789 \n:-.e#%";
    ae_path path;
    OK(ae_path_format(&path, &error, "tests/fuzz/seeds/%s", SEEDS[_i]));
    size_t size, faults = 0, read = 0;
    const unsigned char *seed = read_bytes(source_path(path.text), &size);
    unsigned char *bytes = scratch(size, 1);
    const double *draw = random_values((uint64_t)_i, (size_t)TRIALS * (2 * CHANGES + 1), 0, 1);
    for (int trial = 0; trial < TRIALS; trial++, draw++) {
        memcpy(bytes, seed, size);
        for (int i = 0; i <= trial % CHANGES; i++, draw += 2)
            bytes[(size_t)(draw[0] * (double)size)] =
                (unsigned char)LETTERS[(size_t)(draw[1] * sizeof LETTERS)];
        put_bytes("t", "w", bytes, trial % 5 ? size : (size_t)(*draw * (double)size));
        const ae_data *data = open_with("t", NULL);
        read += data != NULL;
        faults += !data && error.status != AE_BAD_INPUT;
        for (size_t i = 0; data && ae_data_is_sparse(data) && i < data->rows; i++) {
            const ae_sparse_row row = ae_sparse_get_row(&data->sparse, i);
            for (size_t k = 0; k < row.count; k++)
                faults += row.columns[k] >= data->columns || (k && row.columns[k] <= row.columns[k - 1]) ||
                          !isnormal((double)row.values[k]);
        }
    }
    ck_assert_uint_eq(faults, 0);
    ck_assert(read > 0 && read < TRIALS);
}
