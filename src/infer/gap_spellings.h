/* Finds how each column of numbers that has gaps is spelt in the cells that it does have. */
#ifndef AE_INFER_GAP_SPELLINGS_H
#define AE_INFER_GAP_SPELLINGS_H

#include "data/scaled_data.h"
#include "data/spelling.h"

/* Gives one for each of the schema's columns, for the caller to free. A table's view must keep the text of
 * all columns. Of an array, only the columns of words have any. */
ae_spelling *ae_find_spellings(const ae_scaled_data *rows, ae_error *error);

#endif
