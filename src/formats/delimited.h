/* Parses the rows of a CSV or TSV file through libcsv. */
#ifndef AE_FORMATS_DELIMITED_H
#define AE_FORMATS_DELIMITED_H

#include "formats/text_file.h"

/* Cells are trimmed and unquoted. They lie one after another in a block of `bytes`, from cells[0] on. */
typedef struct {
    char **cells;
    bool *quoted; /* whether each stood in quotes */
    size_t count;
    size_t used; /* up to the last cell that is not empty; never 0 */
    size_t bytes;
    size_t line; /* where it starts, from 1 */
} ae_text_row;

typedef enum { AE_VISIT_FAILED, AE_VISIT_NEXT, AE_VISIT_ENOUGH } ae_visit;
typedef ae_visit ae_row_visitor(const ae_text_row *row, void *user, ae_error *error);

/* Visits each row that has any text, from the file's start. A separator of ' ' means runs of spaces and tabs.
 * `lines`, unless it is NULL, gets the number of lines that were read, with those that have no text. */
bool ae_delimited_read(ae_text_file *file, char separator, ae_row_visitor *visitor, void *user, size_t *lines,
                       ae_error *error);

/* Visits one line in memory, such as a list of names. */
bool ae_delimited_split(const char *text, ae_row_visitor *visitor, void *user, ae_error *error);

#endif
