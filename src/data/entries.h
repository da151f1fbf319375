/* Lists the values of a row that are not 0, whether its file is sparse or dense. */
#ifndef AE_DATA_ENTRIES_H
#define AE_DATA_ENTRIES_H

#include "data/view.h"

/* Gives their number. The columns count from 1, as ops/record.h has them. `scratch` has room for the row's
 * features. */
size_t ae_subset_entries(ae_subset rows, size_t index, double *scratch, float *columns, float *values);

/* The most entries that a row has, and their mean. For a dense file both are the features. */
typedef struct {
    size_t most, usual;
} ae_entry_counts;
ae_entry_counts ae_count_entries(ae_subset rows);

/* Calls `visit` with the entries of every row, or of every so many. */
typedef void ae_entry_visitor(void *user, const float *columns, const float *values, size_t count);
bool ae_visit_entries(ae_subset rows, size_t stride, ae_entry_visitor *visit, void *user, ae_error *error);

#endif
