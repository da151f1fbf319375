#include "store/columns.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "spec/limits.h"

/* Gives NULL for no texts, and also if memory runs out. */
static json_t *list_texts(char *const *texts, size_t count) {
    json_t *list = count ? json_array() : NULL;
    for (size_t i = 0; i < count; i++)
        if (json_array_append_new(list, json_string(texts[i])) != 0) {
            json_decref(list);
            return NULL;
        }
    return list;
}

static bool set_texts(json_t *object, const char *key, char *const *texts, size_t count) {
    return !count || json_object_set_new(object, key, list_texts(texts, count)) == 0;
}

static bool add_column(json_t *columns, const ae_column *column) {
    const bool measured = column->kind != AE_UNMEASURED;
    json_t *entry = json_pack(
        "{ss? ss ss* ss*}", "name", column->name, "role", ae_role_name(column->role), "kind",
        measured || column->role != AE_NUMBER ? ae_column_kind_name(column) : NULL, "unit", column->unit);
    return json_array_append_new(columns, entry) == 0 &&
           (!measured ||
            json_object_set_new(entry, "range", json_pack("[ff]", column->lowest, column->highest)) == 0) &&
           set_texts(entry, "categories", column->categories, column->category_count) &&
           set_texts(entry, "pooled", column->pooled, column->pooled_count);
}

static bool add_markers(json_t *object, const ae_markers *markers) {
    json_t *list = json_array();
    bool ok = json_object_set_new(object, "markers", list) == 0;
    for (const ae_marker *marker = markers->items; ok && marker < markers->items + markers->count; marker++)
        ok = json_array_append_new(
                 list,
                 json_pack("{ss so? sb}", "text", marker->text, "column",
                           marker->column == AE_ALL_COLUMNS ? NULL : json_integer((json_int_t)marker->column),
                           "gap", marker->is_gap)) == 0;
    return ok;
}

static bool add_reading(json_t *object, const ae_reading *reading) {
    const char separator[] = {reading->separator, 0}, mark[] = {reading->decimal_mark, 0};
    return json_object_set_new(object, "reading",
                               json_pack("{ss* ss ss* sb}", "encoding", reading->encoding, "separator",
                                         separator, "decimal_mark", *mark ? mark : NULL, "without_header",
                                         reading->without_header)) == 0;
}

bool ae_columns_to_json(const ae_schema *schema, json_t *object) {
    bool ok = set_texts(object, "classes", schema->classes.categories, schema->classes.category_count) &&
              (ae_window(schema) == 1 ||
               json_object_set_new(object, "window", json_integer((json_int_t)schema->window)) == 0) &&
              (!schema->markers.count || add_markers(object, &schema->markers)) &&
              (!schema->reading.separator || add_reading(object, &schema->reading));
    bool plain = !schema->columns[0].name;
    for (const ae_column *column = schema->columns; plain && column < schema->columns + schema->count;
         column++)
        plain = column->role == AE_NUMBER && column->kind == AE_UNMEASURED && !column->unit;
    if (!ok || plain)
        return ok;
    json_t *columns = json_array();
    ok = json_object_set_new(object, "columns", columns) == 0;
    for (size_t i = 0; ok && i < schema->count; i++)
        ok = add_column(columns, &schema->columns[i]);
    return ok;
}

bool ae_columns_need_version_2(const ae_schema *schema) {
    const ae_reading *reading = &schema->reading;
    bool needs =
        schema->markers.count || reading->encoding || reading->decimal_mark == ',' || reading->without_header;
    for (const ae_column *column = schema->columns; column < schema->columns + schema->count; column++)
        needs = needs || column->role == AE_TIME || column->pooled_count || column->unit;
    return needs;
}

static bool read_texts(const json_t *texts, size_t most, bool (*add)(ae_column *, const char *, ae_error *),
                       ae_column *column, ae_error *error) {
    bool ok = json_array_size(texts) <= most;
    for (size_t i = 0; ok && i < json_array_size(texts); i++) {
        const char *text = json_string_value(json_array_get(texts, i));
        ok = text && add(column, text, error);
    }
    return ok;
}

static bool read_kind(json_t *entry, ae_column *column) {
    const char *kind;
    if (!json_object_get(entry, "range"))
        return true;
    if (column->role != AE_NUMBER ||
        json_unpack(entry, "{ss s[FF!]}", "kind", &kind, "range", &column->lowest, &column->highest) != 0)
        return false;
    for (column->kind = AE_TWO_VALUES;
         column->kind > AE_FRACTIONS && strcmp(kind, ae_column_kind_name(column)) != 0;)
        column->kind--;
    return column->lowest <= column->highest;
}

static bool read_column(json_t *entry, bool named, ae_column *column, ae_error *error) {
    const char *name = json_string_value(json_object_get(entry, "name")),
               *role = json_string_value(json_object_get(entry, "role")),
               *unit = json_string_value(json_object_get(entry, "unit"));
    const json_t *categories = json_object_get(entry, "categories"),
                 *pooled = json_object_get(entry, "pooled");
    const size_t count = json_array_size(categories);
    while (role && column->role < AE_ROLE_COUNT && strcmp(role, ae_role_name(column->role)) != 0)
        column->role++;
    return role && column->role < AE_ROLE_COUNT && (column->role == AE_CATEGORY) == (count > 0) &&
           (!named || (name && (column->name = strdup(name)))) && (!unit || (column->unit = strdup(unit))) &&
           read_kind(entry, column) &&
           read_texts(categories, AE_MAX_CATEGORIES, ae_column_add_category, column, error) &&
           read_texts(pooled, count ? AE_MAX_WORDS : 0, ae_column_add_pooled, column, error);
}

static bool read_markers(const json_t *list, ae_schema *schema, ae_error *error) {
    bool ok = json_array_size(list) <= AE_MAX_MARKERS;
    for (size_t i = 0; ok && i < json_array_size(list); i++) {
        const char *text;
        json_t *column;
        int gap;
        ok = json_unpack(json_array_get(list, i), "{ss so sb}", "text", &text, "column", &column, "gap",
                         &gap) == 0 &&
             (json_is_null(column) ||
              (json_is_integer(column) && (size_t)json_integer_value(column) < schema->count)) &&
             ae_markers_add(&schema->markers,
                            json_is_null(column) ? AE_ALL_COLUMNS : (size_t)json_integer_value(column), text,
                            gap, error);
    }
    return ok;
}

static bool read_reading(json_t *object, ae_reading *reading) {
    const char *encoding = NULL, *separator, *mark = "";
    int without_header;
    if (!object)
        return true;
    if (json_unpack(object, "{s?s ss s?s sb}", "encoding", &encoding, "separator", &separator, "decimal_mark",
                    &mark, "without_header", &without_header) != 0 ||
        !*separator || !strchr(",;\t| ", *separator) || !strchr(".,", *mark))
        return false;
    *reading = (ae_reading){encoding ? strdup(encoding) : NULL, *separator, *mark, without_header};
    return !encoding || reading->encoding;
}

bool ae_columns_from_json(const json_t *object, size_t width, ae_schema *schema, ae_error *error) {
    const json_t *columns = json_object_get(object, "columns");
    const bool named = json_is_string(json_object_get(json_array_get(columns, 0), "name"));
    schema->window = (size_t)json_integer_value(json_object_get(object, "window"));
    bool ok = schema->window <= ae_min(AE_MAX_WINDOW, width) &&
              ae_schema_create(schema, columns ? json_array_size(columns) : width / ae_window(schema), error);
    for (size_t i = 0; ok && columns && i < schema->count; i++)
        ok = read_column(json_array_get(columns, i), named, &schema->columns[i], error);
    ae_schema_lay_out(schema);
    return ok && ae_schema_width(schema) == width &&
           read_markers(json_object_get(object, "markers"), schema, error) &&
           read_reading(json_object_get(object, "reading"), &schema->reading) &&
           read_texts(json_object_get(object, "classes"), AE_MAX_CATEGORIES, ae_column_add_category,
                      &schema->classes, error);
}
