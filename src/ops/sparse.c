#include "ops/sparse.h"

#include <math.h>

#include "base/memory.h"

static ae_source of_entries(ae_source_kind kind, ae_sparse_matrix matrix, ae_matrix other) {
    return (ae_source){.kind = kind,
                       .a = {matrix.columns},
                       .b = {other, matrix.values},
                       .parameters.sparse = {.length = (ae_word)matrix.columns.columns,
                                             .usual = (ae_word)ae_max(matrix.usual, 1)}};
}

ae_source ae_gathered_sparse_rows(ae_sparse_matrix rows, ae_matrix order) {
    return of_entries(AE_FROM_SPARSE_ROWS, rows, order);
}

ae_source ae_entries(ae_sparse_matrix matrix) {
    return of_entries(AE_FROM_ENTRIES, matrix, AE_NO_MATRIX);
}

ae_source ae_sparse_product(ae_sparse_matrix a, ae_matrix b) {
    return of_entries(AE_FROM_SPARSE_PRODUCT, a, b);
}

ae_source ae_transposed_sparse_product(ae_sparse_matrix a, ae_matrix b, size_t columns) {
    a.usual = ae_divide_up(b.rows * a.usual, columns);
    ae_source source = ae_sparse_product(a, b);
    source.transpose_a = true;
    source.parameters.sparse.rows = (ae_word)b.rows;
    return source;
}

ae_source ae_sparse_sums(ae_sparse_matrix matrix) {
    ae_source source = of_entries(AE_FROM_SPARSE_SUMS, matrix, AE_NO_MATRIX);
    source.parameters.sparse.counts = !ae_is_matrix(matrix.values);
    return source;
}

ae_source ae_sampled_product(ae_matrix a, ae_matrix b, ae_matrix columns) {
    return (ae_source){.kind = AE_FROM_SAMPLED_PRODUCT,
                       .a = {columns},
                       .b = {b, a},
                       .parameters.sparse = {.length = (ae_word)a.columns, .usual = (ae_word)a.columns}};
}

size_t ae_chunk_length(size_t columns) {
    return columns >= 4096 ? AE_LONG_CHUNK : ae_round_up((size_t)ceil(sqrt((double)columns)), AE_ROW_ALIGN);
}

ae_source ae_chunk_maxima(ae_matrix matrix) {
    const ae_word chunk = (ae_word)ae_chunk_length(matrix.columns);
    return (ae_source){
        .kind = AE_FROM_CHUNK_MAXIMA,
        .a = {matrix},
        .parameters.sparse = {.length = (ae_word)matrix.columns, .usual = chunk, .chunk = chunk}};
}

ae_op ae_op_largest(ae_matrix matrix, ae_matrix maxima, ae_sparse_matrix out) {
    ae_source source = ae_chunk_maxima(matrix);
    source.kind = AE_FROM_LARGEST;
    source.b[0] = maxima;
    source.parameters.sparse.most = (ae_word)out.values.columns;
    source.parameters.sparse.usual *= 2 * source.parameters.sparse.most;
    return (ae_op){"largest", source, .out = {out.values, out.columns}};
}

ae_op ae_op_count_loss(ae_source counts, ae_matrix logits, ae_matrix log_sizes, ae_matrix root_divergences,
                       ae_matrix size_gradients) {
    counts.kind = AE_FROM_COUNT_LOSS;
    counts.parameters.sparse.usual = counts.parameters.sparse.width = (ae_word)logits.columns;
    counts.parameters.sparse.rows = (ae_word)logits.rows;
    return (ae_op){"count loss", counts, .in = {logits, log_sizes},
                   .out = {logits, root_divergences, size_gradients}};
}

ae_op ae_op_mark(ae_matrix columns, ae_matrix marks) {
    return (ae_op){"mark", {.kind = AE_FROM_MARKS, .a = {columns}}, .out = {marks}};
}

ae_op ae_op_transpose(ae_sparse_matrix matrix, ae_matrix marks, ae_sparse_matrix out) {
    matrix.usual = marks.columns;
    return (ae_op){"transpose", of_entries(AE_FROM_TRANSPOSITION, matrix, marks),
                   .out = {out.values, out.columns}};
}
