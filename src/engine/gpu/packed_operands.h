/* The copies of operands that a GPU's products read: rounded, and laid out as cl/gpu/packed_operands.cl says.
 * An op that writes an operand writes its packed copy too. */
#ifndef AE_ENGINE_GPU_PACKED_OPERANDS_H
#define AE_ENGINE_GPU_PACKED_OPERANDS_H

#include "engine/engine.h"

typedef struct {
    ae_matrix matrix;
    ae_word first_block;
    bool external; /* a step reads it before writing it, so it must be copied before a run */
} ae_packed_operand;

typedef struct {
    ae_packed_operand *operands;
    size_t count, blocks, side;
    cl_mem buffer;
    ae_kernel kernel;
} ae_packed_operands;

/* Enters the packed copies in the plan's records, and refuses a plan that would leave one stale. With
 * `packs_sparse`, the dense operands of sparse products get copies too. `set` starts zeroed; release it even
 * if this fails. */
bool ae_packed_operands_create(ae_packed_operands *set, ae_device_plan *plan, size_t side, bool packs_sparse,
                               cl_program program, ae_error *error);
bool ae_packed_operands_refresh(const ae_packed_operands *set, ae_queue *queue, ae_error *error);
void ae_packed_operands_release(ae_packed_operands *set);

#endif
