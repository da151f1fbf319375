/* One layer of weights as a view, and the operations that run and train it. */
#ifndef AE_MODEL_LAYER_H
#define AE_MODEL_LAYER_H

#include "base/architecture.h"
#include "ops/op.h"

typedef struct {
    ae_matrix weights; /* [inputs, outputs], or the reverse if `transposed` */
    ae_matrix bias;    /* [1, outputs] */
    bool transposed;
    ae_activation activation;
    ae_second state;  /* what the next layer sees, if not the activation itself: a rounding or a sample */
    ae_stream stream; /* for a sample */
} ae_layer;

static inline ae_activation ae_activation_of(ae_units units) {
    return units == AE_UNITS_LINEAR ? AE_LINEAR : AE_LOGISTIC;
}

/* `state` is written only if the layer has one and the matrix is given. */
ae_op ae_op_forward(const ae_layer *layer, ae_matrix input, ae_matrix activation, ae_matrix state);

/* How parameters follow their gradient. The rate and the momentum come with each step. */
typedef struct {
    ae_epilogue rule; /* AE_MOMENTUM, AE_NESTEROV or AE_ADAM; AE_STORE keeps the gradient and moves nothing */
    float weight_decay, beta2, epsilon;
} ae_update_rule;

/* What a rule remembers: copies of the parameters' layout, one after another in a buffer of their own.
 * Under AE_STORE the one copy is the gradient, summed over the batch. */
typedef struct {
    ae_update_rule rule;
    ae_matrix state; /* [copies, words of the parameters] */
} ae_optimizer;

bool ae_optimizer_create(ae_optimizer *optimizer, ae_queue *queue, const ae_arena *parameters,
                         ae_update_rule rule, ae_error *error);
void ae_optimizer_destroy(ae_optimizer *optimizer);

/* The part of one copy that mirrors `parameter`. */
ae_matrix ae_optimizer_state(const ae_optimizer *optimizer, ae_matrix parameter, size_t copy);

/* Give an op whose source is a gradient the epilogue that updates a parameter. Biases have no decay. */
ae_op ae_update_weights(const ae_optimizer *optimizer, ae_matrix weights, ae_op gradient);
ae_op ae_update_bias(const ae_optimizer *optimizer, ae_matrix bias, ae_op gradient);

#endif
