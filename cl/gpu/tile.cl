/* One tile of any op but a product, on one group, and what the tiles of products share with it.
 *
 * Sums of rows or columns leave partial sums in local memory. The epilogue adds those up in a fixed order,
 * four columns to a work item, so that its loads and stores are whole lines. */

/* Leaves the partial sums of the sources that have any. */
INLINE void start_tile(local const tile_descriptor *work, local const buffers *all, local float *scratch) {
    local const ae_record *op = &work->op;
    const ae_tile tile = work->tile;
    const uint item = item_number();
    if (op->source == AE_FROM_COLUMN_SUM) {
        const uint quad_bits = 29 - clz(tile.columns), column = tile.column + (item * 4 & (tile.columns - 1));
        ((local float4 *)scratch)[item] =
            column < op->columns ? sum_columns(op, all, column, item >> quad_bits, GROUP_SIZE >> quad_bits)
                                 : (float4)0;
    } else if (op->source == AE_FROM_ROW_ERROR) {
        const uint row = tile.row + item / WARP_SIZE;
        scratch[item / WARP_SIZE * WARP_PITCH + item % WARP_SIZE] =
            row < op->rows ? sum_row_error(op, all, row, item % WARP_SIZE, WARP_SIZE) : 0;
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

INLINE float4 column_sum_at(ae_tile tile, uint column, local const float *scratch) {
    float4 sum = 0;
    _Pragma("unroll 1") for (uint i = 0; i < 4 * GROUP_SIZE; i += 8 * tile.columns) {
        sum += add_partial_sums(scratch + i + column, 8, tile.columns);
    }
    return sum;
}

INLINE float row_sum_at(ae_tile tile, uint reduction, uint row, local const float *scratch) {
    const uint parts = GROUP_SIZE / tile.rows;
    float sum = scratch[row * parts];
    for (uint i = 1; i < parts; i++)
        sum = join_parts(reduction, sum, scratch[row * parts + i]);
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
            finish_vector(kind, &work->op, &self, operands, tile.row + row, column, values[i], scaling);
    }
}

INLINE void finish_any(local const tile_descriptor *work, local const buffers *all, ports self,
                       global element *operands, local const float *scratch) {
    const ae_tile tile = work->tile;
    const tile_share share = share_of(tile, self.rows, self.columns);
    const uint source = work->op.source, column = tile.column + share.column;
    _Pragma("unroll 1") for (int row = share.first; row < share.end; row += share.skip) {
        if (scatters(source)) {
            scatter(&work->op, all, &self.step, tile.row + row, column);
            continue;
        }
        float4 in[AE_PORTS];
        fetch_inputs(&self, tile.row + row, column, in);
        const float4 sum = IS(SOURCES, source, AE_FROM_ROW_SUM)
                               ? (float4)row_sum_at(tile, work->op.parameters.row_sum.reduction, row, scratch)
                           : source == AE_FROM_COLUMN_SUM
                               ? column_sum_at(tile, share.column, scratch)
                               : read_any_source(&work->op, all, &self.step, source,
                                                 source_row(&work->op, all, &self.step, tile.row + row),
                                                 tile.row + row, column);
        finish_vector(self.epilogue.kind, &work->op, &self, operands, tile.row + row, column, sum, in);
    }
}

/* Gathers get a loop of their own, with several loads in flight. */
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
    } else if (source == AE_FROM_BYTE_ROWS && epilogue.kind == AE_SCALE) {
        finish_gather(AE_FROM_BYTE_ROWS, work, all, PORTS, operands);
    } else if (source == AE_FROM_ROWS && epilogue.kind == AE_STORE) {
        finish_gather(AE_FROM_ROWS, work, all, PORTS, operands);
    } else {
        finish_any(work, all, PORTS, operands, scratch);
    }
#undef PORTS
}
