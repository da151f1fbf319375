#include "model/rbm.h"

bool ae_rbm_create(ae_rbm *rbm, ae_queue *queue, const ae_architecture *shape, size_t layer,
                   ae_error *error) {
    const size_t visible = shape->widths[layer], hidden = shape->widths[layer + 1];
    *rbm = (ae_rbm){.visible = ae_activation_of(ae_units_below(shape, layer)),
                    .hidden = ae_activation_of(shape->units[layer])};
    ae_arena_add(&rbm->parameters, &rbm->weights, visible, hidden);
    ae_arena_add(&rbm->parameters, &rbm->visible_bias, 1, visible);
    ae_arena_add(&rbm->parameters, &rbm->hidden_bias, 1, hidden);
    return ae_arena_commit(&rbm->parameters, queue, "an RBM's weights", error);
}

void ae_rbm_destroy(ae_rbm *rbm) {
    ae_arena_release(&rbm->parameters);
}

ae_layer ae_rbm_up(const ae_rbm *rbm) {
    return (ae_layer){.weights = rbm->weights, .bias = rbm->hidden_bias, .activation = rbm->hidden};
}

ae_layer ae_rbm_down(const ae_rbm *rbm) {
    return (ae_layer){
        .weights = rbm->weights, .bias = rbm->visible_bias, .transposed = true, .activation = rbm->visible};
}

ae_layer ae_layer_sampling(ae_layer layer, ae_stream stream) {
    layer.state = AE_ACTIVATIONS[layer.activation].sampling;
    layer.stream = stream;
    return layer;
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
           export_bias(rbm->hidden_bias, queue, layer, "hidden", tensors, error);
}

bool ae_rbm_import(const ae_rbm *rbm, ae_queue *queue, size_t layer, const ae_bundle *tensors,
                   ae_error *error) {
    const ae_tensor *weights = ae_bundle_find(tensors, "rbms.%zu.weight", layer),
                    *visible = ae_bundle_find(tensors, "rbms.%zu.visible_bias", layer),
                    *hidden = ae_bundle_find(tensors, "rbms.%zu.hidden_bias", layer);
    return ae_matrix_write_transposed(queue, rbm->weights, weights->data, error) &&
           ae_matrix_write(queue, rbm->visible_bias, visible->data, error) &&
           ae_matrix_write(queue, rbm->hidden_bias, hidden->data, error);
}
