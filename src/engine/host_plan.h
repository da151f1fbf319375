/* Runs one row's forward pass on the calling thread. Handing work to a driver and waiting for it takes tens
 * of microseconds, even on a CPU, and a small network takes one.
 *
 * It knows only the few ops of plain inference, and works on its own copies of their matrices. Whatever it
 * does not support is left to a device. */
#ifndef AE_ENGINE_HOST_PLAN_H
#define AE_ENGINE_HOST_PLAN_H

#include "ops/op.h"

typedef struct ae_host_plan ae_host_plan;

bool ae_host_plan_supports(const ae_ops *ops);

/* Takes supported ops, and leaves `ops` empty. It copies their matrices from the device as they are now.
 * Returns NULL on failure. */
ae_host_plan *ae_host_plan_create(ae_queue *queue, ae_ops *ops, ae_error *error);
void ae_host_plan_destroy(ae_host_plan *plan);

/* The copy of a matrix that the ops use. */
float *ae_host_plan_matrix(const ae_host_plan *plan, ae_matrix matrix);

void ae_host_plan_run(const ae_host_plan *plan);

#endif
