/* The second pass over a table. It turns the model's input columns into numbers, and keeps the text of the
 * columns that outputs and reports need, so that nothing has to read the file again. */
#ifndef AE_DATA_TABLE_VALUES_H
#define AE_DATA_TABLE_VALUES_H

#include "data/cell_reader.h"

typedef struct {
    const ae_table *table;
    size_t rows;
    ae_cell_reader *reader; /* which has the schema */
    const size_t *sources;  /* for each of the schema's columns, the table's */
    const bool *keeps_text; /* for each of the table's columns */
    size_t budget;
} ae_table_request;

/* The kept cells lie row after row, and each ends with a zero byte. Zeroed means "none". */
typedef struct {
    size_t columns; /* of the table */
    size_t *places; /* for each of those, its place among the kept ones, or SIZE_MAX */
    const uint64_t *row_starts;
    const char *bytes;
} ae_kept_text;

/* `storage` starts with doubles, [rows, schema->cells], with NaN for gaps. A category is an index into its
 * column's list in the notes' array "words". `text` points into the rest of it. Release both even if this
 * fails. */
bool ae_table_convert(const ae_table_request *request, ae_converted *storage, ae_kept_text *text,
                      ae_error *error);
void ae_kept_text_release(ae_kept_text *text);

/* Remembers the last cell that was found, so that reading along a row does not start again for each. Starts
 * zeroed. */
typedef struct {
    size_t row, place;
    size_t offset; /* in bytes from the start of the row */
} ae_text_cursor;

/* The column must have been kept, or lie past the table's last, where all cells are empty. */
const char *ae_kept_text_cell(const ae_kept_text *text, ae_text_cursor *cursor, size_t row, size_t column);

#endif
