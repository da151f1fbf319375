#include "data/view.h"

#include <math.h>
#include <string.h>
#include <zlib.h>

#include "base/checksum.h"
#include "base/memory.h"
#include "data/array_values.h"
#include "data/categories.h"
#include "data/column_match.h"
#include "data/reading.h"
#include "data/sparse_values.h"

static const json_t *words_of(const ae_view *view, size_t column) {
    return json_array_get(json_object_get(view->storage.notes, "words"), column);
}

bool ae_view_match_categories(const ae_view *view, ae_error *error) {
    for (size_t i = 0; view->categories && i < view->schema->count; i++)
        if (view->categories[i] && !ae_categories_match(&view->schema->columns[i], words_of(view, i),
                                                        view->decimal, view->categories[i], error))
            return false;
    return true;
}

void ae_view_replace_unseen(const ae_view *view, const double *means) {
    for (size_t i = 0; view->categories && i < view->schema->count; i++) {
        const ae_column *column = &view->schema->columns[i];
        uint32_t rarest = 0;
        for (uint32_t j = 1; j < column->category_count; j++)
            rarest = means[column->first_feature + j] < means[column->first_feature + rarest] ? j : rarest;
        for (size_t word = 0; view->categories[i] && word < json_array_size(words_of(view, i)); word++)
            view->categories[i][word] =
                view->categories[i][word] == AE_UNSEEN ? rarest : view->categories[i][word];
    }
}

/* Takes up what a conversion has left in the storage. */
static bool adopt_values(ae_view *view, ae_error *error) {
    const ae_schema *schema = view->schema;
    view->values = (ae_values){view->storage.content.bytes, AE_F64, false, schema->cells};
    view->converted = true;
    if (ae_schema_find(schema, AE_CATEGORY) == SIZE_MAX)
        return true;
    view->plain = false;
    if (!(view->categories = ae_alloc(schema->count, sizeof *view->categories, error)))
        return false;
    for (size_t i = 0; i < schema->count; i++)
        if (schema->columns[i].role == AE_CATEGORY &&
            !(view->categories[i] = ae_alloc(json_array_size(words_of(view, i)), sizeof(uint32_t), error)))
            return false;
    return ae_view_match_categories(view, error);
}

static bool open_table(ae_view *view, const bool *more_text, ae_error *error) {
    const ae_data *data = view->data;
    const ae_schema *schema = view->schema;
    bool *keeps_text = ae_alloc(data->columns, sizeof *keeps_text, error);
    if (!keeps_text)
        return false;
    if (more_text)
        memcpy(keeps_text, more_text, data->columns * sizeof *keeps_text);
    for (size_t i = 0; i < schema->count; i++)
        if (ae_role_is_carried(schema->columns[i].role) && view->sources[i] < data->columns)
            keeps_text[view->sources[i]] = true;
    ae_cell_reader reader = {0};
    const ae_table_request request = {&data->table,  data->rows, &reader,
                                      view->sources, keeps_text, data->budget};
    const bool ok = ae_table_choose_decimal(&data->table, schema, view->sources, &view->decimal, error) &&
                    ae_cell_reader_open(&reader, schema, data, view->decimal, error) &&
                    ae_table_convert(&request, &view->storage, &view->text, error) &&
                    adopt_values(view, error);
    ae_cell_reader_close(&reader);
    free(keeps_text);
    return ok;
}

static bool open_array(ae_view *view, ae_error *error) {
    const ae_schema *schema = view->schema;
    if (ae_data_is_sparse(view->data))
        return ae_sparse_select(view->data, schema, view->sources, &view->storage.content, &view->sparse,
                                error);
    if (ae_array_needs_converting(view->data, schema, view->sources)) {
        ae_cell_reader reader;
        const bool ok = ae_cell_reader_open(&reader, schema, view->data, AE_DECIMAL_POINT, error) &&
                        ae_array_convert(view->data, &reader, view->sources, &view->storage, error) &&
                        adopt_values(view, error);
        ae_cell_reader_close(&reader);
        return ok;
    }
    view->plain = view->data->columns == schema->cells;
    for (size_t i = 0, input = 0; i < schema->count; i++)
        if (ae_column_is_input(&schema->columns[i]))
            view->plain &= view->sources[i] == input++;
    return true;
}

bool ae_view_open(ae_view *view, const ae_data *data, const ae_schema *schema, const bool *more_text,
                  ae_error *error) {
    *view = (ae_view){.data = data, .schema = schema, .values = data->values, .plain = true};
    if (!(view->sources = ae_alloc(schema->count, sizeof *view->sources, error)) ||
        !ae_schema_match(schema, data, view->sources, error))
        return ae_blame_encoding(data->table.encoding, error);
    if (data->kind == AE_DATA_TABLE)
        return open_table(view, more_text, error);
    if (data->kind == AE_DATA_ARRAY)
        return open_array(view, error);
    view->values = (ae_values){.columns = schema->cells};
    const bool ok = ae_image_folder_convert(&data->image_folder, schema->image, data->budget, &view->storage,
                                            &view->values.type, error);
    view->values.bytes = view->storage.content.bytes;
    return ok;
}

bool ae_view_open_labels(ae_view *view, const ae_data *labels, ae_error *error) {
    static const ae_schema NO_COLUMNS = {0};
    *view = (ae_view){.data = labels, .schema = &NO_COLUMNS};
    if (labels->kind != AE_DATA_TABLE)
        return true;
    bool *last_column = ae_alloc(labels->columns, sizeof *last_column, error);
    if (!last_column)
        return false;
    last_column[labels->columns - 1] = true;
    const bool ok = open_table(view, last_column, error);
    free(last_column);
    return ok;
}

void ae_view_close(ae_view *view) {
    for (size_t i = 0; view->categories && i < view->schema->count; i++)
        free(view->categories[i]);
    free(view->categories);
    free(view->sources);
    ae_kept_text_release(&view->text);
    ae_converted_release(&view->storage);
    *view = (ae_view){0};
}

bool ae_view_is_sparse(const ae_view *view) {
    return view->sparse.starts && !view->tails;
}

ae_sparse_row ae_view_sparse_row(const ae_view *view, size_t row) {
    return ae_sparse_get_row(&view->sparse, row);
}

uint32_t ae_view_checksum(const ae_view *view) {
    const ae_values *values = &view->values;
    uLong sum =
        view->sparse.starts
            ? ae_sparse_checksum(&view->sparse, view->data->rows)
            : ae_crc32(0, values->bytes, view->data->rows * values->columns * ae_type_size(values->type));
    sum = ae_crc32((uint32_t)sum, view->data->tags.texts, view->data->rows * view->data->tags.pitch);
    for (size_t i = 0; ae_data_name(view->data, i); i++)
        sum =
            crc32_z(sum, (const Bytef *)ae_data_name(view->data, i), strlen(ae_data_name(view->data, i)) + 1);
    for (size_t i = 0; i < view->schema->count; i++)
        for (size_t j = 0; j < json_array_size(words_of(view, i)); j++) {
            const json_t *word = json_array_get(words_of(view, i), j);
            sum = crc32_z(sum, (const Bytef *)json_string_value(word), json_string_length(word) + 1);
        }
    return (uint32_t)sum;
}

double ae_view_stored_value(const ae_view *view, size_t row, size_t column, size_t input) {
    if (view->sparse.starts)
        return ae_sparse_get(&view->sparse, row, input);
    return ae_values_get(&view->values, row, view->converted ? input : view->sources[column]);
}

uint32_t ae_subset_row(ae_subset subset, size_t index, double *features) {
    const ae_view *view = subset.view;
    const ae_values *values = &view->values;
    const size_t row = ae_subset_number(subset, index);
    uint32_t unseen = 0;
    if (view->sparse.starts)
        ae_sparse_row_expand(ae_view_sparse_row(view, row), view->schema->features, features);
    else if (view->plain)
        ae_read_doubles(values->bytes + row * values->columns * ae_type_size(values->type), values->type,
                        values->big_endian, values->columns, features);
    for (size_t i = 0, input = 0; !view->plain && i < view->schema->count; i++) {
        const ae_column *column = &view->schema->columns[i];
        if (!ae_column_is_input(column))
            continue;
        const double value = ae_view_stored_value(view, row, i, input++);
        const bool as_is = column->role == AE_NUMBER || isnan(value);
        const uint32_t category = as_is ? 0 : view->categories[i][(size_t)value];
        for (size_t j = 0; j < ae_column_features(column); j++)
            features[column->first_feature + j] = as_is ? value : j == category;
        unseen += category == AE_UNSEEN;
    }
    for (size_t j = 0; view->tails && j < view->schema->features; j++)
        features[j] = ae_is_outlier(&view->tails[j], features[j]) ? NAN : features[j];
    return unseen;
}

static bool fit_column(ae_view *view, ae_column *column, size_t index, size_t input, ae_subset rows,
                       size_t most, ae_error *error) {
    ae_word_use *uses = ae_alloc(json_array_size(words_of(view, index)), sizeof *uses, error);
    for (size_t i = 0; uses && i < rows.count; i++) {
        const double word = ae_view_stored_value(view, ae_subset_number(rows, i), index, input);
        if (!isnan(word) && !uses[(size_t)word].count++)
            uses[(size_t)word].first_row = i;
    }
    const bool ok = uses && ae_categories_fit(column, words_of(view, index), uses, most, error);
    free(uses);
    return ok ||
           (error->status == AE_BAD_INPUT &&
            ae_fail_within(error, "%s: %s ", view->data->path, ae_describe_column(column->name, index).text));
}

bool ae_view_fit_categories(ae_view *view, ae_schema *schema, ae_subset rows, size_t most, ae_error *error) {
    for (size_t i = 0, input = 0; i < schema->count; i++) {
        ae_column *column = &schema->columns[i];
        if (column->role == AE_CATEGORY && !fit_column(view, column, i, input, rows, most, error))
            return false;
        input += ae_column_is_input(column);
    }
    ae_schema_lay_out(schema);
    if (schema->features > AE_MAX_WIDTH)
        return ae_fail(error, AE_BAD_INPUT, "the columns of %s make %zu features, and the limit is %d",
                       view->data->path, schema->features, AE_MAX_WIDTH);
    return ae_view_match_categories(view, error);
}
