#include "model/optimizer.h"

bool ae_optimizer_create(ae_optimizer *optimizer, ae_compute *compute, const ae_arena *parameters,
                         ae_update_rule rule, bool tied, ae_error *error) {
    ae_arena *arena = &optimizer->arena;
    optimizer->rule = rule;
    optimizer->keeps_gradient =
        rule.method == AE_KEEP_GRADIENT || rule.clip > 0 || tied || compute->communicator.others;
    if (rule.method != AE_KEEP_GRADIENT)
        ae_arena_add(arena, &optimizer->moments, rule.method == AE_ADAM ? 2 : 1, parameters->words);
    if (optimizer->keeps_gradient)
        ae_arena_add(arena, &optimizer->gradient, 1, parameters->words);
    if (rule.clip > 0) {
        ae_arena_add(arena, &optimizer->row_squares, parameters->words / AE_GRID_COLUMNS, 1);
        ae_arena_add(arena, &optimizer->squares, 1, 1);
    }
    return ae_arena_commit(arena, &compute->queue, "the optimiser's moments", error);
}

void ae_optimizer_destroy(ae_optimizer *optimizer) {
    ae_arena_release(&optimizer->arena);
    ae_ops_clear(&optimizer->updates);
}

static ae_matrix mirror(ae_matrix copies, size_t copy, ae_matrix parameter) {
    parameter.buffer = copies.buffer;
    parameter.offset += copies.offset + copy * copies.stride;
    return parameter;
}

ae_matrix ae_optimizer_gradient(const ae_optimizer *optimizer, ae_matrix parameter) {
    return mirror(optimizer->gradient, 0, parameter);
}

static ae_op descend(const ae_optimizer *optimizer, const char *name, ae_source gradient, ae_matrix parameter,
                     float decay) {
    static const ae_epilogue_kind EPILOGUES[] = {
        [AE_MOMENTUM] = AE_MOMENTUM_UPDATE, [AE_NESTEROV] = AE_NESTEROV_UPDATE, [AE_ADAM] = AE_ADAM_UPDATE};
    const ae_update_rule *rule = &optimizer->rule;
    return ae_op_update(name, gradient, EPILOGUES[rule->method],
                        (ae_update_parameters){decay, rule->beta2, rule->epsilon}, parameter,
                        mirror(optimizer->moments, 0, parameter),
                        rule->method == AE_ADAM ? mirror(optimizer->moments, 1, parameter) : AE_NO_MATRIX);
}

static void update(ae_optimizer *optimizer, ae_ops *ops, const char *name, ae_source gradient,
                   ae_matrix parameter, float decay) {
    if (!optimizer->keeps_gradient) {
        ae_ops_add(ops, descend(optimizer, name, gradient, parameter, decay));
        return;
    }
    const ae_matrix kept = ae_optimizer_gradient(optimizer, parameter);
    const bool again = ae_ops_write(ops, kept);
    ae_ops_add(ops, again ? ae_op_accumulate(name, gradient, kept) : ae_op_store(name, gradient, kept));
    if (!again && optimizer->rule.method != AE_KEEP_GRADIENT)
        ae_ops_add(&optimizer->updates, descend(optimizer, "update", ae_elements(kept), parameter, decay));
}

void ae_update_weights(ae_optimizer *optimizer, ae_ops *ops, ae_matrix weights, ae_source gradient) {
    update(optimizer, ops, "weights", gradient, weights, optimizer->rule.weight_decay);
}

void ae_update_bias(ae_optimizer *optimizer, ae_ops *ops, ae_matrix bias, ae_source gradient) {
    update(optimizer, ops, "bias", gradient, bias, 0);
}

void ae_optimizer_share(const ae_optimizer *optimizer, ae_ops *ops, ae_matrix parameter) {
    if (optimizer->keeps_gradient)
        ae_ops_add(ops, ae_op_all_reduce(ae_optimizer_gradient(optimizer, parameter)));
}

static void add_clipping(const ae_optimizer *optimizer, ae_ops *ops) {
    const ae_matrix grid = ae_matrix_grid(optimizer->gradient);
    ae_ops_add(ops, ae_op_store("row sums", ae_row_dots(grid, grid), optimizer->row_squares));
    ae_ops_add(ops, ae_op_store("length", ae_column_sums(optimizer->row_squares), optimizer->squares));
    ae_ops_add(ops, ae_op_clip(optimizer->squares, optimizer->rule.clip, grid));
}

void ae_optimizer_finish(ae_optimizer *optimizer, ae_ops *ops) {
    if (optimizer->rule.clip > 0)
        add_clipping(optimizer, ops);
    for (size_t i = 0; i < optimizer->updates.count; i++)
        ae_ops_add(ops, optimizer->updates.items[i]);
    ops->out_of_memory |= optimizer->updates.out_of_memory;
    ae_ops_clear(&optimizer->updates);
}
