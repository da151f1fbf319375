/* Reads one cell of a table as a number, a gap or a date. */
#ifndef AE_FORMATS_CELL_H
#define AE_FORMATS_CELL_H

#include <stdbool.h>
#include <stddef.h>

typedef enum { AE_DECIMAL_POINT, AE_DECIMAL_COMMA, AE_DECIMAL_COUNT } ae_decimal;

/* True for an empty cell, NA, NaN and the like. */
bool ae_cell_is_gap(const char *text);

/* True for those gaps, and for words such as "None" or "?", which are gaps among numbers but values among
 * text. */
bool ae_cell_may_be_gap(const char *text);

/* Reads a number as spreadsheets show them: perhaps with thousands in groups, a currency's sign, a percent
 * sign or brackets for minus. Infinity counts. `value` may be NULL, which is faster. */
bool ae_cell_number(const char *text, ae_decimal decimal, double *value);

static inline bool ae_cell_is_number(const char *text) {
    return ae_cell_number(text, AE_DECIMAL_POINT, NULL) || ae_cell_number(text, AE_DECIMAL_COMMA, NULL);
}

/* Whether it starts as a date or a time of day does. */
bool ae_cell_is_date(const char *text);

#endif
