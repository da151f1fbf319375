/* The short way through a 32 x 32 tile of a forward or backward product.
 *
 * At a small batch a step is a chain of these, each waiting for the one before. So weights that are already
 * written are loaded into registers during the wait, and the epilogue's addresses and random numbers are
 * worked out while the other loads are in flight. Each warp takes an eighth of the sum, and each work item
 * finishes one vector. */

#define SMALL_PORTS 2 /* an op with more takes the general way */

INLINE bool is_small_tile(local const tile_descriptor *work) {
    local const ae_record *op = &work->op;
    const uint kind = op->epilogue.kind;
    return op->source == AE_FROM_PRODUCT && work->tile.rows == BLOCK_SIDE && !op->transpose_a &&
           (kind == AE_ACTIVATE || kind == AE_ACTIVATION_GRADIENT || kind == AE_LOSS_GRADIENT) &&
           op->inputs <= SMALL_PORTS && op->outputs <= SMALL_PORTS;
}

typedef struct {
    ae_epilogue epilogue;
    float4 draw, in[SMALL_PORTS];
    int live; /* how many of the vector's values are not zeroed */
    /* Null where there is nothing to store. */
    global float *to[SMALL_PORTS];
    global element *to_packed[SMALL_PORTS];
} small_epilogue;

INLINE small_epilogue open_small_epilogue(local const tile_descriptor *work, local const buffers *all,
                                          global element *operands) {
    local const ae_record *op = &work->op;
    const uint item = item_number(), row = work->tile.row + item / 8,
               column = work->tile.column + item % 8 * 4;
    const bool inside = row < op->rows && column < op->columns;
    const ae_step step = work->step;
    small_epilogue self = {op->epilogue};
    UNROLL for (uint port = 0; port < SMALL_PORTS; port++) {
        if (inside && port < op->inputs)
            self.in[port] = load(at(locate(all, op->in[port]), row, column));
    }
    UNROLL for (uint port = 0; port < SMALL_PORTS; port++) {
        self.to[port] = inside && port < op->outputs ? at(locate(all, op->out[port]), row, column) : 0;
        self.to_packed[port] =
            inside && op->out[port].packed ? packed_at(operands, op->out[port], row, column) : 0;
    }
    self.draw = draw_for(AE_ACTIVATE, &self.epilogue, &step, row, column);
    self.live = row < step.rows || !op->batched ? (int)(op->columns - column) : 0;
    return self;
}

INLINE void finish_small_tile(const small_epilogue *self, local const float *scratch) {
    const uint item = item_number();
    const float4 sum = add_partial_sums(scratch + item / 8 * WARP_PITCH + item % 8 * 4, WARPS, WARP_FLOATS);
    const ae_step unused = {0};
    float4 out[AE_PORTS];
    if (self->epilogue.kind == AE_ACTIVATION_GRADIENT)
        apply_epilogue(AE_ACTIVATION_GRADIENT, &self->epilogue, &unused, sum, 0, self->in, out);
    else if (self->epilogue.kind == AE_LOSS_GRADIENT)
        apply_epilogue(AE_LOSS_GRADIENT, &self->epilogue, &unused, sum, 0, self->in, out);
    else
        apply_epilogue(AE_ACTIVATE, &self->epilogue, &unused, sum, self->draw, self->in, out);
    UNROLL for (uint port = 0; port < SMALL_PORTS; port++) {
        out[port] = LANE_NUMBERS < self->live ? out[port] : (float4)0;
        if (self->to_packed[port])
            store_packed(self->to_packed[port], out[port]);
        if (self->to[port])
            store(self->to[port], out[port]);
    }
}

#if TF32 || BF16

/* Returns false if the group must leave. */
INLINE bool run_small_tile(const turn *now, bool b_along, local const buffers *all, global element *operands,
                           local float *scratch) {
    local const tile_descriptor *work = now->work;
    const product job = open_product(&work->op, work->tile, operands, true, b_along);
    const uint warp = item_number() / WARP_SIZE, lane = item_number() % WARP_SIZE,
               b_skip = WARPS * job.b.step_pitch;
    global const element *a = block_at(job.a, false, 0, warp) + lane_start(true, lane),
                         *b = block_at(job.b, false, 0, warp) + lane_start(b_along, lane);
    const int steps = (job.steps + WARPS - 1 - warp) / WARPS, held = MOST_SLICES / SLICES;
    const bool b_is_early = work->is_early[1];
    slice_words a_words[MOST_SLICES] = {{{0}}}, b_words[MOST_SLICES] = {{{0}}};
    if (b_is_early)
        load_slices(b_words, MOST_SLICES, b, b_along, b_skip, steps);
    if (!await_tile(now))
        return false;
    load_slices(a_words, MOST_SLICES, a, true, WARPS, steps);
    if (!b_is_early)
        load_slices(b_words, MOST_SLICES, b, b_along, b_skip, steps);
    const small_epilogue epilogue = open_small_epilogue(work, all, operands);
    float sums[4][8] = {{0}};
    add_slices(sums, MOST_SLICES, a_words, true, b_words, b_along, steps);
    a += held * WARPS * BLOCK_VALUES;
    b += (size_t)held * b_skip * BLOCK_VALUES;
    add_steps(sums, a, true, WARPS, b, b_along, b_skip, steps - held);
    store_sums(sums, scratch + warp * WARP_FLOATS);
    barrier(CLK_LOCAL_MEM_FENCE);
    finish_small_tile(&epilogue, scratch);
    announce_tile(now);
    return true;
}

#endif
