#include "engine/cpu/tile_shapes.h"

#include <math.h>

#include "base/memory.h"
#include "cpu/layout.cl"

/* Waking a worker takes about as long as WORK_A_WORKER operations do. Reading an element of a product's b, or
 * finishing one of the sums, counts as several. */
size_t ae_cpu_workers(const ae_device_plan *plan) {
    enum { WORK_A_WORKER = 4000000, AN_ELEMENT = 16 };
    double work = 1;
    for (size_t i = 0; i < plan->ops.count; i++) {
        const ae_record *op = &plan->records[i];
        work += ae_op_flops(&plan->ops.items[i]) +
                (double)AN_ELEMENT * op->columns * ((double)op->rows + op->depth);
    }
    return (size_t)fmin(ceil(work / WORK_A_WORKER), ae_compute_device(plan->compute)->compute_units);
}

/* In multiply-adds of a word. An output's row costs more if it is cut short, since the processor's prefetcher
 * must find it anew, and runs on past its end. */
static double tile_cost(const ae_tiling *tiling, const ae_record *op, size_t words, ae_tile_shape tile) {
    enum { CUT_ROW_WORDS = 256 };
    const size_t rows = ae_min(tile.rows, op->rows), columns = ae_min(tile.columns, op->columns),
                 outputs = op->outputs * rows * (columns + (columns < op->columns ? CUT_ROW_WORDS : 0));
    return (double)(words * rows * columns + tiling->fetch_cost * (words * (rows + columns) + outputs));
}

/* Tries every shape, for the one that all workers finish soonest. Cores are seldom equally fast, so the
 * others wait for a part of the last tile. */
static ae_tile_shape product_tile(const ae_microkernel *microkernel, size_t workers, const ae_record *op) {
    const double LAST_TILE = 0.125;
    const ae_tiling *tiling = microkernel->tiling;
    const size_t words = op->terms * ae_divide_up(op->depth, ae_word_depth(microkernel)),
                 widest =
                     ae_min(ae_max(tiling->resident_words / words, AE_MOST_COLUMNS / 2), AE_MOST_COLUMNS);
    ae_tile_shape best = {AE_STRIP, AE_STRIP};
    double soonest = INFINITY;
    for (size_t rows = AE_STRIP; rows <= tiling->most_rows; rows += AE_STRIP)
        for (size_t columns = AE_STRIP; columns <= widest; columns += AE_STRIP) {
            const ae_tile_shape tile = {rows, columns};
            const size_t tiles = ae_divide_up(op->rows, rows) * ae_divide_up(op->columns, columns);
            const double time =
                ((double)ae_divide_up(tiles, workers) + LAST_TILE) * tile_cost(tiling, op, words, tile);
            if (time < soonest) {
                soonest = time;
                best = tile;
            }
        }
    return best;
}

/* Whole rows if there are enough to share evenly. What is packed comes in strips, so there are fewer. */
static ae_tile_shape element_tile(size_t workers, const ae_record *op) {
    enum { LEAST_COLUMNS = 128 };
    const bool packs = op->out[0].packed || op->out[1].packed || op->out[2].packed;
    const size_t down = ae_max(ae_min(workers, packs ? op->rows / (2 * AE_STRIP) : op->rows), 1),
                 rows = ae_round_up(ae_divide_up(op->rows, down), packs ? AE_STRIP : 1),
                 across = workers / ae_divide_up(op->rows, rows);
    return (ae_tile_shape){rows,
                           ae_round_up(ae_max(ae_divide_up(op->columns, across), LEAST_COLUMNS), AE_STRIP)};
}

/* Cores are seldom equally fast, and the host takes turns on them too. So a long op is cut finer, unless its
 * rows share what they read, as those of a sparse product do. */
static size_t tiles_a_worker(size_t workers, const ae_record *op) {
    enum { LEAST_WORK = 1 << 16, MOST_TILES = 8 };
    const size_t work = (size_t)op->rows * op->columns * op->depth;
    return op->source == AE_FROM_COUNT_LOSS || (op->source == AE_FROM_SPARSE_PRODUCT && op->transpose_a)
               ? ae_min(ae_divide_up(work, workers * LEAST_WORK), MOST_TILES)
               : 1;
}

ae_tile_shape ae_cpu_tile(const ae_microkernel *microkernel, size_t workers, const ae_record *op) {
    /* Workers that marked side by side would fight for the same cache lines. */
    if (op->source == AE_FROM_MARKS || op->source == AE_FROM_TRANSPOSITION)
        return (ae_tile_shape){op->rows, ae_round_up(op->columns, AE_STRIP)};
    return op->source == AE_FROM_PRODUCT ? product_tile(microkernel, workers, op)
                                         : element_tile(workers * tiles_a_worker(workers, op), op);
}
