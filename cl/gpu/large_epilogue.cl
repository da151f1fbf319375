/* The epilogue of a large tile, whose sums lie row after row in local memory.
 *
 * The group goes through them a wide block at a time. A work item takes one vector in each of four rows, and
 * loads the next block's inputs before it works on this one's. */

#define VECTORS_A_BLOCK (BLOCK_VALUES / 4 / GROUP_SIZE)
#define ROW_SKIP (WIDE_BLOCK_SIDE / VECTORS_A_BLOCK)

/* The padding lets the tensor cores' sums be stored without bank conflicts. */
#define SUMS_PADDING 8

INLINE uint sums_pitch(uint columns) {
    return columns + SUMS_PADDING;
}

/* A work item's way through the blocks. Rows and columns are the op's. */
typedef struct {
    uint row, column, first_column, end_row, end_column;
} block_cursor;

INLINE block_cursor next_block(block_cursor place) {
    place.column += WIDE_BLOCK_SIDE;
    if (place.column >= place.end_column) {
        place.column = place.first_column;
        place.row += WIDE_BLOCK_SIDE;
    }
    return place;
}

INLINE void fetch_block(const ports *self, block_cursor place, float4 (*in)[AE_PORTS]) {
    UNROLL for (uint i = 0; i < VECTORS_A_BLOCK; i++) {
        const uint row = place.row + i * ROW_SKIP;
        UNROLL for (uint port = 0; port < AE_PORTS; port++) {
            in[i][port] = port < self->inputs && row < place.end_row
                              ? load(at(self->in[port], row, place.column))
                              : (float4)0;
        }
    }
}

/* All four vectors are computed before any is stored, with no branch between them, so that their long chains
 * overlap. */
INLINE void finish_block(uint kind, local const tile_descriptor *work, const ports *self,
                         global element *operands, block_cursor place, local const float *sums,
                         float4 (*in)[AE_PORTS]) {
    float4 out[VECTORS_A_BLOCK][AE_PORTS];
    UNROLL for (uint i = 0; i < VECTORS_A_BLOCK; i++) {
        const float4 sum = *(local const float4 *)(sums + i * ROW_SKIP * sums_pitch(work->tile.columns));
        apply_epilogue(kind, &self->epilogue, &self->step, sum, 0, in[i], out[i]);
    }
    if (place.column + 4 > self->columns || place.row + WIDE_BLOCK_SIDE - ROW_SKIP >= self->live_rows) {
        UNROLL for (uint i = 0; i < VECTORS_A_BLOCK * AE_PORTS; i++) {
            const int live = place.row + i / AE_PORTS * ROW_SKIP < self->live_rows
                                 ? (int)(self->columns - place.column)
                                 : 0;
            out[i / AE_PORTS][i % AE_PORTS] =
                LANE_NUMBERS < live ? out[i / AE_PORTS][i % AE_PORTS] : (float4)0;
        }
    }
    UNROLL for (uint port = 0; port < AE_PORTS; port++) {
        if (port >= self->outputs)
            continue;
        const ae_place copy = work->op.out[port];
        global element *packed = packed_at(operands, copy, place.row, place.column);
        UNROLL for (uint i = 0; i < VECTORS_A_BLOCK; i++) {
            const bool inside = place.row + i * ROW_SKIP < place.end_row;
            if (inside && port < (is_update(kind) ? 1 : PACKED_PORTS) && copy.packed)
                store_packed(packed + i * ROW_SKIP * WIDE_BLOCK_SIDE, out[i][port]);
            if (inside)
                store(at(self->out[port], place.row + i * ROW_SKIP, place.column), out[i][port]);
        }
    }
}

/* `sums` is placed so that the op's row and column index it. */
INLINE void finish_blocks(uint kind, uint outputs, local const tile_descriptor *work, ports self,
                          global element *operands, block_cursor place, local const float *sums) {
    self.inputs = is_update(kind) ? most_inputs(kind) : min(self.inputs, most_inputs(kind));
    self.outputs = outputs;
    float4 in[VECTORS_A_BLOCK][AE_PORTS], following[VECTORS_A_BLOCK][AE_PORTS];
    fetch_block(&self, place, following);
    _Pragma("unroll 1") for (; place.row < place.end_row; place = next_block(place)) {
        UNROLL for (uint i = 0; i < VECTORS_A_BLOCK * AE_PORTS; i++) {
            in[i / AE_PORTS][i % AE_PORTS] = following[i / AE_PORTS][i % AE_PORTS];
        }
        fetch_block(&self, next_block(place), following);
        finish_block(kind, work, &self, operands, place,
                     sums + (place.row * sums_pitch(work->tile.columns) + place.column), in);
    }
}

INLINE void finish_each_vector(local const tile_descriptor *work, ports self, global element *operands,
                               block_cursor place, local const float *sums) {
    _Pragma("unroll 1") for (uint row = place.row; row < place.end_row; row += ROW_SKIP) {
        _Pragma("unroll 1") for (uint column = place.column; column < place.end_column;
                                 column += WIDE_BLOCK_SIDE) {
            float4 in[AE_PORTS];
            fetch_inputs(&self, row, column, in);
            finish_vector(self.epilogue.kind, &work->op, &self, operands, row, column,
                          *(local const float4 *)(sums + (row * sums_pitch(work->tile.columns) + column)),
                          in);
        }
    }
}

/* Adds the biases and finds the maxima, of chunks that are WARP_COLUMNS long. A warp takes one at a time. */
INLINE void finish_with_maxima(local const tile_descriptor *work, local const buffers *all,
                               local const float *sums, uint first_row, uint end_row) {
    local const ae_record *op = &work->op;
    const matrix net_inputs = locate(all, op->out[0]), maxima = locate(all, op->out[1]);
    const uint chunks = work->tile.columns / WARP_COLUMNS, warp = item_number() / WARP_SIZE,
               start = work->tile.column + warp % chunks * WARP_COLUMNS,
               column = start + item_number() % WARP_SIZE * 4, pitch = sums_pitch(work->tile.columns),
               live_rows = op->batched ? work->step.rows : op->rows;
    const int live = (int)(op->columns - column);
    const float4 bias = live > 0 ? load(locate(all, op->in[0]).start + column) : (float4)0;
    _Pragma("unroll 4") for (uint row = first_row + warp / chunks; row < end_row; row += WARPS / chunks) {
        const float4 sum = *(local const float4 *)(sums + (row * pitch + column)),
                     value = LANE_NUMBERS < (row < live_rows ? live : 0) ? sum + bias : (float4)0;
        const float largest = largest_lane(value);
        uint most = largest > 0 ? as_uint(largest) : 0;
        __asm__ volatile("redux.sync.max.u32 %0, %0, -1;" : "+r"(most));
        if (live > 0)
            store(at(net_inputs, row, column), value);
        if (live > 0 && column == start)
            *at(maxima, row, start / WARP_COLUMNS) = as_float(most);
    }
}

INLINE ports with_activation(ports self, uint activation) {
    self.epilogue.activation = activation;
    return self;
}

/* Finishes `rows` of the tile's rows from `first` on, which `sums` holds. */
INLINE void finish_large_tile(local const tile_descriptor *work, local const buffers *all,
                              global element *operands, local const float *sums, uint first, uint rows) {
    local const ae_record *op = &work->op;
    const ae_tile tile = work->tile;
    const uint column = tile.column + item_number() * 4 % WIDE_BLOCK_SIDE, kind = op->epilogue.kind;
    const block_cursor place = {tile.row + first + item_number() * 4 / WIDE_BLOCK_SIDE, column, column,
                                min(tile.row + first + rows, op->rows),
                                min(tile.column + tile.columns, op->columns)};
    const bool logistic = op->epilogue.activation == AE_LOGISTIC;
    sums -= (tile.row + first) * sums_pitch(tile.columns) + tile.column;
    if (HAS(SOURCES, AE_FROM_CHUNK_MAXIMA) && op->finds_maxima) {
        finish_with_maxima(work, all, sums, tile.row + first, place.end_row);
        return;
    }
    if (column >= op->columns)
        return;
#define PORTS open_ports(op, all, &work->step)
    if (IS(EPILOGUES, kind, AE_ADAM_UPDATE))
        finish_blocks(AE_ADAM_UPDATE, 3, work, PORTS, operands, place, sums);
    else if (IS(EPILOGUES, kind, AE_MOMENTUM_UPDATE))
        finish_blocks(AE_MOMENTUM_UPDATE, 2, work, PORTS, operands, place, sums);
    else if (IS(EPILOGUES, kind, AE_ACTIVATION_GRADIENT))
        finish_blocks(AE_ACTIVATION_GRADIENT, 1, work, PORTS, operands, place, sums);
    else if (kind == AE_ACTIVATE && op->outputs == 1 && logistic)
        finish_blocks(AE_ACTIVATE, 1, work, with_activation(PORTS, AE_LOGISTIC), operands, place, sums);
    else if (kind == AE_ACTIVATE && op->outputs == 1)
        finish_blocks(AE_ACTIVATE, 1, work, PORTS, operands, place, sums);
    else if (IS(EPILOGUES, kind, AE_LOSS_GRADIENT))
        finish_blocks(AE_LOSS_GRADIENT, 2, work, PORTS, operands, place, sums);
    else
        finish_each_vector(work, PORTS, operands, place, sums);
#undef PORTS
}
