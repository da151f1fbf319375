#include "ops/op.h"

#include "base/memory.h"

void ae_ops_add(ae_ops *ops, ae_op op) {
    ae_op *items = realloc(ops->items, (ops->count + 1) * sizeof *items);
    if (!items) {
        ops->out_of_memory = true;
        return;
    }
    ops->items = items;
    items[ops->count++] = op;
}

void ae_ops_clear(ae_ops *ops) {
    free(ops->items);
    *ops = (ae_ops){0};
}

bool ae_ops_write(const ae_ops *ops, ae_matrix matrix) {
    for (size_t i = 0; i < ops->count; i++)
        if (ae_op_writes(&ops->items[i], matrix))
            return true;
    return false;
}

ae_op_set ae_ops_used(const ae_ops *ops) {
    ae_op_set set = ae_op_set_union(ae_common_ops(), ops->also);
    for (size_t i = 0; i < ops->count; i++) {
        const ae_op *op = &ops->items[i];
        set.sources |= 1U << op->source.kind;
        set.epilogues |= 1U << op->epilogue.kind;
        set.activations |= 1U << op->epilogue.activation;
        set.states |= 1U << op->epilogue.state;
        set.losses |= 1U << op->epilogue.loss;
        if (op->source.kind == AE_FROM_ROW_SUM) {
            set.losses |= 1U << op->source.parameters.row_sum.loss;
            set.activations |= 1U << op->source.parameters.row_sum.activation;
        }
    }
    return ae_op_set_widened(set);
}

ae_extent ae_op_extent(const ae_op *op) {
    const ae_matrix a = op->source.a[0], out = op->out[0];
    ae_extent extent = {out.rows, out.columns, 1, op->source.a[1].buffer ? 2 : 1};
    if (op->source.kind == AE_FROM_ROW_ERROR)
        return (ae_extent){a.rows, 1, a.columns, 1};
    if (op->source.kind == AE_FROM_COUNT_LOSS)
        return (ae_extent){ae_divide_up(out.rows, AE_ROWS_TOGETHER), 1, out.columns * AE_ROWS_TOGETHER, 1};
    if (AE_SOURCES[op->source.kind].scatters)
        extent = (ae_extent){a.rows, op->source.kind == AE_FROM_LARGEST ? 1 : a.columns, 1, 1};
    if (AE_SOURCES[op->source.kind].has_length)
        extent.depth = op->source.parameters.sparse.usual;
    if (op->source.kind == AE_FROM_PRODUCT)
        extent.depth = op->source.transpose_a ? a.rows : a.columns;
    if (op->source.kind == AE_FROM_COLUMN_SUM || op->source.kind == AE_FROM_ROW_SUM)
        extent.depth = op->source.kind == AE_FROM_ROW_SUM ? a.columns : a.rows;
    return extent;
}

double ae_op_flops(const ae_op *op) {
    const ae_extent extent = ae_op_extent(op);
    return (op->source.kind == AE_FROM_PRODUCT ? 2.0 : 1.0) * (double)(extent.rows * extent.columns) *
           (double)(extent.depth * extent.terms);
}

static bool overlaps_any(ae_matrix matrix, const ae_matrix *others, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (ae_matrices_overlap(matrix, others[i]))
            return true;
    return false;
}

bool ae_op_reads(const ae_op *op, ae_matrix matrix) {
    return overlaps_any(matrix, op->source.a, 2) || overlaps_any(matrix, op->source.b, 2) ||
           overlaps_any(matrix, op->in, AE_PORTS);
}

bool ae_op_writes(const ae_op *op, ae_matrix matrix) {
    return overlaps_any(matrix, op->out, AE_PORTS);
}

static bool writes_to(const ae_op *writer, const ae_op *op) {
    for (const ae_matrix *out = writer->out; out < writer->out + AE_PORTS; out++)
        if (ae_op_reads(op, *out) || ae_op_writes(op, *out))
            return true;
    return false;
}

bool ae_ops_conflict(const ae_op *first, const ae_op *second) {
    return writes_to(first, second) || writes_to(second, first);
}
