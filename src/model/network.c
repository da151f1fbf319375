#include "model/network.h"

#include "base/memory.h"
#include "model/layer_tensors.h"

bool ae_network_create(ae_network *network, ae_queue *queue, const ae_architecture *shape, bool tied,
                       ae_error *error) {
    *network = (ae_network){.shape = *shape};
    for (size_t i = 0; i < shape->layers; i++) {
        ae_layer *layer = &network->layers[i];
        *layer = (ae_layer){.kind = ae_classifies(shape) && i >= ae_depth(shape) ? AE_SOFTMAX_LAYER
                                                                                 : AE_DENSE_LAYER,
                            .transposed = tied && i >= ae_depth(shape),
                            .activation = ae_activation_of(shape->units[i]),
                            .state = AE_UNITS[shape->units[i]].state};
        if (!layer->transposed)
            ae_arena_add(&network->parameters, &layer->weights, shape->widths[i], shape->widths[i + 1]);
        ae_arena_add(&network->parameters, &layer->bias, 1, shape->widths[i + 1]);
        if (ae_has_shortcut(shape, i)) {
            layer->skipped = i - ae_half_start(shape, i);
            ae_arena_add(&network->parameters, &layer->shortcut, shape->widths[i - layer->skipped],
                         shape->widths[i + 1]);
        }
    }
    ae_arena_pad(&network->parameters);
    const bool ok = ae_arena_commit(&network->parameters, queue, "the network's weights", error);
    for (size_t i = ae_depth(shape); tied && i < shape->layers; i++)
        network->layers[i].weights = network->layers[shape->layers - 1 - i].weights;
    return ok;
}

void ae_network_destroy(ae_network *network) {
    ae_arena_release(&network->parameters);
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
    const bool ok = host && ae_matrix_copy(queue, rbm->visible_bias, decoder->bias, error) &&
                    ae_matrix_read(queue, rbm->weights, host, error) &&
                    (decoder->transposed || ae_matrix_write_transposed(queue, decoder->weights, host, error));
    free(host);
    return ok;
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
