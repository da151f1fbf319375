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

void ae_math_set_stream(ae_math *math, ae_stream stream) {
    math->key[0] = (ae_word)stream.seed;
    math->key[1] = (ae_word)(stream.seed >> 32);
    math->key[2] = stream.purpose;
    math->key[3] = stream.index;
}

ae_op ae_op_normal(ae_matrix out, ae_stream stream, float spread) {
    return ae_op_drawing(
        (ae_op){.name = "normal", .math = {.epilogue = AE_NORMAL, .spread = spread}, .out = {out}}, stream);
}

ae_op ae_op_row_error(ae_matrix output, ae_matrix target, ae_matrix errors) {
    return (ae_op){
        .name = "error", .source = AE_FROM_ROW_ERROR, .a = {output}, .b = {target}, .out = {errors}};
}

ae_op ae_op_row_sum(ae_reduction reduction, ae_matrix a, ae_matrix b, ae_matrix out) {
    return (ae_op){.name = "row sums",
                   .source = AE_FROM_ROW_SUM,
                   .a = {a},
                   .b = {b},
                   .math = {.variant = reduction},
                   .out = {out}};
}

ae_op ae_op_accumulating(ae_op op) {
    op.math.epilogue = AE_ACCUMULATE;
    op.in[0] = op.out[0];
    return op;
}

ae_op ae_op_map(const char *name, ae_math math, ae_matrix from, ae_matrix out) {
    return (ae_op){.name = name, .source = AE_FROM_MATRIX, .a = {from}, .math = math, .out = {out}};
}

ae_op ae_op_add_ranks(ae_matrix matrix) {
    return (ae_op){.name = "all-reduce", .source = AE_FROM_RANKS, .out = {matrix}};
}

ae_extent ae_op_extent(const ae_op *op) {
    const ae_matrix a = op->a[0], out = op->out[0];
    ae_extent extent = {out.rows, out.columns, 1, op->a[1].buffer ? 2 : 1};
    if (op->source == AE_FROM_ROW_ERROR)
        return (ae_extent){a.rows, 1, a.columns, 1};
    if (op->source == AE_FROM_PRODUCT)
        extent.depth = op->transpose_a ? a.rows : a.columns;
    if (op->source == AE_FROM_COLUMN_SUM || op->source == AE_FROM_ROW_SUM)
        extent.depth = op->source == AE_FROM_ROW_SUM ? a.columns : a.rows;
    return extent;
}

double ae_op_flops(const ae_op *op) {
    const ae_extent extent = ae_op_extent(op);
    return (op->source == AE_FROM_PRODUCT ? 2.0 : 1.0) * (double)(extent.rows * extent.columns) *
           (double)(extent.depth * extent.terms);
}

static bool overlaps_any(ae_matrix matrix, const ae_matrix *others, size_t count) {
    for (const ae_matrix *other = others; matrix.buffer && other < others + count; other++)
        if (other->buffer == matrix.buffer && other->offset < matrix.offset + ae_matrix_words(matrix) &&
            matrix.offset < other->offset + ae_matrix_words(*other))
            return true;
    return false;
}

bool ae_op_reads(const ae_op *op, ae_matrix matrix) {
    return overlaps_any(matrix, op->a, 2) || overlaps_any(matrix, op->b, 2) ||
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
