/* A batch of sparse rows turned into a list for each column, which is what the gradient of the weights that
 * read them needs. */
#ifndef AE_MODEL_TRANSPOSITION_H
#define AE_MODEL_TRANSPOSITION_H

#include "ops/sparse.h"

typedef struct {
    ae_sparse_matrix lists; /* [columns, the batch's rows] */
    ae_matrix marks;
} ae_transpose;

/* `usual` is about how many entries a row has. */
void ae_transpose_reserve(ae_transpose *transposition, ae_arena *workspace, size_t rows, size_t columns,
                          size_t usual);
void ae_transpose_add(const ae_transpose *transposition, ae_sparse_matrix rows, ae_ops *ops);

#endif
