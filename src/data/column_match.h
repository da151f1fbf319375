/* Finds a model's columns in a data set. */
#ifndef AE_DATA_COLUMN_MATCH_H
#define AE_DATA_COLUMN_MATCH_H

#include "data/dataset.h"

/* Fills in the data's column for each of the schema's, or SIZE_MAX where one that is no input is missing.
 * Columns are matched by name if both sides have names, and else by position. */
bool ae_schema_match(const ae_schema *schema, const ae_data *data, size_t *sources, ae_error *error);

#endif
