/* The part of the page about codes: their map, and some rows with their neighbours. */
#ifndef AE_REPORT_CODES_H
#define AE_REPORT_CODES_H

#include <stdio.h>

#include "report/contents.h"

bool ae_write_codes(FILE *stream, const ae_page *page, ae_error *error);

#endif
