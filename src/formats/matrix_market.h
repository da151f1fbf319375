/* Matrix Market: a banner, comments, a line of sizes, and a line for each entry. */
#ifndef AE_FORMATS_MATRIX_MARKET_H
#define AE_FORMATS_MATRIX_MARKET_H

#include "formats/entries.h"
#include "formats/lines.h"

typedef struct {
    ae_lines lines;
    ae_matrix_size size; /* which counts the mirrored entries too */
    size_t listed;       /* the entries that the file holds */
    bool dense;          /* the format `array`, which has every value, column by column. They may be NaN */
    bool pattern;        /* the entries have no values, and are all 1 */
    int mirror;          /* the factor of an entry's image across the diagonal, or 0 if it has none */
} ae_matrix_market;

/* `start` is the first of the file's text. */
bool ae_is_matrix_market(const char *start);

/* Reads as far as the sizes, and holds them against the file's. Close the reader even if this fails. */
bool ae_matrix_market_open(ae_matrix_market *reader, ae_text_file *file, ae_error *error);
bool ae_matrix_market_read(ae_matrix_market *reader, ae_entry_sink sink, ae_error *error);
void ae_matrix_market_close(ae_matrix_market *reader);

#endif
