/* The unrolled network's parameters on the device. */
#ifndef AE_MODEL_NETWORK_H
#define AE_MODEL_NETWORK_H

#include "base/tensor.h"
#include "engine/plan.h"
#include "model/rbm.h"

typedef struct {
    ae_architecture shape;
    ae_arena parameters;
    ae_layer layers[AE_MAX_LAYERS];
    ae_groups *groups; /* of the output, if it has any */
} ae_network;

/* All parameters start at zero. A tied decoder uses the encoder's weights. Destroy it even if this fails. */
bool ae_network_create(ae_network *network, ae_queue *queue, const ae_architecture *shape, bool tied,
                       ae_error *error);
void ae_network_destroy(ae_network *network);

static inline ae_layer_span ae_network_layers(const ae_network *network) {
    return (ae_layer_span){network->layers, network->shape.layers};
}

static inline ae_layer_span ae_network_encoder(const ae_network *network) {
    return (ae_layer_span){network->layers, ae_depth(&network->shape)};
}

/* Copies an RBM into encoder layer `index`, and its transpose into the layer that mirrors it, if one does. */
bool ae_network_unroll(ae_network *network, ae_queue *queue, size_t index, const ae_rbm *rbm,
                       ae_error *error);

/* Adds the mean of the batches' offsets to the bias that they go with, and forgets them. */
bool ae_network_merge_batches(ae_network *network, ae_compute *compute, ae_error *error);

/* To float32 tensors: for each layer a weight, [outputs, inputs], and a bias. */
bool ae_network_export(const ae_network *network, ae_queue *queue, ae_bundle *tensors, ae_error *error);

/* From such tensors, which must have the network's shape. A head that they lack stays as it is. */
bool ae_network_import(const ae_network *network, ae_queue *queue, const ae_bundle *tensors, ae_error *error);

#endif
