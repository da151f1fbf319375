/* What the columns of a model's training file were, and how they become the network's features. */
#ifndef AE_SPEC_SCHEMA_H
#define AE_SPEC_SCHEMA_H

#include <stdint.h>

#include "base/error.h"
#include "spec/architecture.h"

/* A number is one feature. A category is one feature for each of its values, of which one is 1. */
typedef enum { AE_NUMBER, AE_CATEGORY, AE_IDENTIFIER, AE_LABEL, AE_IGNORED, AE_ROLE_COUNT } ae_role;

typedef struct {
    char *name; /* NULL if the file had no header */
    ae_role role;
    char **categories;
    size_t category_count;
    size_t first_feature;
} ae_column;

/* Starts zeroed, and owns all that it points to. */
typedef struct {
    ae_column *columns;
    size_t count;
    size_t cells, features; /* how many columns reach the network, and how many features they make */
    ae_image_shape image;
    ae_column classes; /* a classifier's, as categories */
} ae_schema;

/* What a row lacks: its cells that are empty, and those of a category that training never saw. */
typedef struct {
    uint32_t gaps, unseen;
} ae_missing_counts;

/* All columns start as unnamed numbers. */
bool ae_schema_create(ae_schema *schema, size_t count, ae_error *error);
void ae_schema_clear(ae_schema *schema);

bool ae_column_add_category(ae_column *column, const char *text, ae_error *error);
void ae_column_clear_categories(ae_column *column);
void ae_column_clear(ae_column *column);

/* Works out the counts and each first feature, after roles or categories have changed. */
void ae_schema_lay_out(ae_schema *schema);

static inline bool ae_column_is_input(const ae_column *column) {
    return column->role <= AE_CATEGORY;
}

/* Whether a column's text goes along with its row into outputs and reports. */
static inline bool ae_role_is_carried(ae_role role) {
    return role == AE_IDENTIFIER || role == AE_LABEL;
}

static inline size_t ae_column_features(const ae_column *column) {
    return column->role == AE_CATEGORY ? column->category_count : column->role == AE_NUMBER;
}

/* The first column with a role, or SIZE_MAX. */
size_t ae_schema_find(const ae_schema *schema, ae_role role);

const char *ae_role_name(ae_role role);

typedef struct {
    char text[96];
} ae_phrase;

/* "column 'age'" or "column 3 (from 0)". */
ae_phrase ae_describe_column(const char *name, size_t position);

/* A row's features, in the file's units, back to one column's cell: a number, or the likeliest category. A
 * gap is "". `number` may be used for the result. */
const char *ae_column_decode(const ae_column *column, const double *features, ae_phrase *number);

#endif
