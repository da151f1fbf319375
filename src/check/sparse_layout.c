/* The cases that read or write sparse matrices. */
#include "base/memory.h"
#include "check/layout.h"
#include "ops/epilogues.h"
#include "ops/sparse.h"

static void place_lists(layout *test, size_t rows, size_t length, size_t columns, bool with_values) {
    ae_source *source = &test->op.source;
    test->listed_columns = columns;
    place(test, &source->a[0], rows, length, ENTRY_COLUMNS);
    if (with_values)
        place(test, &source->b[1], rows, length, SIGNED);
    source->parameters = ae_sparse_sums((ae_sparse_matrix){source->a[0], source->b[1], length}).parameters;
    source->parameters.sparse.counts = !with_values;
}

static ae_case_size place_selection(layout *test, const ae_case *spec, ae_case_size size) {
    ae_op *op = &test->op;
    const size_t chunks = ae_divide_up(size.columns, ae_chunk_length(size.columns));
    place(test, &op->source.a[0], size.rows, size.columns, spec->flags & AE_CASE_SPARSE ? SPARSE : COARSE);
    op->source.parameters = ae_chunk_maxima(op->source.a[0]).parameters;
    if (spec->source == AE_FROM_LARGEST) {
        place(test, &op->source.b[0], size.rows, chunks, NOT_A_NUMBER);
        for (size_t port = 0; port < 2; port++)
            place(test, &op->out[port], size.rows, ae_min(size.columns, 1 + size.depth % 40), NOT_A_NUMBER);
        op->source.parameters.sparse.most = (ae_word)op->out->columns;
    }
    return (ae_case_size){size.rows, chunks, 1};
}

static void place_count_loss(layout *test, const ae_case *spec, ae_case_size size, size_t length) {
    ae_op *op = &test->op;
    place_lists(test, test->stored_rows, length, size.columns, false);
    place(test, &op->source.b[1], test->stored_rows, length, WHOLE);
    op->source.parameters.sparse.usual = op->source.parameters.sparse.width = (ae_word)size.columns;
    op->source.parameters.sparse.rows = (ae_word)size.rows;
    if (spec->flags & AE_CASE_ORDERED)
        place(test, &op->source.b[0], 1, test->stored_rows, ROW_NUMBERS);
    place(test, &op->out[0], size.rows, size.columns, SIGNED);
    place(test, &op->out[1], size.rows, 1, NOT_A_NUMBER);
    if (spec->loss == AE_NEGATIVE_BINOMIAL) {
        place(test, &op->in[1], 1, size.columns, SIGNED);
        place(test, &op->out[2], ae_divide_up(size.rows, AE_ROWS_TOGETHER), size.columns, NOT_A_NUMBER);
    }
}

ae_case_size ae_place_sparse(layout *test, const ae_case *spec, ae_case_size size) {
    ae_source *source = &test->op.source;
    test->has_leftovers = (spec->source == AE_FROM_SPARSE_PRODUCT && !source->transpose_a) ||
                          spec->source == AE_FROM_SPARSE_SUMS;
    const size_t length = ae_min(size.depth, test->has_leftovers && size.depth > 2000 ? 1201 : 43);
    switch (spec->source) {
    case AE_FROM_SPARSE_ROWS:
        place_lists(test, test->stored_rows, length, size.columns, true);
        if (spec->flags & AE_CASE_ORDERED)
            place(test, &source->b[0], 1, test->stored_rows, ROW_NUMBERS);
        return size;
    case AE_FROM_SPARSE_PRODUCT:
        place_lists(test, source->transpose_a ? size.depth : size.rows, length,
                    source->transpose_a ? size.rows : size.depth, true);
        place(test, &source->b[0], size.depth, size.columns, SIGNED);
        source->parameters.sparse.rows = (ae_word)size.depth;
        return size;
    case AE_FROM_SPARSE_SUMS:
        place_lists(test, size.columns, length, size.depth, !(spec->flags & AE_CASE_SPARSE));
        return (ae_case_size){1, size.columns, 1};
    case AE_FROM_SAMPLED_PRODUCT:
        place_lists(test, size.rows, length, size.depth, false);
        place(test, &source->b[0], size.depth, size.columns, SIGNED);
        place(test, &source->b[1], size.rows, size.columns, SIGNED);
        source->parameters = ae_sampled_product(source->b[1], source->b[0], source->a[0]).parameters;
        return (ae_case_size){size.rows, length, 1};
    case AE_FROM_COUNT_LOSS:
        place_count_loss(test, spec, size, length);
        return size;
    case AE_FROM_CHUNK_MAXIMA:
    case AE_FROM_LARGEST:
        return place_selection(test, spec, size);
    default:
        place_lists(test, size.rows, length, size.columns, true);
    }
    if (spec->source == AE_FROM_TRANSPOSITION) {
        place(test, &source->b[0], size.columns, ae_mark_words(size.rows), NOT_A_NUMBER);
        for (size_t port = 0; port < 2; port++)
            place(test, &test->op.out[port], size.columns, size.rows, NOT_A_NUMBER);
    }
    return size;
}

/* Each row has a density of its own, so that some are empty and some are full. */
void ae_fill_entry_columns(const layout *test, uint64_t seed, uint32_t row, size_t length, float *columns) {
    const ae_stream stream = {seed, AE_DRAW_SAMPLE_DATA, MOST_MATRICES};
    const double chance =
        (1.8 * ae_random_uniform(stream, 1, row, 0) - 0.2) * (double)length / (double)test->listed_columns;
    size_t count = 0;
    for (uint32_t column = 0; column < test->listed_columns && count < length; column++)
        if (ae_random_uniform(stream, 0, row, column) < chance)
            columns[count++] = (float)(column + 1);
    for (size_t i = count; i < length; i++)
        columns[i] = (float)(test->has_leftovers && i > count);
}

void ae_prepare_scattering(const layout *test, ae_ops *ops) {
    const ae_source *source = &test->op.source, zeros = {.kind = AE_FROM_NOTHING};
    if (source->kind == AE_FROM_LARGEST) {
        ae_ops_add(ops, ae_op_store("maxima", ae_chunk_maxima(source->a[0]), source->b[0]));
    } else if (source->kind == AE_FROM_TRANSPOSITION) {
        ae_ops_add(ops, ae_op_store("clear", zeros, source->b[0]));
        ae_ops_add(ops, ae_op_mark(source->a[0], source->b[0]));
    }
}
