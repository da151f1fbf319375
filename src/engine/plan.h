/* A plan is a list of operations that an engine has prepared once, to run for many steps. */
#ifndef AE_ENGINE_PLAN_H
#define AE_ENGINE_PLAN_H

#include "engine/compute.h"
#include "ops/op.h"

typedef struct ae_plan ae_plan;

/* Takes over `ops`, even on failure, and fails if any is malformed or the engine cannot run it. The matrices
 * must outlive the plan. */
ae_plan *ae_plan_create(ae_compute *compute, ae_ops *ops, ae_precision precision, ae_error *error);
void ae_plan_destroy(ae_plan *plan);

/* Runs the steps in order, and returns when they are done. `callback` may be NULL. */
bool ae_plan_run(ae_plan *plan, const ae_step *steps, size_t count, const ae_host_callback *callback,
                 ae_error *error);

/* Promises that nothing but the plan has written its products' operands, such as weights, since its last run.
 * The next run then need not pack them again. The promise covers that one run, and is harmless before the
 * first. */
void ae_plan_keep_operands(ae_plan *plan);

/* How many steps take a few tenths of a second at most: short enough for a display's watchdog and Ctrl-C. */
size_t ae_plan_steps_a_launch(const ae_plan *plan);

/* Later runs use `new` wherever they would have used `old`. Neither may be a product's operand. */
void ae_plan_replace_buffer(ae_plan *plan, cl_mem old, cl_mem new);

/* Plans `ops` in fp32, runs them for one step, and releases them. */
bool ae_ops_run_once(ae_compute *compute, ae_ops *ops, ae_step step, ae_error *error);

#endif
