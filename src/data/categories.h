/* Relates the words of a file's column to a model's categories. */
#ifndef AE_DATA_CATEGORIES_H
#define AE_DATA_CATEGORIES_H

#include <jansson.h>

#include "formats/cell.h"
#include "spec/schema.h"

#define AE_UNSEEN UINT32_MAX

/* Gives each word's category, or AE_UNSEEN. A word matches as it is spelt; or else in any letter case and
 * Unicode form; or else as a number, so that 1003 finds 01003. */
bool ae_categories_match(const ae_column *column, const json_t *words, ae_decimal decimal,
                         uint32_t *categories, ae_error *error);

/* A word's use in the training rows. */
typedef struct {
    size_t count, first_row;
} ae_word_use;

/* Gives a column the words that are used as its categories, sorted, in place of any that it had. Of those
 * that are the same text, the first to occur is kept. If there are more than `most`, and that is not 0, the
 * rarest are pooled. A message continues a sentence about the column. */
bool ae_categories_fit(ae_column *column, const json_t *words, const ae_word_use *uses, size_t most,
                       ae_error *error);

#endif
