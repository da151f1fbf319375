/* What the units of a top-k code do: a part of the page, and a table of them all.  */
#ifndef AE_REPORT_UNITS_H
#define AE_REPORT_UNITS_H

#include <stdio.h>

#include "report/contents.h"

bool ae_write_units(FILE *stream, const ae_page *page, ae_error *error);

/* As CSV. `content` is an ae_page. */
bool ae_units_write(FILE *stream, const void *content, ae_error *error);

#endif
