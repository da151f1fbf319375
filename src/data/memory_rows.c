#include "data/memory_rows.h"

#include "base/memory.h"
#include "data/sparse_builder.h"

static bool name_columns(ae_data *data, const char *const *names, ae_error *error) {
    data->names = json_array();
    for (size_t i = 0; i < data->columns; i++)
        if (json_array_append_new(data->names, json_string(names[i])) != 0)
            return ae_fail(error, AE_BAD_INPUT,
                           "the name of the array's column %zu (from 0) is missing, or not UTF-8", i);
    return true;
}

bool ae_data_point_at(ae_data *data, const ae_array *array, ae_error *error) {
    static const ae_type TYPES[] = {[AE_UINT8] = AE_U8, [AE_FLOAT32] = AE_F32, [AE_FLOAT64] = AE_F64};
    if (!array->values || (size_t)array->element >= AE_COUNT(TYPES))
        return ae_fail(error, AE_BAD_INPUT, "the array has no values, or their type is unknown");
    if (!array->rows || !array->columns || array->rows > AE_MAX_ROWS || array->columns > AE_MAX_WIDTH)
        return ae_fail(error, AE_BAD_INPUT,
                       "the array has %zu rows of %zu columns, and the limits are 1 to %d and 1 to %d",
                       array->rows, array->columns, AE_MAX_ROWS, AE_MAX_WIDTH);
    data->rows = array->rows;
    data->columns = array->columns;
    data->values = (ae_values){array->values, TYPES[array->element], false, array->columns};
    return true;
}

static ae_data *create(const char *description, ae_error *error) {
    ae_data *data = ae_alloc(1, sizeof *data, error);
    if (data)
        *data = (ae_data){.path = ae_format(error, "%s", description),
                          .kind = AE_DATA_ARRAY,
                          .budget = ae_default_budget()};
    return data;
}

ae_data *ae_data_wrap(const ae_array *array, const char *const *names, ae_error *error) {
    ae_data *data = create("the array", error);
    if (data && data->path && ae_data_point_at(data, array, error) &&
        (!names || name_columns(data, names, error)))
        return data;
    ae_data_free(data);
    return NULL;
}

static bool check_starts(const ae_csr *matrix, ae_error *error) {
    if (!matrix->rows || !matrix->columns || matrix->rows > AE_MAX_ROWS || matrix->columns > AE_MAX_WIDTH)
        return ae_fail(error, AE_BAD_INPUT,
                       "the matrix has %zu rows of %zu columns, and the limits are 1 to %d and 1 to %d",
                       matrix->rows, matrix->columns, AE_MAX_ROWS, AE_MAX_WIDTH);
    if (!matrix->starts || matrix->starts[0])
        return ae_fail(error, AE_BAD_INPUT, "the matrix has no row starts, or the first is not 0");
    for (size_t row = 0; row < matrix->rows; row++)
        if (matrix->starts[row + 1] < matrix->starts[row])
            return ae_fail(error, AE_BAD_INPUT, "row %zu (from 0) of the matrix ends before it starts", row);
    return true;
}

/* `usable` says whether the arrays can serve as they are. */
static bool check_entries(const ae_csr *matrix, bool *usable, ae_error *error) {
    *usable = matrix->indices && matrix->values;
    if (!*usable)
        return !matrix->starts[matrix->rows] ||
               ae_fail(error, AE_BAD_INPUT, "the matrix has no indices, or no values");
    for (size_t row = 0, i = 0; row < matrix->rows; row++)
        for (; i < matrix->starts[row + 1]; i++) {
            if (matrix->indices[i] >= matrix->columns)
                return ae_fail(error, AE_BAD_INPUT,
                               "row %zu of the matrix has column %u (both from 0), and there are %zu columns",
                               row, matrix->indices[i], matrix->columns);
            if (!ae_is_sparse_value(matrix->values[i]))
                return ae_fail(error, AE_BAD_INPUT,
                               "the matrix: the value in row %zu, column %u (both from 0) %s", row,
                               matrix->indices[i], ae_sparse_value_problem(matrix->values[i]));
            *usable &= matrix->values[i] != 0 &&
                       (i == matrix->starts[row] || matrix->indices[i - 1] < matrix->indices[i]);
        }
    return true;
}

static bool read_csr(void *source, ae_entry_sink sink, ae_error *error) {
    const ae_csr *matrix = source;
    for (size_t row = 0, i = 0; row < matrix->rows; row++)
        for (; i < matrix->starts[row + 1]; i++)
            if (!sink.add(sink.user, row, matrix->indices[i], matrix->values[i], error))
                return false;
    return true;
}

static bool adopt_csr(ae_data *data, ae_csr matrix, ae_error *error) {
    bool usable;
    if (!check_starts(&matrix, error) || !check_entries(&matrix, &usable, error))
        return false;
    data->rows = matrix.rows;
    data->columns = matrix.columns;
    data->values = (ae_values){NULL, AE_F32, false, matrix.columns};
    data->sparse = (ae_sparse){matrix.starts, matrix.indices, matrix.values};
    const ae_sparse_job job = {.path = data->path,
                               .size = {matrix.rows, matrix.columns, matrix.starts[matrix.rows]},
                               .budget = data->budget,
                               .read = read_csr,
                               .source = &matrix};
    return usable || ae_sparse_create(&job, &data->storage.content, &data->sparse, error);
}

ae_data *ae_data_wrap_csr(const ae_csr *matrix, const char *const *names, ae_error *error) {
    ae_data *data = create("the matrix", error);
    if (data && data->path && adopt_csr(data, *matrix, error) && (!names || name_columns(data, names, error)))
        return data;
    ae_data_free(data);
    return NULL;
}

bool ae_data_attach_words(ae_data *data, size_t column, const char *const *words, size_t count,
                          ae_error *error) {
    if (data->kind != AE_DATA_ARRAY || ae_data_is_sparse(data) || column >= data->columns)
        return ae_fail(error, AE_BAD_INPUT, "%s is no dense array with a column %zu (from 0)", data->path,
                       column);
    data->words = data->words ? data->words : json_array();
    json_t *list = json_array();
    bool ok = true;
    for (size_t i = json_array_size(data->words); ok && i < data->columns; i++)
        ok = json_array_append_new(data->words, json_null()) == 0 || ae_out_of_memory(error);
    for (size_t i = 0; ok && i < count; i++)
        ok = json_array_append_new(list, json_string(words[i])) == 0 ||
             ae_fail(error, AE_BAD_INPUT, "word %zu (from 0) of the array's %s is missing, or not UTF-8", i,
                     ae_describe_column(ae_data_name(data, column), column).text);
    ok = ok && (json_array_set(data->words, column, list) == 0 || ae_out_of_memory(error));
    json_decref(list);
    return ok;
}
