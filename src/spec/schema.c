#include "spec/schema.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

bool ae_schema_create(ae_schema *schema, size_t count, ae_error *error) {
    schema->columns = ae_alloc(count, sizeof *schema->columns, error);
    schema->count = schema->columns ? count : 0;
    ae_schema_lay_out(schema);
    return schema->columns != NULL;
}

static void clear_texts(char ***texts, size_t *count) {
    for (size_t i = 0; i < *count; i++)
        free((*texts)[i]);
    free(*texts);
    *texts = NULL;
    *count = 0;
}

void ae_column_clear_categories(ae_column *column) {
    clear_texts(&column->categories, &column->category_count);
    clear_texts(&column->pooled, &column->pooled_count);
}

void ae_column_clear(ae_column *column) {
    ae_column_clear_categories(column);
    free(column->name);
    free(column->unit);
    *column = (ae_column){0};
}

void ae_schema_clear(ae_schema *schema) {
    for (size_t i = 0; i < schema->count; i++)
        ae_column_clear(&schema->columns[i]);
    ae_column_clear(&schema->classes);
    ae_markers_clear(&schema->markers);
    free(schema->reading.encoding);
    free(schema->columns);
    *schema = (ae_schema){0};
}

static bool add_text(char ***texts, size_t *count, const char *text, ae_error *error) {
    char **longer = ae_resize(*texts, *count + 1, sizeof *longer, error);
    if (!longer)
        return false;
    *texts = longer;
    if (!(longer[*count] = ae_format(error, "%s", text)))
        return false;
    ++*count;
    return true;
}

bool ae_column_add_category(ae_column *column, const char *text, ae_error *error) {
    return add_text(&column->categories, &column->category_count, text, error);
}

bool ae_column_add_pooled(ae_column *column, const char *text, ae_error *error) {
    return add_text(&column->pooled, &column->pooled_count, text, error);
}

bool ae_markers_add(ae_markers *markers, size_t column, const char *text, bool is_gap, ae_error *error) {
    ae_marker *items = ae_resize(markers->items, markers->count + 1, sizeof *items, error);
    if (!items)
        return false;
    markers->items = items;
    if (!(items[markers->count] = (ae_marker){column, ae_format(error, "%s", text), is_gap}).text)
        return false;
    size_t same = 0;
    while (items[same].column != column || strcmp(items[same].text, text) != 0)
        same++;
    if (same == markers->count) {
        markers->count++;
    } else {
        free(items[same].text);
        memmove(items + same, items + same + 1, (markers->count - same) * sizeof *items);
    }
    return true;
}

void ae_markers_clear(ae_markers *markers) {
    for (size_t i = 0; i < markers->count; i++)
        free(markers->items[i].text);
    free(markers->items);
    *markers = (ae_markers){0};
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
    static const char *const NAMES[AE_ROLE_COUNT] = {"number", "category", "id", "label", "ignored", "time"};
    return NAMES[role];
}

const char *ae_column_kind_name(const ae_column *column) {
    if (column->role != AE_NUMBER)
        return column->role == AE_IDENTIFIER ? "identifier" : ae_role_name(column->role);
    return column->kind == AE_TWO_VALUES      ? "category"
           : column->kind == AE_WHOLE_NUMBERS ? "whole number"
                                              : "number";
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

double ae_column_clamp(const ae_column *column, double value) {
    return column->kind == AE_UNMEASURED ? value : fmin(fmax(value, column->lowest), column->highest);
}

void ae_column_make_valid(const ae_column *column, double *own) {
    *own = ae_column_clamp(column, *own);
    if (column->kind == AE_WHOLE_NUMBERS)
        *own = round(*own) + 0.0; /* which leaves no -0 */
    if (column->kind == AE_TWO_VALUES)
        *own = *own - column->lowest <= column->highest - *own ? column->lowest : column->highest;
    ae_column_shun_pooled(column, own);
}

void ae_column_shun_pooled(const ae_column *column, double *own) {
    for (size_t i = 0; column->pooled_count && i < column->category_count; i++)
        own[column->category_count - 1] = fmin(own[column->category_count - 1], own[i]);
}

size_t ae_count_measurements(const ae_schema *schema) {
    size_t count = 0;
    for (const ae_column *column = schema->columns; column < schema->columns + schema->count; column++)
        count += column->role == AE_NUMBER && column->kind != AE_TWO_VALUES;
    return count;
}
