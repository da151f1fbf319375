/* The fused engine on a CPU. cl/cpu/run_tiles.cl has the kernel, and cl/cpu/product.cl its products. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "engine/schedule.h"

/* The largest tile, which bounds a worker's stack. */
enum { MOST_ROWS = 360, MOST_COLUMNS = 512 };

typedef struct {
    ae_kernel kernel;
    ae_schedule_tables tables;
} cpu_state;

/* The sums that stay in registers: 20 of AVX-512's 32, and 12 of AVX2's 16. */
static ae_tile_shape register_tile(const ae_compute *compute) {
    return (ae_tile_shape){compute->lanes == 16  ? 10
                           : compute->lanes == 8 ? 6
                                                 : 4,
                           2 * (size_t)compute->lanes};
}

/* In multiply-adds for each step of the sum. Packing a column of b costs as much as several rows do. */
static double tile_cost(ae_tile_shape tile) {
    enum { PACKING_B = 12, PACKING_A = 12 };
    return (double)((tile.rows + PACKING_B) * (tile.columns + PACKING_A));
}

/* Tries every multiple of the register tile, for the one that all cores finish soonest. */
static ae_tile_shape product_tile(const ae_compute *compute, const ae_record *op) {
    const size_t cores = ae_compute_device(compute)->compute_units;
    const ae_tile_shape unit = register_tile(compute);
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

static ae_tile_shape tile_of(const ae_compute *compute, const ae_record *op) {
    const size_t cores = ae_compute_device(compute)->compute_units;
    if (op->source == AE_FROM_PRODUCT)
        return product_tile(compute, op);
    if (op->source == AE_FROM_COLUMN_SUM)
        return (ae_tile_shape){1, 128};
    return (ae_tile_shape){ae_divide_up(op->rows, cores), op->columns};
}

/* Of what a step computes, only rectified units and those that are 0 or 1 hold many zeros. Data may too. */
static bool may_be_sparse(const ae_ops *ops, ae_matrix matrix) {
    for (const ae_op *op = ops->items; op < ops->items + ops->count; op++)
        if (op->source == AE_FROM_PRODUCT && ae_op_writes(op, matrix))
            return op->math.activation == AE_RECTIFIED ||
                   (op->out[0].offset != matrix.offset &&
                    (op->math.second == AE_BERNOULLI || op->math.second == AE_ROUNDED));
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

static bool prepare(ae_plan *plan, ae_error *error) {
    ae_compute *compute = plan->compute;
    cpu_state *state = plan->state = ae_alloc(1, sizeof *state, error);
    if (!state || !check_stack(error))
        return false;
    for (size_t i = 0; i < plan->ops.count; i++)
        for (ae_word term = 0; term < plan->records[i].terms; term++)
            plan->records[i].sparse_terms |= (ae_word)may_be_sparse(&plan->ops, plan->ops.items[i].a[term])
                                             << term;
    char defines[sizeof(ae_defines) + 128];
    snprintf(defines, sizeof defines, "%s -DEXTRAS=%d -DSTRIP_ROWS=%zu -DMOST_ROWS=%d -DMOST_COLUMNS=%d",
             ae_multiply_defines(compute, plan->precision).text, ae_plan_has_extras(plan),
             register_tile(compute).rows, MOST_ROWS, MOST_COLUMNS);
    cl_program program =
        ae_compute_program(compute,
                           (const char *[]){"common/schedule.cl", "common/multiply.cl", "cpu/pack.cl",
                                            "cpu/sparse.cl", "cpu/product.cl", "cpu/run_tiles.cl", NULL},
                           defines, error);
    return program && ae_kernel_create(&state->kernel, &compute->queue, program, "run_tiles", 1, error) &&
           ae_schedule_build(&state->tables, plan, tile_of, NULL, error);
}

/* A profile needs a launch for each phase, to tell them apart. */
static bool run(ae_plan *plan, size_t count, const ae_host_callback *callback, ae_error *error) {
    const cpu_state *state = plan->state;
    return ae_schedule_bind(&state->tables, plan, &state->kernel, error) &&
           ae_schedule_launch(&state->tables, plan, &state->kernel, count, !plan->compute->queue.profile,
                              error) &&
           ae_plan_finish(plan, callback, error);
}

static void release(ae_plan *plan) {
    cpu_state *state = plan->state;
    ae_kernel_destroy(&state->kernel);
    ae_schedule_release(&state->tables);
    free(state);
}

/* The instructions go in as inline assembly, which PoCL accepts. */
static bool has_bf16(const ae_device_info *info) {
#ifdef __x86_64__
    return ae_vector_lanes(info) == 16 && strstr(info->platform, "Portable Computing Language") &&
           __builtin_cpu_supports("avx512bf16");
#else
    (void)info;
    return false;
#endif
}

static bool supports(const ae_device_info *info, ae_precision precision) {
    return precision == AE_FP32 || (precision == AE_BF16 && has_bf16(info));
}

/* On Intel's processors the bf16 instruction is slower than the two fp32 ones that it replaces. */
static ae_precision fastest(const ae_device_info *info) {
    return has_bf16(info) && !strstr(info->name, "Intel") ? AE_BF16 : AE_FP32;
}

const ae_engine AE_FUSED_CPU_ENGINE = {"fused", supports, fastest, prepare, run, release};
