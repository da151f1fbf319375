#include "data/array_values.h"

#include <math.h>

#include "base/memory.h"

bool ae_array_needs_converting(const ae_data *data, const ae_schema *schema, const size_t *sources) {
    bool needs = schema->markers.count || data->missing;
    for (size_t i = 0; !needs && i < schema->count; i++)
        needs = schema->columns[i].role == AE_CATEGORY ||
                (data->words && schema->columns[i].role == AE_NUMBER && ae_data_words(data, sources[i]));
    return needs;
}

bool ae_array_word(const ae_data *data, size_t row, size_t column, const char **word, ae_error *error) {
    const json_t *words = ae_data_words(data, column);
    const double index = ae_values_get(&data->values, row, column);
    if (index < 0 || index >= (double)json_array_size(words) || index > floor(index))
        return ae_fail(error, AE_BAD_INPUT,
                       "%s: %s has %g in row %zu (from 0), which is none of its %zu words", data->path,
                       ae_describe_column(ae_data_name(data, column), column).text, index, row,
                       json_array_size(words));
    *word = isnan(index) ? "" : json_string_value(json_array_get(words, (size_t)index));
    return true;
}

static bool takes_numbers(const ae_column *column) {
    double value;
    for (size_t i = 0; i < column->category_count; i++)
        if (ae_cell_is_number(column->categories[i]) || ae_cell_truth(column->categories[i], &value))
            return true;
    return !column->category_count;
}

/* Numbers where the model has only words were probably encoded already, and would all count as unseen. */
static bool check_column(const ae_data *data, const ae_cell_reader *reader, size_t index, size_t source,
                         ae_error *error) {
    const ae_column *column = &reader->schema->columns[index];
    return ae_data_words(data, source) || !json_array_size(json_array_get(reader->words, index)) ||
           takes_numbers(column) ||
           ae_fail(error, AE_BAD_INPUT, "%s holds only numbers, and the model's %s is text", data->path,
                   ae_describe_column(column->name, index).text);
}

static bool read_cell(const ae_data *data, ae_cell_reader *reader, size_t row, size_t column, size_t source,
                      double *value, ae_error *error) {
    const char *word = NULL;
    if (ae_data_words(data, source) && !ae_array_word(data, row, source, &word, error))
        return false;
    const double number = ae_values_get(&data->values, row, source);
    return (word ? ae_read_text_cell(reader, column, word, value, error)
                 : ae_read_number_cell(reader, column, number, value, error)) ||
           (*reader->problem &&
            ae_fail(error, AE_BAD_INPUT, "%s: '%.48s' in row %zu (from 0) of %s %s", data->path,
                    word ? word : ae_spell_marker(number).text, row,
                    ae_describe_column(ae_data_name(data, source), source).text, reader->problem));
}

bool ae_array_convert(const ae_data *data, ae_cell_reader *reader, const size_t *sources,
                      ae_converted *storage, ae_error *error) {
    const ae_schema *schema = reader->schema;
    bool ok = ((storage->notes = json_pack("{sO}", "words", reader->words)) || ae_out_of_memory(error)) &&
              ae_host_buffer_create(&storage->content, ae_times(data->rows, schema->cells * sizeof(double)),
                                    data->budget, error);
    double *next = storage->content.bytes;
    for (size_t row = 0; ok && row < data->rows; row++)
        for (size_t i = 0; ok && i < schema->count; i++)
            ok = !ae_column_is_input(&schema->columns[i]) ||
                 read_cell(data, reader, row, i, sources[i], next++, error);
    for (size_t i = 0; ok && i < schema->count; i++)
        ok = schema->columns[i].role != AE_CATEGORY || check_column(data, reader, i, sources[i], error);
    return ok;
}
