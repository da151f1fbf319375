/* What the suites share. Each test runs in a process of its own, inside an empty folder. */
#ifndef AE_TESTS_SUPPORT_H
#define AE_TESTS_SUPPORT_H

#include <check.h>
#include <math.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/tensor.h"
#include "ops/compute.h"
#include "ops/rows.h"

extern ae_error error;

#define OK(call) ck_assert_msg((call), "%s", error.message)
#define API_OK(call) OK((call) == AE_OK)
#define MENTIONS(text, part) ck_assert_msg(strstr(text, part), "'%s' lacks '%s'", text, part)
/* The call must fail as bad input, with `part` in its message. */
#define REFUSED(call, part)                                                                                  \
    do {                                                                                                     \
        ck_assert(!(call));                                                                                  \
        ck_assert_int_eq(error.status, AE_BAD_INPUT);                                                        \
        MENTIONS(error.message, part);                                                                       \
    } while (0)

/* Defines a test that runs `count` times, with _i from 0, and adds it to the suite named after its folder. */
#define TESTS(name, count)                                                                                   \
    static void name(int _i);                                                                                \
    __attribute__((constructor)) static void register_##name(void) {                                         \
        static const TTest test = {#name, name, __FILE__, __LINE__};                                         \
        register_test(&test, (int)(count));                                                                  \
    }                                                                                                        \
    static void name(int _i __attribute__((unused)))
#define TEST(name) TESTS(name, 1)

void register_test(const TTest *test, int count);

/* The engines as a CPU can run them. The last is the GPU's kernel, with plain multiply-adds. */
typedef enum { CLBLAST, FUSED, FUSED_AS_GPU, ENGINE_COUNT } engine_kind;

/* Both last until the test ends. */
ae_compute *open_compute(engine_kind kind);
void *scratch(size_t count, size_t size);

/* Uniform in [low, high), and the same for the same seed. */
double *random_values(uint64_t seed, size_t count, double low, double high);

/* Rounds `values` to floats in place, and puts them on the device. */
void put_matrix(ae_compute *compute, ae_matrix matrix, double *values);
ae_rows put_rows(ae_compute *compute, double *values, size_t count, size_t columns);
double *get_matrix(ae_compute *compute, ae_matrix matrix);

void write_text(const char *path, const char *text);
char *read_text(const char *path);

/* Writes `values` as a big-endian IDX file of the tensor's type and shape, with gzip if the name says so. */
void write_idx(const char *path, ae_tensor like, const double *values);

/* 6 x 6 byte pictures of one bright row and one bright column, which a small network can learn. */
void write_crosses(const char *path, size_t count, uint64_t seed);

/* A file of the checkout. */
const char *source_path(const char *relative);

#endif
