/* The back-propagation step of a chain of layers: a whole network, or one layer and its transpose. */
#ifndef AE_MODEL_BACKPROP_H
#define AE_MODEL_BACKPROP_H

#include "model/step.h"

/* Softmax units always have the first. */
typedef enum { AE_CROSS_ENTROPY, AE_SQUARED_ERROR } ae_loss;

/* Zeroed means "none". */
typedef struct {
    ae_augmentation augmentation;
    ae_noise noise;
    double dropout;       /* the chance that a hidden unit is left out. A code that is decoded never is */
    ae_sparsity sparsity; /* of the code */
} ae_regularisers;

typedef struct {
    ae_layer_span span; /* a transposed layer shares the weights of an earlier one */
    const ae_arena *parameters;
    ae_loss loss;
    ae_regularisers regularisers;
    ae_stream
        stream; /* for those, whatever its purpose. Layer N's dropout adds N * AE_MAX_LAYERS to its index */
} ae_objective;

/* Plans it on an opened step. Under AE_STORE the step also fills in its losses. */
bool ae_backprop_plan_step(const ae_objective *objective, ae_training_step *step, ae_update_rule rule,
                           ae_error *error);

#endif
