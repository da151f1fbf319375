#include "store/columns.h"

#include <string.h>

static json_t *list_categories(const ae_column *column) {
    json_t *categories = json_array();
    for (size_t i = 0; i < column->category_count; i++)
        if (json_array_append_new(categories, json_string(column->categories[i])) != 0) {
            json_decref(categories);
            return NULL;
        }
    return categories;
}

static json_t *describe(const ae_column *column) {
    json_t *categories = column->role == AE_CATEGORY ? list_categories(column) : NULL;
    return column->role == AE_CATEGORY && !categories
               ? NULL
               : json_pack("{ss? ss so*}", "name", column->name, "role", ae_role_name(column->role),
                           "categories", categories);
}

bool ae_columns_to_json(const ae_schema *schema, json_t *object) {
    if (schema->classes.category_count &&
        json_object_set_new(object, "classes", list_categories(&schema->classes)) != 0)
        return false;
    if (!schema->columns[0].name && schema->cells == schema->count &&
        ae_schema_find(schema, AE_CATEGORY) == SIZE_MAX)
        return true;
    json_t *columns = json_array();
    bool ok = json_object_set_new(object, "columns", columns) == 0;
    for (size_t i = 0; ok && i < schema->count; i++)
        ok = json_array_append_new(columns, describe(&schema->columns[i])) == 0;
    return ok;
}

static bool read_categories(const json_t *categories, ae_column *column, ae_error *error) {
    bool ok = json_array_size(categories) <= AE_MAX_CATEGORIES;
    for (size_t i = 0; ok && i < json_array_size(categories); i++) {
        const char *text = json_string_value(json_array_get(categories, i));
        ok = text && ae_column_add_category(column, text, error);
    }
    return ok;
}

static bool read_column(const json_t *entry, bool named, ae_column *column, ae_error *error) {
    const char *name = json_string_value(json_object_get(entry, "name")),
               *role = json_string_value(json_object_get(entry, "role"));
    const json_t *categories = json_object_get(entry, "categories");
    const size_t count = json_array_size(categories);
    while (role && column->role < AE_ROLE_COUNT && strcmp(role, ae_role_name(column->role)) != 0)
        column->role++;
    return role && column->role < AE_ROLE_COUNT && (column->role == AE_CATEGORY) == (count > 0) &&
           (!named || (name && (column->name = strdup(name)))) && read_categories(categories, column, error);
}

bool ae_columns_from_json(const json_t *object, size_t features, ae_schema *schema, ae_error *error) {
    const json_t *columns = json_object_get(object, "columns");
    const bool named = json_is_string(json_object_get(json_array_get(columns, 0), "name"));
    bool ok = ae_schema_create(schema, columns ? json_array_size(columns) : features, error);
    for (size_t i = 0; ok && columns && i < schema->count; i++)
        ok = read_column(json_array_get(columns, i), named, &schema->columns[i], error);
    ae_schema_lay_out(schema);
    return ok && schema->features == features &&
           read_categories(json_object_get(object, "classes"), &schema->classes, error);
}
