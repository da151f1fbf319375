#include "model/counts.h"

#include "base/memory.h"

void ae_counts_reserve(ae_count_comparison *comparison, const ae_layer *layer, bool trains,
                       ae_arena *workspace, size_t rows) {
    const size_t parts = comparison->row_by_row ? 1 : ae_layer_width(layer);
    ae_arena_add(workspace, &comparison->residuals, rows, parts);
    ae_arena_add(workspace, &comparison->zeros, 1, parts);
    if (trains && ae_is_matrix(layer->log_sizes)) {
        ae_arena_add(workspace, &comparison->size_gradients,
                     comparison->row_by_row ? ae_divide_up(rows, AE_ROWS_TOGETHER) : rows,
                     ae_layer_width(layer));
        ae_arena_add(workspace, &comparison->dots, rows, 1);
    }
}

void ae_counts_compare(const ae_count_comparison *comparison, const ae_layer *layer,
                       const ae_signals *signals, const ae_batch *batch, ae_ops *ops) {
    const ae_matrix shares = signals->activation;
    if (!ae_is_matrix(comparison->size_gradients)) {
        ae_ops_add(ops, ae_op_batched(ae_op_counts(AE_MULTINOMIAL, batch->totals, shares, batch->target,
                                                   AE_NO_MATRIX, comparison->residuals, signals->delta,
                                                   AE_NO_MATRIX)));
        return;
    }
    /* The gradient at the shares takes the place of the counts, and then goes back through the softmax. */
    ae_ops_add(ops, ae_op_batched(ae_op_counts(AE_NEGATIVE_BINOMIAL, batch->totals, shares, batch->target,
                                               layer->log_sizes, comparison->residuals, batch->target,
                                               comparison->size_gradients)));
    ae_ops_add(ops, ae_op_store("row sums", ae_row_dots(batch->target, shares), comparison->dots));
    ae_ops_add(ops, ae_op_batched(ae_op_scale("backward", ae_first_column(comparison->dots), batch->target,
                                              shares, signals->delta)));
}

void ae_counts_add_loss(const ae_count_comparison *comparison, const ae_layer *layer,
                        const ae_signals *signals, const ae_batch_loader *loader, ae_ops *ops) {
    ae_ops_add(ops, ae_op_net_input(layer, signals->input, signals->delta));
    ae_ops_add(ops, ae_op_count_loss(ae_op_gather_counts(loader, signals->delta).source, signals->delta,
                                     layer->log_sizes, comparison->residuals, comparison->size_gradients));
}
