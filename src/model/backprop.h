/* The back-propagation step of a span of layers: a whole network, or one layer and its transpose. */
#ifndef AE_MODEL_BACKPROP_H
#define AE_MODEL_BACKPROP_H

#include "model/step.h"

/* Zeroed means "none". */
typedef struct {
    ae_augmentation augmentation;
    ae_noise noise;
    double dropout;       /* the chance that a hidden unit is left out. A code that is decoded never is */
    ae_sparsity sparsity; /* of the code */
    double revival;       /* what the bias of a dead top-k unit gains at each step */
} ae_regularisers;

typedef struct {
    ae_layer_span span; /* a transposed layer shares the weights of an earlier one */
    size_t encoder_layers;
    const ae_arena *parameters;
    ae_loss loss;
    ae_regularisers regularisers;
    ae_stream stream; /* for those, whatever its purpose */
} ae_objective;

/* Plans it on an opened step. Under AE_KEEP_GRADIENT the step also fills in its losses. */
bool ae_backprop_plan_step(const ae_objective *objective, ae_training_step *step, ae_update_rule rule,
                           ae_error *error);

#endif
