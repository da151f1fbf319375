#include "report/html.h"

#include <string.h>

#include "base/embedded.h"

void ae_html_text(FILE *stream, const char *text) {
    for (; *text; text++)
        if (strchr("<>&\"'", *text))
            fprintf(stream, "&#%d;", *text);
        else
            fputc(*text, stream);
}

void ae_html_column(FILE *stream, const ae_schema *schema, size_t column) {
    const char *name = schema->columns[column].name;
    if (name && *name)
        ae_html_text(stream, name);
    else
        fprintf(stream, "column %zu", column);
}

void ae_html_begin(FILE *stream, const char *title) {
    fputs("<!doctype html>\n<html lang='en'><head><meta charset='utf-8'>"
          "<meta name='viewport' content='width=device-width,initial-scale=1'><title>",
          stream);
    ae_html_text(stream, title);
    fprintf(stream, " - aetrain</title>\n<style>\n%s</style></head>\n<body><h1>",
            ae_embedded("report/report.css"));
    ae_html_text(stream, title);
    fputs("</h1>", stream);
}

void ae_html_end(FILE *stream) {
    fputs("<footer>aetrain " AE_VERSION "</footer></body></html>\n", stream);
}
