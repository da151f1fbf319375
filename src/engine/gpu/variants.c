#include "engine/gpu/variants.h"

#include <math.h>

#include "base/memory.h"
#include "engine/gpu/geometry.h"

/* For any source but a product. */
static ae_tile_shape plain_tile(const ae_record *op) {
    if (op->source == AE_FROM_COLUMN_SUM)
        return (ae_tile_shape){1, op->depth > 256 ? 32 : 128};
    if (op->source == AE_FROM_ROW_ERROR)
        return (ae_tile_shape){WARPS, 1};
    if (op->source == AE_FROM_ROW_SUM)
        return (ae_tile_shape){op->depth > 256 ? WARPS : 32, 4};
    /* Whole rows where possible, because gathered rows lie far apart. Where a vector takes long and rows are
     * short, a work item has only one. */
    const bool is_slow = AE_SOURCES[op->source].has_length || AE_SOURCES[op->source].scatters;
    size_t columns = is_slow ? 32 : 128;
    if (op->source == AE_FROM_SPARSE_SUMS)
        return (ae_tile_shape){1, 128};
    while (columns < ae_min(op->columns, 4 * (size_t)GROUP_SIZE))
        columns *= 2;
    return (ae_tile_shape){(is_slow && columns <= 128 ? 1 : (size_t)GATHERED_ROWS) * 4 * GROUP_SIZE / columns,
                           columns};
}

static double elements_of(const ae_record *op, ae_tile tile) {
    return (double)(ae_min(tile.rows, op->rows - tile.row) * ae_min(tile.columns, op->columns - tile.column));
}

static double epilogue_clocks(const ae_record *op, ae_tile tile) {
    return elements_of(op, tile) * (op->inputs + op->outputs) / 6;
}

static double plain_clocks(const ae_record *op, ae_tile tile) {
    return 3000 + epilogue_clocks(op, tile) + elements_of(op, tile) * op->depth * op->terms / 8;
}

/* ---- Small batches ---- */

/* A warp computes 32 x 32 sums. In a smaller tile, the spare warps split the sum between them. */
static ae_tile_shape small_batch_tile(const ae_device_plan *plan, const ae_record *op) {
    static const ae_tile_shape SHAPES[] = {{BLOCK_SIDE, BLOCK_SIDE},
                                           {2 * BLOCK_SIDE, BLOCK_SIDE},
                                           {2 * BLOCK_SIDE, 2 * BLOCK_SIDE},
                                           {LARGE_TILE_ROWS, LARGE_TILE_COLUMNS}};
    if (op->source != AE_FROM_PRODUCT)
        return plain_tile(op);
    /* Updates run beside the chain of layers, so they take few, large tiles. */
    const size_t most_tiles = ae_compute_groups(plan->compute) / (op->transpose_a ? 4 : 1);
    size_t i = 0;
    while (i + 1 < AE_COUNT(SHAPES) &&
           ae_divide_up(op->rows, SHAPES[i].rows) * ae_divide_up(op->columns, SHAPES[i].columns) > most_tiles)
        i++;
    return SHAPES[i];
}

/* A fit to an H200's clock: a fixed cost, and the traffic between one multiprocessor and L2. */
static double small_batch_clocks(const ae_device_plan *plan, ae_tile tile) {
    const ae_record *op = &plan->records[tile.op];
    if (op->source != AE_FROM_PRODUCT)
        return plain_clocks(op, tile);
    const double depth = (double)op->depth * op->terms,
                 operands = (tile.rows + tile.columns) * depth * (tile.rows > BLOCK_SIDE ? 1.7 : 1);
    return 4000 + epilogue_clocks(op, tile) +
           (plan->precision == AE_FP32 ? elements_of(op, tile) * depth / 80
                                       : operands / (plan->precision == AE_BF16 ? 20 : 10));
}

static const char *const SMALL_BATCH_FILES[] = {
    "gpu/direct.cl",     "gpu/staged.cl",      "gpu/fp32.cl",        "gpu/product_tile.cl",
    "gpu/small_tile.cl", "gpu/update_tile.cl", "gpu/small_batch.cl", NULL};
static const ae_gpu_variant SMALL_BATCH = {SMALL_BATCH_FILES, false, false, small_batch_tile,
                                           small_batch_clocks};
static const ae_gpu_variant SMALL_BATCH_ON_HOPPER = {SMALL_BATCH_FILES, false, true, small_batch_tile,
                                                     small_batch_clocks};

/* ---- Large batches ---- */

typedef double product_timer(const ae_record *op, ae_tile tile);

static double steps_of(const ae_record *op) {
    return (double)(ae_divide_up(op->depth, WIDE_BLOCK_SIDE) * op->terms);
}

/* A step of the sum takes as long as the slower of the tensor cores and the copies from L2. */
static double wgmma_product_clocks(const ae_record *op, ae_tile tile) {
    return 4000 + epilogue_clocks(op, tile) +
           steps_of(op) * fmax(tile.rows * tile.columns / 30.0, (tile.rows + tile.columns) * 2.9);
}

static double mma_product_clocks(const ae_record *op, ae_tile tile) {
    return 4000 + epilogue_clocks(op, tile) + steps_of(op) * (600 + tile.rows * tile.columns / 20.0);
}

/* Takes the shape with which the op would end soonest. Updates run beside the chain of layers, and count on
 * fewer groups. */
static ae_tile_shape large_batch_tile(const ae_device_plan *plan, const ae_record *op, ae_word widest,
                                      product_timer *clocks_of) {
    if (op->source != AE_FROM_PRODUCT)
        return plain_tile(op);
    const size_t groups = ae_divide_up(ae_compute_groups(plan->compute), op->transpose_a ? 4 : 1);
    ae_tile_shape best = {0};
    double soonest = INFINITY;
    for (ae_word columns = 0; columns <= widest; columns += WIDE_BLOCK_SIDE) {
        const ae_tile tile = {.rows = columns ? 2 * WIDE_BLOCK_SIDE : WIDE_BLOCK_SIDE,
                              .columns = columns ? columns : WIDE_BLOCK_SIDE};
        const size_t tiles = ae_divide_up(op->rows, tile.rows) * ae_divide_up(op->columns, tile.columns);
        const double time = (double)ae_divide_up(tiles, groups) * clocks_of(op, tile);
        if (time < soonest) {
            soonest = time;
            best = (ae_tile_shape){tile.rows, tile.columns};
        }
    }
    return best;
}

static ae_tile_shape wgmma_tile(const ae_device_plan *plan, const ae_record *op) {
    return large_batch_tile(plan, op, WIDEST_WGMMA_TILE, wgmma_product_clocks);
}

static double wgmma_clocks(const ae_device_plan *plan, ae_tile tile) {
    const ae_record *op = &plan->records[tile.op];
    return op->source == AE_FROM_PRODUCT ? wgmma_product_clocks(op, tile) : plain_clocks(op, tile);
}

static const ae_gpu_variant WGMMA = {(const char *const[]){"gpu/large_epilogue.cl", "gpu/warpgroup.cl",
                                                           "gpu/wgmma.cl", "gpu/large_batch.cl", NULL},
                                     true, true, wgmma_tile, wgmma_clocks};

static ae_tile_shape mma_tile(const ae_device_plan *plan, const ae_record *op) {
    return large_batch_tile(plan, op, WIDEST_MMA_TILE, mma_product_clocks);
}

static double mma_clocks(const ae_device_plan *plan, ae_tile tile) {
    const ae_record *op = &plan->records[tile.op];
    return op->source == AE_FROM_PRODUCT ? mma_product_clocks(op, tile) : plain_clocks(op, tile);
}

static const ae_gpu_variant LARGE_MMA = {
    (const char *const[]){"gpu/large_epilogue.cl", "gpu/large_mma.cl", "gpu/large_batch.cl", NULL}, true,
    false, mma_tile, mma_clocks};

/* On an H200, the two kinds of kernel are as fast as each other when the largest product has about two
 * million multiply-adds for each group. MNIST's network has that between batches of 250 and 500. */
static bool has_large_products(const ae_device_plan *plan) {
    for (const ae_record *op = plan->records; op < plan->records + plan->ops.count; op++)
        if (op->source == AE_FROM_PRODUCT &&
            (double)op->rows * op->columns * op->depth >= 2e6 * (double)ae_compute_groups(plan->compute))
            return true;
    return false;
}

const ae_gpu_variant *ae_gpu_variant_for(const ae_device_plan *plan) {
    const bool hopper =
        ae_compute_device(plan->compute)->nvidia_capability == 90 && !plan->compute->sm_90a_refused;
    if (plan->precision == AE_BF16 && has_large_products(plan))
        return hopper ? &WGMMA : &LARGE_MMA;
    /* In fp32 the gain is small, and training can share its program with the plans that use a model. */
    return hopper && plan->precision != AE_FP32 ? &SMALL_BATCH_ON_HOPPER : &SMALL_BATCH;
}
