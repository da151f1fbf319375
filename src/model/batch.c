#include "model/batch.h"

static bool is_augmented(const ae_batch *batch) {
    return batch->augmentation.shift || batch->augmentation.flips;
}

static bool is_noisy(const ae_batch *batch) {
    return batch->noise.mask > 0 || batch->noise.gaussian > 0;
}

static bool target_has_gaps(const ae_batch *batch, const ae_batch_loader *loader) {
    return loader->rows->source.encoding == AE_GAPPY_ROWS && !batch->classes;
}

static bool gathers_twice(const ae_batch *batch, const ae_batch_loader *loader) {
    return batch->training && !is_augmented(batch) && !is_noisy(batch) &&
           !ae_compute_on_cpu(loader->compute) && loader->batch <= 256;
}

/* Zeros stay zeros under a mask, and under nothing else. */
static bool stays_sparse(const ae_batch *batch, const ae_batch_loader *loader) {
    return batch->takes_sparse && ae_source_is_sparse(&loader->rows->source) && !is_augmented(batch) &&
           !(batch->noise.gaussian > 0);
}

static bool has_target_of_counts(const ae_batch *batch, const ae_batch_loader *loader) {
    return loader->rows->source.encoding == AE_COUNT_ROWS && !batch->classes && !batch->needs_no_target;
}

static void reserve_sparse(ae_batch *batch, ae_arena *workspace, const ae_batch_loader *loader) {
    const ae_row_source *source = &loader->rows->source;
    ae_arena_add(workspace, &batch->sparse.columns, loader->batch, source->plane);
    ae_arena_add(workspace, &batch->sparse.values, loader->batch, source->plane);
    batch->sparse.usual = source->usual_entries;
    if (!batch->needs_no_target)
        ae_arena_add(workspace, &batch->target, loader->batch,
                     batch->classes ? batch->classes : source->columns);
}

static void reserve_dense(ae_batch *batch, ae_arena *workspace, const ae_batch_loader *loader) {
    const size_t rows = loader->batch, columns = loader->rows->columns;
    const bool gaps = target_has_gaps(batch, loader);
    ae_arena_add(workspace, &batch->data, rows, columns);
    if (gathers_twice(batch, loader))
        ae_arena_add(workspace, &batch->first_input, rows, columns);
    if (gaps || batch->classes || has_target_of_counts(batch, loader))
        ae_arena_add(workspace, &batch->target, rows, batch->classes ? batch->classes : columns);
    if (is_augmented(batch)) {
        ae_arena_add(workspace, &batch->draws, rows, AE_PICTURE_DRAWS);
        ae_arena_add(workspace, &batch->augmented_data, rows, columns);
    }
    if (is_augmented(batch) && gaps)
        ae_arena_add(workspace, &batch->augmented_target, rows, columns);
    if (is_noisy(batch))
        ae_arena_add(workspace, &batch->noisy, rows, columns);
}

void ae_batch_reserve(ae_batch *batch, ae_arena *workspace, const ae_batch_loader *loader) {
    (stays_sparse(batch, loader) ? reserve_sparse : reserve_dense)(batch, workspace, loader);
    if (has_target_of_counts(batch, loader))
        ae_arena_add(workspace, &batch->totals, loader->batch, 1);
    if (ae_is_matrix(batch->batch_shares))
        ae_arena_add(workspace, &batch->batches, loader->batch, batch->batch_shares.columns);
}

static ae_stream stream_for(const ae_batch *batch, ae_purpose purpose) {
    return (ae_stream){batch->stream.seed, purpose, batch->stream.index};
}

static ae_matrix add_augmented(const ae_batch *batch, ae_matrix from, ae_matrix to, ae_ops *ops) {
    const ae_augmentation *how = &batch->augmentation;
    const ae_picture_changes changes = {(ae_word)how->shift, (float)how->share, how->flips,
                                        (ae_word)how->image.height, (ae_word)how->image.width};
    ae_ops_add(ops, ae_op_batched(ae_op_store("augment", ae_augmented(from, batch->draws, changes), to)));
    return to;
}

static void add_augmentation(ae_batch *batch, bool of_target, ae_ops *ops) {
    ae_ops_add(ops, ae_op_batched(ae_op_uniform(batch->draws, stream_for(batch, AE_DRAW_AUGMENTATION))));
    batch->data = add_augmented(batch, batch->data, batch->augmented_data, ops);
    if (of_target)
        batch->target = add_augmented(batch, batch->target, batch->augmented_target, ops);
}

static void add_noise(ae_batch *batch, ae_ops *ops) {
    if (batch->noise.gaussian > 0) {
        ae_ops_add(ops, ae_op_batched(ae_op_noise(batch->data, stream_for(batch, AE_DRAW_NOISE),
                                                  (float)batch->noise.gaussian, batch->noisy)));
        batch->data = batch->noisy;
    }
    if (batch->noise.mask > 0) {
        ae_ops_add(ops, ae_op_batched(ae_op_mask("noise", batch->data, stream_for(batch, AE_DRAW_MASKS),
                                                 (float)batch->noise.mask, 1, batch->noisy)));
        batch->data = batch->noisy;
    }
}

static void gather_sparse(const ae_batch *batch, const ae_batch_loader *loader, ae_ops *ops) {
    const ae_matrix values = batch->sparse.values;
    ae_ops_add(ops, ae_op_gather_plane(loader, AE_COLUMN_PLANE, batch->sparse.columns));
    ae_ops_add(ops, ae_op_gather_plane(loader, AE_VALUE_PLANE, values));
    if (batch->noise.mask > 0)
        ae_ops_add(ops, ae_op_mask("noise", values, stream_for(batch, AE_DRAW_MASKS),
                                   (float)batch->noise.mask, 1, values));
    if (!batch->needs_no_target && !batch->classes && !has_target_of_counts(batch, loader))
        ae_ops_add(ops, ae_op_gather(loader, batch->target, true));
}

static void gather_dense(ae_batch *batch, const ae_batch_loader *loader, ae_ops *ops) {
    const bool gaps = target_has_gaps(batch, loader), twice = gathers_twice(batch, loader);
    if (twice)
        ae_ops_add(ops, ae_op_gather(loader, batch->first_input, true));
    ae_ops_add(ops, ae_op_gather(loader, batch->data, true));
    if (gaps)
        ae_ops_add(ops, ae_op_gather(loader, batch->target, false));
    if (is_augmented(batch))
        add_augmentation(batch, gaps, ops);
    if (!ae_is_matrix(batch->target))
        batch->target = batch->data;
    add_noise(batch, ops);
    if (!twice)
        batch->first_input = batch->data;
}

static ae_op gather_batches(const ae_batch *batch, ae_batch_loader *loader) {
    const ae_source known = loader->rows->source.classes ? ae_op_gather_classes(loader, batch->batches).source
                                                         : ae_elements(batch->batch_shares);
    return ae_op_batched(ae_op_fill("batches", known, batch->batch_shares, batch->batches));
}

void ae_batch_gather(ae_batch *batch, ae_batch_loader *loader, ae_ops *ops) {
    if (stays_sparse(batch, loader))
        gather_sparse(batch, loader, ops);
    else
        gather_dense(batch, loader, ops);
    if (batch->classes)
        ae_ops_add(ops, ae_op_gather_classes(loader, batch->target));
    if (has_target_of_counts(batch, loader)) {
        ae_ops_add(ops, ae_op_gather_counts(loader, batch->target));
        ae_ops_add(ops, ae_op_gather_plane(loader, AE_TOTAL_PLANE, batch->totals));
    }
    if (ae_is_matrix(batch->batches))
        ae_ops_add(ops, gather_batches(batch, loader));
}
