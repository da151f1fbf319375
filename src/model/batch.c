#include "model/batch.h"

void ae_batch_reserve(ae_batch *batch, ae_arena *workspace, const ae_batch_loader *loader) {
    const size_t rows = loader->batch, columns = loader->rows->columns;
    const bool augmentation = batch->augmentation.shift || batch->augmentation.flips,
               noisy = batch->noise.mask > 0 || batch->noise.gaussian > 0,
               gaps = loader->rows->kind == AE_GAPPY_ROWS && !batch->classes;
    ae_arena_add(workspace, &batch->data, rows, columns);
    if (batch->training && !augmentation && !noisy && !ae_compute_on_cpu(loader->compute) && rows <= 256)
        ae_arena_add(workspace, &batch->first_input, rows, columns);
    if (gaps || batch->classes)
        ae_arena_add(workspace, &batch->target, rows, gaps ? columns : batch->classes);
    if (batch->classes) {
        ae_arena_add(workspace, &batch->wrong, rows, 1);
        ae_arena_add(workspace, &batch->zeros, rows, 1);
    }
    if (augmentation) {
        ae_arena_add(workspace, &batch->draws, rows, AE_PICTURE_DRAWS);
        ae_arena_add(workspace, &batch->augmented_data, rows, columns);
    }
    if (augmentation && gaps)
        ae_arena_add(workspace, &batch->augmented_target, rows, columns);
    if (noisy)
        ae_arena_add(workspace, &batch->noisy, rows, columns);
}

static ae_op drawing(const ae_batch *batch, ae_purpose purpose, ae_op op) {
    return ae_op_drawing(ae_op_batched(op), (ae_stream){batch->stream.seed, purpose, batch->stream.index});
}

static ae_matrix add_augmented(const ae_batch *batch, ae_matrix from, ae_matrix to, ae_ops *ops) {
    const ae_augmentation *augmentation = &batch->augmentation;
    ae_ops_add(ops, (ae_op){.name = "move",
                            .source = AE_FROM_PICTURES,
                            .a = {from},
                            .b = {batch->draws},
                            .math = {.spread = (float)augmentation->shift,
                                     .level = (float)augmentation->share,
                                     .variant = augmentation->flips,
                                     .height = (ae_word)augmentation->image.height,
                                     .width = (ae_word)augmentation->image.width},
                            .out = {to},
                            .batched = true});
    return to;
}

static void add_augmentation(ae_batch *batch, ae_ops *ops) {
    const ae_op draw = {
        .name = "draws", .math = {.epilogue = AE_UNIFORM, .spread = 1}, .out = {batch->draws}};
    ae_ops_add(ops, drawing(batch, AE_DRAW_AUGMENTATION, draw));
    batch->data = add_augmented(batch, batch->data, batch->augmented_data, ops);
    if (batch->augmented_target.buffer)
        batch->target = add_augmented(batch, batch->target, batch->augmented_target, ops);
}

static void add_noise(ae_batch *batch, ae_purpose purpose, ae_math math, ae_ops *ops) {
    ae_ops_add(ops, drawing(batch, purpose, ae_op_map("noise", math, batch->data, batch->noisy)));
    batch->data = batch->noisy;
}

void ae_batch_gather(ae_batch *batch, ae_batch_loader *loader, ae_ops *ops) {
    if (batch->first_input.buffer)
        ae_ops_add(ops, ae_op_gather(loader, batch->first_input, true));
    ae_ops_add(ops, ae_op_gather(loader, batch->data, true));
    if (batch->target.buffer)
        ae_ops_add(ops, batch->classes ? ae_op_gather_classes(loader, batch->target)
                                       : ae_op_gather(loader, batch->target, false));
    if (batch->draws.buffer)
        add_augmentation(batch, ops);
    if (!batch->target.buffer)
        batch->target = batch->data;
    if (batch->noise.gaussian > 0)
        add_noise(batch, AE_DRAW_NOISE,
                  (ae_math){.epilogue = AE_NOISE, .spread = (float)batch->noise.gaussian}, ops);
    if (batch->noise.mask > 0)
        add_noise(batch, AE_DRAW_MASKS,
                  (ae_math){.epilogue = AE_MASK, .level = (float)batch->noise.mask, .weight = 1}, ops);
    if (!batch->first_input.buffer)
        batch->first_input = batch->data;
}

void ae_batch_measure(const ae_batch *batch, const ae_batch_loader *loader, ae_matrix output, ae_ops *ops) {
    if (batch->classes)
        ae_ops_add(ops, ae_op_row_sum(AE_MISCLASSIFIED, output, batch->target, batch->wrong));
    ae_ops_add(ops, batch->classes ? ae_op_row_error(batch->wrong, batch->zeros, loader->errors)
                                   : ae_op_row_error(output, batch->target, loader->errors));
}
