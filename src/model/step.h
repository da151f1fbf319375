/* What the training steps of RBMs and of networks have in common. */
#ifndef AE_MODEL_STEP_H
#define AE_MODEL_STEP_H

#include "model/layer.h"
#include "ops/sweep.h"

typedef struct {
    ae_sweep sweep; /* whose errors are each row's as it was trained on */
    /* Set when a model plans the step. */
    ae_arena workspace;
    ae_optimizer optimizer;
    ae_plan *plan;
} ae_training_step;

/* The arguments are a sweep's. Close the step even if this fails. */
bool ae_training_step_open(ae_training_step *step, const ae_rows *rows, size_t batch,
                           const ae_stream *shuffle, ae_error *error);
void ae_training_step_close(ae_training_step *step);

/* A step's rows, [batch, columns] each. The three are one matrix unless there is a reason. */
typedef struct {
    ae_matrix data;
    /* On a GPU the first layer has a small batch to itself, so that the next one can be gathered while this
     * one is still needed for the updates. */
    ae_matrix first_input;
    ae_matrix target; /* with NaN for gaps */
} ae_batch;

/* Call the first before the workspace is committed, and the second after. */
void ae_batch_reserve(ae_batch *batch, ae_arena *workspace, const ae_sweep *sweep, bool training);
void ae_batch_gather(ae_batch *batch, const ae_sweep *sweep, ae_ops *ops);

#endif
