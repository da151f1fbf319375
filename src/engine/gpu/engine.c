/* The fused engine on an NVIDIA GPU. cl/gpu/run_tiles.cl has the kernel.
 *
 * A launch costs more than a small product, so one resident launch runs many steps. OpenCL does not promise
 * that its groups run side by side. If a wait inside it times out, the run goes back to its first step, and
 * the plan uses a launch for each phase from then on. */
#include "base/memory.h"
#include "engine/gpu/geometry.h"
#include "engine/gpu/packed_operands.h"
#include "engine/schedule.h"

/* The last two warps must be free to wait and to announce while the others load a descriptor, a word each. */
_Static_assert(sizeof(ae_record) + sizeof(ae_step) + 2 * sizeof(ae_tile) + MOST_WAITS * sizeof(ae_wait) <=
                   (GROUP_SIZE - 2 * WARP_SIZE) * sizeof(ae_word),
               "a tile's descriptor is too large");

typedef struct {
    ae_kernel kernel;
    ae_schedule_tables tables;
    ae_packed_operands operands;
    bool resident;
    cl_mem timed_out;         /* one word */
    cl_mem backups[AE_SLOTS]; /* of the buffers that carry something from one step to the next */
    size_t backup_bytes[AE_SLOTS];
} gpu_state;

/* A warp computes 32 x 32 sums. In a smaller tile, the spare warps split the sum between them. */
static ae_tile_shape product_tile(const ae_compute *compute, const ae_record *op) {
    static const ae_tile_shape SHAPES[] = {{BLOCK_SIDE, BLOCK_SIDE},
                                           {2 * BLOCK_SIDE, BLOCK_SIDE},
                                           {2 * BLOCK_SIDE, 2 * BLOCK_SIDE},
                                           {LARGE_TILE_ROWS, LARGE_TILE_COLUMNS}};
    /* Updates run beside the chain of layers, so they take few, large tiles. */
    const size_t most_tiles = ae_compute_device(compute)->compute_units / (op->transpose_a ? 4 : 1);
    size_t i = 0;
    while (i + 1 < AE_COUNT(SHAPES) &&
           ae_divide_up(op->rows, SHAPES[i].rows) * ae_divide_up(op->columns, SHAPES[i].columns) > most_tiles)
        i++;
    return SHAPES[i];
}

static ae_tile_shape tile_of(const ae_device_plan *plan, const ae_record *op) {
    if (op->source == AE_FROM_PRODUCT)
        return product_tile(plan->compute, op);
    if (op->source == AE_FROM_COLUMN_SUM)
        return (ae_tile_shape){1, op->depth > 256 ? 32 : 128};
    if (op->source == AE_FROM_ROW_ERROR)
        return (ae_tile_shape){WARPS, 1};
    if (op->source == AE_FROM_ROW_SUM)
        return (ae_tile_shape){op->depth > 256 ? WARPS : 32, 4};
    /* Whole rows where possible, because gathered rows lie far apart. */
    size_t columns = 128;
    while (columns < ae_min(op->columns, 4 * (size_t)GROUP_SIZE))
        columns *= 2;
    return (ae_tile_shape){(size_t)GATHERED_ROWS * 4 * GROUP_SIZE / columns, columns};
}

/* A fit to an H200's clock: a fixed cost, and the traffic between one multiprocessor and L2. */
static double clocks_of(const ae_device_plan *plan, ae_tile tile) {
    const ae_record *op = &plan->records[tile.op];
    const double sums = (double)(ae_min(tile.rows, op->rows - tile.row) *
                                 ae_min(tile.columns, op->columns - tile.column)),
                 depth = (double)op->depth * op->terms;
    const double epilogue = sums * (op->inputs + op->outputs) / 6;
    if (op->source != AE_FROM_PRODUCT)
        return 3000 + epilogue + sums * depth / 8;
    const double operands = (tile.rows + tile.columns) * depth * (tile.rows > BLOCK_SIDE ? 1.7 : 1);
    return 4000 + epilogue +
           (plan->precision == AE_FP32 ? sums * depth / 80
                                       : operands / (plan->precision == AE_BF16 ? 20 : 10));
}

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

static bool prepare(ae_device_plan *plan, ae_error *error) {
    ae_compute *compute = plan->compute;
    gpu_state *state = plan->state = ae_alloc(1, sizeof *state, error);
    if (!state)
        return false;
    for (size_t i = 0; i < plan->ops.count; i++)
        plan->records[i].owns_state = owns_state(&plan->ops, &plan->ops.items[i]);
    static const char *const FILES[] = {
        "engine/gpu/geometry.h", "common/schedule.cl", "gpu/mma.cl",       "gpu/packed_operands.cl",
        "gpu/direct.cl",         "gpu/staged.cl",      "gpu/fp32.cl",      "gpu/tile.cl",
        "gpu/small_tile.cl",     "gpu/update_tile.cl", "gpu/run_tiles.cl", NULL};
    char defines[sizeof(ae_defines) + 32];
    snprintf(defines, sizeof defines, "%s -DLOCAL_DESCRIPTIONS",
             ae_mma_defines(compute, plan->precision).text);
    cl_program program = ae_plan_program(plan, FILES, defines, error);
    const bool ok =
        program &&
        ae_kernel_create(&state->kernel, &compute->queue, program, "run_tiles", GROUP_SIZE, error) &&
        (state->kernel.group == GROUP_SIZE ||
         ae_fail(error, AE_DEVICE,
                 "the fused engine needs groups of %d work items; set device.engine = clblast",
                 GROUP_SIZE)) &&
        ae_packed_operands_create(&state->operands, plan, program, error) &&
        ae_schedule_build(&state->tables, plan, tile_of, clocks_of, error) &&
        (state->timed_out = ae_buffer_create(&compute->queue, sizeof(cl_uint), "the flags", error));
    /* A profile needs a launch for each phase, to tell them apart. */
    state->resident =
        !compute->queue.profile && !compute->waits_timed_out && state->tables.most_waits <= MOST_WAITS;
    return ok && (!state->resident || create_backups(plan, error));
}

static bool run_steps(ae_device_plan *plan, size_t count, const ae_host_callback *callback, ae_error *error) {
    const gpu_state *state = plan->state;
    return ae_packed_operands_refresh(&state->operands, &plan->compute->queue, error) &&
           ae_schedule_launch(&state->tables, plan, &state->kernel, count, state->resident, error) &&
           ae_plan_finish(plan, callback, error);
}

static bool run(ae_device_plan *plan, size_t count, const ae_host_callback *callback, ae_error *error) {
    gpu_state *state = plan->state;
    const ae_argument arguments[] = {AE_BUFFER(state->operands.buffer), AE_BUFFER(state->timed_out)};
    if (!ae_schedule_bind(&state->tables, plan, &state->kernel, error) ||
        !ae_kernel_bind(&state->kernel, AE_SCHEDULE_ARGUMENTS, arguments, AE_COUNT(arguments), error))
        return false;
    if (!state->resident)
        return run_steps(plan, count, callback, error);

    cl_uint timed_out;
    if (!copy_state(plan, false, error) || !run_steps(plan, count, callback, error) ||
        !ae_region_read(&plan->compute->queue, ae_byte_range(state->timed_out, 0, sizeof timed_out),
                        &timed_out, error))
        return false;
    state->resident = !timed_out;
    plan->compute->waits_timed_out |= timed_out;
    return !timed_out || (copy_state(plan, true, error) && run_steps(plan, count, NULL, error));
}

static void release(ae_device_plan *plan) {
    gpu_state *state = plan->state;
    ae_kernel_destroy(&state->kernel);
    ae_schedule_release(&state->tables);
    ae_packed_operands_release(&state->operands);
    ae_buffer_destroy(state->timed_out);
    for (size_t slot = 0; slot < AE_SLOTS; slot++)
        ae_buffer_destroy(state->backups[slot]);
    free(state);
}

static bool supports(const ae_device_info *info, ae_precision precision) {
    (void)precision;
    return info->nvidia_capability >= 80;
}

static ae_precision fastest(const ae_device_info *info) {
    (void)info;
    return AE_BF16;
}

const ae_engine AE_FUSED_GPU_ENGINE = {"fused", supports, fastest, prepare, run, release};
