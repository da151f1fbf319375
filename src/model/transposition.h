/* A batch of sparse rows turned into a list for each column, which is what the gradient of the weights that
 * read them needs. */
#ifndef AE_MODEL_TRANSPOSITION_H
#define AE_MODEL_TRANSPOSITION_H

#include "ops/sparse.h"

typedef struct {
    ae_sparse lists; /* [columns, the batch's rows] */
    ae_matrix marks;
} ae_transposition;

/* `usual` is about how many entries a row has. */
void ae_transposition_reserve(ae_transposition *transposition, ae_arena *workspace, size_t rows,
                              size_t columns, size_t usual);
void ae_transposition_add(const ae_transposition *transposition, ae_sparse rows, ae_ops *ops);

#endif
