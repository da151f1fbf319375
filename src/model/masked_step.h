/* The training step of all masked networks. They share a batch and its hidden cells, and each learns to
 * predict those cells in the rows that it does not hold out. */
#ifndef AE_MODEL_MASKED_STEP_H
#define AE_MODEL_MASKED_STEP_H

#include "model/masked.h"
#include "model/step.h"

/* The step's rows are inputs with NaN for gaps, each followed by a column for each member: NaN if that one
 * holds the row out, and else 0. A row's error is the first member's squared error in its hidden cells.
 *
 * Within a batch, the chance that a cell is hidden rises from the first row to the last. So the networks
 * learn both to judge one cell and to fill many. */
bool ae_masked_plan_step(const ae_masked_networks *networks, ae_training_step *step, ae_stream stream,
                         ae_update_rule rule, ae_error *error);

/* The chance for a row of the whole batch. */
static inline float ae_chance_of_hiding(size_t row, size_t batch) {
    return 0.05F + 0.35F * ((float)row + 0.5F) / (float)batch;
}

/* A softmax's gradient has the weight 1. That of a number is larger and noisier, above all at its deviation,
 * and with equal weights the categories would be learnt poorly. The cap on a miss keeps a few wild cells from
 * drowning the others. */
#define AE_NUMBER_LOSS ((ae_gaussian_parameters){AE_LEAST_DEVIATION, 20, 0.1F, 0.5F})

#endif
