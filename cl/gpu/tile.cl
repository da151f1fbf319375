/* One tile of any op on one group of 256 work items.
 *
 * Products, and sums of rows or columns, leave partial sums in local memory. The epilogue adds
 * those up in a fixed order, four columns to a work item, so that its loads and stores are whole lines. */

#define SCRATCH_FLOATS (TF32 || BF16 ? STAGES * STAGE_WORDS : WARPS * WARP_FLOATS)

/* All that a group knows of a tile. */
typedef struct {
    ae_record op;
    ae_step step;
    ae_tile tile, following; /* the second is the group's next */
    ae_wait waits[MOST_WAITS];
} tile_descriptor;

INLINE void multiply_oriented(local const tile_descriptor *work, ae_tile tile, global element *operands,
                              bool a_along, bool b_along, local float *scratch) {
    local const ae_record *op = &work->op;
    /* Only gradients have a second term, and knowing that saves the others its registers. */
    const product job = {open_operand(operands, op->a, a_along, tile.row, op->rows),
                         open_operand(operands, op->b, b_along, tile.column, op->columns),
                         a_along ? 1 : op->terms, divide_up(op->depth, BLOCK_SIDE)};
    /* These counts are powers of two. */
    const uint warp = item_number() / WARP_SIZE, across = tile.columns / BLOCK_SIDE,
               blocks = tile.rows / BLOCK_SIDE * across;
    const uint block = warp & (blocks - 1), block_bits = 31 - clz(blocks);
    const uint2 corner = (uint2)(block >> (across - 1), block & (across - 1));
#if TF32 || BF16
    /* A short sum is over before staging pays. */
    if (tile.rows == STAGED_ROW_BLOCKS * BLOCK_SIDE && job.steps > 8) {
        multiply_staged(&job, a_along, b_along, corner, (local uint *)scratch, scratch + warp * WARP_FLOATS);
        return;
    }
    multiply_direct(&job, a_along, b_along, corner, warp >> block_bits, 3 - block_bits,
                    scratch + warp * WARP_FLOATS);
#else
    multiply_fp32(&job, a_along, b_along, (uint2)(tile.rows / BLOCK_SIDE, across), corner, warp >> block_bits,
                  scratch, scratch + warp * WARP_FLOATS);
#endif
}

/* Leaves the partial sums of the sources that have any. */
INLINE void start_tile(local const tile_descriptor *work, local const buffers *all, global element *operands,
                       local float *scratch) {
    local const ae_record *op = &work->op;
    const ae_tile tile = work->tile;
    const uint item = item_number();
    if (op->source == AE_FROM_PRODUCT) {
#if TF32 || BF16
        if (op->transpose_a)
            multiply_oriented(work, tile, operands, false, false, scratch);
        else if (op->transpose_b)
            multiply_oriented(work, tile, operands, true, true, scratch);
        else
            multiply_oriented(work, tile, operands, true, false, scratch);
#else
        multiply_oriented(work, tile, operands, !op->transpose_a, op->transpose_b, scratch);
#endif
    } else if (op->source == AE_FROM_COLUMN_SUM) {
        const uint quad_bits = 29 - clz(tile.columns), column = tile.column + (item * 4 & (tile.columns - 1));
        ((local float4 *)scratch)[item] =
            column < op->columns ? sum_columns(op, all, column, item >> quad_bits, GROUP_SIZE >> quad_bits)
                                 : (float4)0;
    } else if (op->source == AE_FROM_ROW_ERROR) {
        const uint row = tile.row + item / WARP_SIZE;
        scratch[item / WARP_SIZE * WARP_PITCH + item % WARP_SIZE] =
            row < op->rows ? sum_row_error(op, all, row, item % WARP_SIZE, 32) : 0;
    } else if (IS(SOURCES, op->source, AE_FROM_ROW_SUM)) {
        const uint parts = GROUP_SIZE / tile.rows, row = tile.row + item / parts;
        const ae_step step = work->step;
        scratch[item] = row < op->rows ? sum_row(op, all, &step, row, item % parts, parts) : 0;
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

INLINE float4 product_at(ae_tile tile, uint row, uint column, local const float *scratch) {
    const uint across = tile.columns / BLOCK_SIDE, blocks = tile.rows / BLOCK_SIDE * across;
    return add_partial_sums(scratch + (row / BLOCK_SIDE * across + column / BLOCK_SIDE) * WARP_FLOATS +
                                row % BLOCK_SIDE * WARP_PITCH + column % BLOCK_SIDE,
                            WARPS >> (31 - clz(blocks)), blocks * WARP_FLOATS);
}

INLINE float4 column_sum_at(ae_tile tile, uint column, local const float *scratch) {
    float4 sum = 0;
    _Pragma("unroll 1") for (uint i = 0; i < 4 * GROUP_SIZE; i += 8 * tile.columns) {
        sum += add_partial_sums(scratch + i + column, 8, tile.columns);
    }
    return sum;
}

INLINE float row_sum_at(ae_tile tile, uint row, local const float *scratch) {
    const uint parts = GROUP_SIZE / tile.rows;
    float sum = 0;
    for (uint i = 0; i < parts; i++)
        sum += scratch[row * parts + i];
    return sum;
}

/* A work item's part of a tile: one column of vectors, in the rows first, first + skip and so on. */
typedef struct {
    int column, first, skip, end;
} tile_share;

INLINE tile_share share_of(ae_tile tile, uint rows, uint columns) {
    const uint quad_bits = 29 - clz(tile.columns), column = item_number() * 4 & (tile.columns - 1);
    return (tile_share){column, item_number() >> quad_bits, GROUP_SIZE >> quad_bits,
                        tile.column + column < columns ? min((int)tile.rows, (int)(rows - tile.row)) : 0};
}

INLINE void finish_vector(uint kind, local const tile_descriptor *work, const ports *self,
                          global element *operands, uint row, uint column, float4 sum, const float4 *in) {
    float4 out[AE_PORTS];
    finish(kind, self, row, column, sum, in, out);
    UNROLL for (uint port = 0; port < PACKED_PORTS; port++) {
        const ae_place place = work->op.out[port];
        if ((port == 0 || (port < most_outputs(kind) && !is_update(kind))) && place.packed)
            store_packed(packed_at(operands, place, row, column), out[port]);
    }
}

#define ROWS_AT_ONCE 4

/* Loads several rows before it stores any. The constant counts of ports spare tests. */
INLINE void finish_product(uint kind, local const tile_descriptor *work, ports self, global element *operands,
                           local const float *scratch) {
    const ae_tile tile = work->tile;
    const tile_share share = share_of(tile, self.rows, self.columns);
    self.inputs = is_update(kind) ? most_inputs(kind) : min(self.inputs, most_inputs(kind));
    self.outputs = kind == AE_ACTIVATE ? min(self.outputs, most_outputs(kind)) : most_outputs(kind);
    _Pragma("unroll 1") for (int first = share.first; first < share.end; first += ROWS_AT_ONCE * share.skip) {
        float4 in[ROWS_AT_ONCE][AE_PORTS] = {{0}};
        UNROLL for (int i = 0; i < ROWS_AT_ONCE; i++) {
            if (first + i * share.skip < share.end)
                fetch_inputs(&self, tile.row + first + i * share.skip, tile.column + share.column, in[i]);
        }
        UNROLL for (int i = 0; i < ROWS_AT_ONCE; i++) {
            const int row = first + i * share.skip;
            if (row < share.end)
                finish_vector(kind, work, &self, operands, tile.row + row, tile.column + share.column,
                              product_at(tile, row, share.column, scratch), in[i]);
        }
    }
}

/* Gathered rows are two loads away and in no cache, so all the first loads go before any second. */
INLINE void finish_gather(uint source, local const tile_descriptor *work, local const buffers *all,
                          ports self, global element *operands) {
    const ae_tile tile = work->tile;
    const tile_share share = share_of(tile, self.rows, self.columns);
    const uint kind = source == AE_FROM_BYTE_ROWS ? AE_SCALE : AE_STORE, column = tile.column + share.column;
    if (share.first >= share.end)
        return;
    self.inputs = most_inputs(kind);
    self.outputs = 1;
    float4 scaling[AE_PORTS], values[GATHERED_ROWS];
    global const float *from[GATHERED_ROWS];
    fetch_inputs(&self, 0, column, scaling);
    UNROLL for (int i = 0; i < GATHERED_ROWS; i++) {
        from[i] = source_row(&work->op, all, &self.step, tile.row + share.first + i * share.skip);
    }
    UNROLL for (int i = 0; i < GATHERED_ROWS; i++) {
        values[i] = read_source(source, from[i], column);
    }
    UNROLL for (int i = 0; i < GATHERED_ROWS; i++) {
        const int row = share.first + i * share.skip;
        if (row < share.end)
            finish_vector(kind, work, &self, operands, tile.row + row, column, values[i], scaling);
    }
}

INLINE void finish_any(local const tile_descriptor *work, local const buffers *all, ports self,
                       global element *operands, local const float *scratch) {
    const ae_tile tile = work->tile;
    const tile_share share = share_of(tile, self.rows, self.columns);
    const uint source = work->op.source, column = tile.column + share.column;
    _Pragma("unroll 1") for (int row = share.first; row < share.end; row += share.skip) {
        float4 in[AE_PORTS];
        fetch_inputs(&self, tile.row + row, column, in);
        const float4 sum = source == AE_FROM_PRODUCT ? product_at(tile, row, share.column, scratch)
                           : IS(SOURCES, source, AE_FROM_ROW_SUM) ? (float4)row_sum_at(tile, row, scratch)

                           : source == AE_FROM_COLUMN_SUM
                               ? column_sum_at(tile, share.column, scratch)
                               : read_any_source(&work->op, all, &self.step, source,
                                                 source_row(&work->op, all, &self.step, tile.row + row),
                                                 tile.row + row, column);
        finish_vector(self.epilogue.kind, work, &self, operands, tile.row + row, column, sum, in);
    }
}

/* The common epilogues get a loop of their own, with several loads in flight. */
INLINE void finish_tile(local const tile_descriptor *work, local const buffers *all, global element *operands,
                        local const float *scratch) {
    const ae_tile tile = work->tile;
    const ae_epilogue epilogue = work->op.epilogue;
    const uint source = work->op.source, row = tile.row + item_number();
#define PORTS open_ports(&work->op, all, &work->step)
    if (source == AE_FROM_ROW_ERROR) {
        if (item_number() < tile.rows && row < work->step.rows)
            locate(all, work->op.out[0]).start[work->step.first_row + row] =
                add_lanes(add_partial_sums(scratch + item_number() * WARP_PITCH, 8, 4));
    } else if (source == AE_FROM_PRODUCT && epilogue.kind == AE_ADAM_UPDATE) {
        finish_product(AE_ADAM_UPDATE, work, PORTS, operands, scratch);
    } else if (source == AE_FROM_PRODUCT && epilogue.kind == AE_MOMENTUM_UPDATE) {
        finish_product(AE_MOMENTUM_UPDATE, work, PORTS, operands, scratch);
    } else if (source == AE_FROM_PRODUCT && epilogue.kind == AE_ACTIVATION_GRADIENT) {
        finish_product(AE_ACTIVATION_GRADIENT, work, PORTS, operands, scratch);
    } else if (source == AE_FROM_PRODUCT && epilogue.kind == AE_ACTIVATE && epilogue.draw == AE_NO_DRAW) {
        finish_product(AE_ACTIVATE, work, PORTS, operands, scratch);
    } else if (source == AE_FROM_PRODUCT && epilogue.kind == AE_LOSS_GRADIENT) {
        finish_product(AE_LOSS_GRADIENT, work, PORTS, operands, scratch);
    } else if (source == AE_FROM_BYTE_ROWS && epilogue.kind == AE_SCALE) {
        finish_gather(AE_FROM_BYTE_ROWS, work, all, PORTS, operands);
    } else if (source == AE_FROM_ROWS && epilogue.kind == AE_STORE) {
        finish_gather(AE_FROM_ROWS, work, all, PORTS, operands);
    } else {
        finish_any(work, all, PORTS, operands, scratch);
    }
#undef PORTS
}
