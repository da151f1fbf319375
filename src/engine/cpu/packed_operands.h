/* The copies of operands that a CPU's products read: rounded, and laid out as cl/cpu/layout.cl says.
 *
 * An op that writes an operand whole writes its copies too, so an update leaves the weights packed for the
 * next step. Where some op writes only part of an operand, the next product that reads it gets an op before
 * it that has no outputs, and only packs. What a step reads before writing it is packed before a run. */
#ifndef AE_ENGINE_CPU_PACKED_OPERANDS_H
#define AE_ENGINE_CPU_PACKED_OPERANDS_H

#include "engine/cpu/microkernel.h"
#include "engine/engine.h"

typedef struct {
    ae_matrix matrix;
    ae_place place;
    unsigned forms; /* a bit for each ae_packed_form that some product reads */
    bool in_parts;  /* some op writes only part of it */
    bool external;  /* a step reads it before writing it */
    bool replaced;  /* nothing reads it, but for its copies */
} ae_cpu_operand;

typedef struct {
    ae_cpu_operand *operands;
    size_t count;
    cl_mem buffer;
    ae_kernel kernel;
    bool filled; /* the external operands have been packed at least once */
} ae_cpu_operands;

/* Enters the copies in the plan's records, and adds the ops that only pack. `set` starts zeroed; release it
 * even if this fails. */
bool ae_cpu_operands_create(ae_cpu_operands *set, ae_device_plan *plan, const ae_microkernel *microkernel,
                            cl_program program, ae_error *error);

/* Queues the packing of the external operands, unless the plan knows that their copies are current. */
bool ae_cpu_operands_refresh(ae_cpu_operands *set, const ae_device_plan *plan, ae_error *error);
void ae_cpu_operands_release(ae_cpu_operands *set);

#endif
