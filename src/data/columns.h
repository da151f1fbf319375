/* Gives the columns of a training file their roles. */
#ifndef AE_DATA_COLUMNS_H
#define AE_DATA_COLUMNS_H

#include "data/dataset.h"

/* Starts a schema in which every column is a number. Pictures get `shape`, or one that suits them if that is
 * zeroed. Clear the schema even if this fails. */
bool ae_schema_start(ae_schema *schema, const ae_data *data, ae_image_shape shape, ae_error *error);

/* `list` has names, positions from 0 (or from the end, if negative) and ranges such as 3-7, with commas. */
bool ae_schema_assign(ae_schema *schema, const ae_data *data, const char *list, ae_role role,
                      ae_error *error);

/* Decides the remaining columns by what they hold. Fails on those that the network could not use. */
bool ae_schema_infer_roles(ae_schema *schema, const ae_data *data, ae_error *error);

/* True for the column that pandas and R put first, with no name. */
bool ae_is_index_column(const ae_data *data, size_t column);

#endif
