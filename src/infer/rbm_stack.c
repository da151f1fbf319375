#include "infer/rbm_stack.h"

#include <math.h>

#include "base/memory.h"

bool ae_stack_choose(ae_stack *stack, const ae_config *config, const ae_model *model, bool top,
                     ae_error *error) {
    const size_t kept = ae_model_rbms(model);
    const double asked = ae_config_number(config, AE_KEY_RBM);
    if (!kept)
        return ae_fail(error, AE_BAD_INPUT,
                       "%s keeps no RBM: its first layer must be pretrained by cd, pcd or pt",
                       ae_model_name(model));
    stack->depth = !isnan(asked) ? 1 + (size_t)asked : top ? kept : 1;
    return stack->depth <= kept ||
           ae_fail(error, AE_BAD_INPUT, "%s has no RBM %.0f: they count from 0, and the last is %zu",
                   ae_model_name(model), asked, kept - 1);
}

bool ae_stack_upload(ae_stack *stack, const ae_model *model, ae_queue *queue, ae_error *error) {
    stack->means = ae_bundle_find(&model->tensors, "rbms.%zu.visible_mean", stack->depth - 1)->data;
    bool ok = (stack->rbms = ae_alloc(stack->depth, sizeof *stack->rbms, error));
    for (size_t i = 0; ok && i < stack->depth; i++)
        ok = ae_rbm_create(&stack->rbms[i], queue, &model->shape, i, error) &&
             ae_rbm_import(&stack->rbms[i], queue, i, &model->tensors, error);
    return ok;
}

void ae_stack_clear(ae_stack *stack) {
    for (size_t i = 0; stack->rbms && i < stack->depth; i++)
        ae_rbm_destroy(&stack->rbms[i]);
    free(stack->rbms);
}
