/* A sparse matrix in CSR form. A row's columns ascend without duplicates, and its values are finite and not
 * zero. */
#ifndef AE_DATA_SPARSE_H
#define AE_DATA_SPARSE_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    size_t count;
    const uint32_t *columns;
    const float *values;
} ae_sparse_row;

/* Zeroed means "none". It owns nothing. */
typedef struct {
    const uint64_t *starts; /* of each row, and then the end of the last */
    const uint32_t *columns;
    const float *values;
} ae_sparse;

static inline ae_sparse_row ae_sparse_get_row(const ae_sparse *matrix, size_t row) {
    const uint64_t start = matrix->starts[row];
    return (ae_sparse_row){matrix->starts[row + 1] - start, matrix->columns + start, matrix->values + start};
}

double ae_sparse_get(const ae_sparse *matrix, size_t row, size_t column);

/* Writes all `width` values of a row. */
void ae_sparse_row_expand(ae_sparse_row row, size_t width, double *values);

uint32_t ae_sparse_checksum(const ae_sparse *matrix, size_t rows);

#endif
