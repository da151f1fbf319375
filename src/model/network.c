#include "model/network.h"

#include "base/memory.h"
#include "model/layer_tensors.h"

static ae_layer_kind kind_of(ae_units units) {
    return units == AE_UNITS_SOFTMAX  ? AE_SOFTMAX_LAYER
           : units == AE_UNITS_GROUPS ? AE_GROUP_LAYER
           : units == AE_UNITS_TOP_K  ? AE_TOP_K_LAYER
           : ae_are_counts(units)     ? AE_COUNT_LAYER
                                      : AE_DENSE_LAYER;
}

/* A top-k layer has a row of weights for each unit, as its sparse gradient has. */
static void add_layer(ae_network *network, size_t index, bool tied) {
    const ae_architecture *shape = &network->shape;
    const ae_units units = shape->units[index];
    const size_t inputs = shape->widths[index], outputs = shape->widths[index + 1];
    ae_arena *parameters = &network->parameters;
    ae_layer *layer = &network->layers[index];
    *layer = (ae_layer){.kind = kind_of(units),
                        .transposed = tied || units == AE_UNITS_TOP_K,
                        .tied = tied,
                        .activation = ae_activation_of(units),
                        .state = AE_UNITS[units].state,
                        .groups = network->groups,
                        .active = shape->active};
    if (!tied)
        ae_arena_add(parameters, &layer->weights, layer->transposed ? outputs : inputs,
                     layer->transposed ? inputs : outputs);
    ae_arena_add(parameters, &layer->bias, 1, outputs);
    if (ae_has_shortcut(shape, index)) {
        layer->skipped = index - ae_half_start(shape, index);
        ae_arena_add(parameters, &layer->shortcut, shape->widths[index - layer->skipped], outputs);
    }
    if (units == AE_UNITS_NEGATIVE_BINOMIAL)
        ae_arena_add(parameters, &layer->log_sizes, 1, outputs);
    if (units == AE_UNITS_TOP_K)
        ae_arena_add(parameters, &layer->idleness, 1, outputs);
    if (shape->batches && index == ae_depth(shape)) {
        ae_arena_add(parameters, &layer->batch_weights, shape->batches, outputs);
        ae_arena_add(parameters, &layer->batch_shares, 1, shape->batches);
    }
}

bool ae_network_create(ae_network *network, ae_queue *queue, const ae_architecture *shape, bool tied,
                       ae_error *error) {
    *network = (ae_network){.shape = *shape};
    if (shape->units[shape->layers - 1] == AE_UNITS_GROUPS &&
        !(network->groups = ae_groups_create(queue, shape->schema, error)))
        return false;
    for (size_t i = 0; i < shape->layers; i++)
        add_layer(network, i, tied && i >= ae_depth(shape));
    ae_arena_pad(&network->parameters);
    const bool ok = ae_arena_commit(&network->parameters, queue, "the network's weights", error);
    for (size_t i = ae_depth(shape); tied && i < shape->layers; i++)
        network->layers[i].weights = network->layers[shape->layers - 1 - i].weights;
    return ok;
}

void ae_network_destroy(ae_network *network) {
    ae_arena_release(&network->parameters);
    ae_groups_destroy(network->groups);
    network->groups = NULL;
}

/* The encoder divides by an RBM's deviations, and the decoder multiplies by them. */
static bool fold_deviations(const ae_layer *encoder, const ae_layer *decoder, ae_queue *queue,
                            const ae_rbm *rbm, float *weights, ae_error *error) {
    const size_t visible = rbm->weights.rows, hidden = rbm->weights.columns;
    float *deviations = ae_rbm_read_deviations(rbm, queue, error),
          *scaled = deviations ? ae_alloc(visible * hidden, sizeof *scaled, error) : NULL;
    for (size_t i = 0; scaled && i < visible * hidden; i++) {
        scaled[i] = weights[i] / deviations[i / hidden];
        weights[i] *= deviations[i / hidden];
    }
    bool ok = scaled && ae_matrix_write(queue, encoder->weights, scaled, error) &&
              ae_matrix_read(queue, rbm->visible_bias, scaled, error);
    for (size_t i = 0; ok && i < visible; i++)
        scaled[i] *= deviations[i];
    ok = ok && ae_matrix_write(queue, decoder->bias, scaled, error);
    free(deviations);
    free(scaled);
    return ok;
}

bool ae_network_unroll(ae_network *network, ae_queue *queue, size_t index, const ae_rbm *rbm,
                       ae_error *error) {
    const ae_layer *encoder = &network->layers[index],
                   *decoder = &network->layers[network->shape.layers - 1 - index];
    if (!ae_matrix_copy(queue, rbm->weights, encoder->weights, error) ||
        !ae_matrix_copy(queue, rbm->hidden_bias, encoder->bias, error))
        return false;
    if (ae_classifies(&network->shape))
        return true;
    float *host = ae_alloc(rbm->weights.rows * rbm->weights.columns, sizeof *host, error);
    const bool ok =
        host && ae_matrix_copy(queue, rbm->visible_bias, decoder->bias, error) &&
        ae_matrix_read(queue, rbm->weights, host, error) &&
        (!ae_is_matrix(rbm->spreads) || fold_deviations(encoder, decoder, queue, rbm, host, error)) &&
        (decoder->transposed || ae_matrix_write_transposed(queue, decoder->weights, host, error));
    free(host);
    return ok;
}

bool ae_network_merge_batches(ae_network *network, ae_compute *compute, ae_error *error) {
    ae_layer *layer = &network->layers[ae_depth(&network->shape)];
    if (!ae_is_matrix(layer->batch_weights))
        return true;
    ae_ops ops = {0};
    ae_ops_add(&ops, ae_op_accumulate("batches", ae_product(layer->batch_shares, layer->batch_weights),
                                      layer->bias));
    layer->batch_weights = AE_NO_MATRIX;
    return ae_ops_run_once(compute, &ops, (ae_step){0}, error);
}

bool ae_network_export(const ae_network *network, ae_queue *queue, ae_bundle *tensors, ae_error *error) {
    bool ok = true;
    for (size_t i = 0; ok && i < network->shape.layers; i++)
        ok = ae_layer_export(&network->layers[i], queue, ae_layer_name(&network->shape, i).text, tensors,
                             error);
    return ok;
}

bool ae_network_import(const ae_network *network, ae_queue *queue, const ae_bundle *tensors,
                       ae_error *error) {
    bool ok = true;
    for (size_t i = 0; ok && i < network->shape.layers; i++)
        ok = ae_layer_import(&network->layers[i], queue, ae_layer_name(&network->shape, i).text, tensors,
                             error);
    return ok;
}
