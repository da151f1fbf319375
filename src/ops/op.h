/* An operation, and the list of them that makes a step. ops/record.h defines what each source and epilogue
 * computes, and ops/sources.h and ops/epilogues.h have their constructors. */
#ifndef AE_OPS_OP_H
#define AE_OPS_OP_H

#include "ops/matrix.h"
#include "ops/traits.h"

/* A matrix with one row serves every row, except in a product. Unused matrices stay zeroed. */
typedef struct {
    ae_source_kind kind;
    ae_matrix a[2], b[2];
    bool transpose_a, transpose_b; /* at most one */
    ae_source_parameters parameters;
} ae_source;

/* `sum` has the shape of out[0]. */
typedef struct {
    const char *name; /* for profiles and errors */
    ae_source source;
    ae_epilogue epilogue;
    ae_matrix in[AE_PORTS], out[AE_PORTS];
    bool batched; /* the rows are a batch: those past the step's count become zero */
} ae_op;

static inline ae_op ae_op_batched(ae_op op) {
    op.batched = true;
    return op;
}

/* The same op, on all its rows whatever the step's count. */
static inline ae_op ae_op_unbatched(ae_op op) {
    op.batched = false;
    return op;
}

/* A step's operations, in an order that is correct when they run one after another. */
typedef struct {
    ae_op *items;
    size_t count;
    bool out_of_memory; /* ae_plan_create reports it, so that adding needs no checks */
    cl_mem scratch;     /* if not NULL, a buffer whose products' operands nothing but these ops reads */
    ae_op_set also;     /* compiled in besides, so that plans which differ a little can share a program */
} ae_ops;

void ae_ops_add(ae_ops *ops, ae_op op);
void ae_ops_clear(ae_ops *ops);

/* Whether any of them writes to a matrix. */
bool ae_ops_write(const ae_ops *ops, ae_matrix matrix);

/* The common ops, and what these need besides. */
ae_op_set ae_ops_used(const ae_ops *ops);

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
