/* How parameters follow their gradient. Where it can, the op that computes a gradient also applies it. Where
 * the whole gradient is needed first, it is kept apart, and the updates come at the end of the step. */
#ifndef AE_MODEL_OPTIMIZER_H
#define AE_MODEL_OPTIMIZER_H

#include "engine/compute.h"
#include "ops/epilogues.h"

/* The last moves nothing. It leaves the gradient for a method that needs it whole, such as conjugate
 * gradient. */
typedef enum { AE_MOMENTUM, AE_NESTEROV, AE_ADAM, AE_KEEP_GRADIENT } ae_update_method;

/* The rate and the momentum come with each step. */
typedef struct {
    ae_update_method method;
    float weight_decay, beta2, epsilon;
    float clip; /* the longest that the mean gradient may be, or 0 */
} ae_update_rule;

/* It must stay where it is. The rows of the first two matrices are laid out as the parameters are. */
typedef struct {
    ae_update_rule rule;
    ae_matrix moments;  /* as many as the rule remembers */
    ae_matrix gradient; /* summed over the batch, if it is kept apart */
    /* Private. */
    bool keeps_gradient;
    ae_matrix row_squares, squares;
    ae_arena arena;
    ae_ops updates;
} ae_optimizer;

/* `tied` says that a parameter may get more than one gradient. Destroy it even if this fails. */
bool ae_optimizer_create(ae_optimizer *optimizer, ae_compute *compute, const ae_arena *parameters,
                         ae_update_rule rule, bool tied, ae_error *error);
void ae_optimizer_destroy(ae_optimizer *optimizer);

/* The part of the gradient that belongs to a parameter. */
ae_matrix ae_optimizer_gradient(const ae_optimizer *optimizer, ae_matrix parameter);

/* Biases have no decay. */
void ae_update_weights(ae_optimizer *optimizer, ae_ops *ops, ae_matrix weights, ae_source gradient);
void ae_update_bias(ae_optimizer *optimizer, ae_ops *ops, ae_matrix bias, ae_source gradient);

/* Says that a parameter has all its gradients, so that the ranks can start to add theirs up. */
void ae_optimizer_share(const ae_optimizer *optimizer, ae_ops *ops, ae_matrix parameter);

/* The list for ops that must follow all the updates so far. */
static inline ae_ops *ae_after_updates(ae_optimizer *optimizer) {
    return &optimizer->updates;
}

/* Ends the step. */
void ae_optimizer_finish(ae_optimizer *optimizer, ae_ops *ops);

#endif
