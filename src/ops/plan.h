/* A plan is a list of operations that an engine has prepared once, to run for many steps. */
#ifndef AE_OPS_PLAN_H
#define AE_OPS_PLAN_H

#include "ops/compute.h"
#include "ops/op.h"

typedef struct ae_plan ae_plan;

/* Takes over `ops`, even on failure. The matrices must outlive the plan. */
ae_plan *ae_plan_create(ae_compute *compute, ae_ops *ops, ae_precision precision, ae_error *error);
void ae_plan_destroy(ae_plan *plan);

/* Told how many steps are done: 0 once the first are queued, and then now and then. Returns false, with the
 * error set, to stop the run. */
typedef struct {
    bool (*report)(size_t steps_done, void *user, ae_error *error);
    void *user;
} ae_progress;

/* Runs the steps in order, and returns when they are done. `progress` may be NULL. */
bool ae_plan_run(ae_plan *plan, const ae_step *steps, size_t count, const ae_progress *progress,
                 ae_error *error);

/* Plans `ops` in fp32, runs them for one step, and releases them. */
bool ae_ops_run_once(ae_compute *compute, ae_ops *ops, ae_step step, ae_error *error);

/* The steps that cover `rows` in batches, with only the rows filled in. Sets `count`. */
ae_step *ae_steps_cover(size_t rows, size_t batch, size_t *count, ae_error *error);

#endif
