/* The part of a model's stack of RBMs that a call uses: from the first up to a chosen one. */
#ifndef AE_INFER_RBM_STACK_H
#define AE_INFER_RBM_STACK_H

#include "config/config.h"
#include "model/rbm.h"
#include "store/model.h"

typedef struct {
    size_t depth;
    const ae_rbm *rbms; /* which belong to a predictor */
    const float *means; /* of the last one's visible units in training */
} ae_rbm_stack;

/* Sets the depth by apply.rbm, where "auto" means the top RBM if `top` is set, and otherwise the first. */
bool ae_rbm_stack_choose(ae_rbm_stack *stack, const ae_config *config, const ae_model *model, bool top,
                         ae_error *error);

#endif
