/* The short way through a 32 x 32 tile of a forward or backward product.
 *
 * At a small batch a step is a chain of these, each waiting for the one before. So everything that does
 * not depend on the data, addresses and random numbers included, is worked out before the wait ends. Each
 * warp takes an eighth of the sum, and each work item finishes one vector. */

#define SMALL_PORTS 2 /* an op with more takes the general way */

typedef struct {
    bool chosen, b_along;
    global const element *a, *b;
    uint b_skip, steps;
    ae_epilogue epilogue;
    float4 draw, in[SMALL_PORTS];
    int live; /* how many of the vector's values are not zeroed */
    /* Null where there is nothing to load or store. */
    global const float *from[SMALL_PORTS];
    global float *to[SMALL_PORTS];
    global element *to_packed[SMALL_PORTS];
} small_tile;

INLINE small_tile plan_small_tile(local const tile_descriptor *work, local const buffers *all,
                                  global element *operands) {
    local const ae_record *op = &work->op;
    const ae_tile tile = work->tile;
    small_tile self = {0};
    self.epilogue = op->epilogue;
    const uint kind = self.epilogue.kind;
    self.chosen = op->source == AE_FROM_PRODUCT && tile.rows == BLOCK_SIDE && !op->transpose_a &&
                  (kind == AE_ACTIVATE || kind == AE_ACTIVATION_GRADIENT || kind == AE_LOSS_GRADIENT) &&
                  op->inputs <= SMALL_PORTS && op->outputs <= SMALL_PORTS;
    if (!self.chosen)
        return self;

    const uint item = item_number(), row = tile.row + item / 8, column = tile.column + item % 8 * 4;
#if TF32 || BF16
    const uint warp = item / WARP_SIZE;
    self.b_along = op->transpose_b;
    const operand b = open_operand(operands, op->b, self.b_along, tile.column, op->columns);
    self.a = block_at(open_operand(operands, op->a, true, tile.row, op->rows), false, 0, warp) +
             lane_start(true, item % WARP_SIZE);
    self.b = block_at(b, false, 0, warp) + lane_start(self.b_along, item % WARP_SIZE);
    self.b_skip = WARPS * b.step_pitch;
    self.steps = (divide_up(op->depth, BLOCK_SIDE) + WARPS - 1 - warp) / WARPS;
#endif

    const ae_step step = work->step;
    const bool inside = row < op->rows && column < op->columns;
    self.draw = draw_for(AE_ACTIVATE, &self.epilogue, &step, row, column);
    self.live = row < step.rows || !op->batched ? (int)(op->columns - column) : 0;
    UNROLL for (uint port = 0; port < SMALL_PORTS; port++) {
        self.from[port] = inside && port < op->inputs ? at(locate(all, op->in[port]), row, column) : 0;
        self.to[port] = inside && port < op->outputs ? at(locate(all, op->out[port]), row, column) : 0;
        self.to_packed[port] =
            inside && op->out[port].packed ? packed_at(operands, op->out[port], row, column) : 0;
    }
    return self;
}

/* Returns false if the product is left to start_tile. */
INLINE bool start_small_tile(small_tile *self, local float *scratch) {
    if (!self->chosen)
        return false;
    UNROLL for (uint port = 0; port < SMALL_PORTS; port++) {
        if (self->from[port])
            self->in[port] = load(self->from[port]);
    }
#if TF32 || BF16
    float sums[4][8] = {{0}};
    if (self->b_along)
        add_steps(sums, self->a, true, WARPS, self->b, true, self->b_skip, self->steps);
    else
        add_steps(sums, self->a, true, WARPS, self->b, false, self->b_skip, self->steps);
    store_sums(sums, scratch + item_number() / WARP_SIZE * WARP_FLOATS);
#endif
    return TF32 + BF16;
}

INLINE void finish_small_tile(const small_tile *self, local const float *scratch) {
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
