#include "model/layer.h"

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

bool ae_optimizer_create(ae_optimizer *optimizer, ae_queue *queue, const ae_arena *parameters,
                         ae_update_rule rule, ae_error *error) {
    optimizer->rule = rule;
    return ae_matrix_create(&optimizer->state, queue, rule.rule == AE_ADAM ? 2 : 1, parameters->words,
                            "the optimiser's moments", error);
}

void ae_optimizer_destroy(ae_optimizer *optimizer) {
    ae_matrix_destroy(&optimizer->state);
}

ae_matrix ae_optimizer_state(const ae_optimizer *optimizer, ae_matrix parameter, size_t copy) {
    parameter.buffer = optimizer->state.buffer;
    parameter.offset += copy * optimizer->state.stride;
    return parameter;
}

static ae_op update(const ae_optimizer *optimizer, ae_matrix parameter, float decay, ae_op op) {
    const ae_update_rule *rule = &optimizer->rule;
    op.math =
        (ae_math){.epilogue = rule->rule, .decay = decay, .beta2 = rule->beta2, .epsilon = rule->epsilon};
    if (rule->rule == AE_STORE) {
        op.out[0] = ae_optimizer_state(optimizer, parameter, 0);
        return op;
    }
    op.in[0] = op.out[0] = parameter;
    for (size_t copy = 0; copy < optimizer->state.rows; copy++)
        op.in[1 + copy] = op.out[1 + copy] = ae_optimizer_state(optimizer, parameter, copy);
    return op;
}

ae_op ae_update_weights(const ae_optimizer *optimizer, ae_matrix weights, ae_op gradient) {
    gradient.name = "weights";
    return update(optimizer, weights, optimizer->rule.weight_decay, gradient);
}

ae_op ae_update_bias(const ae_optimizer *optimizer, ae_matrix bias, ae_op gradient) {
    gradient.name = "bias";
    return update(optimizer, bias, 0, gradient);
}
