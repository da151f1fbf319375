/* Runs a plan with a launch for each op, in which the sparse ops have the kernels of cl/gpu/op_kernels.cl. */
#ifndef AE_ENGINE_GPU_OP_LAUNCHES_H
#define AE_ENGINE_GPU_OP_LAUNCHES_H

#include "engine/gpu/variants.h"

typedef struct {
    ae_kernel kernel; /* with no handle if the op runs as tiles */
    size_t items;
    bool is_skipped; /* because the op before it does its work */
    ae_label label;
} ae_op_launch;

/* Whether the plan's sparse ops are large enough to be worth their launches. */
bool ae_prefers_op_launches(const ae_device_plan *plan);

/* Makes one for each op, and may change the records. Release them even if this fails. */
bool ae_op_launches_create(ae_op_launch **launches, ae_device_plan *plan, const ae_gpu_variant *variant,
                           ae_error *error);
void ae_op_launches_release(ae_op_launch *launches, const ae_device_plan *plan);

/* Queues `count` steps. `for_tiles` has its arguments, and `operands` holds the packed copies. */
bool ae_op_launches_run(const ae_op_launch *launches, const ae_device_plan *plan,
                        const ae_schedule_tables *tables, const ae_kernel *for_tiles, cl_mem operands,
                        size_t count, ae_error *error);

#endif
