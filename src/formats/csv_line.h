/* Writes the lines of a CSV file. */
#ifndef AE_FORMATS_CSV_LINE_H
#define AE_FORMATS_CSV_LINE_H

#include <stdio.h>

#include "formats/cell.h"

typedef struct {
    FILE *stream;
    char separator;
    ae_decimal decimal;
    size_t cells; /* on this line so far */
} ae_csv_line;

/* Text that a spreadsheet would run as a formula gets an apostrophe before it, which aetrain's reader drops.
 */
void ae_csv_text(ae_csv_line *line, const char *text);

/* The same for a known value. One that looks like a gap, such as NA, stands in quotes. */
void ae_csv_category(ae_csv_line *line, const char *text);

/* NaN is an empty cell. */
void ae_csv_number(ae_csv_line *line, double value, int digits);
void ae_csv_end(ae_csv_line *line);

#define AE_FORMULA_STARTS "=+-@\t\r"

#endif
