/* An excerpt is a table's first rows, as one separator splits them. Only formats/dialect.c uses it. */
#ifndef AE_FORMATS_EXCERPT_H
#define AE_FORMATS_EXCERPT_H

#include "formats/delimited.h"

enum { AE_EXCERPT_ROWS = 100 };

typedef struct {
    char separator;
    ae_text_row rows[AE_EXCERPT_ROWS];
    size_t count, bytes;
    size_t width; /* the usual count of cells */
} ae_excerpt;

/* Reads with the separator that suits the file best, unless one is given. Clear it even if this fails. */
bool ae_excerpt_read(ae_excerpt *excerpt, ae_text_file *file, char separator, ae_error *error);
void ae_excerpt_clear(ae_excerpt *excerpt);

/* True for a cell that is neither a number nor a gap. */
bool ae_cell_is_text(const char *text);

#endif
