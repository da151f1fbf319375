/* The unrolled autoencoder on the device, and its back-propagation step. */
#ifndef AE_MODEL_NETWORK_H
#define AE_MODEL_NETWORK_H

#include "base/tensor.h"
#include "model/rbm.h"

typedef enum { AE_CROSS_ENTROPY, AE_SQUARED_ERROR } ae_loss;

typedef struct {
    ae_architecture shape;
    ae_arena parameters;
    ae_layer layers[AE_MAX_LAYERS];
} ae_network;

/* All parameters start at zero. Destroy it even if this fails. */
bool ae_network_create(ae_network *network, ae_queue *queue, const ae_architecture *shape, ae_error *error);
void ae_network_destroy(ae_network *network);

/* Copies an RBM into encoder layer `index`, and its transpose into the layer that mirrors it. */
bool ae_network_unroll(ae_network *network, ae_queue *queue, size_t index, const ae_rbm *rbm,
                       ae_error *error);

/* To float32 tensors: layers.N.weight [outputs, inputs] and layers.N.bias [outputs]. */
bool ae_network_export(const ae_network *network, ae_queue *queue, ae_bundle *tensors, ae_error *error);

/* From such tensors, which must have the network's shape. */
bool ae_network_import(const ae_network *network, ae_queue *queue, const ae_bundle *tensors, ae_error *error);

/* Plans back-propagation on an opened step. */
bool ae_network_plan_step(const ae_network *network, ae_training_step *step, ae_loss loss,
                          ae_update_rule rule, ae_error *error);

#endif
