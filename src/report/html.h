/* Escapes text that comes from users, so that it can stand in a page. */
#ifndef AE_REPORT_HTML_H
#define AE_REPORT_HTML_H

#include <stdio.h>
#include <string.h>

/* The result is safe between tags and in a quoted attribute. */
static inline void ae_html_text(FILE *stream, const char *text) {
    for (; *text; text++)
        if (strchr("<>&\"'", *text))
            fprintf(stream, "&#%d;", *text);
        else
            fputc(*text, stream);
}

#endif
