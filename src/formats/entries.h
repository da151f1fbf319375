/* What the readers of sparse matrices give: first a size, and then the entries in the file's order. */
#ifndef AE_FORMATS_ENTRIES_H
#define AE_FORMATS_ENTRIES_H

#include <float.h>
#include <math.h>

#include "base/error.h"

typedef struct {
    size_t rows, columns;
    size_t entries; /* at most */
} ae_matrix_size;

/* Rows and columns count from 0, and lie within the size. An entry may recur, or be zero. */
typedef struct {
    bool (*add)(void *user, size_t row, size_t column, double value, ae_error *error);
    void *user;
} ae_entry_sink;

/* A sparse matrix holds floats, and has no gaps. */
static inline bool ae_is_sparse_value(double value) {
    return fabs(value) <= FLT_MAX;
}

/* Says what is wrong with any other value, in words that follow "the value". */
static inline const char *ae_sparse_value_problem(double value) {
    return isnan(value)   ? "is NaN, and a sparse matrix has no gaps; leave the entry out to make it 0"
           : isinf(value) ? "is infinite"
                          : "is too large for float32, in which a sparse matrix is held";
}

#endif
