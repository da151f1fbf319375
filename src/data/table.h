/* A CSV or TSV file. It is read twice: once to see what each column holds, and once to convert the wanted
 * columns, because a model decides which of them are text. */
#ifndef AE_DATA_TABLE_H
#define AE_DATA_TABLE_H

#include "data/conversion.h"
#include "formats/cell.h"
#include "formats/delimited.h"
#include "formats/dialect.h"
#include "spec/schema.h"

typedef struct {
    char separator; /* 0 to find it */
    ae_header_choice header;
    ae_decimal decimal; /* AE_DECIMAL_COUNT to find it */
    size_t budget;
} ae_read_options;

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
    size_t rises; /* how many rows, from the first, are whole numbers that each add one */
} ae_column_profile;

typedef struct {
    size_t rows;
    size_t needs[AE_DECIMAL_COUNT]; /* cells that are numbers with only this mark */
    ae_cell_note
        ambiguous[AE_DECIMAL_COUNT]; /* the first with this mark that could be either, such as 1,234 */
    size_t long_cell_line;           /* the first with a cell that spans lines */
    size_t totals;                   /* rows that start with "Total" or the like */
    ae_cell_note last_total;         /* if the last row is one */
    ae_column_profile columns[];
} ae_table_profile;

typedef struct {
    const char *path;
    ae_dialect dialect;
    ae_decimal decimal;
    ae_converted scan;
    const ae_table_profile *profile;
    const json_t *names;    /* NULL if there is no header */
    bool empty_lines_count; /* a visit takes each that comes before a row as a row of one empty cell */
} ae_table;

/* `path` must outlive the table. Close it even if this fails. */
bool ae_table_open(ae_table *table, const char *path, ae_read_options options, ae_error *error);
void ae_table_close(ae_table *table);

enum { AE_FEW_VALUES = 100 };

typedef enum {
    AE_HOLDS_NOTHING,
    AE_HOLDS_NUMBERS,
    AE_HOLDS_COUNTER,    /* numbers that count the rows */
    AE_HOLDS_STRAY_TEXT, /* among numbers */
    AE_HOLDS_CATEGORIES,
    AE_HOLDS_DATES,
    AE_HOLDS_FREE_TEXT
} ae_content;

ae_content ae_table_content(const ae_table *table, size_t index);
const char *ae_table_name(const ae_table *table, size_t column);

/* Fails with the place of a cell that should be a number. */
bool ae_table_refuse_cell(const ae_table *table, ae_cell_note cell, const char *advice, ae_error *error);
ae_cell_note ae_note_cell(const ae_text_row *row, size_t column);

/* Visits the rows below the header, each of which has a cell for every column. */
bool ae_table_visit(const ae_table *table, ae_row_visitor *visitor, void *user, ae_error *error);

/* Makes doubles, [rows, schema->cells], with NaN for gaps. `sources` has the table's column for each of the
 * schema's. A category becomes an index into its column's list in the notes' array "words". */
bool ae_table_convert(const ae_table *table, const ae_schema *schema, const size_t *sources, size_t budget,
                      ae_converted *result, ae_error *error);

#endif
