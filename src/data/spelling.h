/* How the numbers of a column are spelt, so that another can be written like them. */
#ifndef AE_DATA_SPELLING_H
#define AE_DATA_SPELLING_H

#include "formats/cell.h"
#include "spec/schema.h"

/* What stands around a number's digits: its sign, a currency, a percent sign or a unit. */
typedef struct {
    char before[16], after[24];
    size_t lead; /* in a majority vote among the cells; 0 if none has voted */
} ae_affixes;

/* Starts zeroed, but for the first two fields. */
typedef struct {
    const ae_column *column;
    ae_decimal decimal;

    size_t cells, exponents, truths; /* all that were added, those such as 5e-3, and those such as TRUE */
    size_t grouped, ungrouped;       /* of those with four digits or more before the mark */
    ae_affixes affixes[2];           /* of the positive numbers, and of the negative ones */
    int places;                      /* the most decimal places of a value: 49.3% has 3 */
    int mantissa_places, padded_width;
    char group_mark[4], exponent_letter;
    char truth[6]; /* one of those cells */
} ae_spelling;

/* Takes a cell that the column reads as a number. */
void ae_spelling_add(ae_spelling *spelling, const char *cell);

/* Spells a value with up to 12 digits. If `rounds`, the value must be one that the column can hold, and gets
 * the decimals of the cells, or as many more as keep it so. */
ae_phrase ae_spell(const ae_spelling *spelling, double value, bool rounds);

#endif
