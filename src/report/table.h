/* The parts of the page about data that is a table, and not pictures. */
#ifndef AE_REPORT_TABLE_H
#define AE_REPORT_TABLE_H

#include <stdio.h>

#include "report/contents.h"

/* Writes each column's error, largest first. */
bool ae_write_column_errors(FILE *stream, const ae_page *page, ae_error *error);

/* Writes each row with the cells that miss most, in the file's own units and words. */
bool ae_write_table_rows(FILE *stream, const ae_page *page, const ae_example_rows *examples, ae_error *error);

/* Tells whether any of the example rows has an identifier, or a label, in `tags`. */
bool ae_any_tag_is_set(const ae_phrase *tags);

#endif
