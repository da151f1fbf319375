#include "model/layer.h"
#include "base/memory.h"

static ae_source weighted_sum(const ae_layer *layer, ae_matrix input) {
    return ae_methods_of(layer)->weighted_sum(layer, input);
}

ae_op ae_op_forward(const ae_layer *layer, ae_matrix input, ae_matrix activation) {
    return ae_op_batched(
        ae_op_activate("forward", weighted_sum(layer, input), layer->bias, layer->activation, activation));
}

ae_op ae_op_forward_with_states(const ae_layer *layer, ae_matrix input, ae_matrix activation,
                                ae_matrix states) {
    return ae_op_batched(ae_op_activate_with_states("forward", weighted_sum(layer, input), layer->bias,
                                                    layer->activation, layer->state, layer->stream,
                                                    activation, states));
}

ae_op ae_op_net_input(const ae_layer *layer, ae_matrix input, ae_matrix sums) {
    return ae_op_batched(ae_op_activate("forward", weighted_sum(layer, input), layer->bias, AE_LINEAR, sums));
}

static ae_op reading(const ae_layer *layer, const ae_signals *signals, ae_op op) {
    if (ae_is_matrix(signals->sparse_input.columns))
        op.source = ae_sparse_product(signals->sparse_input, layer->weights);
    return op;
}

void ae_ops_add_softmax(ae_ops *ops, const ae_signals *signals, ae_matrix targets, ae_matrix out) {
    ae_ops_add(ops, ae_op_store("row sums", ae_row_log_sum_exps(signals->activation), signals->totals));
    ae_ops_add(ops, ae_op_batched(
                        ae_op_softmax(signals->activation, ae_first_column(signals->totals), targets, out)));
}

/* ---- Dense layers ---- */

static void dense_reserve(const ae_layer *layer, ae_signals *signals, ae_arena *workspace, size_t rows) {
    ae_arena_add(workspace, &signals->activation, rows, ae_layer_width(layer));
    if (layer->state != AE_NO_STATE)
        ae_arena_add(workspace, &signals->state, rows, ae_layer_width(layer));
}

static ae_source dense_weighted_sum(const ae_layer *layer, ae_matrix input) {
    return layer->transposed ? ae_product_transposing_b(input, layer->weights)
                             : ae_product(input, layer->weights);
}

static ae_matrix dense_forward(const ae_layer *layer, const ae_signals *signals, ae_ops *ops) {
    if (layer->state == AE_NO_STATE) {
        ae_ops_add(ops, reading(layer, signals, ae_op_forward(layer, signals->input, signals->activation)));
        return signals->activation;
    }
    ae_ops_add(
        ops, reading(layer, signals,
                     ae_op_forward_with_states(layer, signals->input, signals->activation, signals->state)));
    return signals->state;
}

/* The gradient goes straight through a rounding, as if it were not there. */
static void dense_backward(const ae_layer *layer, const ae_signals *signals, ae_source from_above,
                           ae_ops *ops) {
    ae_ops_add(ops, ae_op_batched(ae_op_activation_gradient("backward", from_above, layer->activation,
                                                            signals->activation, signals->delta)));
}

static ae_source dense_input_gradient(const ae_layer *layer, const ae_signals *signals) {
    return layer->transposed ? ae_product(signals->delta, layer->weights)
                             : ae_product_transposing_b(signals->delta, layer->weights);
}

static ae_source dense_weight_gradient(const ae_layer *layer, const ae_signals *signals) {
    return layer->transposed ? ae_product_transposing_a(signals->delta, signals->input)
                             : ae_product_transposing_a(signals->input, signals->delta);
}

/* ---- Softmax layers. One is always the last, so its delta comes from the loss. ---- */

static void softmax_reserve(const ae_layer *layer, ae_signals *signals, ae_arena *workspace, size_t rows) {
    ae_arena_add(workspace, &signals->activation, rows, ae_layer_width(layer));
    ae_arena_add(workspace, &signals->state, rows, ae_layer_width(layer));
    ae_arena_add(workspace, &signals->totals, rows, 1);
}

static ae_matrix softmax_forward(const ae_layer *layer, const ae_signals *signals, ae_ops *ops) {
    ae_ops_add(ops, ae_op_net_input(layer, signals->input, signals->activation));
    ae_ops_add_softmax(ops, signals, AE_NO_MATRIX, signals->state);
    return signals->state;
}

/* ---- Layers of groups and of counts, which are last too ---- */

static void group_reserve(const ae_layer *layer, ae_signals *signals, ae_arena *workspace, size_t rows) {
    dense_reserve(layer, signals, workspace, rows);
    ae_groups_reserve(layer->groups, &signals->groups, false, workspace, rows);
}

static ae_matrix group_forward(const ae_layer *layer, const ae_signals *signals, ae_ops *ops) {
    ae_ops_add(ops, ae_op_net_input(layer, signals->input, signals->groups.net_inputs));
    ae_groups_add_means(layer->groups, &signals->groups, AE_NO_MATRIX, signals->activation, AE_NO_MATRIX,
                        true, ops);
    return signals->activation;
}

static void count_reserve(const ae_layer *layer, ae_signals *signals, ae_arena *workspace, size_t rows) {
    dense_reserve(layer, signals, workspace, rows);
    ae_arena_add(workspace, &signals->totals, rows, 1);
}

static ae_matrix count_forward(const ae_layer *layer, const ae_signals *signals, ae_ops *ops) {
    ae_ops_add(ops, ae_op_net_input(layer, signals->input, signals->activation));
    ae_ops_add_softmax(ops, signals, AE_NO_MATRIX, signals->activation);
    return signals->activation;
}

/* ---- Top-k layers. model/top_k_step.h trains them. ---- */

void ae_top_k_reserve(const ae_layer *layer, ae_signals *signals, ae_arena *workspace, size_t rows) {
    const size_t width = ae_layer_width(layer);
    ae_arena_add(workspace, &signals->activation, rows, width);
    ae_arena_add(workspace, &signals->maxima, rows, ae_divide_up(width, ae_chunk_length(width)));
    ae_arena_add(workspace, &signals->code.columns, rows, layer->active);
    ae_arena_add(workspace, &signals->code.values, rows, layer->active);
    signals->code.usual = layer->active;
}

void ae_top_k_select(const ae_layer *layer, const ae_signals *signals, ae_ops *ops) {
    ae_ops_add(ops, ae_op_net_input(layer, signals->input, signals->activation));
    ae_ops_add(ops, ae_op_store("maxima", ae_chunk_maxima(signals->activation), signals->maxima));
    ae_ops_add(ops, ae_op_largest(signals->activation, signals->maxima, signals->code));
}

static ae_matrix top_k_forward(const ae_layer *layer, const ae_signals *signals, ae_ops *ops) {
    ae_top_k_select(layer, signals, ops);
    if (!signals->keeps_code_sparse)
        ae_ops_add(ops, ae_op_store("code", ae_entries(signals->code), signals->activation));
    return signals->activation;
}

const ae_layer_methods *ae_methods_of(const ae_layer *layer) {
    static const ae_layer_methods KINDS[AE_LAYER_KIND_COUNT] = {
        [AE_DENSE_LAYER] = {dense_reserve, dense_weighted_sum, dense_forward, dense_backward,
                            dense_input_gradient, dense_weight_gradient},
        [AE_SOFTMAX_LAYER] = {softmax_reserve, dense_weighted_sum, softmax_forward, NULL,
                              dense_input_gradient, dense_weight_gradient},
        [AE_GROUP_LAYER] = {group_reserve, dense_weighted_sum, group_forward, NULL, dense_input_gradient,
                            dense_weight_gradient},
        [AE_COUNT_LAYER] = {count_reserve, dense_weighted_sum, count_forward, NULL, dense_input_gradient,
                            dense_weight_gradient},
        [AE_TOP_K_LAYER] = {ae_top_k_reserve, dense_weighted_sum, .forward = top_k_forward}};
    return &KINDS[layer->kind];
}
