/* Sparse matrices on the device, and the constructors of the sources and ops that take or make them.
 * ops/record.h has their layout. */
#ifndef AE_OPS_SPARSE_H
#define AE_OPS_SPARSE_H

#include "ops/op.h"

/* Zeroed means "none". */
typedef struct {
    ae_matrix columns, values;
    size_t usual; /* about how many entries a row has */
} ae_sparse_matrix;

/* The step's rows in full, through the row numbers in `order` unless that is no matrix. */
ae_source ae_gathered_sparse_rows(ae_sparse_matrix rows, ae_matrix order);

/* The matrix in full. It takes a look at every entry for each vector of columns. */
ae_source ae_entries(ae_sparse_matrix matrix);

ae_source ae_sparse_product(ae_sparse_matrix a, ae_matrix b);

/* The transpose of a, whose columns ascend, times b. Only a CPU's fused engine is quick at this. */
ae_source ae_transposed_sparse_product(ae_sparse_matrix a, ae_matrix b, size_t columns);

/* One row, with the sum of each of the matrix's rows; or with no values, the number of its entries. */
ae_source ae_sparse_sums(ae_sparse_matrix matrix);

/* a times the transpose of b, only where `columns` has entries. */
ae_source ae_sampled_product(ae_matrix a, ae_matrix b, ae_matrix columns);

/* Selection goes through chunks of about the root of a row's length. Long rows have chunks of 128, which fit
 * a GPU's tiles. */
size_t ae_chunk_length(size_t columns);
ae_source ae_chunk_maxima(ae_matrix matrix);

/* Keeps each row's largest values above 0, as many as `out` has room for. Of equal ones it takes the first.
 * It spoils the matrix and its chunks' maxima. */
ae_op ae_op_largest(ae_matrix matrix, ae_matrix maxima, ae_sparse_matrix out);

/* `counts` gathers sparse rows. The log sizes and their gradients may be no matrices. */
ae_op ae_op_count_loss(ae_source counts, ae_matrix logits, ae_matrix log_sizes, ae_matrix root_divergences,
                       ae_matrix size_gradients);

/* Marks have a row for each column of a sparse matrix, with a bit for each of its rows. They must start as
 * zeros. */
static inline size_t ae_mark_words(size_t rows) {
    return (rows + 31) / 32;
}
ae_op ae_op_mark(ae_matrix columns, ae_matrix marks);

/* The rows of `out` must start empty. Its columns may be no matrix, if an earlier op has written them. */
ae_op ae_op_transpose(ae_sparse_matrix matrix, ae_matrix marks, ae_sparse_matrix out);

#endif
