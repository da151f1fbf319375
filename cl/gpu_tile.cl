/* One tile of any op on one group of 256 work items.
 *
 * Products and column sums leave partial sums in local memory, as blocks of WARP_FLOATS. The epilogue adds
 * those up in a fixed order, four columns to a work item, so that its loads and stores are whole lines. */

#define GROUP_SIZE 256
#define SCRATCH_FLOATS (TF32 || BF16 ? STAGES * STAGE_WORDS : GROUP_SIZE / 32 * WARP_FLOATS)

/* All that a group knows of its tile. It is copied to local memory before the tile's wait. */
typedef struct {
    ae_record op;
    ae_task task;
    ae_step step;
} brief;

#if BF16
INLINE void store_shadow(global ushort *address, float4 value) {
    uint2 words;
    __asm__("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(words.x) : "f"(value.y), "f"(value.x));
    __asm__("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(words.y) : "f"(value.w), "f"(value.z));
    *(global uint2 *)address = words;
}

kernel void refresh_shadow(global const float *buffer, uint offset, uint vectors, global ushort *shadows, uint place) {
    const size_t i = get_global_id(0);
    if (i < vectors)
        store_shadow(shadows + (size_t)place * AE_ROW_ALIGN + 4 * i, load(buffer + offset + 4 * i));
}
#endif

INLINE operand open_operand(const buffers *all, global ushort *shadows, ae_place place, uint shadow, bool along,
                            uint lines, uint first) {
#if BF16
    const operand whole = {shadows + (size_t)shadow * AE_ROW_ALIGN, place.stride, lines};
#else
    const operand whole = {locate(all, place).start, place.stride, lines};
#endif
    return from_line(whole, along, first);
}

INLINE void multiply_oriented(local const brief *work, const buffers *all, global ushort *shadows, ae_tile tile,
                              bool a_along, bool b_along, local float *scratch) {
    local const ae_record *op = &work->op;
    /* Only gradients have a second term, and knowing that saves the others its registers. */
    product job = {.terms = a_along ? 1 : op->terms, .depth = op->depth};
    UNROLL for (uint term = 0; term < 2; term++) {
        job.a[term] = open_operand(all, shadows, op->a[term], work->task.shadows.a[term], a_along, op->rows, tile.row);
        job.b[term] = open_operand(all, shadows, op->b[term], work->task.shadows.b[term], b_along, op->columns, tile.column);
    }
    /* These counts are powers of two. */
    const uint warp = get_local_id(0) / 32, across = tile.columns / WARP_SIDE, blocks = tile.rows / WARP_SIDE * across;
    const uint block = warp & (blocks - 1), block_bits = 31 - clz(blocks);
    const uint2 corner = WARP_SIDE * (uint2)(block >> (across - 1), block & (across - 1));
#if (TF32 || BF16) && !defined(NO_STAGE)
    if (tile.rows == STAGED_ROWS) {
        multiply_staged(&job, a_along, b_along, corner, (local uint *)scratch, scratch + warp * WARP_FLOATS);
        return;
    }
#endif
    multiply_direct(&job, a_along, b_along, corner, warp >> block_bits, GROUP_SIZE / 32 >> block_bits, scratch + warp * WARP_FLOATS);
}

/* Leaves the partial sums of the sources that have any. */
INLINE void start_tile(local const brief *work, const buffers *all, global ushort *shadows, ae_tile tile,
                       local float *scratch) {
    local const ae_record *op = &work->op;
    const uint item = get_local_id(0);
    if (op->source == AE_FROM_PRODUCT) {
        if (op->transpose_a)
            multiply_oriented(work, all, shadows, tile, false, false, scratch);
        else if (op->transpose_b)
            multiply_oriented(work, all, shadows, tile, true, true, scratch);
        else
            multiply_oriented(work, all, shadows, tile, true, false, scratch);
    } else if (op->source == AE_FROM_COLUMN_SUM) {
        const uint column = tile.column + item % 8 * 4;
        *(local float4 *)(scratch + item / 8 * WARP_PITCH + item % 8 * 4) =
            column < op->columns ? sum_columns(op, all, column, item / 8, GROUP_SIZE / 8) : (float4)0;
    } else if (op->source == AE_FROM_ROW_ERROR) {
        const uint row = tile.row + item / 32;
        scratch[item / 32 * WARP_PITCH + item % 32] = row < op->rows ? sum_row_error(op, all, row, item % 32, 32) : 0;
    }
}

INLINE float4 add_partial_sums(local const float *first, uint count, uint pitch) {
    float4 sum = *(local const float4 *)first;
    for (uint i = 1; i < count; i++)
        sum += *(local const float4 *)(first + i * pitch);
    return sum;
}

INLINE float4 sum_at(local const brief *work, const buffers *all, const ports *self, ae_tile tile, bool is_product,
                     uint row, uint column, local const float *scratch) {
    const uint source = is_product ? AE_FROM_PRODUCT : work->op.source;
    if (source == AE_FROM_COLUMN_SUM)
        return add_partial_sums(scratch + column, GROUP_SIZE / 8, WARP_PITCH);
    if (source != AE_FROM_PRODUCT)
        return read_source(source, source_row(&work->op, all, &self->step, tile.row + row), tile.column + column);
    const uint across = tile.columns / WARP_SIDE, blocks = tile.rows / WARP_SIDE * across;
    return add_partial_sums(scratch + (row / WARP_SIDE * across + column / WARP_SIDE) * WARP_FLOATS +
                                row % WARP_SIDE * WARP_PITCH + column % WARP_SIDE,
                            GROUP_SIZE / 32 >> (31 - clz(blocks)), blocks * WARP_FLOATS);
}

/* A work item keeps its column and goes down the tile, loading `batch` rows before it stores any. */
INLINE void finish_rows(uint kind, uint batch, bool is_product, local const brief *work, const buffers *all,
                        global ushort *shadows, ae_tile tile, local const float *scratch) {
    ports self = open_ports(&work->op, all, &work->step);
    if (batch > 1)
        self.inputs = kind == AE_ADAM ? 3 : kind == AE_DERIVE ? 1 : kind == AE_ACTIVATE ? min(self.inputs, 2u) : 2;
    if (batch > 1)
        self.outputs = kind == AE_ACTIVATE ? min(self.outputs, 2u) : kind == AE_SCALE ? 1 : self.inputs;
    const uint quad_bits = 29 - clz(tile.columns), skip = GROUP_SIZE >> quad_bits;
    const uint column = get_local_id(0) * 4 & (tile.columns - 1);
    const int rows = tile.column + column < self.columns ? min((int)tile.rows, (int)(self.rows - tile.row)) : 0;
    for (int first = get_local_id(0) >> quad_bits; first < rows; first += batch * skip) {
        float4 in[4][AE_PORTS], sums[4], out[AE_PORTS];
        UNROLL for (uint i = 0; i < 4; i++) {
            const int row = first + i * skip;
            if (i < batch && row < rows) {
                fetch_inputs(&self, tile.row + row, tile.column + column, in[i]);
                if (!is_product)
                    sums[i] = sum_at(work, all, &self, tile, false, row, column, scratch);
            }
        }
        UNROLL for (uint i = 0; i < 4; i++) {
            const int row = first + i * skip;
            if (i >= batch || row >= rows)
                continue;
            finish(kind, &self, tile.row + row, tile.column + column,
                   is_product ? sum_at(work, all, &self, tile, true, row, column, scratch) : sums[i], in[i], out);
#if BF16
            UNROLL for (uint port = 0; port < 2; port++) {
                const size_t place = work->task.shadows.out[port];
                if (port < self.outputs && place)
                    store_shadow(shadows + place * AE_ROW_ALIGN + (size_t)(tile.row + row) * self.out[port].stride + tile.column + column, out[port]);
            }
#endif
        }
    }
}

/* The epilogues of large tiles get a loop of their own, with several loads in flight. */
INLINE void finish_tile(local const brief *work, const buffers *all, global ushort *shadows, ae_tile tile,
                        local const float *scratch) {
    const ae_math math = work->op.math;
    const uint source = work->op.source, row = tile.row + get_local_id(0);
    if (source == AE_FROM_ROW_ERROR) {
        if (get_local_id(0) < tile.rows && row < work->step.rows)
            locate(all, work->op.out[0]).start[work->step.first_row + row] =
                add_lanes(add_partial_sums(scratch + get_local_id(0) * WARP_PITCH, 8, 4));
    } else if (source == AE_FROM_PRODUCT && math.epilogue == AE_ADAM) {
        finish_rows(AE_ADAM, 4, true, work, all, shadows, tile, scratch);
    } else if (source == AE_FROM_PRODUCT && math.epilogue == AE_MOMENTUM) {
        finish_rows(AE_MOMENTUM, 4, true, work, all, shadows, tile, scratch);
    } else if (source == AE_FROM_PRODUCT && math.epilogue == AE_DERIVE) {
        finish_rows(AE_DERIVE, 4, true, work, all, shadows, tile, scratch);
    } else if (source == AE_FROM_PRODUCT && math.epilogue == AE_ACTIVATE && tile.rows > 32 && !draws_numbers(&math)) {
        finish_rows(AE_ACTIVATE, 4, true, work, all, shadows, tile, scratch);
    } else if (source == AE_FROM_BYTE_ROWS && math.epilogue == AE_SCALE && tile.rows > 8) {
        finish_rows(AE_SCALE, 4, false, work, all, shadows, tile, scratch);
    } else {
        finish_rows(math.epilogue, 1, false, work, all, shadows, tile, scratch);
    }
}
