/* The profile of a column sums up its cells in a fixed size: how many are gaps, numbers and text, and how the
 * numbers run. It knows nothing of markers or roles, so one profile serves every config. */
#ifndef AE_DATA_COLUMN_PROFILE_H
#define AE_DATA_COLUMN_PROFILE_H

#include <jansson.h>

#include "base/string_table.h"
#include "formats/cell.h"

enum { AE_EXTREMES = 4 };

/* A cell and its place, kept for a message. The line is 0 if there is no such cell. */
typedef struct {
    size_t line, column;
    char text[48];
} ae_cell_note;

ae_cell_note ae_note_cell(const char *text, size_t line, size_t column);

typedef struct {
    double value;
    size_t count, line; /* how often it occurs, and where first */
} ae_extreme;

/* The cells that are numbers with one decimal mark. */
typedef struct {
    size_t count, fractions;
    size_t calendar_days;            /* such as 20240131 */
    size_t rises, falls, even_steps; /* from one number to the next; an even step repeats the one before */
    double sum, first, last, step;
    ae_extreme lowest[AE_EXTREMES], highest[AE_EXTREMES]; /* the outermost first; unused ones have no count */
} ae_number_profile;

typedef struct {
    size_t gaps;                                 /* with those that only may be gaps */
    ae_number_profile numbers[AE_DECIMAL_COUNT]; /* use ae_column_numbers */
    bool marked;                                 /* some cell has a point or a comma */
    size_t needs[AE_DECIMAL_COUNT];  /* numbers and quantities that can be read with only this mark */
    size_t distinct_numbers;         /* an estimate, which is close up to some thousands */
    size_t padded;                   /* whole numbers with zeros in front */
    size_t decimals;                 /* the most digits after the mark */
    size_t counted;                  /* how many rows, from the first, are whole numbers that each add one */
    size_t texts, dates, quantities; /* the cells that are neither gaps nor numbers, and two kinds of those */
    size_t worded_dates;             /* other texts with a date in them, which could be categories too */
    size_t distinct_texts;           /* it stops just past AE_MAX_CATEGORIES */
    char units[2][AE_UNIT_BYTES];    /* the first of the quantities, and the first that differs from it */
    ae_cell_note first_text[AE_DECIMAL_COUNT];
    size_t text_bytes; /* of all its cells together */
} ae_column_profile;

/* Until a cell has a mark, both readings are the same, and only one is kept. */
static inline const ae_number_profile *ae_column_numbers(const ae_column_profile *profile,
                                                         ae_decimal decimal) {
    return &profile->numbers[profile->marked ? decimal : AE_DECIMAL_POINT];
}

/* How often a text that is no number occurs in a column. */
typedef struct {
    size_t count, quoted, line;
} ae_text_count;

/* Starts zeroed, apart from the first three fields. The profile starts zeroed too. */
typedef struct {
    ae_column_profile *profile;
    uint8_t *bitmap; /* zeroed; each number sets the bit of its hash */
    size_t bitmap_bytes;
    ae_string_table texts;
    ae_text_count *counts; /* for each of those */
} ae_column_profiler;

typedef struct {
    const char *text;
    size_t row, line, column;
    bool quoted;
} ae_cell;

/* With which marks a cell is a number, or else a quantity. */
typedef struct {
    bool number[AE_DECIMAL_COUNT], quantity[AE_DECIMAL_COUNT];
    bool marked, gap;
} ae_cell_readings;

bool ae_column_profiler_add(ae_column_profiler *profiler, ae_cell cell, ae_cell_readings *readings,
                            ae_error *error);

/* Adds a cell of an array, where NaN is a gap. */
void ae_column_profiler_add_number(ae_column_profiler *profiler, double value, size_t row);

/* Completes the profile, and frees the profiler. Gives a list with [text, count, quoted, line] for each of
 * the column's first few texts, and for all that may be gaps; or JSON's null if there are none. */
json_t *ae_column_profiler_finish(ae_column_profiler *profiler);

#endif
