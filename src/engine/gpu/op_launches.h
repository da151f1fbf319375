/* Runs a plan with a launch for each op, in which the sparse ops have the kernels of cl/gpu/op_kernels.cl. */
#ifndef AE_ENGINE_GPU_OP_LAUNCHES_H
#define AE_ENGINE_GPU_OP_LAUNCHES_H

#include "engine/gpu/variants.h"

typedef struct ae_op_launches ae_op_launches;

/* Whether the plan's sparse ops are large enough to be worth their launches. */
bool ae_prefers_op_launches(const ae_device_plan *plan);

/* It may change the records, which must name their packed copies. Release it even if this fails. */
bool ae_op_launches_create(ae_op_launches **launches, ae_device_plan *plan, const ae_gpu_variant *variant,
                           ae_error *error);
void ae_op_launches_release(ae_op_launches *self);

/* Queues `count` steps. `for_tiles` has its arguments, and `operands` holds the packed copies. */
bool ae_op_launches_run(const ae_op_launches *self, const ae_schedule_tables *tables,
                        const ae_kernel *for_tiles, cl_mem operands, cl_mem failures, size_t count,
                        ae_error *error);

#endif
