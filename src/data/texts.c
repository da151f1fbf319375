#include "data/texts.h"

#include <endian.h>
#include <string.h>

#include "base/memory.h"

/* A double would round a 64-bit identifier. */
static void describe_element(const ae_values *values, size_t row, size_t column, ae_phrase *cell) {
    const char *element = values->bytes + (row * values->columns + column) * ae_type_size(values->type);
    if (values->type == AE_I64 || values->type == AE_U64) {
        uint64_t bits;
        memcpy(&bits, element, sizeof bits);
        bits = values->big_endian ? be64toh(bits) : bits;
        const bool negative = values->type == AE_I64 && bits >> 63;
        snprintf(cell->text, sizeof cell->text, "%s%llu", negative ? "-" : "",
                 (unsigned long long)(negative ? -bits : bits));
        return;
    }
    snprintf(cell->text, sizeof cell->text, "%.16g", ae_values_get(values, row, column));
}

static void describe_word(const ae_data *data, size_t row, size_t column, ae_phrase *cell) {
    const json_t *words = ae_data_words(data, column);
    const double index = ae_values_get(&data->values, row, column);
    snprintf(cell->text, sizeof cell->text, "%s",
             index >= 0 && index < (double)json_array_size(words)
                 ? json_string_value(json_array_get(words, (size_t)index))
                 : "");
}

ae_phrase ae_view_cell(const ae_view *view, size_t row, size_t column) {
    const ae_data *data = view->data;
    ae_phrase cell;
    if (data->kind == AE_DATA_TABLE) {
        snprintf(cell.text, sizeof cell.text, "%s",
                 ae_kept_text_cell(&view->text, &(ae_text_cursor){0}, row, column));
    } else if (data->kind == AE_DATA_PICTURES) {
        const char *name = data->image_folder.names[row], *slash = strrchr(name, '/');
        const size_t length = column == AE_FILE_NAMES ? strlen(name) : slash ? (size_t)(slash - name) : 0;
        snprintf(cell.text, sizeof cell.text, "%.*s", (int)length, name);
    } else if (column == data->columns) {
        snprintf(cell.text, sizeof cell.text, "%s", ae_row_tag(&data->tags, row));
    } else if (ae_data_words(data, column)) {
        describe_word(data, row, column, &cell);
    } else if (ae_data_is_sparse(data)) {
        snprintf(cell.text, sizeof cell.text, "%.9g", ae_sparse_get(&data->sparse, row, column));
    } else {
        describe_element(&data->values, row, column, &cell);
    }
    return cell;
}

bool ae_texts_add(ae_texts *texts, size_t column, ae_error *error) {
    size_t *columns = ae_resize(texts->columns, texts->count + 1, sizeof *columns, error);
    if (columns) {
        texts->columns = columns;
        columns[texts->count++] = column;
    }
    return columns != NULL;
}

bool ae_texts_add_tags(ae_texts *texts, ae_role role, ae_error *error) {
    const ae_data *data = texts->view->data;
    return !data->tags.texts || data->tags.role != role || ae_texts_add(texts, data->columns, error);
}

void ae_texts_clear(ae_texts *texts) {
    free(texts->columns);
    *texts = (ae_texts){0};
}

const char *ae_texts_next(ae_texts *texts) {
    const ae_data *data = texts->view->data;
    const size_t row = texts->next / texts->count, column = texts->columns[texts->next % texts->count];
    texts->next++;
    if (data->kind == AE_DATA_TABLE)
        return ae_kept_text_cell(&texts->view->text, &texts->cursor, row, column);
    if (data->kind == AE_DATA_PICTURES && column == AE_FILE_NAMES)
        return data->image_folder.names[row];
    texts->scratch = ae_view_cell(texts->view, row, column);
    return texts->scratch.text;
}

const char *ae_texts_name(ae_texts *texts, size_t index) {
    const ae_data *data = texts->view->data;
    const size_t column = texts->columns[index];
    if (data->kind == AE_DATA_PICTURES)
        return column == AE_FILE_NAMES ? "file" : "label";
    if (data->tags.texts && column == data->columns)
        return data->tags.name;
    snprintf(texts->scratch.text, sizeof texts->scratch.text, "column_%zu", column);
    return ae_data_name(data, column) ? ae_data_name(data, column) : texts->scratch.text;
}
