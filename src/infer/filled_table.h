/* Writes a table again with its gaps filled. All its other cells keep their text, and a filling is spelt as
 * its column is. */
#ifndef AE_INFER_FILLED_TABLE_H
#define AE_INFER_FILLED_TABLE_H

#include "data/spelling.h"
#include "data/texts.h"
#include "formats/csv_line.h"

/* Starts zeroed, but for the first four fields. */
typedef struct {
    const ae_view *view;          /* which keeps the text of all columns */
    const ae_spelling *spellings; /* of the schema's columns */
    bool rounds;                  /* numbers get the decimals of their column's cells */
    bool counts_draws;            /* in a last column */

    ae_csv_line line;
    ae_texts texts;
    size_t draw;
    size_t *schema_columns; /* the input that each of the table's columns is, or SIZE_MAX */
} ae_filled_table;

/* Writes the header. Clear the table even if this fails. */
bool ae_filled_table_start(ae_filled_table *table, FILE *stream, bool with_tabs, ae_error *error);
void ae_filled_table_clear(ae_filled_table *table);

/* Writes the next row, and after the last starts again. `given` has its features, with NaN where `filled` is
 * to serve. A gap that is NaN in both is left. */
void ae_filled_table_row(ae_filled_table *table, const double *given, const double *filled);

#endif
