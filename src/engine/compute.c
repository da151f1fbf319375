#include "engine/compute.h"

#include <string.h>

#include "base/host_buffer.h"
#include "base/memory.h"
#include "device/program.h"

enum { PARTIAL_SUMS = 4096 };

unsigned ae_vector_lanes(const ae_device_info *info) {
    const char *wish = getenv("AETRAIN_VECTOR_WIDTH");
    const size_t width = ae_min(info->vector_width, wish ? strtoul(wish, NULL, 10) : SIZE_MAX);
    return info->kind != AE_DEVICE_CPU ? 4 : width >= 16 ? 16 : width >= 8 ? 8 : 4;
}

const char *ae_precision_name(ae_precision precision) {
    static const char *const NAMES[] = {"fp32", "tf32", "bf16", "fastest"};
    return NAMES[precision];
}

bool ae_compute_start(ae_compute *compute, const ae_device_info *info, ae_compute_options options,
                      ae_error *error) {
    compute->lanes = ae_vector_lanes(info);
    compute->budget = options.budget ? options.budget : ae_min(ae_default_budget(), info->memory / 2);
    ae_device *device = ae_device_open(info, error);
    return device && ae_queue_open(&compute->queue, device, options.profile, error) &&
           ae_matrix_create(&compute->partial_sums, &compute->queue, 1, PARTIAL_SUMS, "the sums", error);
}

void ae_compute_close(ae_compute *compute) {
    ae_queue_close(&compute->queue);
    ae_kernel_destroy(&compute->sum);
    ae_matrix_destroy(&compute->partial_sums);
}

cl_program ae_compute_program_with(ae_compute *compute, ae_op_set ops, const char *const *const *lists,
                                   const char *defines, ae_error *error) {
    const char *all[48] = {"spec/units.h",     "spec/losses.h",   "ops/record.h",  "common/vector.cl",
                           "common/traits.cl", "common/units.cl", "common/loss.cl"};
    size_t count = 0;
    while (all[count])
        count++;
    for (; *lists; lists++)
        for (const char *const *file = *lists; *file; file++) {
            if (count + 1 == AE_COUNT(all)) {
                ae_error_set(error, AE_DEVICE, "a program is past the limit of %zu source files", count);
                return NULL;
            }
            all[count++] = *file;
        }
    char options[1024];
    /* Adam's state decays into denormals, on which many processors are a hundred times slower. PoCL
     * would print its count of warnings on the user's terminal. */
    snprintf(options, sizeof options, "-w -cl-std=CL1.2 -cl-denorms-are-zero -DLANES=%u -DON_CPU=%d%s %s %s",
             compute->lanes, ae_compute_on_cpu(compute),
             ae_compute_device(compute)->runtime == AE_RUNTIME_RUSTICL ? " -DON_RUSTICL" : "",
             ae_op_set_defines(ops).text, defines);
    return ae_program_get(compute->queue.device, all, options, compute->compiles_apart, error);
}

cl_program ae_compute_program(ae_compute *compute, const char *const *files, const char *defines,
                              ae_error *error) {
    return ae_compute_program_with(compute, AE_ALL_OPS, (const char *const *[]){files, NULL}, defines, error);
}

/* At its first use, so that opening a device never waits for the compiler. */
static bool create_sum_kernel(ae_compute *compute, ae_error *error) {
    cl_program program = ae_compute_program(compute, (const char *[]){"common/sum.cl", NULL}, "", error);
    return program && ae_kernel_create(&compute->sum, &compute->queue, program, "sum", 64, error);
}

bool ae_compute_squares(ae_compute *compute, ae_matrix matrix, double *sum, ae_error *error) {
    if (!compute->sum.handle && !create_sum_kernel(compute, error))
        return false;
    const cl_ulong offset = matrix.offset, vectors = ae_matrix_words(matrix) / compute->lanes;
    const ae_argument arguments[] = {AE_BUFFER(matrix.buffer), AE_ARGUMENT(offset), AE_ARGUMENT(vectors),
                                     AE_BUFFER(compute->partial_sums.buffer)};
    float partial[PARTIAL_SUMS];
    if (!(ae_kernel_bind(&compute->sum, 0, arguments, AE_COUNT(arguments), error) &&
          ae_launch(&compute->queue, &compute->sum, PARTIAL_SUMS, "sum", error) &&
          ae_matrix_read(&compute->queue, compute->partial_sums, partial, error)))
        return false;
    *sum = 0;
    for (size_t i = 0; i < PARTIAL_SUMS; i++)
        *sum += partial[i];
    return true;
}
