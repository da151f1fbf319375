/* Writes report.html, which is one self-contained page about a run. */
#ifndef AE_REPORT_PAGE_H
#define AE_REPORT_PAGE_H

#include <stdio.h>

#include "report/contents.h"

/* An ae_writer for an ae_page. */
bool ae_page_write(FILE *stream, const void *page, ae_error *error);

#endif
