/* A data set whose rows are an array or a sparse matrix in the caller's memory. */
#ifndef AE_DATA_MEMORY_ROWS_H
#define AE_DATA_MEMORY_ROWS_H

#include "data/dataset.h"

/* The values are not copied. `names` is NULL, or has one for each column. */
ae_data *ae_data_wrap(const ae_array *array, const char *const *names, ae_error *error);

/* The same for a sparse matrix, which is copied only if it is not as data/sparse.h wants it. */
ae_data *ae_data_wrap_csr(const ae_csr *matrix, const char *const *names, ae_error *error);

/* Gives a data set that ae_data_wrap made, without names or words, other rows. */
bool ae_data_point_at(ae_data *data, const ae_array *array, ae_error *error);

/* Makes a column text: each of its values is then the index of one of these words, or NaN. */
bool ae_data_attach_words(ae_data *data, size_t column, const char *const *words, size_t count,
                          ae_error *error);

#endif
