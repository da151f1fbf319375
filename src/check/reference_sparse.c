/* The reference's sparse matrices. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "check/reference.h"

static size_t word(ae_matrix matrix, size_t row, size_t column) {
    return matrix.offset + row * matrix.stride + column;
}

static size_t count_entries(ae_matrix columns, const float *memory, size_t row) {
    size_t count = 0;
    while (count < columns.columns && memory[word(columns, row, count)] != 0)
        count++;
    return count;
}

typedef struct {
    double *sums, *magnitudes;
} totals;

static void add(totals row, size_t column, double term) {
    row.sums[column] += term;
    row.magnitudes[column] += fabs(term);
}

static void add_entries(const ae_source *source, const float *memory, size_t row, totals out) {
    const ae_matrix a = source->a[0], b = source->b[0], other = source->b[1];
    for (size_t i = 0, count = count_entries(a, memory, row); i < count; i++) {
        const size_t column = (size_t)memory[word(a, row, i)] - 1;
        if (source->kind == AE_FROM_SPARSE_ROWS || source->kind == AE_FROM_ENTRIES)
            add(out, column, memory[word(other, row, i)]);
        if (source->kind == AE_FROM_SPARSE_SUMS)
            add(out, 0, ae_is_matrix(other) ? memory[word(other, row, i)] : 1);
        for (size_t j = 0; source->kind == AE_FROM_SPARSE_PRODUCT && j < b.columns; j++)
            add(out, source->transpose_a ? column * b.columns + j : j,
                (double)memory[word(other, row, i)] * memory[word(b, source->transpose_a ? row : column, j)]);
        for (size_t j = 0; source->kind == AE_FROM_SAMPLED_PRODUCT && j < b.columns; j++)
            add(out, i, (double)memory[word(other, row, j)] * memory[word(b, column, j)]);
    }
}

void ae_reference_sparse_sums(const ae_op *op, const ae_step *step, const float *memory, double *sums,
                              double *magnitudes) {
    const ae_source *source = &op->source;
    const ae_matrix a = source->a[0];
    const bool gathers = source->kind == AE_FROM_SPARSE_ROWS;
    const size_t pitch = source->transpose_a                   ? 0
                         : source->kind == AE_FROM_SPARSE_SUMS ? 1
                                                               : op->out[0].columns;
    for (size_t row = 0; row < (gathers ? step->rows : a.rows); row++) {
        uint32_t number = (uint32_t)row + (gathers ? step->first_row : 0);
        if (gathers && ae_is_matrix(source->b[0]))
            memcpy(&number, &memory[word(source->b[0], 0, number)], sizeof number);
        if (source->kind != AE_FROM_CHUNK_MAXIMA)
            add_entries(source, memory, number, (totals){sums + row * pitch, magnitudes + row * pitch});
        for (size_t j = 0; source->kind == AE_FROM_CHUNK_MAXIMA && j < a.columns; j++) {
            double *most = &sums[row * pitch + j / source->parameters.sparse.chunk];
            *most = fmax(*most, memory[word(a, row, j)]);
        }
    }
}

static void expect_entry(const ae_op *op, size_t row, size_t place, double value, size_t column,
                         ae_interval *expected) {
    expected[word(op->out[0], row, place)] = (ae_interval){value, value};
    expected[word(op->out[1], row, place)] = (ae_interval){(double)column, (double)column};
}

static void spoil(ae_matrix matrix, ae_interval *expected) {
    for (size_t i = 0; i < matrix.rows * matrix.columns; i++)
        expected[word(matrix, i / matrix.columns, i % matrix.columns)] = AE_ANYTHING;
}

/* Each place gets the largest value that comes after the one before, in the order of value and then column.
 */
static void select_largest(const ae_op *op, const float *values, size_t row, ae_interval *expected) {
    double last = INFINITY;
    for (size_t place = 0, last_column = 0; place < op->out[0].columns; place++) {
        double best = 0;
        size_t column = 0;
        for (size_t j = 0; j < op->source.a[0].columns; j++)
            if ((values[j] < last || (values[j] == last && j >= last_column)) && values[j] > best) {
                best = values[j];
                column = j + 1;
            }
        expect_entry(op, row, place, best, column, expected);
        last = best;
        last_column = column;
    }
}

static void transpose_column(const ae_op *op, const float *memory, size_t column, ae_interval *expected) {
    const ae_matrix a = op->source.a[0];
    size_t count = 0;
    for (size_t row = 0; row < a.rows; row++)
        for (size_t i = 0; i < a.columns; i++)
            if (memory[word(a, row, i)] == (float)(column + 1))
                expect_entry(op, column, count++, memory[word(op->source.b[1], row, i)], row + 1, expected);
    if (count && count < a.rows)
        expected[word(op->out[1], column, count)] = (ae_interval){0, 0};
}

void ae_reference_scatter(const ae_op *op, const float *memory, ae_interval *expected) {
    const bool selects = op->source.kind == AE_FROM_LARGEST;
    spoil(op->source.b[0], expected);
    if (selects)
        spoil(op->source.a[0], expected);
    for (size_t row = 0; row < op->out[0].rows; row++)
        if (selects)
            select_largest(op, &memory[word(op->source.a[0], row, 0)], row, expected);
        else
            transpose_column(op, memory, row, expected);
}

static ae_interval around(double value, double scale) {
    const double slack = 2e-5 * (fabs(value) + scale);
    return (ae_interval){value - slack, value + slack};
}

/* Goes through AE_COUNTS for each column, and then back through the softmax. */
static void expect_count_row(const ae_op *op, const ae_step *step, const float *memory, size_t row,
                             const double *counts, double *slopes, ae_interval *expected) {
    const bool has_sizes = ae_is_matrix(op->in[1]);
    const ae_epilogue epilogue = {AE_COUNTS, .loss = has_sizes ? AE_NEGATIVE_BINOMIAL : AE_MULTINOMIAL};
    const size_t width = op->out[0].columns;
    const float *logits = &memory[word(op->in[0], row, 0)];
    double total = 0, powers = 0, divergence = 0, dot = 0;
    for (size_t j = 0; j < width; j++) {
        total += counts[j];
        powers += exp((double)logits[j]);
    }
    for (size_t j = 0; j < width; j++) {
        const double in[AE_PORTS] = {exp((double)logits[j]) / powers, counts[j],
                                     has_sizes ? memory[word(op->in[1], 0, j)] : 0};
        double out[AE_PORTS] = {0};
        if (total > 0)
            ae_reference_epilogue(&epilogue, step, total, in, 0, out);
        divergence += out[0] * out[0];
        dot += out[1] * in[0];
        slopes[j] = out[1];
        if (has_sizes) {
            ae_interval *sum = &expected[word(op->out[2], row / AE_ROWS_TOGETHER, j)];
            const ae_interval own = around(out[2], 1);
            *sum = row % AE_ROWS_TOGETHER ? (ae_interval){sum->low + own.low, sum->high + own.high} : own;
        }
    }
    for (size_t j = 0; j < width; j++) {
        const double share = exp((double)logits[j]) / powers;
        expected[word(op->out[0], row, j)] =
            around(has_sizes ? (dot - slopes[j]) * share : slopes[j], total * share);
    }
    const ae_interval squares = around(divergence, 1);
    expected[word(op->out[1], row, 0)] = (ae_interval){sqrt(fmax(squares.low, 0)), sqrt(squares.high)};
}

bool ae_reference_count_loss(const ae_op *op, const ae_step *step, const float *memory, ae_interval *expected,
                             ae_error *error) {
    const size_t rows = op->out[0].rows, width = op->out[0].columns;
    double *counts = ae_alloc(2 * rows * width, sizeof *counts, error);
    if (!counts)
        return false;
    ae_op gather = *op;
    gather.source.kind = AE_FROM_SPARSE_ROWS;
    double *spare = counts + rows * width;
    ae_reference_sparse_sums(&gather, step, memory, counts, spare);
    for (size_t row = 0; row < rows; row++)
        expect_count_row(op, step, memory, row, counts + row * width, spare, expected);
    free(counts);
    return true;
}
