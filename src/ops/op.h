/* The operations that a step is made of. ops/record.h defines what each source and epilogue computes. */
#ifndef AE_OPS_OP_H
#define AE_OPS_OP_H

#include "base/random.h"
#include "ops/matrix.h"

/* `sum` has the shape of out[0]. A matrix with one row serves every row, except in a product. Unused matrices
 * stay zeroed. */
typedef struct {
    const char *name; /* for profiles */
    ae_source source;
    ae_matrix a[2], b[2];
    bool transpose_a, transpose_b; /* at most one */
    ae_math math;
    ae_matrix in[AE_PORTS], out[AE_PORTS];
    bool batched; /* the rows are a batch: those past the step's count become zero */
} ae_op;

/* A step's operations, in an order that is correct when they run one after another. */
typedef struct {
    ae_op *items;
    size_t count;
    bool out_of_memory; /* ae_plan_create reports it, so that adding needs no checks */
} ae_ops;

void ae_ops_add(ae_ops *ops, ae_op op);
void ae_ops_clear(ae_ops *ops);

void ae_math_set_stream(ae_math *math, ae_stream stream);

static inline ae_op ae_op_drawing(ae_op op, ae_stream stream) {
    ae_math_set_stream(&op.math, stream);
    return op;
}

/* Fills `out` with normal draws of standard deviation `spread`. */
ae_op ae_op_normal(ae_matrix out, ae_stream stream, float spread);

/* Element first_row + r of the one-row matrix `errors` gets the squared distance between the rows r. */
ae_op ae_op_row_error(ae_matrix output, ae_matrix target, ae_matrix errors);

/* `out` has one column. `b` may be no matrix if the reduction does not use it. */
ae_op ae_op_row_sum(ae_reduction reduction, ae_matrix a, ae_matrix b, ae_matrix out);

/* The same op, adding to its output. */
ae_op ae_op_accumulating(ae_op op);

/* An epilogue on the elements of `from`. */
ae_op ae_op_map(const char *name, ae_math math, ae_matrix from, ae_matrix out);

ae_op ae_op_add_ranks(ae_matrix matrix);

/* The shape of `sum`, and the length of each of its sums. */
typedef struct {
    size_t rows, columns, depth, terms;
} ae_extent;

ae_extent ae_op_extent(const ae_op *op);

/* Two for each multiply-add of a product, and one for each element of any other source. */
double ae_op_flops(const ae_op *op);

bool ae_op_reads(const ae_op *op, ae_matrix matrix);
bool ae_op_writes(const ae_op *op, ae_matrix matrix);

/* True if one writes what the other reads or writes, so that their order matters. */
bool ae_ops_conflict(const ae_op *first, const ae_op *second);

#endif
