/* What an engine provides, and what it may use. Private to the engine folder. */
#ifndef AE_ENGINE_ENGINE_H
#define AE_ENGINE_ENGINE_H

#include "engine/compute.h"
#include "ops/op.h"

/* Ops that run on the device alone, as an engine sees them. */
typedef struct {
    ae_compute *compute;
    ae_precision precision;
    ae_ops ops;
    ae_record *records; /* one an op */
    cl_mem slots[AE_SLOTS];
    cl_mem device_records, device_steps;
    size_t step_capacity;
    ae_step first_step;      /* as device_steps holds it; a new buffer is zeroed */
    bool operands_unchanged; /* since the last run; see ae_plan_keep_operands */
    void *state;             /* the engine's */
} ae_device_plan;

struct ae_engine {
    const char *name;
    bool (*supports)(const ae_device_info *info, ae_precision precision);
    ae_precision (*fastest)(const ae_device_info *info);
    /* Sets plan->state, and may add to plan->ops and plan->records. It refuses an op that it cannot run.
     * `release` is called even if this fails. */
    bool (*prepare)(ae_device_plan *plan, ae_error *error);
    /* Runs the `count` steps in plan->device_steps, and waits for them. */
    bool (*run)(ae_device_plan *plan, size_t count, const ae_host_callback *callback, ae_error *error);
    void (*release)(ae_device_plan *plan);
};

extern const ae_engine AE_CLBLAST_ENGINE, AE_FUSED_CPU_ENGINE, AE_FUSED_GPU_ENGINE;

/* Builds the sources and epilogues that the plan uses, followed by an engine's `files`, which end with NULL.
 */
cl_program ae_plan_program(const ae_device_plan *plan, const char *const *files, const char *defines,
                           ae_error *error);

typedef struct {
    char text[256];
} ae_defines;

/* The defines that cl/gpu/mma.cl needs. */
ae_defines ae_mma_defines(const ae_compute *compute, ae_precision precision);

/* Binds PLAN_ARGUMENTS of cl/common/op.cl. A kernel's own arguments start at AE_PLAN_ARGUMENTS. */
enum { AE_PLAN_ARGUMENTS = AE_SLOTS + 2 };
bool ae_plan_bind(const ae_device_plan *plan, const ae_kernel *kernel, ae_error *error);

/* Starts what is queued, runs the host callback if there is one, and waits. */
bool ae_plan_finish(ae_device_plan *plan, const ae_host_callback *callback, ae_error *error);

/* An op's name and shape, for profiles. */
typedef struct {
    char text[64];
} ae_label;

ae_label ae_op_label(const ae_op *op);

#endif
