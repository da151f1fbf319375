/* The fused engine on a CPU. cl/cpu/run_tiles.cl has the kernel, and cl/cpu/product.cl its products. */
#include <math.h>

#include "base/memory.h"
#include "engine/cpu/microkernel.h"
#include "engine/schedule.h"

/* The largest tile, which bounds a worker's stack. */
enum { MOST_ROWS = 360, MOST_COLUMNS = 512 };

typedef struct {
    ae_kernel kernel;
    ae_schedule_tables tables;
} cpu_state;

static const ae_microkernel *microkernel_of(const ae_device_plan *plan) {
    return ae_microkernel_for(ae_compute_device(plan->compute), plan->precision);
}

/* The sums of one strip and one panel. */
static ae_tile_shape register_tile(const ae_device_plan *plan) {
    const ae_microkernel *microkernel = microkernel_of(plan);
    const unsigned lanes = plan->compute->lanes;
    return (ae_tile_shape){ae_microkernel_rows(microkernel, lanes),
                           (size_t)microkernel->panel_vectors * lanes};
}

/* In multiply-adds for each step of the sum. Packing a column of b costs as much as several rows do. */
static double tile_cost(ae_tile_shape tile) {
    enum { PACKING_B = 12, PACKING_A = 12 };
    return (double)((tile.rows + PACKING_B) * (tile.columns + PACKING_A));
}

/* Tries every multiple of the register tile, for the one that all cores finish soonest. */
static ae_tile_shape product_tile(const ae_device_plan *plan, const ae_record *op) {
    const size_t cores = ae_compute_device(plan->compute)->compute_units;
    const ae_tile_shape unit = register_tile(plan);
    ae_tile_shape best = unit;
    double soonest = INFINITY;
    for (size_t rows = unit.rows; rows <= MOST_ROWS; rows += unit.rows)
        for (size_t columns = unit.columns; columns <= MOST_COLUMNS; columns += unit.columns) {
            const size_t tiles = ae_divide_up(op->rows, rows) * ae_divide_up(op->columns, columns);
            const double time =
                (double)ae_divide_up(tiles, cores) * tile_cost((ae_tile_shape){rows, columns});
            if (time < soonest) {
                soonest = time;
                best = (ae_tile_shape){rows, columns};
            }
        }
    return best;
}

static ae_tile_shape tile_of(const ae_device_plan *plan, const ae_record *op) {
    const size_t cores = ae_compute_device(plan->compute)->compute_units;
    if (op->source == AE_FROM_PRODUCT)
        return product_tile(plan, op);
    if (op->source == AE_FROM_COLUMN_SUM)
        return (ae_tile_shape){1, 128};
    return (ae_tile_shape){ae_divide_up(op->rows, cores), op->columns};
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

static cl_program build_program(const ae_device_plan *plan, ae_error *error) {
    const ae_microkernel *microkernel = microkernel_of(plan);
    const char *files[AE_COUNT(microkernel->files) + 3] = {"common/schedule.cl"}, **next = files + 1;
    for (const char *const *file = microkernel->files; *file; file++)
        *next++ = *file;
    *next++ = "cpu/product.cl";
    *next = "cpu/run_tiles.cl";
    ae_defines defines;
    snprintf(defines.text, sizeof defines.text,
             "-DSTRIP_ROWS=%zu -DPANEL_VECTORS=%u -DMOST_ROWS=%d -DMOST_COLUMNS=%d", register_tile(plan).rows,
             microkernel->panel_vectors, MOST_ROWS, MOST_COLUMNS);
    return ae_plan_program(plan, files, defines.text, error);
}

static bool prepare(ae_device_plan *plan, ae_error *error) {
    ae_compute *compute = plan->compute;
    cpu_state *state = plan->state = ae_alloc(1, sizeof *state, error);
    if (!state || !check_stack(error))
        return false;
    if (!microkernel_of(plan))
        return ae_fail(error, AE_DEVICE, "no micro-kernel multiplies in %s",
                       ae_precision_name(plan->precision));
    for (size_t i = 0; i < plan->ops.count; i++)
        for (ae_word term = 0; term < plan->records[i].terms; term++)
            plan->records[i].sparse_terms |=
                (ae_word)may_be_sparse(&plan->ops, plan->ops.items[i].source.a[term]) << term;
    cl_program program = build_program(plan, error);
    return program && ae_kernel_create(&state->kernel, &compute->queue, program, "run_tiles", 1, error) &&
           ae_schedule_build(&state->tables, plan, tile_of, NULL, error);
}

/* A profile needs a launch for each phase, to tell them apart. */
static bool run(ae_device_plan *plan, size_t count, const ae_host_callback *callback, ae_error *error) {
    const cpu_state *state = plan->state;
    return ae_schedule_bind(&state->tables, plan, &state->kernel, error) &&
           ae_schedule_launch(&state->tables, plan, &state->kernel, count, !plan->compute->queue.profile,
                              error) &&
           ae_plan_finish(plan, callback, error);
}

static void release(ae_device_plan *plan) {
    cpu_state *state = plan->state;
    ae_kernel_destroy(&state->kernel);
    ae_schedule_release(&state->tables);
    free(state);
}

static bool supports(const ae_device_info *info, ae_precision precision) {
    return ae_microkernel_offered(info, precision) != NULL;
}

static ae_precision fastest(const ae_device_info *info) {
    const ae_microkernel *bf16 = ae_microkernel_offered(info, AE_BF16);
    return bf16 && bf16->beats_fp32 && bf16->beats_fp32(info) ? AE_BF16 : AE_FP32;
}

const ae_engine AE_FUSED_CPU_ENGINE = {"fused", supports, fastest, prepare, run, release};
