#include "spec/schema.h"

#include <math.h>
#include <stdio.h>

#include "base/memory.h"

bool ae_schema_create(ae_schema *schema, size_t count, ae_error *error) {
    schema->columns = ae_alloc(count, sizeof *schema->columns, error);
    schema->count = schema->columns ? count : 0;
    ae_schema_lay_out(schema);
    return schema->columns != NULL;
}

void ae_column_clear_categories(ae_column *column) {
    for (size_t i = 0; i < column->category_count; i++)
        free(column->categories[i]);
    free(column->categories);
    column->categories = NULL;
    column->category_count = 0;
}

void ae_column_clear(ae_column *column) {
    ae_column_clear_categories(column);
    free(column->name);
    *column = (ae_column){0};
}

void ae_schema_clear(ae_schema *schema) {
    for (size_t i = 0; i < schema->count; i++)
        ae_column_clear(&schema->columns[i]);
    ae_column_clear(&schema->classes);
    free(schema->columns);
    *schema = (ae_schema){0};
}

bool ae_column_add_category(ae_column *column, const char *text, ae_error *error) {
    char **categories = ae_resize(column->categories, column->category_count + 1, sizeof *categories, error);
    if (!categories)
        return false;
    column->categories = categories;
    if (!(categories[column->category_count] = ae_format(error, "%s", text)))
        return false;
    column->category_count++;
    return true;
}

void ae_schema_lay_out(ae_schema *schema) {
    schema->cells = schema->features = 0;
    for (size_t i = 0; i < schema->count; i++) {
        ae_column *column = &schema->columns[i];
        column->first_feature = schema->features;
        schema->features += ae_column_features(column);
        schema->cells += ae_column_is_input(column);
    }
}

size_t ae_schema_find(const ae_schema *schema, ae_role role) {
    for (size_t i = 0; i < schema->count; i++)
        if (schema->columns[i].role == role)
            return i;
    return SIZE_MAX;
}

const char *ae_role_name(ae_role role) {
    static const char *const NAMES[AE_ROLE_COUNT] = {"number", "category", "id", "label", "ignored"};
    return NAMES[role];
}

ae_phrase ae_describe_column(const char *name, size_t position) {
    ae_phrase phrase;
    if (name && *name)
        snprintf(phrase.text, sizeof phrase.text, "column '%.80s'", name);
    else
        snprintf(phrase.text, sizeof phrase.text, "column %zu (from 0)", position);
    return phrase;
}

static bool is_unseen(const ae_column *column, const double *features) {
    for (size_t i = 0; i < column->category_count; i++)
        if (features[column->first_feature + i] != 0)
            return false;
    return column->role == AE_CATEGORY;
}

const char *ae_column_decode(const ae_column *column, const double *features, ae_phrase *number) {
    const double *own = features + column->first_feature;
    if (!ae_column_features(column) || isnan(*own))
        return "";
    if (column->role == AE_NUMBER) {
        snprintf(number->text, sizeof number->text, "%.6g", *own);
        return number->text;
    }
    if (is_unseen(column, features))
        return "(not seen in training)";
    size_t best = 0;
    for (size_t i = 1; i < column->category_count; i++)
        best = own[i] > own[best] ? i : best;
    return column->categories[best];
}
