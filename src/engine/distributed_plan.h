/* A plan with sums across ranks. It runs as a plan for each stretch between them, and the host adds up what
 * one stretch has left while the device runs the next. Private to the engine folder. */
#ifndef AE_ENGINE_DISTRIBUTED_PLAN_H
#define AE_ENGINE_DISTRIBUTED_PLAN_H

#include "engine/compute.h"
#include "ops/op.h"

typedef struct ae_distributed_plan ae_distributed_plan;

ae_distributed_plan *ae_distributed_plan_create(ae_compute *compute, const ae_ops *ops,
                                                ae_precision precision, ae_error *error);
void ae_distributed_plan_destroy(ae_distributed_plan *distributed);

/* As their namesakes for a plan. */
bool ae_distributed_plan_run(ae_distributed_plan *distributed, const ae_step *steps, size_t count,
                             const ae_host_callback *callback, ae_error *error);
void ae_distributed_plan_replace_buffer(ae_distributed_plan *distributed, cl_mem old, cl_mem new);

#endif
