/* The fused engine on a CPU. cl/cpu/run_tiles.cl has the kernel, and cl/cpu/product.cl its products. */
#include "base/memory.h"
#include "engine/cpu/packed_operands.h"
#include "engine/cpu/tile_shapes.h"

typedef struct {
    const ae_microkernel *microkernel;
    size_t workers;
    ae_kernel kernel;
    ae_cpu_operands operands;
    ae_schedule_tables tables;
} cpu_state;

static ae_tile_shape tile_of(const ae_device_plan *plan, const ae_record *op) {
    const cpu_state *state = plan->state;
    return ae_cpu_tile(state->microkernel, state->workers, op);
}

/* Of what a step computes, only rectified units and those that are 0 or 1 hold many zeros. Data may too. */
static bool may_be_sparse(const ae_ops *ops, ae_matrix matrix) {
    for (const ae_op *op = ops->items; op < ops->items + ops->count; op++)
        if (op->source.kind == AE_FROM_PRODUCT && ae_op_writes(op, matrix))
            return AE_ACTIVATIONS[op->epilogue.activation].often_zero ||
                   (op->out[0].offset != matrix.offset &&
                    (op->epilogue.state == AE_BERNOULLI || op->epilogue.state == AE_ROUNDED));
    return true;
}

/* A driver's threads have the default stack, and a kernel that outgrew it would crash. */
static bool check_stack(ae_error *error) {
    enum { NEEDED_KB = 1792 };
    pthread_attr_t defaults;
    size_t bytes = SIZE_MAX;
    if (pthread_getattr_default_np(&defaults) == 0) {
        pthread_attr_getstacksize(&defaults, &bytes);
        pthread_attr_destroy(&defaults);
    }
    return bytes / 1024 >= NEEDED_KB ||
           ae_fail(
               error, AE_SYSTEM,
               "the fused engine needs stacks of %d KB, and the limit is %zu; raise it with `ulimit -s`, or "
               "set device.engine = clblast",
               NEEDED_KB, bytes / 1024);
}

static const char **append(const char **next, const char *const *files) {
    while (*files)
        *next++ = *files++;
    return next;
}

static cl_program build_program(const ae_device_plan *plan, const ae_microkernel *microkernel,
                                ae_error *error) {
    static const char *const PACKING[] = {"common/schedule.cl", "cpu/layout.cl", "cpu/prefetch.cl",
                                          "cpu/pack.cl", NULL};
    static const char *const RUNNING[] = {
        "cpu/few_rows.cl", "cpu/draws.cl",    "cpu/finish.cl",    "cpu/product.cl",
        "cpu/entries.cl",  "cpu/elements.cl", "cpu/run_tiles.cl", NULL};
    const ae_tiling *tiling = microkernel->tiling;
    const char *files[AE_COUNT(microkernel->files) + AE_COUNT(PACKING) + AE_COUNT(tiling->files) +
                      AE_COUNT(RUNNING)] = {0};
    append(append(append(append(files, microkernel->files), PACKING), tiling->files), RUNNING);
    ae_defines defines;
    snprintf(defines.text, sizeof defines.text,
             "-DA_BY_LANE=%d -DQUEUES_PORTS=%d -DBLOCK_WORDS=%u -DRESIDENT_WORDS=%u -DMOST_ROWS=%u",
             tiling->a_by_lane, tiling->queues_ports, tiling->block_words, tiling->resident_words,
             tiling->most_rows);
    return ae_plan_program(plan, files, defines.text, error);
}

static bool prepare(ae_device_plan *plan, ae_error *error) {
    ae_compute *compute = plan->compute;
    cpu_state *state = plan->state = ae_alloc(1, sizeof *state, error);
    if (!state || !check_stack(error))
        return false;
    if (!(state->microkernel = ae_microkernel_for(ae_compute_device(compute), plan->precision)))
        return ae_fail(error, AE_DEVICE, "no micro-kernel multiplies in %s",
                       ae_precision_name(plan->precision));
    state->workers = ae_cpu_workers(plan);
    for (size_t i = 0; i < plan->ops.count; i++)
        for (ae_word term = 0; term < plan->records[i].terms; term++)
            plan->records[i].sparse_terms |=
                (ae_word)may_be_sparse(&plan->ops, plan->ops.items[i].source.a[term]) << term;
    cl_program program = build_program(plan, state->microkernel, error);
    const bool ok =
        program && ae_kernel_create(&state->kernel, &compute->queue, program, "run_tiles", 1, error) &&
        ae_cpu_operands_create(&state->operands, plan, state->microkernel, program, error) &&
        ae_kernel_bind(&state->kernel, AE_SCHEDULE_ARGUMENTS, &AE_BUFFER(state->operands.buffer), 1, error) &&
        ae_schedule_build(&state->tables, plan, tile_of, NULL, error);
    state->tables.groups = state->workers;
    return ok;
}

/* A profile needs a launch for each phase, to tell them apart. */
static bool run(ae_device_plan *plan, size_t count, const ae_host_callback *callback, ae_error *error) {
    cpu_state *state = plan->state;
    return ae_cpu_operands_refresh(&state->operands, plan, error) &&
           ae_schedule_bind(&state->tables, plan, &state->kernel, error) &&
           ae_schedule_launch(&state->tables, plan, &state->kernel, count, !plan->compute->queue.profile,
                              error) &&
           ae_plan_finish(plan, callback, error);
}

static void release(ae_device_plan *plan) {
    cpu_state *state = plan->state;
    ae_kernel_destroy(&state->kernel);
    ae_cpu_operands_release(&state->operands);
    ae_schedule_release(&state->tables);
    free(state);
}

/* The kernel crashes rusticl. */
static bool supports(const ae_device_info *info, ae_precision precision) {
    return info->runtime != AE_RUNTIME_RUSTICL && ae_microkernel_offered(info, precision) != NULL;
}

static ae_precision fastest(const ae_device_info *info) {
    const ae_microkernel *bf16 = ae_microkernel_offered(info, AE_BF16);
    return bf16 && bf16->beats_fp32 && bf16->beats_fp32(info) ? AE_BF16 : AE_FP32;
}

const ae_engine AE_FUSED_CPU_ENGINE = {"fused", supports, fastest, prepare, run, release};
