/* Runs the ops that end a top-k training step (see model/top_k_step.h) in a few launches. Each op alone would
 * pass over the weights or the lists again. Of the step's workspace, they write only what they read again. */
#ifndef AE_ENGINE_GPU_TOP_K_LAUNCHES_H
#define AE_ENGINE_GPU_TOP_K_LAUNCHES_H

#include "engine/gpu/variants.h"

typedef struct ae_top_k_launches ae_top_k_launches;

/* The first op that the launches would stand for, or the count of ops if the plan is no such step. */
size_t ae_top_k_first_op(const ae_device_plan *plan, const ae_gpu_variant *variant);

/* The plan's records must name their packed copies. Release it even if this fails. */
bool ae_top_k_launches_create(ae_top_k_launches **launches, const ae_device_plan *plan,
                              const ae_gpu_variant *variant, ae_error *error);
void ae_top_k_launches_release(ae_top_k_launches *self);

/* Goes before a run's steps. `operands` holds the packed copies. */
bool ae_top_k_launches_bind(const ae_top_k_launches *self, cl_mem operands, cl_mem failures, ae_error *error);
bool ae_top_k_launches_queue(const ae_top_k_launches *self, cl_uint step, ae_error *error);

#endif
