/* A device that is ready for work: its queue, and the engine and precision that plans will use. */
#ifndef AE_ENGINE_COMPUTE_H
#define AE_ENGINE_COMPUTE_H

#include "comm/communicator.h"
#include "ops/matrix.h"
#include "ops/traits.h"

typedef enum { AE_ENGINE_AUTO, AE_ENGINE_CLBLAST, AE_ENGINE_FUSED } ae_engine_choice;

/* Of the operands of products. Sums are always fp32. AE_FASTEST is a request, and never a result. */
typedef enum { AE_FP32, AE_TF32, AE_BF16, AE_FASTEST } ae_precision;

typedef struct ae_engine ae_engine;

typedef struct {
    ae_engine_choice engine;
    ae_precision precision;
    bool profile;
    size_t budget; /* bytes of data that may be held at once; 0 for as much as fits */
} ae_compute_options;

typedef struct {
    ae_queue queue;
    const ae_engine *engine;
    ae_precision precision; /* for training */
    unsigned lanes;         /* floats in a kernel's vectors: 4, 8 or 16 */
    bool waits_timed_out;   /* a resident launch gave up, so later plans do not try one */
    bool sm_90a_refused;    /* the driver would not build Hopper's kernels, so later plans do not try them */
    char refusal[160];      /* what it said */
    bool compiles_all_ops;  /* for any plan that needs more than the common ones, so that checks share a
                               program */
    size_t most_groups;     /* or 0; with few, a check reaches the largest tiles at small sizes */
    size_t budget, held;    /* bytes of data; the second counts the rows that stay on the device */
    ae_communicator communicator; /* the ranks that share its training steps */
    ae_kernel sum;
    ae_matrix partial_sums;
    bool compiles_apart; /* in other processes only; see engine/precompile.h */
} ae_compute;

/* Work for the host while the device runs. */
typedef struct {
    bool (*run)(void *user, ae_error *error);
    void *user;
} ae_host_callback;

/* Opens the queue of one that has its engine and precision; see ae_compute_open. */
bool ae_compute_start(ae_compute *compute, const ae_device_info *info, ae_compute_options options,
                      ae_error *error);
void ae_compute_close(ae_compute *compute);

static inline const ae_device_info *ae_compute_device(const ae_compute *compute) {
    return &compute->queue.device->info;
}

/* How many work groups a plan counts on. */
static inline size_t ae_compute_groups(const ae_compute *compute) {
    const size_t units = ae_compute_device(compute)->compute_units;
    return compute->most_groups && compute->most_groups < units ? compute->most_groups : units;
}

static inline bool ae_compute_on_cpu(const ae_compute *compute) {
    return ae_compute_device(compute)->kind == AE_DEVICE_CPU;
}

const char *ae_precision_name(ae_precision precision);

/* The device's vector width, unless $AETRAIN_VECTOR_WIDTH asks for a narrower one. */
unsigned ae_vector_lanes(const ae_device_info *info);

/* Builds the vectors, units and losses that all kernels share, followed by `files`, which ends with NULL. */
cl_program ae_compute_program(ae_compute *compute, const char *const *files, const char *defines,
                              ae_error *error);

/* The same with only some ops compiled in, and with several lists of files, which end with NULL too. */
cl_program ae_compute_program_with(ae_compute *compute, ae_op_set ops, const char *const *const *lists,
                                   const char *defines, ae_error *error);

/* The sum of the squares of a matrix's elements. Waits for the device. */
bool ae_compute_squares(ae_compute *compute, ae_matrix matrix, double *sum, ae_error *error);

#endif
