#include "model/optimizer.h"

bool ae_optimizer_create(ae_optimizer *optimizer, ae_compute *compute, const ae_arena *parameters,
                         ae_update_rule rule, bool tied, ae_error *error) {
    ae_arena *arena = &optimizer->arena;
    optimizer->rule = rule;
    if (rule.rule != AE_STORE)
        ae_arena_add(arena, &optimizer->moments, rule.rule == AE_ADAM ? 2 : 1, parameters->words);
    if (rule.rule == AE_STORE || rule.clip > 0 || tied || compute->communicator.others)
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

static ae_op updating(const ae_optimizer *optimizer, ae_matrix parameter, float decay, ae_op op) {
    const ae_update_rule *rule = &optimizer->rule;
    op.math =
        (ae_math){.epilogue = rule->rule, .decay = decay, .beta2 = rule->beta2, .epsilon = rule->epsilon};
    op.in[0] = op.out[0] = parameter;
    for (size_t copy = 0; copy < optimizer->moments.rows; copy++)
        op.in[1 + copy] = op.out[1 + copy] = mirror(optimizer->moments, copy, parameter);
    return op;
}

static void update(ae_optimizer *optimizer, ae_ops *ops, ae_matrix parameter, float decay, ae_op op) {
    if (!optimizer->gradient.buffer) {
        ae_ops_add(ops, updating(optimizer, parameter, decay, op));
        return;
    }
    bool again = false;
    op.out[0] = ae_optimizer_gradient(optimizer, parameter);
    for (size_t i = 0; i < ops->count; i++)
        again = again || ae_op_writes(&ops->items[i], op.out[0]);
    ae_ops_add(ops, again ? ae_op_accumulating(op) : op);
    if (!again && optimizer->rule.rule != AE_STORE)
        ae_ops_add(&optimizer->updates,
                   updating(optimizer, parameter, decay,
                            (ae_op){.name = "update", .source = AE_FROM_MATRIX, .a = {op.out[0]}}));
}

void ae_update_weights(ae_optimizer *optimizer, ae_ops *ops, ae_matrix weights, ae_op gradient) {
    gradient.name = "weights";
    update(optimizer, ops, weights, optimizer->rule.weight_decay, gradient);
}

void ae_update_bias(ae_optimizer *optimizer, ae_ops *ops, ae_matrix bias, ae_op gradient) {
    gradient.name = "bias";
    update(optimizer, ops, bias, 0, gradient);
}

void ae_optimizer_share(const ae_optimizer *optimizer, ae_ops *ops, ae_matrix parameter) {
    if (optimizer->gradient.buffer)
        ae_ops_add(ops, ae_op_add_ranks(ae_optimizer_gradient(optimizer, parameter)));
}

static void add_clipping(const ae_optimizer *optimizer, ae_ops *ops) {
    const ae_matrix grid = ae_matrix_grid(optimizer->gradient);
    ae_ops_add(ops, ae_op_row_sum(AE_DOT, grid, grid, optimizer->row_squares));
    ae_ops_add(ops, (ae_op){.name = "length",
                            .source = AE_FROM_COLUMN_SUM,
                            .a = {optimizer->row_squares},
                            .out = {optimizer->squares}});
    ae_ops_add(ops, (ae_op){.name = "clip",
                            .source = AE_FROM_FIRST_COLUMN,
                            .a = {optimizer->squares},
                            .math = {.epilogue = AE_CLIP, .level = optimizer->rule.clip},
                            .in = {grid},
                            .out = {grid}});
}

void ae_optimizer_finish(ae_optimizer *optimizer, ae_ops *ops) {
    if (optimizer->rule.clip > 0)
        add_clipping(optimizer, ops);
    for (size_t i = 0; i < optimizer->updates.count; i++)
        ae_ops_add(ops, optimizer->updates.items[i]);
    ops->out_of_memory |= optimizer->updates.out_of_memory;
    ae_ops_clear(&optimizer->updates);
}
