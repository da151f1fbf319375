/* The bf16 copies that a GPU's products read. An op that writes an operand writes its copy too. */
#ifndef AE_OPS_SHADOWS_H
#define AE_OPS_SHADOWS_H

#include "ops/engine.h"

typedef struct {
    ae_matrix matrix;
    ae_word place; /* as in ae_shadows */
    bool external; /* a step reads it before writing it, so it must be copied before a run */
} ae_shadowed;

typedef struct {
    ae_shadows *of_ops;
    ae_shadowed *operands;
    size_t count;
    cl_mem buffer;
    ae_kernel kernel;
} ae_shadow_set;

/* Copies nothing unless the plan is in bf16. An op must write an operand whole, through the same view.
 * `set` starts zeroed; release it even if this fails. */
bool ae_shadows_create(ae_shadow_set *set, const ae_plan *plan, cl_program program, ae_error *error);
bool ae_shadows_refresh(const ae_shadow_set *set, ae_queue *queue, ae_error *error);
void ae_shadows_release(ae_shadow_set *set);

#endif
