#include "model/rbm.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

bool ae_rbm_create(ae_rbm *rbm, ae_queue *queue, const ae_architecture *shape, size_t layer,
                   ae_error *error) {
    const size_t visible = shape->widths[layer], hidden = shape->widths[layer + 1];
    *rbm = (ae_rbm){.visible = ae_activation_of(ae_units_below(shape, layer)),
                    .hidden = ae_activation_of(shape->units[layer])};
    ae_arena_add(&rbm->parameters, &rbm->weights, visible, hidden);
    ae_arena_add(&rbm->parameters, &rbm->visible_bias, 1, visible);
    ae_arena_add(&rbm->parameters, &rbm->hidden_bias, 1, hidden);
    if (!layer && shape->learns_variance)
        ae_arena_add(&rbm->parameters, &rbm->spreads, 1, visible);
    return ae_arena_commit(&rbm->parameters, queue, "an RBM's weights", error) &&
           (ae_units_below(shape, layer) != AE_UNITS_GROUPS ||
            (rbm->groups = ae_groups_create(queue, shape->schema, error)));
}

void ae_rbm_destroy(ae_rbm *rbm) {
    ae_arena_release(&rbm->parameters);
    ae_groups_destroy(rbm->groups);
    rbm->groups = NULL;
}

ae_layer ae_rbm_up(const ae_rbm *rbm) {
    return (ae_layer){.weights = rbm->weights, .bias = rbm->hidden_bias, .activation = rbm->hidden};
}

ae_layer ae_rbm_down(const ae_rbm *rbm) {
    return (ae_layer){.kind = rbm->groups ? AE_GROUP_LAYER : AE_DENSE_LAYER,
                      .weights = rbm->weights,
                      .bias = rbm->visible_bias,
                      .transposed = true,
                      .tied = true,
                      .activation = rbm->visible,
                      .groups = rbm->groups};
}

ae_layer ae_layer_sampling(ae_layer layer, ae_stream stream) {
    layer.state = AE_ACTIVATIONS[layer.activation].sampling;
    layer.stream = stream;
    return layer;
}

void ae_rbm_temper_visible(const ae_rbm *rbm, const ae_group_signals *groups, ae_matrix net_inputs,
                           ae_matrix base, ae_stream stream, float beta, float per_rate, ae_matrix states,
                           ae_ops *ops) {
    if (!rbm->groups) {
        ae_ops_add(ops, ae_op_temper(net_inputs, base, rbm->visible, stream, beta, per_rate, states));
        return;
    }
    ae_group_signals signals = *groups;
    if (beta == 1 && per_rate == 0)
        signals.net_inputs = net_inputs;
    else
        ae_ops_add(ops, ae_op_temper_inputs(net_inputs, base, beta, per_rate, signals.net_inputs));
    ae_groups_add_states(rbm->groups, &signals, stream, states, ops);
}

static float bias_for(ae_activation activation, float mean) {
    const double MARGIN = 0.001;
    if (activation != AE_LOGISTIC && activation != AE_TANH)
        return mean;
    const double share = fmin(fmax(activation == AE_TANH ? (mean + 1) / 2 : mean, MARGIN), 1 - MARGIN);
    return (float)(log(share / (1 - share)) / (activation == AE_TANH ? 2 : 1));
}

void ae_rbm_biases_for(const ae_rbm *rbm, const float *means, float *biases) {
    for (size_t i = 0; i < rbm->weights.rows; i++) {
        const float kind = rbm->groups ? rbm->groups->host_kinds[i] : AE_GAUSSIAN_UNIT;
        biases[i] = kind > 0 ? logf(fmaxf(means[i], 1e-4F))
                             : bias_for(kind < 0 ? AE_LOGISTIC : rbm->visible, means[i]);
    }
}

float *ae_rbm_read_deviations(const ae_rbm *rbm, ae_queue *queue, ae_error *error) {
    float *deviations = ae_alloc(rbm->weights.rows, sizeof *deviations, error);
    if (!deviations ||
        (ae_is_matrix(rbm->spreads) && !ae_matrix_read(queue, rbm->spreads, deviations, error))) {
        free(deviations);
        return NULL;
    }
    for (size_t i = 0; i < rbm->weights.rows; i++)
        deviations[i] = AE_LEAST_SPREAD + (1 - AE_LEAST_SPREAD) * expf(deviations[i]);
    return deviations;
}

static bool export_deviations(const ae_rbm *rbm, ae_queue *queue, size_t layer, ae_bundle *tensors,
                              ae_error *error) {
    const ae_tensor like = {AE_F32, 1, {rbm->weights.rows}, NULL};
    float *deviations = ae_rbm_read_deviations(rbm, queue, error),
          *kept =
              deviations ? ae_bundle_add(tensors, like, error, "rbms.%zu.visible_deviation", layer) : NULL;
    if (kept)
        memcpy(kept, deviations, ae_tensor_bytes(&like));
    free(deviations);
    return kept != NULL;
}

static bool import_deviations(const ae_rbm *rbm, ae_queue *queue, const float *deviations, ae_error *error) {
    float *spreads = ae_alloc(rbm->weights.rows, sizeof *spreads, error);
    for (size_t i = 0; spreads && i < rbm->weights.rows; i++)
        spreads[i] = logf(fmaxf((deviations[i] - AE_LEAST_SPREAD) / (1 - AE_LEAST_SPREAD), 1e-20F));
    const bool ok = spreads && ae_matrix_write(queue, rbm->spreads, spreads, error);
    free(spreads);
    return ok;
}

static bool export_bias(ae_matrix bias, ae_queue *queue, size_t layer, const char *side, ae_bundle *tensors,
                        ae_error *error) {
    float *host = ae_bundle_add(tensors, (ae_tensor){AE_F32, 1, {bias.columns}, NULL}, error,
                                "rbms.%zu.%s_bias", layer, side);
    return host && ae_matrix_read(queue, bias, host, error);
}

bool ae_rbm_export(const ae_rbm *rbm, ae_queue *queue, size_t layer, ae_bundle *tensors, ae_error *error) {
    float *weights =
        ae_bundle_add(tensors, (ae_tensor){AE_F32, 2, {rbm->weights.columns, rbm->weights.rows}, NULL}, error,
                      "rbms.%zu.weight", layer);
    return weights && ae_matrix_read_transposed(queue, rbm->weights, weights, error) &&
           export_bias(rbm->visible_bias, queue, layer, "visible", tensors, error) &&
           export_bias(rbm->hidden_bias, queue, layer, "hidden", tensors, error) &&
           (!ae_is_matrix(rbm->spreads) || export_deviations(rbm, queue, layer, tensors, error));
}

bool ae_rbm_import(const ae_rbm *rbm, ae_queue *queue, size_t layer, const ae_bundle *tensors,
                   ae_error *error) {
    const ae_tensor *weights = ae_bundle_find(tensors, "rbms.%zu.weight", layer),
                    *visible = ae_bundle_find(tensors, "rbms.%zu.visible_bias", layer),
                    *hidden = ae_bundle_find(tensors, "rbms.%zu.hidden_bias", layer);
    return ae_matrix_write_transposed(queue, rbm->weights, weights->data, error) &&
           ae_matrix_write(queue, rbm->visible_bias, visible->data, error) &&
           ae_matrix_write(queue, rbm->hidden_bias, hidden->data, error) &&
           (!ae_is_matrix(rbm->spreads) ||
            import_deviations(rbm, queue, ae_bundle_find(tensors, "rbms.%zu.visible_deviation", layer)->data,
                              error));
}
