/* Makes summary.json, which is also the result of training. */
#ifndef AE_RUN_SUMMARY_H
#define AE_RUN_SUMMARY_H

#include "engine/compute.h"
#include "report/contents.h"
#include "run/result.h"

/* Returns NULL if memory ran out. */
json_t *ae_summary_create(const ae_evaluation *evaluation, const ae_architecture *shape,
                          const ae_compute *compute, double seconds);

/* An ae_writer for the errors in a summary. */
bool ae_summary_describe(FILE *stream, const void *summary, ae_error *error);

#endif
