/* summary.json, which is also the result of training. */
#ifndef AE_API_SUMMARY_H
#define AE_API_SUMMARY_H

#include "api/result.h"
#include "ops/compute.h"
#include "report/page.h"

/* NULL if memory ran out. */
json_t *ae_summary_create(const ae_findings *findings, const ae_architecture *shape,
                          const ae_compute *compute, double seconds);

/* An ae_writer for the errors in a summary. */
bool ae_summary_describe(FILE *stream, const void *summary, ae_error *error);

#endif
