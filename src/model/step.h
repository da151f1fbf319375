/* What the training steps of RBMs and of networks have in common. */
#ifndef AE_MODEL_STEP_H
#define AE_MODEL_STEP_H

#include "model/batch.h"
#include "model/loss.h"
#include "model/optimizer.h"
#include "model/sampler.h"

/* It must stay where it is. */
typedef struct {
    ae_batch_loader loader; /* whose errors are each row's as it was trained on */
    /* Set when a model plans the step. */
    ae_arena workspace;
    ae_sampler sampler;
    ae_arena chains; /* the sampler's states, with a row for each of the batch's; or nothing */
    ae_training_loss loss;
    ae_matrix sparsity_costs; /* each unit's, if there is a sparsity target */
    ae_row_errors errors;
    ae_optimizer optimizer;
    ae_plan *plan;
} ae_training_step;

/* The arguments are a batch loader's, which the ranks share. Close the step even if this fails. */
bool ae_training_step_open(ae_training_step *step, const ae_rows *rows, size_t batch,
                           const ae_stream *shuffle, ae_error *error);
void ae_training_step_close(ae_training_step *step);

/* Ends the ops with the optimiser's, and plans them. */
bool ae_training_step_plan(ae_training_step *step, ae_ops *ops, ae_error *error);

/* A cost for logistic units whose mean over the batch strays from a target. Zeroed means "none". */
typedef struct {
    double target, cost;
} ae_sparsity;

typedef struct {
    ae_matrix sums, slopes; /* one row each */
} ae_sparsity_rows;

void ae_sparsity_reserve(ae_sparsity sparsity, ae_sparsity_rows *rows, size_t units, ae_training_step *step);

/* Adds the cost's gradient at the units' net inputs to `deltas`. A negative cost subtracts it. */
void ae_sparsity_add(ae_sparsity sparsity, const ae_sparsity_rows *rows, ae_matrix activations,
                     ae_matrix deltas, const ae_training_step *step, ae_ops *ops);

#endif
