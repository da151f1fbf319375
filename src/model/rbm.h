/* A restricted Boltzmann machine on the device. */
#ifndef AE_MODEL_RBM_H
#define AE_MODEL_RBM_H

#include "base/tensor.h"
#include "model/layer.h"

/* Linear units are Gaussian with unit variance, and rectified ones are noisy. If the RBM learns deviations,
 * its visible units stand for the data divided by those. */
typedef struct {
    ae_arena parameters;
    ae_matrix weights;                   /* [visible, hidden] */
    ae_matrix visible_bias, hidden_bias; /* one row each */
    ae_activation visible, hidden;
    ae_groups *groups; /* or NULL. They say what each visible unit is, in place of `visible` */
    ae_matrix spreads; /* the deviations' parameters, or no matrix; see AE_LEAST_SPREAD */
} ae_rbm;

/* The RBM of an encoder layer. All parameters start at zero. Destroy it even if this fails. */
bool ae_rbm_create(ae_rbm *rbm, ae_queue *queue, const ae_architecture *shape, size_t layer, ae_error *error);
void ae_rbm_destroy(ae_rbm *rbm);

/* Visible to hidden, and hidden to visible. Neither samples. */
ae_layer ae_rbm_up(const ae_rbm *rbm);
ae_layer ae_rbm_down(const ae_rbm *rbm);

/* The same layer, with states that are drawn from `stream`. */
ae_layer ae_layer_sampling(ae_layer layer, ae_stream stream);

/* Draws the visible states from their net inputs, as ae_op_temper does. `groups` was reserved for drawing, if
 * the RBM has any. */
void ae_rbm_temper_visible(const ae_rbm *rbm, const ae_group_signals *groups, ae_matrix net_inputs,
                           ae_matrix base, ae_stream stream, float beta, float per_rate, ae_matrix states,
                           ae_ops *ops);

/* The visible biases at which the units have these means, without weights. A bounded unit keeps clear of its
 * ends. */
void ae_rbm_biases_for(const ae_rbm *rbm, const float *means, float *biases);

/* Returns a new array, of ones if the RBM learns no deviations. */
float *ae_rbm_read_deviations(const ae_rbm *rbm, ae_queue *queue, ae_error *error);

/* To and from the float32 tensors rbms.N.weight [hidden, visible], rbms.N.visible_bias and
 * rbms.N.hidden_bias, and rbms.N.visible_deviation if it learns those. */
bool ae_rbm_export(const ae_rbm *rbm, ae_queue *queue, size_t layer, ae_bundle *tensors, ae_error *error);
bool ae_rbm_import(const ae_rbm *rbm, ae_queue *queue, size_t layer, const ae_bundle *tensors,
                   ae_error *error);

#endif
