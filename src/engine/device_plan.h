/* Turns valid ops into the records that kernels read, and has the engine prepare and run them. Private to the
 * engine folder: the functions are as their namesakes in engine/plan.h, for ops with no sum across ranks. */
#ifndef AE_ENGINE_DEVICE_PLAN_H
#define AE_ENGINE_DEVICE_PLAN_H

#include "engine/engine.h"

ae_device_plan *ae_device_plan_create(ae_compute *compute, ae_ops *ops, ae_precision precision,
                                      ae_error *error);
void ae_device_plan_destroy(ae_device_plan *plan);
bool ae_device_plan_run(ae_device_plan *plan, const ae_step *steps, size_t count,
                        const ae_host_callback *callback, ae_error *error);
void ae_device_plan_replace_buffer(ae_device_plan *plan, cl_mem old, cl_mem new);

#endif
