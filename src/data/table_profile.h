/* The profile of a table says what each of its columns holds. The first pass over a file builds it, row by
 * row. An array can have one too. */
#ifndef AE_DATA_TABLE_PROFILE_H
#define AE_DATA_TABLE_PROFILE_H

#include "data/column_profile.h"
#include "formats/delimited.h"
#include "spec/schema.h"

enum { AE_FIRST_ROW_CELLS = 8 };

typedef struct {
    size_t rows;
    size_t lines, first_line, last_line; /* the file's lines, with empty ones; and those of two of its rows */
    ae_phrase first_row[AE_FIRST_ROW_CELLS]; /* which may turn out to be a header after all */
    bool first_cell_recurs;                  /* further down its column */
    bool quotes_numbers;                     /* so quotes do not set text apart */
    size_t needs[AE_DECIMAL_COUNT];          /* cells that are numbers with only this mark */
    /* For each mark, the first cell in which it could be decimal or could group thousands, as in 1,234. */
    ae_cell_note ambiguous[AE_DECIMAL_COUNT];
    ae_cell_note ambiguous_quantity; /* the same with a unit, and with either mark */
    size_t long_cell_line;           /* the first with a cell that spans lines */
    size_t errors;                   /* cells such as #DIV/0! */
    ae_cell_note first_error;
    size_t totals;           /* rows that start with "Total" or the like */
    ae_cell_note last_total; /* if the last row is one */
    ae_column_profile columns[];
} ae_table_profile;

/* The profile has no pointers, so that it can be cached as it is. */
static inline size_t ae_table_profile_bytes(size_t columns) {
    return sizeof(ae_table_profile) + columns * sizeof(ae_column_profile);
}

typedef struct {
    ae_table_profile *profile;
    size_t count;
    ae_column_profiler *columns;
    uint8_t *bitmaps;
} ae_table_profiler;

/* `profile` must be zeroed. Finish the profiler even if this fails. */
bool ae_table_profiler_open(ae_table_profiler *profiler, ae_table_profile *profile, size_t columns,
                            ae_error *error);

/* Frees the profiler, and adds "texts" to `notes`: for each column, what ae_column_profiler_finish gives. */
bool ae_table_profiler_finish(ae_table_profiler *profiler, json_t *notes);

/* The row must have a cell for every column. */
bool ae_table_profiler_add(ae_table_profiler *profiler, const ae_text_row *row, ae_error *error);

/* Adds one cell, for a caller that counts the profile's rows itself. */
bool ae_table_profiler_add_cell(ae_table_profiler *profiler, ae_cell cell, ae_error *error);

/* Gives the line of a first or last row whose numbers are the sums of all the others, or 0. */
size_t ae_table_profile_find_sums(const ae_table_profile *profile, size_t columns, ae_decimal decimal);

#endif
