/* A restricted Boltzmann machine on the device, and its contrastive-divergence step. */
#ifndef AE_MODEL_RBM_H
#define AE_MODEL_RBM_H

#include "model/layer.h"
#include "model/step.h"

/* Linear units are Gaussian with unit variance. */
typedef struct {
    ae_arena parameters;
    ae_matrix weights;                   /* [visible, hidden] */
    ae_matrix visible_bias, hidden_bias; /* one row each */
    ae_activation visible, hidden;
} ae_rbm;

/* All parameters start at zero. Destroy it even if this fails. */
bool ae_rbm_create(ae_rbm *rbm, ae_queue *queue, size_t visible_width, ae_activation visible,
                   size_t hidden_width, ae_activation hidden, ae_error *error);
void ae_rbm_destroy(ae_rbm *rbm);

/* Visible to hidden, with states sampled from `stream`; and hidden to visible, which is never sampled. */
ae_layer ae_rbm_up(const ae_rbm *rbm, ae_stream stream);
ae_layer ae_rbm_down(const ae_rbm *rbm);

/* Plans CD-k on an opened step. The error is that of the first reconstruction. Gibbs step g draws from
 * the stream whose index is stream.index + g * AE_MAX_DEPTH. */
bool ae_rbm_plan_step(const ae_rbm *rbm, ae_training_step *step, size_t gibbs_steps, ae_stream stream,
                      ae_update_rule rule, ae_error *error);

#endif
