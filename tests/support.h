/* What the suites share. Each test runs in a process of its own, inside an empty folder. */
#ifndef AE_TESTS_SUPPORT_H
#define AE_TESTS_SUPPORT_H

#include <check.h>
#include <math.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/tensor.h"
#include "engine/batch_loader.h"
#include "engine/choice.h"
#include "run/inputs.h"

extern ae_error error;

#define OK(call) ck_assert_msg((call), "%s", error.message)
#define API_OK(call) OK((call) == AE_OK)
#define MENTIONS(text, part) ck_assert_msg(strstr(text, part), "'%.2000s' lacks '%s'", text, part)
/* The call must fail as bad input, with `part` in its message. */
#define REFUSED(call, part)                                                                                  \
    do {                                                                                                     \
        ck_assert(!(call));                                                                                  \
        ck_assert_int_eq(error.status, AE_BAD_INPUT);                                                        \
        MENTIONS(error.message, part);                                                                       \
    } while (0)

/* Ends a test that this machine cannot run. tests/run.sh repeats the line. */
#define SKIP(format, ...)                                                                                    \
    do {                                                                                                     \
        printf("skipped: " format "\n", __VA_ARGS__);                                                        \
        fflush(stdout);                                                                                      \
        return;                                                                                              \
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

/* "cpu", or what AETRAIN_TEST_DEVICE says. */
const char *test_device(void);

/* Both last until the test ends. */
ae_compute *open_compute(engine_kind kind);
void *scratch(size_t count, size_t size);

/* Uniform in [low, high), and the same for the same seed. */
double *random_values(uint64_t seed, size_t count, double low, double high);

/* Rounds `values` to floats in place, and puts them on the device. */
void put_matrix(ae_compute *compute, ae_matrix matrix, double *values);
ae_rows put_rows(ae_compute *compute, double *values, size_t count, size_t columns);
double *get_matrix(ae_compute *compute, ae_matrix matrix);

/* Runs steps on rows in a given order, in place of a batch loader's own. */
void run_in_order(ae_batch_loader *loader, ae_plan *plan, const uint32_t *order, const ae_step *steps,
                  size_t count);

void write_text(const char *path, const char *text);
char *read_text(const char *path);

/* Writes `values` as a big-endian IDX file of the tensor's type and shape, with gzip if the name says so. */
void write_idx(const char *path, ae_tensor like, const double *values);

/* Writes an NPY file of version 1 with this dictionary. */
void write_npy(const char *path, const char *dictionary, const void *values, size_t bytes);

/* 6 x 6 byte pictures of one bright row and one bright column, which a small network can learn. */
void write_crosses(const char *path, size_t count, uint64_t seed);

bool same_files(const char *first, const char *second);

/* Whether two models' tensors are the same, byte for byte. */
bool same_tensors(const char *first, const char *second);

/* Pairs of key and value. */
#define SETTINGS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* A file, unless `path` is NULL, and then the settings, which may be NULL too. */
ae_config *make_config(const char *path, const char *const *settings);

/* What the last of these found. It lasts until the next call. */
extern ae_result *result;
ae_status run_config(const char *path, const char *folder, unsigned flags, const ae_listener *listener,
                     const char *const *settings);
ae_status run_init(const char *data, const char *const *settings); /* writes my.ini */
ae_status run_eval(const char *model, const char *data);

/* Uses the model in the folder "run". */
ae_status apply(ae_application *function, const char *data_path, const char *path,
                const char *const *settings);

/* Trains a small network on crosses. */
ae_status train_crosses(const char *folder, unsigned flags, const ae_listener *listener,
                        const char *const *settings);

typedef struct {
    ae_schema schema;
    ae_inputs inputs;
    size_t rows;
    double *features; /* of the training rows */
} loaded_rows;

/* Reads data as training would. NULL if that fails. It lasts until the next call. */
const loaded_rows *load_rows(const char *path, const char *const *settings);

/* A file of the checkout. */
const char *source_path(const char *relative);

#endif
