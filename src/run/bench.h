/* The benchmark, which times the trainer on fixed jobs. tools/bench runs the same jobs in PyTorch. */
#ifndef AE_RUN_BENCH_H
#define AE_RUN_BENCH_H

#include "run/result.h"

/* `job_name` is the name of one job, or NULL for all. */
bool ae_run_benchmark(const ae_config *config, const char *job_name, const ae_listener *listener,
                      ae_result **result, ae_error *error);

#endif
