/* Converts an array's input columns as data/table_values.h does a table's. An array of plain numbers needs
 * none of this, and is used where it lies. */
#ifndef AE_DATA_ARRAY_VALUES_H
#define AE_DATA_ARRAY_VALUES_H

#include "data/cell_reader.h"

/* Whether any input is a category, is stored as words, or has markers. */
bool ae_array_needs_converting(const ae_data *data, const ae_schema *schema, const size_t *sources);

/* `storage` is as ae_table_convert leaves it. Release it even if this fails. */
bool ae_array_convert(const ae_data *data, ae_cell_reader *reader, const size_t *sources,
                      ae_converted *storage, ae_error *error);

/* Gives the word in a cell of a column of words, or "" for a gap. Fails if the value is no index of a word.
 */
bool ae_array_word(const ae_data *data, size_t row, size_t column, const char **word, ae_error *error);

#endif
