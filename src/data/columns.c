#include "data/columns.h"

#include <string.h>

#include "base/memory.h"
#include "base/string_table.h"

enum { ABSENT = -1, REPEATED = -2 };

typedef struct {
    ae_string_table names;
    long long *positions; /* for each name, its column or REPEATED */
} name_map;

/* Finds a header's names as they are written, or else in any letter case. */
typedef struct {
    name_map exact, any_case;
} name_index;

static bool map_names(name_map *map, const ae_data *data, ae_error *error) {
    if (!(map->positions = ae_alloc(data->columns, sizeof *map->positions, error)))
        return false;
    for (size_t i = 0; i < data->columns && ae_data_name(data, i); i++) {
        const char *name = ae_data_name(data, i);
        const size_t known = map->names.count,
                     index = ae_string_table_intern(&map->names, name, strlen(name), error);
        if (index == AE_NO_STRING)
            return false;
        map->positions[index] = index < known ? REPEATED : (long long)i;
    }
    return true;
}

static bool index_names(name_index *index, const ae_data *data, ae_error *error) {
    *index = (name_index){.any_case.names.ignores_case = true};
    return map_names(&index->exact, data, error) && map_names(&index->any_case, data, error);
}

static void clear_index(name_index *index) {
    ae_string_table_clear(&index->exact.names);
    ae_string_table_clear(&index->any_case.names);
    free(index->exact.positions);
    free(index->any_case.positions);
}

static long long find_in(const name_map *map, const char *name) {
    const size_t index = ae_string_table_find(&map->names, name);
    return index == AE_NO_STRING ? ABSENT : map->positions[index];
}

static long long find_column(const name_index *index, const char *name) {
    const long long exact = find_in(&index->exact, name);
    return exact == ABSENT ? find_in(&index->any_case, name) : exact;
}

static bool refuse_repeat(const ae_data *data, const char *name, ae_error *error) {
    if (data->names)
        return ae_fail(error, AE_BAD_INPUT, "%s has the column '%s' more than once; rename all but one",
                       data->path, name);
    return ae_fail(error, AE_BAD_INPUT,
                   "%s:%zu: the header has the column '%s' more than once; rename all but one", data->path,
                   data->table.dialect.header_line, name);
}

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
    return ok;
}

typedef struct {
    ae_schema *schema;
    const ae_data *data;
    name_index names;
    ae_role role;
} assignment;

static bool find_range(const assignment *task, const char *item, long long *first, long long *last,
                       ae_error *error) {
    const ae_data *data = task->data;
    const long long count = (long long)data->columns;
    *first = *last = find_column(&task->names, item);
    if (*first != ABSENT)
        return *first != REPEATED || refuse_repeat(data, item, error);
    char *end;
    *first = *last = strtoll(item, &end, 10);
    if (end > item && *end == '-' && end[1])
        *last = strtoll(end + 1, &end, 10);
    if (*end)
        return ae_fail(error, AE_BAD_INPUT, "%s has no column '%s'%s", data->path, item,
                       ae_data_name(data, 0) ? "" : ": it has no header, so give positions, from 0");
    *first += *first < 0 ? count : 0;
    *last += *last < 0 ? count : 0;
    return (*first >= 0 && *first <= *last && *last < count) ||
           ae_fail(error, AE_BAD_INPUT, "%s has no column %s: its positions run from 0 to %lld", data->path,
                   item, count - 1);
}

static ae_visit assign_items(const ae_text_row *list, void *user, ae_error *error) {
    const assignment *task = user;
    for (size_t i = 0; i < list->count; i++) {
        long long first = 0, last = -1;
        if (*list->cells[i] && !find_range(task, list->cells[i], &first, &last, error))
            return AE_VISIT_FAILED;
        for (; first <= last; first++) {
            ae_column *column = &task->schema->columns[first];
            if (column->role != AE_NUMBER && column->role != task->role) {
                ae_error_set(error, AE_BAD_INPUT, "%s is listed both as %s and as %s",
                             ae_describe_column(column->name, (size_t)first).text, ae_role_name(column->role),
                             ae_role_name(task->role));
                return AE_VISIT_FAILED;
            }
            if (task->role == AE_CATEGORY && task->data->kind == AE_DATA_ARRAY &&
                !ae_data_words(task->data, (size_t)first)) {
                ae_error_set(
                    error, AE_BAD_INPUT,
                    "only a CSV or TSV file, or a column of text, can have categories, and %s holds numbers",
                    task->data->path);
                return AE_VISIT_FAILED;
            }
            column->role = task->role;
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

    assignment task = {.schema = schema, .data = data, .role = role};
    const bool ok =
        index_names(&task.names, data, error) && ae_delimited_split(list, assign_items, &task, error);
    clear_index(&task.names);
    return ok;
}

bool ae_is_index_column(const ae_data *data, size_t column) {
    const char *name = ae_data_name(data, column);
    return name && ((!column && !*name) || strncmp(name, "Unnamed: 0", strlen("Unnamed: 0")) == 0);
}

static bool infer_table_role(ae_column *column, const ae_data *data, size_t position, ae_error *error) {
    const ae_table *table = &data->table;
    const ae_content content = ae_table_content(table, position);
    const ae_cell_note text = table->profile->columns[position].first_text[table->decimal];
    if (content == AE_HOLDS_NOTHING && !(column->name && *column->name))
        column->role = AE_IGNORED;
    else if (ae_is_index_column(data, position))
        column->role = AE_IDENTIFIER;
    else if (content == AE_HOLDS_CATEGORIES)
        column->role = AE_CATEGORY;
    else if (content == AE_HOLDS_STRAY_TEXT)
        return ae_table_refuse_cell(table, text,
                                    "is not a number, as most of that column is. Correct it, or list "
                                    "the column in data.categories or data.ignore",
                                    error);
    else if (content == AE_HOLDS_DATES || content == AE_HOLDS_FREE_TEXT)
        return ae_table_refuse_cell(table, text,
                                    "is not a number, and that column holds dates or free text. List "
                                    "it in data.ignore, data.id or data.categories",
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

bool ae_schema_infer_roles(ae_schema *schema, const ae_data *data, ae_error *error) {
    for (size_t i = 0; data->kind == AE_DATA_TABLE && i < schema->count; i++)
        if (schema->columns[i].role == AE_NUMBER && !infer_table_role(&schema->columns[i], data, i, error))
            return false;
    for (size_t i = 0; data->words && i < schema->count; i++)
        if (schema->columns[i].role == AE_NUMBER && ae_data_words(data, i) &&
            !infer_array_role(&schema->columns[i], data, i, error))
            return false;
    ae_schema_lay_out(schema);
    if (ae_image_values(schema->image) != schema->features || schema->features != schema->cells)
        schema->image = (ae_image_shape){0};
    return schema->cells || ae_fail(error, AE_BAD_INPUT, "%s has no columns left to train on", data->path);
}

static bool match_names(const ae_schema *schema, const ae_data *data, size_t *sources, ae_error *error) {
    name_index names;
    bool ok = index_names(&names, data, error);
    for (size_t i = 0; ok && i < schema->count; i++) {
        const ae_column *column = &schema->columns[i];
        const char *own = ae_data_name(data, i);
        const long long found = *column->name  ? find_column(&names, column->name)
                                : own && !*own ? (long long)i
                                               : ABSENT;
        sources[i] = found >= 0 ? (size_t)found : SIZE_MAX;
        if (found < 0 && ae_column_is_input(column))
            ok = found == REPEATED ? refuse_repeat(data, column->name, error)
                                   : ae_fail(error, AE_BAD_INPUT, "%s lacks the %s, which the model takes",
                                             data->path, ae_describe_column(column->name, i).text);
    }
    clear_index(&names);
    return ok;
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

/* Names that are numbers can pass for a row. */
static bool check_first_row(const ae_schema *schema, const ae_data *data, ae_error *error) {
    if (data->kind != AE_DATA_TABLE || data->table.names || data->columns != schema->count ||
        !schema->columns[0].name)
        return true;
    for (size_t i = 0; i < ae_min(schema->count, AE_FIRST_ROW_CELLS); i++)
        if (strcmp(data->table.profile->first_row[i].text, schema->columns[i].name) != 0)
            return true;
    return ae_fail(error, AE_BAD_INPUT,
                   "%s:%zu: this line has the model's column names; set data.header to yes", data->path,
                   data->table.dialect.first_line);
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
    if (ae_data_name(data, 0) && schema->columns[0].name)
        return match_names(schema, data, sources, error);
    const size_t columns = count_columns(schema, data);
    const bool whole = columns == schema->count;
    if (!whole && columns != schema->cells)
        return schema->cells == schema->count
                   ? ae_fail(error, AE_BAD_INPUT, "%s has %zu columns, and the model takes %zu", data->path,
                             columns, schema->cells)
                   : ae_fail(error, AE_BAD_INPUT,
                             "%s has %zu columns, and the model takes %zu, or %zu with those that it "
                             "sets aside",
                             data->path, columns, schema->cells, schema->count);
    for (size_t i = 0, next = 0; i < schema->count; i++)
        sources[i] = whole || ae_column_is_input(&schema->columns[i]) ? next++ : SIZE_MAX;
    return check_first_row(schema, data, error);
}
