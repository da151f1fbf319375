#include "data/column_statistics.h"
#include "data/columns.h"
#include "data/memory_rows.h"
#include "data/sparse_builder.h"
#include "data/split.h"
#include "run/data_settings.h"
#include "support.h"

/* Random entries, with duplicates, zeros and sums that cancel, and the dense matrix that they add up to. */
typedef struct {
    ae_matrix_size size;
    const double *draws;
    size_t in_order; /* the first so many entries come row by row */
    double *dense;
} random_matrix;

static bool give_entries(void *source, ae_entry_sink sink, ae_error *failure) {
    const random_matrix *matrix = source;
    const ae_matrix_size size = matrix->size;
    for (size_t i = 0; i < size.entries; i++) {
        const double *draw = matrix->draws + 3 * i, value = floor(7 * draw[2]) - 2;
        const size_t row = i < matrix->in_order ? i * size.rows / size.entries
                                                : (size_t)(draw[0] * (double)size.rows),
                     column = (size_t)(draw[1] * draw[1] * (double)size.columns);
        matrix->dense[row * size.columns + column] += value;
        if (!sink.add(sink.user, row, column, value, failure))
            return false;
    }
    return true;
}

static random_matrix make_matrix(uint64_t seed, ae_matrix_size size, size_t in_order) {
    return (random_matrix){size, random_values(seed, 3 * size.entries, 0, 1), in_order,
                           scratch(size.rows * size.columns, sizeof(double))};
}

/* The last two are sorted in several bands, and in files. */
TESTS(entries_in_any_order_give_the_same_canonical_matrix, 12) {
    const bool large = _i >= 10, transposes = _i % 2;
    const ae_matrix_size size =
        large ? (ae_matrix_size){900, 700, 200000} : (ae_matrix_size){1 + 13 * (size_t)_i, 40, 600};
    random_matrix source = make_matrix((uint64_t)_i, size, size.entries * (size_t)(_i % 3) / 2);
    const ae_sparse_job job = {"m",
                               transposes ? (ae_matrix_size){size.columns, size.rows, size.entries} : size,
                               large ? 1 << 20 : SIZE_MAX,
                               transposes,
                               give_entries,
                               &source};
    ae_host_buffer buffer;
    ae_sparse matrix;
    OK(ae_sparse_create(&job, &buffer, &matrix, &error));
    ck_assert(buffer.mapped == large);
    size_t wrong = 0;
    for (size_t i = 0; i < job.size.rows; i++) {
        const ae_sparse_row row = ae_sparse_get_row(&matrix, i);
        size_t next = 0;
        for (size_t j = 0; j < job.size.columns; j++) {
            const double value = source.dense[transposes ? j * size.columns + i : i * size.columns + j];
            if (value != 0)
                wrong += next == row.count || row.columns[next] != j || row.values[next++] != value;
        }
        wrong += next != row.count;
    }
    ck_assert_uint_eq(wrong, 0);
    ae_host_buffer_release(&buffer);
}

typedef struct {
    ae_data *data;
    ae_schema schema;
    ae_view view;
} viewed;

static bool open_view(viewed *self, const char *const *settings) {
    return ae_schema_fit(&self->schema, self->data, make_config(NULL, settings), &error) &&
           ae_view_open(&self->view, self->data, &self->schema, NULL, &error);
}

static void close_view(viewed *self) {
    ae_view_close(&self->view);
    ae_schema_clear(&self->schema);
}

/* Every cell is stored, in descending order, so the matrix has to be copied. */
static ae_data *wrap_as_csr(const double *dense, size_t rows, size_t columns) {
    uint64_t *starts = scratch(rows + 1, sizeof *starts);
    uint32_t *indices = scratch(rows * columns, sizeof *indices);
    float *values = scratch(rows * columns, sizeof *values);
    for (size_t i = 0; i < rows * columns; i++) {
        indices[i] = (uint32_t)(columns - 1 - i % columns);
        values[i] = (float)dense[i - i % columns + indices[i]];
        starts[i / columns + 1] = i + 1;
    }
    ae_data *data;
    API_OK(ae_data_from_csr(&(ae_csr){starts, indices, values, rows, columns}, NULL, &data, &error));
    return data;
}

static void expect_same_rows(ae_subset sparse, ae_subset dense) {
    const size_t features = dense.view->schema->features;
    double *first = scratch(features, sizeof *first), *second = scratch(features, sizeof *second);
    ck_assert_uint_eq(sparse.count, dense.count);
    for (size_t i = 0; i < dense.count; i++) {
        ck_assert_uint_eq(ae_subset_number(sparse, i), ae_subset_number(dense, i));
        ae_subset_row(sparse, i, first);
        ae_subset_row(dense, i, second);
        ck_assert_mem_eq(first, second, features * sizeof *first);
    }
}

TESTS(sparse_rows_measure_and_split_as_their_dense_form_does, 6) {
    enum { ROWS = 200, COLUMNS = 12 };
    double *dense = random_values((uint64_t)_i, (size_t)ROWS * COLUMNS, 0, 1);
    for (size_t i = 0; i < (size_t)ROWS * COLUMNS; i++) {
        const double kinds[] = {
            0, 1, floor(30 * dense[i]), 9 + (dense[i] < 0.5), dense[i] < 0.1 ? -1 : 2, (float)dense[i]};
        const size_t kind = i % COLUMNS % (_i % 2 ? 4 : 6);
        dense[i] = dense[i] < 0.2 || kind == 3 ? kinds[kind] : 0;
    }
    viewed both[2] = {{.data = wrap_as_csr(dense, ROWS, COLUMNS)},
                      {.data = ae_data_wrap(&(ae_array){dense, AE_FLOAT64, ROWS, COLUMNS}, NULL, &error)}};
    ae_host_buffer numbers[2];
    ae_subset kept[2], held[2];
    ae_column_statistics statistics[2];
    for (size_t i = 0; i < 2; i++) {
        OK(open_view(&both[i], _i >= 4 ? SETTINGS("data.ignore", "1, 7", "data.label", "2") : NULL) &&
           ae_view_split(&both[i].view, (ae_split){AE_SPLIT_DISTINCT, 0.3, 1}, &numbers[i], &kept[i],
                         &held[i], &error) &&
           ae_column_statistics_gather(&statistics[i], kept[i], &error) &&
           ae_measure_kinds(&both[i].schema, kept[i], &statistics[i], &error));
        ck_assert(ae_view_is_sparse(&both[i].view) == !i);
    }
    expect_same_rows(kept[0], kept[1]);
    expect_same_rows(held[0], held[1]);
    ck_assert(statistics[0].whole == statistics[1].whole);
    for (size_t j = 0; j < both[0].schema.features; j++) {
        const ae_feature_summary a = statistics[0].features[j], b = statistics[1].features[j];
        ck_assert(a.known == b.known && a.lowest == b.lowest && a.highest == b.highest);
        ck_assert_double_eq_tol(a.mean, b.mean, 1e-13);
        ck_assert_double_eq_tol(a.deviation, b.deviation, 1e-13);
    }
    for (size_t j = 0; j < COLUMNS; j++)
        ck_assert_int_eq(both[0].schema.columns[j].kind, both[1].schema.columns[j].kind);
    for (size_t i = 0; i < 2; i++) {
        ae_column_statistics_clear(&statistics[i]);
        ae_host_buffer_release(&numbers[i]);
        close_view(&both[i]);
        ae_data_free(both[i].data);
    }
}

static uint32_t checksum_of(const double *dense) {
    viewed own = {.data = wrap_as_csr(dense, 2, 2)};
    OK(open_view(&own, NULL));
    const uint32_t sum = ae_view_checksum(&own.view);
    close_view(&own);
    ae_data_free(own.data);
    return sum;
}

TEST(the_checksum_sees_a_value_change_or_move) {
    const uint32_t sum = checksum_of((const double[]){1, 0, 0, 0});
    ck_assert_uint_eq(sum, checksum_of((const double[]){1, 0, 0, 0}));
    ck_assert_uint_ne(sum, checksum_of((const double[]){2, 0, 0, 0}));
    ck_assert_uint_ne(sum, checksum_of((const double[]){0, 1, 0, 0}));
    ck_assert_uint_ne(sum, checksum_of((const double[]){0, 0, 1, 0}));
}

TEST(a_sparse_matrix_has_no_categories_or_gaps) {
    viewed own = {.data = wrap_as_csr((const double[]){1, 0, 0, 99}, 2, 2)};
    REFUSED(open_view(&own, SETTINGS("data.categories", "1")), "column 1 (from 0) is a category");
    close_view(&own);
    REFUSED(open_view(&own, SETTINGS("data.missing", "99")), "makes 99 a gap in column 1");
    close_view(&own);
    REFUSED(open_view(&own, SETTINGS("data.missing", "0")), "makes 0 a gap");
    close_view(&own);
    OK(open_view(&own, SETTINGS("data.missing", "-1, 0=99")));
    own.view.tails = (const ae_tails[2]){0};
    ck_assert(!ae_view_is_sparse(&own.view));
    close_view(&own);
    ae_data_free(own.data);
}

TEST(canonical_csr_is_used_in_place_and_faulty_csr_is_refused) {
    uint64_t starts[] = {0, 2, 3};
    uint32_t indices[] = {0, 2, 1};
    float values[] = {1, 2, 3};
    ae_csr matrix = {starts, indices, values, 2, 3};
    ae_data *data;
    API_OK(ae_data_from_csr(&matrix, SETTINGS("a", "b", "c"), &data, &error));
    ck_assert(data->sparse.values == values && strcmp(ae_data_name(data, 2), "c") == 0);
    REFUSED(ae_data_set_words(data, 0, SETTINGS("x"), 1, &error) == AE_OK, "no dense array");
    ae_data_destroy(data);
    values[2] = INFINITY;
    REFUSED(ae_data_wrap_csr(&matrix, NULL, &error), "row 1, column 1 (both from 0) is infinite");
    indices[1] = 3;
    REFUSED(ae_data_wrap_csr(&matrix, NULL, &error), "row 0 of the matrix has column 3");
    starts[1] = 4;
    REFUSED(ae_data_wrap_csr(&matrix, NULL, &error), "row 1 (from 0) of the matrix ends before it starts");
    starts[0] = 1;
    REFUSED(ae_data_wrap_csr(&matrix, NULL, &error), "the first is not 0");
    matrix.columns = 0;
    REFUSED(ae_data_wrap_csr(&matrix, NULL, &error), "the limits are");
}

/* ---- Later files for a model ---- */

#define MARKET "%%MatrixMarket matrix coordinate real general\n"

static const struct {
    const char *training, *later;
    double row[3];
    bool in_doubt;
    const char *refusal;
} LATER[] = {
    {"1 0:1 2:1\n", "1 1:5\n", {0, 5, 0}, false, NULL},
    {"1 1:1 3:1\n", "1 1:5\n", {5, 0, 0}, false, NULL},
    {"1 1:1 3:1\n", "1 0:9 2:5 8:9\n", {0, 5, 0}, false, NULL},
    {"1 1:1 3:1\n", MARKET "1 3 1\n1 3 5\n", {0, 0, 5}, false, NULL},
    {MARKET "1 3 0\n", "1 0:5\n", {5, 0, 0}, false, NULL},
    {MARKET "1 3 0\n", "1 3:5\n", {0, 0, 5}, false, NULL},
    {MARKET "1 3 0\n", "1 2:5\n", {0, 5, 0}, true, NULL},
    {MARKET "1 3 0\n", "1 4:5\n", {0}, false, "has the index 4, and the model takes 3 columns"},
    {MARKET "1 3 0\n", MARKET "3 2 0\n", {0}, false, "set data.transpose = yes"},
    {MARKET "1 3 0\n", MARKET "4 2 0\n", {0}, false, "has 2 columns, and the model takes 3"},
};

TESTS(a_later_matrix_gets_the_columns_of_the_model, AE_COUNT(LATER)) {
    write_text("training", LATER[_i].training);
    write_text("later", LATER[_i].later);
    const loaded_rows *training = load_rows("training", SETTINGS("data.validation", "0"));
    OK(training);
    ae_data *data = ae_data_for_schema(NULL, &training->schema, "later", &error);
    OK(data);
    ae_view view;
    double row[3];
    if (LATER[_i].refusal) {
        REFUSED(ae_view_open(&view, data, &training->schema, NULL, &error), LATER[_i].refusal);
    } else {
        OK(ae_view_open(&view, data, &training->schema, NULL, &error));
        ae_subset_row(ae_subset_all(&view), 0, row);
        ck_assert_mem_eq(row, LATER[_i].row, sizeof row);
        ck_assert(ae_view_is_sparse(&view) && data->indices.in_doubt == LATER[_i].in_doubt);
    }
    ae_view_close(&view);
    ae_data_free(data);
}

TEST(a_very_wide_file_gives_the_model_no_names) {
    write_text("narrow", "1 1:1 262144:1\n");
    write_text("wide", "1 1:1 262145:1\n");
    const loaded_rows *rows = load_rows("narrow", SETTINGS("data.validation", "0"));
    OK(rows);
    ck_assert_str_eq(rows->schema.columns[AE_MOST_NAMED_COLUMNS - 1].name, "f262144");
    OK(rows = load_rows("wide", SETTINGS("data.validation", "0")));
    ck_assert_ptr_null(rows->schema.columns[0].name);
}
