#include "model/layer_tensors.h"

static bool export_weights(ae_matrix weights, bool transposed, ae_queue *queue, const char *name,
                           const char *kind, ae_bundle *tensors, ae_error *error) {
    const ae_tensor like = {
        AE_F32,
        2,
        {transposed ? weights.rows : weights.columns, transposed ? weights.columns : weights.rows},
        NULL};
    float *host = ae_bundle_add(tensors, like, error, "%s.%s", name, kind);
    return host && (transposed ? ae_matrix_read(queue, weights, host, error)
                               : ae_matrix_read_transposed(queue, weights, host, error));
}

static bool export_row(ae_matrix row, ae_queue *queue, const char *name, const char *kind, ae_bundle *tensors,
                       ae_error *error) {
    float *host =
        ae_bundle_add(tensors, (ae_tensor){AE_F32, 1, {row.columns}, NULL}, error, "%s.%s", name, kind);
    return host && ae_matrix_read(queue, row, host, error);
}

bool ae_layer_export(const ae_layer *layer, ae_queue *queue, const char *name, ae_bundle *tensors,
                     ae_error *error) {
    return export_weights(layer->weights, layer->transposed, queue, name, "weight", tensors, error) &&
           export_row(layer->bias, queue, name, "bias", tensors, error) &&
           (!ae_is_matrix(layer->log_sizes) ||
            export_row(layer->log_sizes, queue, name, "log_size", tensors, error)) &&
           (!ae_is_matrix(layer->shortcut) ||
            export_weights(layer->shortcut, false, queue, name, "shortcut", tensors, error));
}

bool ae_layer_import(const ae_layer *layer, ae_queue *queue, const char *name, const ae_bundle *tensors,
                     ae_error *error) {
    const ae_tensor *weights = ae_bundle_find(tensors, "%s.weight", name),
                    *bias = ae_bundle_find(tensors, "%s.bias", name),
                    *shortcut = ae_bundle_find(tensors, "%s.shortcut", name),
                    *log_sizes = ae_bundle_find(tensors, "%s.log_size", name);
    return !weights ||
           ((layer->tied ||
             (layer->transposed ? ae_matrix_write(queue, layer->weights, weights->data, error)
                                : ae_matrix_write_transposed(queue, layer->weights, weights->data, error))) &&
            (!ae_is_matrix(layer->log_sizes) ||
             ae_matrix_write(queue, layer->log_sizes, log_sizes->data, error)) &&
            ae_matrix_write(queue, layer->bias, bias->data, error) &&
            (!ae_is_matrix(layer->shortcut) ||
             ae_matrix_write_transposed(queue, layer->shortcut, shortcut->data, error)));
}
