/* The copies of operands that a GPU's products read: rounded, and laid out as cl/gpu_shadow.cl says. An op
 * that writes an operand writes its shadow too. */
#ifndef AE_OPS_SHADOWS_H
#define AE_OPS_SHADOWS_H

#include "ops/engine.h"

typedef struct {
    ae_matrix matrix;
    ae_word first_block;
    bool external; /* a step reads it before writing it, so it must be copied before a run */
} ae_shadowed;

typedef struct {
    ae_shadowed *operands;
    size_t count, blocks;
    cl_mem buffer;
    ae_kernel kernel;
} ae_shadow_set;

/* Enters the shadows in the plan's records. An operand is written whole, through the same view, as an op's
 * first output, or the second of an activation or a swap. `set` starts zeroed; release it even if this fails.
 */
bool ae_shadows_create(ae_shadow_set *set, ae_plan *plan, cl_program program, ae_error *error);
bool ae_shadows_refresh(const ae_shadow_set *set, ae_queue *queue, ae_error *error);
void ae_shadows_release(ae_shadow_set *set);

#endif
