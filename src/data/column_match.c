#include "data/column_match.h"

#include "base/plural.h"
#include "data/column_names.h"
#include "data/reading.h"

static bool match_names(const ae_schema *schema, const ae_data *data, size_t *sources, ae_error *error) {
    ae_name_index names;
    bool ok = ae_name_index_open(&names, data, NULL, error);
    for (size_t i = 0; ok && i < schema->count; i++) {
        const ae_column *column = &schema->columns[i];
        const char *own = ae_data_name(data, i);
        const long long found = *column->name  ? ae_name_index_find(&names, column->name)
                                : own && !*own ? (long long)i
                                               : AE_NAME_ABSENT;
        sources[i] = found >= 0 ? (size_t)found : SIZE_MAX;
        if (found < 0 && ae_column_is_input(column))
            ok = found == AE_NAME_REPEATED
                     ? ae_refuse_repeated_name(data, column->name, error)
                     : ae_fail(error, AE_BAD_INPUT, "%s lacks the %s, which the model takes", data->path,
                               ae_describe_column(column->name, i).text);
    }
    ae_name_index_close(&names);
    return ok;
}

/* An SVMlight file has only the columns up to its highest index, and the others are zeros. Indices that the
 * training file lacked are skipped, as a table's extra columns are. */
static bool match_indices(const ae_schema *schema, const ae_data *data, size_t *sources, ae_error *error) {
    const size_t own = data->indices.first, known = ae_first_index(schema),
                 first = known == SIZE_MAX ? own : known;
    for (size_t i = 0; i < schema->count; i++)
        sources[i] = first + i >= own && first + i - own < data->columns ? first + i - own : SIZE_MAX;
    return known != SIZE_MAX || data->columns <= schema->count ||
           ae_fail(error, AE_BAD_INPUT, "%s has the index %zu, and the model takes %zu columns", data->path,
                   own + data->columns - 1, schema->count);
}

static bool check_transposition(const ae_schema *schema, const ae_data *data, ae_error *error) {
    return data->kind != AE_DATA_ARRAY || !data->storage.content.bytes || data->first_axis ||
           data->columns == 1 || (data->rows != schema->count && data->rows != schema->cells) ||
           ae_fail(
               error, AE_BAD_INPUT,
               "%s has %zu columns, and the model takes %zu, which is its number of rows. If its columns are "
               "the examples, set data.transpose = %s",
               data->path, data->columns, data->rows, data->transposed ? "no" : "yes");
}

/* Empty cells at the end of every line count if the model has columns for them. */
static size_t count_columns(const ae_schema *schema, const ae_data *data) {
    const size_t most = data->table.dialect.cells;
    if (data->kind == AE_DATA_PICTURES)
        return schema->cells;
    if (data->columns < schema->count && most == schema->count)
        return most;
    return data->columns < schema->cells && most >= schema->cells ? schema->cells : data->columns;
}

bool ae_schema_match(const ae_schema *schema, const ae_data *data, size_t *sources, ae_error *error) {
    if (data->kind == AE_DATA_PICTURES && !schema->image.height)
        return ae_fail(error, AE_BAD_INPUT, "%s holds pictures, and the model was not trained on pictures",
                       data->path);
    if (schema->image.height && data->first_axis > 1 && data->first_axis != schema->image.height &&
        data->columns == schema->cells)
        return ae_fail(
            error, AE_BAD_INPUT,
            "the rows of %s start with a dimension of %zu, and the model takes pictures of height %zu, "
            "width %zu and %zu channels, in that order",
            data->path, data->first_axis, schema->image.height, schema->image.width, schema->image.channels);
    if (data->indices.used)
        return match_indices(schema, data, sources, error);
    if (ae_data_name(data, 0) && schema->columns[0].name)
        return match_names(schema, data, sources, error);
    const size_t columns = count_columns(schema, data);
    const bool whole = columns == schema->count;
    if (!whole && columns != schema->cells)
        return !check_transposition(schema, data, error) ? false
               : schema->cells == schema->count
                   ? ae_fail(error, AE_BAD_INPUT, "%s has %zu column%s, and the model takes %zu", data->path,
                             AE_COUNTED(columns), schema->cells)
                   : ae_fail(error, AE_BAD_INPUT,
                             "%s has %zu columns, and the model takes %zu, or %zu with those that it "
                             "sets aside",
                             data->path, columns, schema->cells, schema->count);
    for (size_t i = 0, next = 0; i < schema->count; i++)
        sources[i] = whole || ae_column_is_input(&schema->columns[i]) ? next++ : SIZE_MAX;
    return !ae_table_hides_header(data, schema) ||
           ae_fail(error, AE_BAD_INPUT,
                   "%s:%zu: this line has the model's column names; set data.header to yes", data->path,
                   data->table.dialect.first_line);
}
