/* What the training steps of RBMs and of networks have in common. */
#ifndef AE_MODEL_STEP_H
#define AE_MODEL_STEP_H

#include "model/layer.h"
#include "ops/plan.h"
#include "ops/rows.h"

typedef struct {
    ae_compute *compute;
    const ae_rows *rows;
    size_t batch;
    ae_matrix order;  /* [1, rows]: the row numbers, in the order of training */
    ae_matrix errors; /* [1, rows]: each row's error as it was trained on, in that order */
    /* Set when a model plans the step. */
    ae_arena workspace;
    ae_optimizer optimizer;
    ae_plan *plan;
} ae_training_step;

/* A batch larger than the data is cut down to it. Close the step even if this fails. */
bool ae_training_step_open(ae_training_step *step, ae_compute *compute, const ae_rows *rows, size_t batch,
                           ae_error *error);
void ae_training_step_close(ae_training_step *step);

#endif
