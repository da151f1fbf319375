/* The one list of cases that `aetrain check` and the tests run on every engine and precision. */
#ifndef AE_CHECK_CASES_H
#define AE_CHECK_CASES_H

#include "engine/compute.h"

typedef enum {
    AE_CASE_TRANSPOSE_A = 1,
    AE_CASE_TRANSPOSE_B = 2,
    AE_CASE_TWO_TERMS = 4,
    AE_CASE_BATCHED = 8,
    AE_CASE_GAPS = 16, /* a quarter of the rows' or the target's values are NaN */
    AE_CASE_ORDERED = 32,
    AE_CASE_SPARSE = 64, /* nine in ten values of a are zero */
    AE_CASE_IN_STEP =
        128 /* as in training, earlier ops write a product's operands, and a bias sums b's rows */
} ae_case_flags;

typedef struct {
    const char *name;
    ae_source_kind source;
    ae_epilogue_kind epilogue;
    unsigned flags;
    ae_activation activation;
    ae_unit_state state;
    ae_loss loss;
    ae_reduction reduction;
} ae_case;

extern const ae_case AE_CASES[];
extern const size_t AE_CASE_COUNT;

typedef struct {
    size_t rows, columns, depth;
} ae_case_size;

typedef struct {
    ae_case_size size;
    size_t groups; /* if not 0, the size is for a GPU's large tiles in bf16, and leaves it only this many */
} ae_check_size;

/* No size is a multiple of a tile, and together they reach every shape of tile. The last is the one to time.
 */
extern const ae_check_size AE_CHECK_SIZES[];
extern const size_t AE_CHECK_SIZE_COUNT;

typedef struct {
    size_t mismatches;
    char first_mismatch[160];
    double device_seconds, host_seconds;
} ae_case_outcome;

/* Runs a case on seeded inputs, with NaN in the outputs and guard words between the matrices, and compares
 * every word of the buffer with the reference. Fails only if it could not run. `timed` adds a second run, for
 * device_seconds. */
bool ae_case_run(ae_compute *compute, const ae_case *test, ae_case_size size, uint64_t seed, bool timed,
                 ae_case_outcome *outcome, ae_error *error);

#endif
