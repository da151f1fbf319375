/* A model's RBMs on a device, from the first up to a chosen one. */
#ifndef AE_INFER_RBM_STACK_H
#define AE_INFER_RBM_STACK_H

#include "config/config.h"
#include "model/rbm.h"
#include "store/model.h"

/* Starts zeroed. */
typedef struct {
    size_t depth;
    ae_rbm *rbms;
    const float *means; /* of the last one's visible units in training */
} ae_stack;

/* Sets the depth by apply.rbm, whose "auto" is the top RBM or the first. */
bool ae_stack_choose(ae_stack *stack, const ae_config *config, const ae_model *model, bool top,
                     ae_error *error);
bool ae_stack_upload(ae_stack *stack, const ae_model *model, ae_queue *queue, ae_error *error);
void ae_stack_clear(ae_stack *stack);

#endif
