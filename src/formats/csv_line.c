#include "formats/csv_line.h"

#include <math.h>
#include <string.h>

static void write_cell(ae_csv_line *line, const char *prefix, const char *text, bool quoted) {
    quoted = quoted || strpbrk(text, "\";\t\r\n") || strchr(text, line->separator);
    if (line->cells++)
        fputc(line->separator, line->stream);
    fputs(quoted ? "\"" : "", line->stream);
    fputs(prefix, line->stream);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', line->stream);
        fputc_unlocked(*text, line->stream);
    }
    fputs(quoted ? "\"" : "", line->stream);
}

void ae_csv_text(ae_csv_line *line, const char *text) {
    write_cell(line,
               *text && text[1] && strchr(AE_FORMULA_STARTS, *text) && !ae_cell_is_number(text) ? "'" : "",
               text, false);
}

void ae_csv_category(ae_csv_line *line, const char *text) {
    if (*text && ae_cell_is_gap(text) && !strchr(AE_FORMULA_STARTS, *text))
        write_cell(line, "", text, true);
    else
        ae_csv_text(line, text);
}

void ae_csv_number(ae_csv_line *line, double value, int digits) {
    char text[40] = "";
    if (!isnan(value))
        snprintf(text, sizeof text, "%.*g", digits, value);
    char *mark = strpbrk(text, ".,"); /* which depends on the caller's locale */
    if (mark)
        *mark = line->decimal == AE_DECIMAL_COMMA ? ',' : '.';
    write_cell(line, "", text, false);
}

void ae_csv_end(ae_csv_line *line) {
    fputc('\n', line->stream);
    line->cells = 0;
}
