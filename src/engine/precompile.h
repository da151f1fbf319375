/* A run that trains in tf32 or bf16 on an NVIDIA GPU needs up to three programs, and each takes seconds to
 * compile. While this process compiles the one that it trains with, others build those that come later: the
 * fp32 one that measures errors, and the one for large products. */
#ifndef AE_ENGINE_PRECOMPILE_H
#define AE_ENGINE_PRECOMPILE_H

#include "base/worker.h"
#include "engine/compute.h"

typedef struct {
    ae_worker worker;
    ae_compute compute; /* a copy, which gets a queue and a precision of its own */
} ae_precompile_job;

/* Start it zeroed. It must stay where it is until it is closed. */
typedef struct {
    ae_precompile_job jobs[2];
} ae_precompiler;

/* Neither fails: a plan that needs a program which cannot be built reports that itself. Closing waits. */
void ae_precompiler_start(ae_precompiler *precompiler, const ae_compute *compute);
void ae_precompiler_close(ae_precompiler *precompiler);

#endif
