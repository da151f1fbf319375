#include "data/columns.h"

#include <string.h>

#include "base/memory.h"
#include "base/unicode.h"
#include "data/column_names.h"
#include "data/content.h"
#include "data/reading.h"

bool ae_schema_start(ae_schema *schema, const ae_data *data, ae_image_shape shape, ae_error *error) {
    enum { MOST_PIXELS = 64 * 64 };
    const bool pictures = data->kind == AE_DATA_PICTURES;
    if (pictures && !shape.height &&
        !ae_image_folder_choose_shape(&data->image_folder, MOST_PIXELS, &shape, error))
        return false;
    if (!pictures && shape.height && ae_image_values(shape) > data->columns)
        return ae_fail(error, AE_BAD_INPUT, "data.image_shape has %zu values, and the rows of %s have %zu",
                       ae_image_values(shape), data->path, data->columns);
    schema->image = shape.height ? shape : data->image;
    bool ok = ae_schema_create(schema, pictures ? ae_image_values(shape) : data->columns, error);
    for (size_t i = 0; ok && ae_data_name(data, i); i++)
        ok = (schema->columns[i].name = ae_format(error, "%s", ae_data_name(data, i)));
    return ok && ae_name_by_indices(schema, data, error);
}

typedef struct {
    ae_schema *schema;
    ae_name_index names;
    ae_role role;
} assignment;

static ae_visit assign_items(const ae_text_row *list, void *user, ae_error *error) {
    const assignment *task = user;
    for (size_t i = 0; i < list->count; i++) {
        size_t first = 1, last = 0;
        if (*list->cells[i] && !ae_name_index_find_range(&task->names, list->cells[i], &first, &last, error))
            return AE_VISIT_FAILED;
        for (; first <= last; first++) {
            ae_column *column = &task->schema->columns[first];
            if (column->listed && column->role != task->role) {
                ae_error_set(error, AE_BAD_INPUT, "%s is listed both as %s and as %s",
                             ae_describe_column(column->name, first).text, ae_role_name(column->role),
                             ae_role_name(task->role));
                return AE_VISIT_FAILED;
            }
            column->role = task->role;
            column->listed = true;
        }
    }
    return AE_VISIT_NEXT;
}

bool ae_schema_assign(ae_schema *schema, const ae_data *data, const char *list, ae_role role,
                      ae_error *error) {
    if (!*list)
        return true;
    if (data->kind == AE_DATA_PICTURES)
        return ae_fail(error, AE_BAD_INPUT,
                       "%s holds pictures, which have no columns: file names identify them, and "
                       "subfolders label them",
                       data->path);

    assignment task = {.schema = schema, .role = role};
    const bool ok = ae_name_index_open(&task.names, data, NULL, error) &&
                    ae_delimited_split(list, assign_items, &task, error);
    ae_name_index_close(&task.names);
    return ok;
}

bool ae_is_index_column(const ae_data *data, size_t column) {
    const char *name = ae_data_name(data, column);
    return name && ((!column && !*name) || strncmp(name, "Unnamed: 0", strlen("Unnamed: 0")) == 0);
}

static bool infer_table_role(ae_column *column, const ae_contents *contents, const ae_content *content,
                             size_t position, ae_error *error) {
    const ae_table *table = &contents->data->table;
    if (content->holds == AE_HOLDS_NOTHING && !(column->name && *column->name))
        column->role = AE_IGNORED;
    else if (ae_is_index_column(contents->data, position))
        column->role = AE_IDENTIFIER;
    else if (content->holds == AE_HOLDS_CATEGORIES)
        column->role = AE_CATEGORY;
    else if (content->holds > AE_HOLDS_STRAY_TEXT)
        return ae_table_refuse_cell(
            table, content->profile->first_text[table->decimal],
            "is not a number, and that column holds dates or many different texts. List "
            "it in data.ignore, data.id, data.time or data.categories",
            error);
    return true;
}

static bool infer_array_role(ae_column *column, const ae_data *data, size_t index, ae_error *error) {
    const size_t count = json_array_size(ae_data_words(data, index));
    column->role = AE_CATEGORY;
    return count <= AE_FEW_VALUES ||
           ae_fail(error, AE_BAD_INPUT,
                   "%s: %s has %zu different texts. List it in data.ignore, data.id or data.categories",
                   data->path, ae_describe_column(column->name, index).text, count);
}

/* A column that is listed as numbers takes the unit of its first quantity, if most of its cells have one. */
static bool infer_unit(ae_column *column, const ae_contents *contents, const ae_content *content,
                       size_t position, ae_error *error) {
    if (2 * content->profile->quantities <= content->known)
        return true;
    return ae_is_utf8(content->profile->units[0])
               ? (column->unit = ae_format(error, "%s", content->profile->units[0])) != NULL
               : ae_fail(error, AE_BAD_INPUT, "%s: the unit of %s " AE_NOT_UTF8, contents->data->path,
                         ae_describe_column(column->name, position).text);
}

/* Stray text among numbers is left to the second pass, which refuses the first cell that is no marker. */
static bool infer_roles(ae_schema *schema, const ae_data *data, ae_error *error) {
    ae_contents contents = {0};
    ae_marker_index markers;
    bool ok = ae_marker_index_open(&markers, &schema->markers, schema->count, error);
    for (size_t i = 0; ok && i < schema->count; i++) {
        ae_column *column = &schema->columns[i];
        const bool in_table = data->kind == AE_DATA_TABLE;
        if (column->role != AE_NUMBER || (!in_table && !ae_data_words(data, i)))
            continue;
        if (!in_table && !column->listed) {
            ok = infer_array_role(column, data, i, error);
        } else if ((ok = contents.profile || ae_contents_open(&contents, data, error))) {
            const ae_content content = ae_column_content(&contents, &markers, i);
            ok = (column->listed ? infer_unit : infer_table_role)(column, &contents, &content, i, error);
        }
    }
    ae_marker_index_close(&markers);
    ae_contents_close(&contents);
    return ok;
}

bool ae_schema_infer_roles(ae_schema *schema, const ae_data *data, ae_error *error) {
    if ((data->kind == AE_DATA_TABLE || data->words) && !infer_roles(schema, data, error))
        return false;
    ae_schema_lay_out(schema);
    if (ae_image_values(schema->image) != schema->features || schema->features != schema->cells)
        schema->image = (ae_image_shape){0};
    return schema->cells ||
           ae_fail(
               error, AE_BAD_INPUT,
               "%s has no columns left to train on; data.numbers and data.categories name columns to learn",
               data->path);
}
