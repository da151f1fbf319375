/* One tile of any op on one group of 256 work items.
 *
 * Products and column sums leave partial sums in local memory. The epilogue adds
 * those up in a fixed order, four columns to a work item, so that its loads and stores are whole lines. */

#define GROUP_SIZE 256
#define SCRATCH_FLOATS (TF32 || BF16 ? STAGES * STAGE_WORDS : GROUP_SIZE / 32 * WARP_FLOATS)

/* All that a group knows of a tile. */
typedef struct {
    ae_record op;
    ae_step step;
    ae_tile tile, following; /* the second is the group's next */
    ae_wait waits[AE_MOST_WAITS];
} brief;

INLINE void multiply_oriented(local const brief *work, global element *shadows, bool a_along, bool b_along,
                              local float *scratch) {
    local const ae_record *op = &work->op;
    const ae_tile tile = work->tile;
    /* Only gradients have a second term, and knowing that saves the others its registers. */
    const product job = {open_operand(shadows, op->a, a_along, tile.row, op->rows),
                         open_operand(shadows, op->b, b_along, tile.column, op->columns),
                         a_along ? 1 : op->terms, divide_up(op->depth, AE_BLOCK_SIDE)};
    /* These counts are powers of two. */
    const uint warp = item_number() / 32, across = tile.columns / AE_BLOCK_SIDE,
               blocks = tile.rows / AE_BLOCK_SIDE * across;
    const uint block = warp & (blocks - 1), block_bits = 31 - clz(blocks);
    const uint2 corner = (uint2)(block >> (across - 1), block & (across - 1));
#if TF32 || BF16
    /* A short sum is over before staging pays. */
    if (tile.rows == STAGED_ROW_BLOCKS * AE_BLOCK_SIDE && job.steps > 8) {
        multiply_staged(&job, a_along, b_along, corner, (local uint *)scratch, scratch + warp * WARP_FLOATS);
        return;
    }
#endif
    multiply_direct(&job, a_along, b_along, corner, warp >> block_bits, 3 - block_bits,
                    scratch + warp * WARP_FLOATS);
}

/* Leaves the partial sums of the sources that have any. */
INLINE void start_tile(local const brief *work, local const buffers *all, global element *shadows,
                       local float *scratch) {
    local const ae_record *op = &work->op;
    const ae_tile tile = work->tile;
    const uint item = item_number();
    if (op->source == AE_FROM_PRODUCT) {
        if (op->transpose_a)
            multiply_oriented(work, shadows, false, false, scratch);
        else if (op->transpose_b)
            multiply_oriented(work, shadows, true, true, scratch);
        else
            multiply_oriented(work, shadows, true, false, scratch);
    } else if (op->source == AE_FROM_COLUMN_SUM) {
        const uint quad_bits = 29 - clz(tile.columns), column = tile.column + (item * 4 & (tile.columns - 1));
        ((local float4 *)scratch)[item] =
            column < op->columns ? sum_columns(op, all, column, item >> quad_bits, GROUP_SIZE >> quad_bits)
                                 : (float4)0;
    } else if (op->source == AE_FROM_ROW_ERROR) {
        const uint row = tile.row + item / 32;
        scratch[item / 32 * WARP_PITCH + item % 32] =
            row < op->rows ? sum_row_error(op, all, row, item % 32, 32) : 0;
    }
}

/* `count` is 1, 2, 4 or 8. */
INLINE float4 add_partial_sums(local const float *first, uint count, uint pitch) {
#define PART(i) (*(local const float4 *)(first + (i) * pitch))
    if (count == 1)
        return PART(0);
    if (count == 2)
        return PART(0) + PART(1);
    const float4 four = (PART(0) + PART(1)) + (PART(2) + PART(3));
    return count == 4 ? four : four + ((PART(4) + PART(5)) + (PART(6) + PART(7)));
#undef PART
}

INLINE float4 sum_at(local const brief *work, local const buffers *all, const ports *self, ae_tile tile,
                     bool is_product, uint row, uint column, local const float *scratch) {
    const uint source = is_product ? AE_FROM_PRODUCT : work->op.source;
    if (source == AE_FROM_COLUMN_SUM) {
        float4 sum = 0;
        _Pragma("unroll 1") for (uint i = 0; i < 4 * GROUP_SIZE; i += 8 * tile.columns) {
            sum += add_partial_sums(scratch + i + column, 8, tile.columns);
        }
        return sum;
    }
    if (source != AE_FROM_PRODUCT)
        return read_source(source, source_row(&work->op, all, &self->step, tile.row + row),
                           tile.column + column);
    const uint across = tile.columns / AE_BLOCK_SIDE, blocks = tile.rows / AE_BLOCK_SIDE * across;
    return add_partial_sums(scratch + (row / AE_BLOCK_SIDE * across + column / AE_BLOCK_SIDE) * WARP_FLOATS +
                                row % AE_BLOCK_SIDE * WARP_PITCH + column % AE_BLOCK_SIDE,
                            GROUP_SIZE / 32 >> (31 - clz(blocks)), blocks * WARP_FLOATS);
}

#define MOST_BATCH 8

/* A work item keeps its column and goes down the tile, loading `batch` rows before it stores any. */
INLINE void finish_rows(uint kind, uint batch, bool is_product, local const brief *work,
                        local const buffers *all, global element *shadows, local const float *scratch) {
    const ae_tile tile = work->tile;
    ports self = open_ports(&work->op, all, &work->step);
    /* Constant counts spare the tests of them. */
    if (kind >= AE_MOMENTUM && batch > 1)
        self.inputs = self.outputs = kind == AE_ADAM ? 3 : 2;
    if (kind < AE_MOMENTUM && batch > 1) {
        self.inputs = kind == AE_ACTIVATE ? min(self.inputs, 2u) : kind == AE_SCALE ? 2 : kind == AE_DERIVE;
        self.outputs = kind == AE_ACTIVATE ? min(self.outputs, 2u) : 1;
    }
    const uint quad_bits = 29 - clz(tile.columns), skip = GROUP_SIZE >> quad_bits;
    const uint column = item_number() * 4 & (tile.columns - 1);
    const int rows =
        tile.column + column < self.columns ? min((int)tile.rows, (int)(self.rows - tile.row)) : 0;
    _Pragma("unroll 1") for (int first = item_number() >> quad_bits; first < rows; first += batch * skip) {
        float4 in[MOST_BATCH][AE_PORTS] = {{0}}, sums[MOST_BATCH] = {0}, out[AE_PORTS];
        /* Gathered rows are two loads away, so all the first loads go before any second. */
        global const float *from[MOST_BATCH] = {0};
        const bool gathers = batch > 1 && !is_product;
        UNROLL for (uint i = 0; i < MOST_BATCH; i++) {
            if (gathers && i < batch)
                from[i] = source_row(&work->op, all, &self.step, tile.row + first + i * skip);
        }
        UNROLL for (uint i = 0; i < MOST_BATCH; i++) {
            if (gathers && i < batch)
                sums[i] = read_source(kind == AE_SCALE ? AE_FROM_BYTE_ROWS : AE_FROM_ROWS, from[i],
                                      tile.column + column);
        }
        UNROLL for (uint i = 0; i < MOST_BATCH; i++) {
            const int row = first + i * skip;
            if (i < batch && row < rows) {
                fetch_inputs(&self, tile.row + row, tile.column + column, in[i]);
                if (!is_product && !gathers)
                    sums[i] = sum_at(work, all, &self, tile, false, row, column, scratch);
            }
        }
        UNROLL for (uint i = 0; i < MOST_BATCH; i++) {
            const int row = first + i * skip;
            if (i >= batch || row >= rows)
                continue;
            finish(kind, &self, tile.row + row, tile.column + column,
                   is_product ? sum_at(work, all, &self, tile, true, row, column, scratch) : sums[i], in[i],
                   out);
            UNROLL for (uint port = 0; port < 2; port++) {
                const ae_place place = work->op.out[port];
                if ((port == 0 || kind == AE_ACTIVATE) && place.shadow)
                    store_shadow(shadow_at(shadows, place, tile.row + row, tile.column + column), out[port]);
            }
        }
    }
}

/* The common epilogues get a loop of their own, with several loads in flight. */
INLINE void finish_tile(local const brief *work, local const buffers *all, global element *shadows,
                        local const float *scratch) {
    const ae_tile tile = work->tile;
    const ae_math math = work->op.math;
    const uint source = work->op.source, row = tile.row + item_number();
    if (source == AE_FROM_ROW_ERROR) {
        if (item_number() < tile.rows && row < work->step.rows)
            locate(all, work->op.out[0]).start[work->step.first_row + row] =
                add_lanes(add_partial_sums(scratch + item_number() * WARP_PITCH, 8, 4));
    } else if (source == AE_FROM_PRODUCT && math.epilogue == AE_ADAM) {
        finish_rows(AE_ADAM, MOST_BATCH, true, work, all, shadows, scratch);
    } else if (source == AE_FROM_PRODUCT && math.epilogue == AE_MOMENTUM) {
        finish_rows(AE_MOMENTUM, 4, true, work, all, shadows, scratch);
    } else if (source == AE_FROM_PRODUCT && math.epilogue == AE_DERIVE) {
        finish_rows(AE_DERIVE, 4, true, work, all, shadows, scratch);
    } else if (source == AE_FROM_PRODUCT && math.epilogue == AE_ACTIVATE && !draws_numbers(&math)) {
        finish_rows(AE_ACTIVATE, 4, true, work, all, shadows, scratch);
    } else if (source == AE_FROM_BYTE_ROWS && math.epilogue == AE_SCALE) {
        finish_rows(AE_SCALE, 4, false, work, all, shadows, scratch);
    } else if (source == AE_FROM_ROWS && math.epilogue == AE_STORE) {
        finish_rows(AE_STORE, 4, false, work, all, shadows, scratch);
    } else {
        finish_rows(math.epilogue, 1, false, work, all, shadows, scratch);
    }
}
