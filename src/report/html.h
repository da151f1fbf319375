/* What all pages share: their frame, and the escaping of text that comes from users. */
#ifndef AE_REPORT_HTML_H
#define AE_REPORT_HTML_H

#include <stdio.h>

#include "spec/schema.h"

/* The result is safe between tags and in a quoted attribute. */
void ae_html_text(FILE *stream, const char *text);

/* The name of one of the schema's columns, or its number. */
void ae_html_column(FILE *stream, const ae_schema *schema, size_t column);

/* The first writes all up to the heading. */
void ae_html_begin(FILE *stream, const char *title);
void ae_html_end(FILE *stream);

#endif
