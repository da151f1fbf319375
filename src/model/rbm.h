/* A restricted Boltzmann machine on the device. */
#ifndef AE_MODEL_RBM_H
#define AE_MODEL_RBM_H

#include "base/tensor.h"
#include "model/layer.h"

/* Linear units are Gaussian with unit variance, and rectified ones are noisy. */
typedef struct {
    ae_arena parameters;
    ae_matrix weights;                   /* [visible, hidden] */
    ae_matrix visible_bias, hidden_bias; /* one row each */
    ae_activation visible, hidden;
} ae_rbm;

/* The RBM of an encoder layer. All parameters start at zero. Destroy it even if this fails. */
bool ae_rbm_create(ae_rbm *rbm, ae_queue *queue, const ae_architecture *shape, size_t layer, ae_error *error);
void ae_rbm_destroy(ae_rbm *rbm);

/* Visible to hidden, and hidden to visible. Neither samples. */
ae_layer ae_rbm_up(const ae_rbm *rbm);
ae_layer ae_rbm_down(const ae_rbm *rbm);

/* The same layer, with states that are drawn from `stream`. */
ae_layer ae_layer_sampling(ae_layer layer, ae_stream stream);

/* To and from the float32 tensors rbms.N.weight [hidden, visible], rbms.N.visible_bias and
 * rbms.N.hidden_bias. */
bool ae_rbm_export(const ae_rbm *rbm, ae_queue *queue, size_t layer, ae_bundle *tensors, ae_error *error);
bool ae_rbm_import(const ae_rbm *rbm, ae_queue *queue, size_t layer, const ae_bundle *tensors,
                   ae_error *error);

#endif
