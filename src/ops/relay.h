/* A plan with sums across ranks. It runs as a plan for each stretch between them, and the host adds up what
 * one stretch has left while the device runs the next. Private to the ops module. */
#ifndef AE_OPS_RELAY_H
#define AE_OPS_RELAY_H

#include "ops/plan.h"

typedef struct ae_relay ae_relay;

ae_relay *ae_relay_create(ae_compute *compute, const ae_ops *ops, ae_precision precision, ae_error *error);
void ae_relay_destroy(ae_relay *relay);

/* As their namesakes for a plan. */
bool ae_relay_run(ae_relay *relay, const ae_step *steps, size_t count, const ae_errand *errand,
                  ae_error *error);
void ae_relay_replace_buffer(ae_relay *relay, cl_mem old, cl_mem new);

#endif
