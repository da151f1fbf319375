/* Gives a sparse matrix the columns of a schema, as data/array_values.h does for a dense one. */
#ifndef AE_DATA_SPARSE_VALUES_H
#define AE_DATA_SPARSE_VALUES_H

#include "data/dataset.h"

/* `sources` is as ae_schema_match gives it, and a column without one is all zeros. The result is the data's
 * own matrix if that has the schema's columns, and else a copy in `storage`, which the caller releases. It
 * fails on categories, and on values that markers would make gaps. */
bool ae_sparse_select(const ae_data *data, const ae_schema *schema, const size_t *sources,
                      ae_host_buffer *storage, ae_sparse *selected, ae_error *error);

#endif
