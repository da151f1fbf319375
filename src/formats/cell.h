/* Reads one cell of a table as a number, a gap or a date. */
#ifndef AE_FORMATS_CELL_H
#define AE_FORMATS_CELL_H

#include <stdbool.h>
#include <stddef.h>

typedef enum { AE_DECIMAL_POINT, AE_DECIMAL_COMMA, AE_DECIMAL_COUNT } ae_decimal;

/* True for what a spreadsheet shows in place of a result, such as #DIV/0!, in any language. */
bool ae_cell_is_error(const char *text);

/* True for an empty cell, NA, NaN, those errors and the like. */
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

enum { AE_UNIT_BYTES = 16 };

/* Reads a number with a unit after it, as in "52 kg". Returns the unit, which is the end of `text`, or NULL
 * if the cell is anything else. `value` may be NULL. */
const char *ae_cell_quantity(const char *text, ae_decimal decimal, double *value);

/* Letter case does not matter, except between milli and mega. */
bool ae_units_match(const char *first, const char *second);

/* Reads "true" as 1 and "false" as 0, in any letter case. */
bool ae_cell_truth(const char *text, double *value);

/* Whether it starts as a date or a time of day does. */
bool ae_cell_is_date(const char *text);

/* Whether it has a year beside a month or a quarter, as in "March 2023", 2023Q1, 03/2023 or a log's time
 * stamp. */
bool ae_cell_has_date(const char *text);

#endif
