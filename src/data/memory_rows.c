#include "data/memory_rows.h"

#include "base/memory.h"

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

ae_data *ae_data_wrap(const ae_array *array, const char *const *names, ae_error *error) {
    ae_data *data = ae_alloc(1, sizeof *data, error);
    if (!data)
        return NULL;
    *data = (ae_data){
        .path = ae_format(error, "the array"), .kind = AE_DATA_ARRAY, .budget = ae_default_budget()};
    if (data->path && ae_data_point_at(data, array, error) && (!names || name_columns(data, names, error)))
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
