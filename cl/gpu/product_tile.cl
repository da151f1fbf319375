/* A tile of a product, of at most one block of sums for each warp. The warps leave partial sums in local
 * memory, and the epilogue adds those up in a fixed order. */

INLINE void multiply_oriented(local const tile_descriptor *work, ae_tile tile, global element *operands,
                              bool a_along, bool b_along, local float *scratch) {
    const product job = open_product(&work->op, tile, operands, a_along, b_along);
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

INLINE void start_product(local const tile_descriptor *work, global element *operands, local float *scratch) {
    local const ae_record *op = &work->op;
    const ae_tile tile = work->tile;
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
}

INLINE float4 product_at(ae_tile tile, uint row, uint column, local const float *scratch) {
    const uint across = tile.columns / BLOCK_SIDE, blocks = tile.rows / BLOCK_SIDE * across;
    return add_partial_sums(scratch + (row / BLOCK_SIDE * across + column / BLOCK_SIDE) * WARP_FLOATS +
                                row % BLOCK_SIDE * WARP_PITCH + column % BLOCK_SIDE,
                            WARPS >> (31 - clz(blocks)), blocks * WARP_FLOATS);
}

#define ROWS_AT_ONCE 4

/* Loads several rows before it stores any. The constant counts of ports spare tests. */
INLINE void finish_rows(uint kind, local const tile_descriptor *work, ports self, global element *operands,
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
                finish_vector(kind, &work->op, &self, operands, tile.row + row, tile.column + share.column,
                              product_at(tile, row, share.column, scratch), in[i]);
        }
    }
}

INLINE void finish_each_row(local const tile_descriptor *work, ports self, global element *operands,
                            local const float *scratch) {
    const ae_tile tile = work->tile;
    const tile_share share = share_of(tile, self.rows, self.columns);
    _Pragma("unroll 1") for (int row = share.first; row < share.end; row += share.skip) {
        float4 in[AE_PORTS];
        fetch_inputs(&self, tile.row + row, tile.column + share.column, in);
        finish_vector(self.epilogue.kind, &work->op, &self, operands, tile.row + row,
                      tile.column + share.column, product_at(tile, row, share.column, scratch), in);
    }
}

/* The common epilogues get a loop of their own, with several loads in flight. */
INLINE void finish_product(local const tile_descriptor *work, local const buffers *all,
                           global element *operands, local const float *scratch) {
    const ae_epilogue epilogue = work->op.epilogue;
#define PORTS open_ports(&work->op, all, &work->step)
    if (IS(EPILOGUES, epilogue.kind, AE_ADAM_UPDATE))
        finish_rows(AE_ADAM_UPDATE, work, PORTS, operands, scratch);
    else if (IS(EPILOGUES, epilogue.kind, AE_MOMENTUM_UPDATE))
        finish_rows(AE_MOMENTUM_UPDATE, work, PORTS, operands, scratch);
    else if (IS(EPILOGUES, epilogue.kind, AE_ACTIVATION_GRADIENT))
        finish_rows(AE_ACTIVATION_GRADIENT, work, PORTS, operands, scratch);
    else if (epilogue.kind == AE_ACTIVATE && epilogue.draw == AE_NO_DRAW)
        finish_rows(AE_ACTIVATE, work, PORTS, operands, scratch);
    else if (IS(EPILOGUES, epilogue.kind, AE_LOSS_GRADIENT))
        finish_rows(AE_LOSS_GRADIENT, work, PORTS, operands, scratch);
    else
        finish_each_row(work, PORTS, operands, scratch);
#undef PORTS
}
