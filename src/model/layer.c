#include "model/layer.h"

ae_activation ae_activation_of(ae_units units) {
    static const ae_activation OF[AE_UNITS_COUNT] = {[AE_UNITS_LOGISTIC] = AE_LOGISTIC,
                                                     [AE_UNITS_BINARY] = AE_LOGISTIC,
                                                     [AE_UNITS_RELU] = AE_RECTIFIED,
                                                     [AE_UNITS_TANH] = AE_TANH};
    return OF[units];
}

ae_op ae_op_forward(const ae_layer *layer, ae_matrix input, ae_matrix activation, ae_matrix state) {
    ae_op op = {.name = "forward",
                .source = AE_FROM_PRODUCT,
                .a = {input},
                .b = {layer->weights},
                .transpose_b = layer->transposed,
                .math = {.epilogue = AE_ACTIVATE, .activation = layer->activation},
                .in = {layer->bias},
                .out = {activation},
                .batched = true};
    if (layer->state != AE_NO_SECOND && state.buffer) {
        op.math.second = layer->state;
        op.out[1] = state;
        ae_math_set_stream(&op.math, layer->stream);
    }
    return op;
}

ae_op ae_op_net_input(const ae_layer *layer, ae_matrix input, ae_matrix sums) {
    ae_op op = ae_op_forward(layer, input, sums, (ae_matrix){0});
    op.math.activation = AE_LINEAR;
    return op;
}

void ae_ops_add_softmax(ae_ops *ops, ae_matrix logits, ae_matrix totals, ae_matrix targets, ae_matrix out) {
    ae_ops_add(ops, ae_op_row_sum(AE_LOG_SUM_EXP, logits, (ae_matrix){0}, totals));
    ae_ops_add(ops, (ae_op){.name = "softmax",
                            .source = AE_FROM_FIRST_COLUMN,
                            .a = {totals},
                            .math = {.epilogue = AE_SOFTMAX},
                            .in = {logits, targets},
                            .out = {out},
                            .batched = true});
}
