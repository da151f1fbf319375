/* The fused engine on a GPU. cl/gpu/run_tiles.cl has the kernel.
 *
 * A launch costs more than a small product, so on NVIDIA's cards one resident launch runs many steps. OpenCL
 * does not promise that its groups run side by side. If a wait inside it times out, the run goes back to its
 * first step, and the plan uses a launch for each phase from then on. */
#include "base/memory.h"

#include "engine/gpu/geometry.h"
#include "engine/gpu/op_launches.h"
#include "engine/gpu/packed_operands.h"
#include "engine/gpu/top_k_launches.h"
#include "engine/gpu/variants.h"
#include <stdio.h>
#include <string.h>

/* The last two warps must be free to wait and to announce while the others load a descriptor, a word each. */
_Static_assert(sizeof(ae_record) + sizeof(ae_step) + 2 * sizeof(ae_tile) + MOST_WAITS * sizeof(ae_wait) <=
                   (GROUP_SIZE - 2 * WARP_SIZE) * sizeof(ae_word),
               "a tile's descriptor is too large");

/* Local memory for two descriptors and the table of buffers. */
enum { DESCRIPTION_BYTES = 2048 };

typedef struct {
    ae_kernel kernel;
    ae_schedule_tables tables;
    ae_packed_operands operands;
    ae_op_launches *op_launches; /* or NULL, if all ops run as tiles */
    bool resident;
    cl_mem failures;
    cl_mem backups[AE_SLOTS]; /* of the buffers that carry something from one step to the next */
    size_t backup_bytes[AE_SLOTS];
} gpu_state;

/* Products read their operands' packed copies, and so do not count. */
static bool owns_state(const ae_ops *ops, const ae_op *op) {
    for (const ae_op *other = ops->items; other < ops->items + ops->count; other++) {
        ae_op direct = *other;
        if (direct.source.kind == AE_FROM_PRODUCT)
            direct.source = (ae_source){0};
        for (size_t port = 0; other != op && port < AE_PORTS; port++)
            if (ae_op_writes(&direct, op->out[port]) || ae_op_reads(&direct, op->out[port]))
                return false;
    }
    return op->source.kind == AE_FROM_PRODUCT && op->source.transpose_a &&
           AE_EPILOGUES[op->epilogue.kind].updates;
}

/* The next step waits for the last update, so that one gains most from staying in local memory. */
static void mark_updates(ae_device_plan *plan) {
    bool is_last = true;
    for (size_t i = plan->ops.count; i-- > 0;) {
        ae_record *record = &plan->records[i];
        record->owns_state = owns_state(&plan->ops, &plan->ops.items[i]);
        record->keeps_state = record->owns_state && is_last;
        is_last = is_last && !record->owns_state;
    }
}

static bool carries_state(const ae_ops *ops, cl_mem buffer) {
    for (size_t writer = 0; writer < ops->count; writer++)
        for (const ae_matrix *out = ops->items[writer].out; out < ops->items[writer].out + AE_PORTS; out++)
            for (size_t reader = 0; out->buffer == buffer && reader <= writer; reader++)
                if (ae_op_reads(&ops->items[reader], *out))
                    return true;
    return false;
}

static bool create_backups(ae_device_plan *plan, ae_error *error) {
    gpu_state *state = plan->state;
    for (size_t slot = 0; slot < AE_SLOTS && plan->slots[slot]; slot++)
        if (carries_state(&plan->ops, plan->slots[slot]) &&
            !(AE_CL(error, clGetMemObjectInfo, plan->slots[slot], CL_MEM_SIZE, sizeof(size_t),
                    &state->backup_bytes[slot], NULL) &&
              (state->backups[slot] = ae_buffer_create(&plan->compute->queue, state->backup_bytes[slot],
                                                       "the parameters' backups", error))))
            return false;
    return true;
}

static bool copy_state(ae_device_plan *plan, bool restore, ae_error *error) {
    const gpu_state *state = plan->state;
    for (size_t slot = 0; slot < AE_SLOTS; slot++) {
        cl_mem live = plan->slots[slot], backup = state->backups[slot];
        if (backup &&
            !AE_CL(error, clEnqueueCopyBuffer, plan->compute->queue.commands, restore ? backup : live,
                   restore ? live : backup, 0, 0, state->backup_bytes[slot], 0, NULL, NULL))
            return false;
    }
    return true;
}

static cl_program build_program(const ae_device_plan *plan, const ae_gpu_variant *variant, ae_error *error) {
    static const char *const SHARED[] = {"engine/gpu/geometry.h",  "common/schedule.cl", "gpu/mma.cl",
                                         "gpu/packed_operands.cl", "gpu/descriptor.cl",  "gpu/tile.cl"};
    const char *files[24] = {0}, **next = files;
    for (size_t i = 0; i < AE_COUNT(SHARED); i++)
        *next++ = SHARED[i];
    if (variant->needs_sm_90a)
        *next++ = "gpu/sm_90a.cl";
    for (const char *const *file = variant->files; *file; file++)
        *next++ = *file;
    *next = "gpu/run_tiles.cl";
    char defines[sizeof(ae_defines) + 64];
    snprintf(defines, sizeof defines, "%s -DLOCAL_DESCRIPTIONS -DLARGE_BATCH=%d -DON_HOPPER=%d",
             ae_mma_defines(plan->compute, plan->precision).text, variant->large_batch,
             variant->needs_sm_90a);
    return ae_plan_program(plan, files, defines, error);
}

/* A driver may put off refusing a program until its kernel is made. */
static cl_program build_kernel(ae_device_plan *plan, const ae_gpu_variant *variant, ae_error *error) {
    gpu_state *state = plan->state;
    cl_program program = build_program(plan, variant, error);
    return program && ae_kernel_create(&state->kernel, &plan->compute->queue, program, "run_tiles",
                                       GROUP_SIZE, error)
               ? program
               : NULL;
}

static bool prepare(ae_device_plan *plan, ae_error *error) {
    ae_compute *compute = plan->compute;
    gpu_state *state = plan->state = ae_alloc(1, sizeof *state, error);
    if (!state)
        return false;
    mark_updates(plan);
    const ae_gpu_variant *variant = ae_gpu_variant_for(plan);
    cl_program program = build_kernel(plan, variant, error);
    /* Another process may have failed only because Ctrl-C has reached it. */
    if (!program && variant->needs_sm_90a && !compute->compiles_apart) {
        compute->sm_90a_refused = true;
        snprintf(compute->refusal, sizeof compute->refusal, "%.*s", (int)strcspn(error->message, "\n"),
                 error->message);
        variant = ae_gpu_variant_for(plan);
        program = build_kernel(plan, variant, error);
    }
    const bool by_op = state->tables.launches_ops = ae_prefers_op_launches(plan),
               packs_sparse =
                   by_op && plan->precision == AE_BF16 && ae_top_k_first_op(plan, variant) < plan->ops.count,
               ok = program &&
                    (state->kernel.group == GROUP_SIZE ||
                     ae_fail(error, AE_DEVICE,
                             "the fused engine needs groups of %d work items; set device.engine = clblast",
                             GROUP_SIZE)) &&
                    ae_packed_operands_create(&state->operands, plan,
                                              variant->large_batch ? WIDE_BLOCK_SIDE : BLOCK_SIDE,
                                              packs_sparse, program, error) &&
                    ae_schedule_build(&state->tables, plan, variant->tile_of,
                                      by_op ? NULL : variant->clocks_of, error) &&
                    (!by_op || ae_op_launches_create(&state->op_launches, plan, variant, error)) &&
                    (state->failures = ae_buffer_create(&compute->queue, FAILURE_KINDS * sizeof(cl_uint),
                                                        "the flags", error));
    /* A profile needs a launch for each phase, to tell them apart. */
    state->resident = !by_op && ae_compute_device(compute)->groups_can_wait && !compute->queue.profile &&
                      !compute->waits_timed_out && state->tables.most_waits <= MOST_WAITS;
    return ok && (!state->resident || create_backups(plan, error));
}

static bool run_steps(ae_device_plan *plan, size_t count, const ae_host_callback *callback,
                      cl_uint failures[FAILURE_KINDS], ae_error *error) {
    const gpu_state *state = plan->state;
    ae_queue *queue = &plan->compute->queue;
    return ae_packed_operands_refresh(&state->operands, queue, error) &&
           (state->op_launches
                ? ae_op_launches_run(state->op_launches, &state->tables, &state->kernel,
                                     state->operands.buffer, state->failures, count, error)
                : ae_schedule_launch(&state->tables, plan, &state->kernel, count, state->resident, error)) &&
           ae_plan_finish(plan, callback, error) &&
           ae_region_read(queue, ae_byte_range(state->failures, 0, FAILURE_KINDS * sizeof *failures),
                          failures, error) &&
           (!failures[COPY_TIMED_OUT] ||
            ae_fail(error, AE_DEVICE, "a copy within the GPU did not arrive; set device.precision = tf32"));
}

static bool run(ae_device_plan *plan, size_t count, const ae_host_callback *callback, ae_error *error) {
    gpu_state *state = plan->state;
    const ae_argument arguments[] = {AE_BUFFER(state->operands.buffer), AE_BUFFER(state->failures)};
    if (!ae_schedule_bind(&state->tables, plan, &state->kernel, error) ||
        !ae_kernel_bind(&state->kernel, AE_SCHEDULE_ARGUMENTS, arguments, AE_COUNT(arguments), error))
        return false;
    cl_uint failures[FAILURE_KINDS];
    if ((state->resident && !copy_state(plan, false, error)) ||
        !run_steps(plan, count, callback, failures, error))
        return false;
    if (!state->resident || !failures[WAIT_TIMED_OUT])
        return true;
    state->resident = false;
    plan->compute->waits_timed_out = true;
    return copy_state(plan, true, error) && run_steps(plan, count, NULL, failures, error);
}

static void release(ae_device_plan *plan) {
    gpu_state *state = plan->state;
    ae_kernel_destroy(&state->kernel);
    ae_op_launches_release(state->op_launches);
    ae_schedule_release(&state->tables);
    ae_packed_operands_release(&state->operands);
    ae_buffer_destroy(state->failures);
    for (size_t slot = 0; slot < AE_SLOTS; slot++)
        ae_buffer_destroy(state->backups[slot]);
    free(state);
}

static bool supports(const ae_device_info *info, ae_precision precision) {
    const size_t local_bytes = (size_t)WARPS * WARP_FLOATS * sizeof(float) + DESCRIPTION_BYTES;
    return ae_has_tensor_cores(info) ||
           (precision == AE_FP32 && info->kind == AE_DEVICE_GPU && info->largest_group >= GROUP_SIZE &&
            info->local_memory >= local_bytes);
}

static ae_precision fastest(const ae_device_info *info) {
    return ae_has_tensor_cores(info) ? AE_BF16 : AE_FP32;
}

const ae_engine AE_FUSED_GPU_ENGINE = {"fused", supports, fastest, prepare, run, release};
