/* What the columns of a model's training file were, and how they become the network's features. */
#ifndef AE_SPEC_SCHEMA_H
#define AE_SPEC_SCHEMA_H

#include <stdint.h>

#include "base/error.h"
#include "spec/architecture.h"

/* A number is one feature. A category is one feature for each of its values, of which one is 1. */
typedef enum { AE_NUMBER, AE_CATEGORY, AE_IDENTIFIER, AE_LABEL, AE_IGNORED, AE_TIME, AE_ROLE_COUNT } ae_role;

/* What the training rows had in a column of numbers. One with two values is a category of one feature. */
typedef enum { AE_UNMEASURED, AE_FRACTIONS, AE_WHOLE_NUMBERS, AE_TWO_VALUES } ae_number_kind;

typedef struct {
    char *name; /* NULL if the file had no header */
    ae_role role;
    bool listed; /* a key gave it its role, so its cells have no say in that */
    char **categories;
    size_t category_count;
    char **pooled; /* rare values, which share the last category */
    size_t pooled_count;
    char *unit; /* which may follow a number, or NULL */
    ae_number_kind kind;
    double lowest, highest; /* unless it is unmeasured */
    size_t first_feature;
} ae_column;

#define AE_ALL_COLUMNS SIZE_MAX

/* A cell that is a gap, or is none, whatever it would be by default. */
typedef struct {
    size_t column; /* or AE_ALL_COLUMNS */
    char *text;
    bool is_gap;
} ae_marker;

/* Starts zeroed. Of two markers that match a cell, one for its column outranks one for all, and else the
 * later wins. */
typedef struct {
    ae_marker *items;
    size_t count;
} ae_markers;

/* How the training table was read. It settles what a later table leaves in doubt. Zeroed means "unknown". */
typedef struct {
    char *encoding; /* NULL for UTF-8 */
    char separator, decimal_mark;
    bool without_header; /* on the word of data.header */
} ae_reading;

/* Starts zeroed, and owns all that it points to. */
typedef struct ae_schema {
    ae_column *columns;
    size_t count;
    size_t cells, features; /* how many columns reach the network, and how many features they make */
    size_t window;          /* consecutive rows in one input, the oldest first; 0 is as 1 */
    ae_image_shape image;
    ae_column classes; /* a classifier's, as categories */
    ae_markers markers;
    ae_reading reading;
} ae_schema;

/* What a row lacks: its cells that are empty, and those of a category that training never saw. */
typedef struct {
    uint32_t gaps, unseen;
} ae_missing_counts;

/* All columns start as unnamed numbers. */
bool ae_schema_create(ae_schema *schema, size_t count, ae_error *error);
void ae_schema_clear(ae_schema *schema);

bool ae_column_add_category(ae_column *column, const char *text, ae_error *error);
bool ae_column_add_pooled(ae_column *column, const char *text, ae_error *error);
void ae_column_clear_categories(ae_column *column);
void ae_column_clear(ae_column *column);

/* Copies the marker's text. One that is there already moves to the end. */
bool ae_markers_add(ae_markers *markers, size_t column, const char *text, bool is_gap, ae_error *error);
void ae_markers_clear(ae_markers *markers);

/* Works out the counts and each first feature, after roles or categories have changed. */
void ae_schema_lay_out(ae_schema *schema);

static inline bool ae_column_is_input(const ae_column *column) {
    return column->role <= AE_CATEGORY;
}

/* Whether a column's text goes along with its row into outputs and reports. */
static inline bool ae_role_is_carried(ae_role role) {
    return role == AE_IDENTIFIER || role == AE_LABEL || role == AE_TIME;
}

static inline size_t ae_column_features(const ae_column *column) {
    return column->role == AE_CATEGORY ? column->category_count : column->role == AE_NUMBER;
}

static inline size_t ae_window(const ae_schema *schema) {
    return schema->window ? schema->window : 1;
}

/* The features of one input. */
static inline size_t ae_schema_width(const ae_schema *schema) {
    return ae_window(schema) * schema->features;
}

/* Each row of a file has an input: the window that ends with it, or the first window if it comes before that
 * one's end. These give that window's first row, and the place in it where the row's own features start. */
static inline size_t ae_window_start(const ae_schema *schema, size_t row) {
    return row < ae_window(schema) ? 0 : row + 1 - ae_window(schema);
}

static inline size_t ae_place_in_window(const ae_schema *schema, size_t row) {
    return (row - ae_window_start(schema, row)) * schema->features;
}

/* Counts the columns of numbers that have more than two values. */
size_t ae_count_measurements(const ae_schema *schema);

/* The first column with a role, or SIZE_MAX. */
size_t ae_schema_find(const ae_schema *schema, ae_role role);

const char *ae_role_name(ae_role role);

/* Gives "number", "whole number", "category", "time", "identifier", "label" or "ignored". */
const char *ae_column_kind_name(const ae_column *column);

typedef struct {
    char text[96];
} ae_phrase;

/* "column 'age'" or "column 3 (from 0)". */
ae_phrase ae_describe_column(const char *name, size_t position);

/* A row's features, in the file's units, back to one column's cell: a number, or the likeliest category. A
 * gap is "". `number` may be used for the result. */
const char *ae_column_decode(const ae_column *column, const double *features, ae_phrase *number);

/* Brings a number within the range that training saw, if the column has one. */
double ae_column_clamp(const ae_column *column, double value);

/* These take the column's own features. The first moves them to a value that it can hold: one within its
 * range, and whole or one of two if the column's are. Both make a real category the likeliest, in place of
 * the pooled ones. */
void ae_column_make_valid(const ae_column *column, double *own);
void ae_column_shun_pooled(const ae_column *column, double *own);

#endif
