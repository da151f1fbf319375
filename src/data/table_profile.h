/* The profile of a table says what each of its columns holds. The first pass over the file builds it, row by
 * row. */
#ifndef AE_DATA_TABLE_PROFILE_H
#define AE_DATA_TABLE_PROFILE_H

#include "base/string_table.h"
#include "formats/cell.h"
#include "formats/delimited.h"
#include "spec/schema.h"

enum { AE_FEW_VALUES = 100, AE_FIRST_ROW_CELLS = 8 };

/* A cell and its place, kept for a message. */
typedef struct {
    size_t line, column;
    char text[48];
} ae_cell_note;

typedef struct {
    size_t gaps; /* with those that only may be gaps */
    size_t numbers[AE_DECIMAL_COUNT];
    size_t dates, distinct; /* among the other cells; the second stops just past AE_FEW_VALUES */
    ae_cell_note first_text[AE_DECIMAL_COUNT];
    bool marked; /* some cell has a point or a comma */
    double last_number;
    size_t rises;      /* how many rows, from the first, are whole numbers that each add one */
    size_t text_bytes; /* of all its cells together */
} ae_column_profile;

typedef struct {
    size_t rows;
    size_t lines, last_line; /* the file's lines, with empty ones; and the line of its last row */
    ae_phrase first_row[AE_FIRST_ROW_CELLS]; /* which may turn out to be a header after all */
    bool first_cell_recurs;                  /* further down its column */
    size_t needs[AE_DECIMAL_COUNT];          /* cells that are numbers with only this mark */
    /* For each mark, the first cell in which it could be decimal or could group thousands, as in 1,234. */
    ae_cell_note ambiguous[AE_DECIMAL_COUNT];
    size_t long_cell_line;   /* the first with a cell that spans lines */
    size_t totals;           /* rows that start with "Total" or the like */
    ae_cell_note last_total; /* if the last row is one */
    ae_column_profile columns[];
} ae_table_profile;

ae_cell_note ae_note_cell(const ae_text_row *row, size_t column);

/* The profile has no pointers, so that it can be cached as it is. */
static inline size_t ae_table_profile_bytes(size_t columns) {
    return sizeof(ae_table_profile) + columns * sizeof(ae_column_profile);
}

typedef struct {
    ae_table_profile *profile;
    size_t columns;
    ae_string_table *seen; /* for each column, the texts that it holds */
} ae_table_profiler;

/* `profile` must be zeroed. Close the profiler even if this fails. */
bool ae_table_profiler_open(ae_table_profiler *profiler, ae_table_profile *profile, size_t columns,
                            ae_error *error);
void ae_table_profiler_close(ae_table_profiler *profiler);

/* The row must have a cell for every column. */
bool ae_table_profiler_add(ae_table_profiler *profiler, const ae_text_row *row, ae_error *error);

#endif
