/* An RBM's training step, which contrasts the data's statistics with the model's. */
#ifndef AE_MODEL_CONTRASTIVE_DIVERGENCE_H
#define AE_MODEL_CONTRASTIVE_DIVERGENCE_H

#include "model/rbm.h"
#include "model/step.h"

typedef struct {
    size_t gibbs_steps;
    size_t temperatures; /* of persistent chains; 0 for chains that start at the data */
    ae_sparsity sparsity;
    ae_stream stream; /* Gibbs step g from the data adds g * AE_MAX_DEPTH to its index */
} ae_contrast;

/* Plans it on an opened step. The error is that of the data's first reconstruction. */
bool ae_contrast_plan_step(const ae_rbm *rbm, ae_training_step *step, ae_contrast how, ae_update_rule rule,
                           ae_error *error);

#endif
