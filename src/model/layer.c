#include "model/layer.h"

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
        ae_ops_add(ops, ae_op_forward(layer, signals->input, signals->activation));
        return signals->activation;
    }
    ae_ops_add(ops, ae_op_forward_with_states(layer, signals->input, signals->activation, signals->state));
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

const ae_layer_methods *ae_methods_of(const ae_layer *layer) {
    static const ae_layer_methods KINDS[AE_LAYER_KIND_COUNT] = {
        [AE_DENSE_LAYER] = {dense_reserve, dense_weighted_sum, dense_forward, dense_backward,
                            dense_input_gradient, dense_weight_gradient},
        [AE_SOFTMAX_LAYER] = {softmax_reserve, dense_weighted_sum, softmax_forward, NULL,
                              dense_input_gradient, dense_weight_gradient}};
    return &KINDS[layer->kind];
}
