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
/* A step's rows, [batch, columns] each. On a GPU a small batch is gathered twice. The first layer has a
 * copy to itself, so that the next batch can be gathered while this one is still needed for the updates. */
typedef struct {
    ae_matrix first_input, data;
} ae_batch;

/* Call the first before the workspace is committed, and the second after. */
void ae_batch_reserve(ae_batch *batch, ae_training_step *step);
void ae_batch_gather(ae_batch *batch, const ae_training_step *step, ae_ops *ops);

void ae_training_step_close(ae_training_step *step);

#endif
