#include "infer/rbm_stack.h"

#include <math.h>

bool ae_rbm_stack_choose(ae_rbm_stack *stack, const ae_config *config, const ae_model *model, bool top,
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
