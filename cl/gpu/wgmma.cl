/* A group's large tile of sums on Hopper's tensor cores, in bf16.
 *
 * Bulk copies fill a ring of stages in local memory. A stage holds one step of the sum: the tile's blocks of
 * a, and then those of b, each just as it lies in its packed copy. The two warpgroups multiply straight from
 * there. They share b and take 64 rows each; or in a tile of one block, they share a and take 32 columns
 * each. */

/* The first lane of warp N copies block N of every stage. */
typedef struct {
    bool copies, is_early;
    global const element *from, *first_term;
    uint step_pitch, left_in_term, left;
    uint to, stage_bytes, stages;
} copier;

INLINE void fill_stage(copier *self, const group_memory *memory, uint stage) {
    if (!self->copies || !self->left)
        return;
    if (item_number() == 0)
        expect_bytes(barrier_of(memory, stage), self->stage_bytes);
    copy_block(self->to + stage * self->stage_bytes, self->from, barrier_of(memory, stage));
    self->left--;
    self->from = --self->left_in_term ? self->from + self->step_pitch : self->first_term;
}

INLINE void fill_ring(copier *self, const group_memory *memory) {
    if (!self->copies)
        return;
    fence_copies();
    _Pragma("unroll 1") for (uint stage = 0; stage < self->stages; stage++) {
        fill_stage(self, memory, stage);
    }
}

/* Before the wait, copies start for an operand that is already written. */
INLINE copier begin_product(local const tile_descriptor *work, global element *operands,
                            const group_memory *memory) {
    local const ae_record *op = &work->op;
    const product job = open_product(op, work->tile, operands, !op->transpose_a, op->transpose_b);
    const uint warp = item_number() / WARP_SIZE, of_a = work->tile.rows / WIDE_BLOCK_SIDE,
               count = of_a + work->tile.columns / WIDE_BLOCK_SIDE, line = warp < of_a ? warp : warp - of_a;
    const operand own = warp < of_a ? job.a : job.b;
    copier self = {item_number() % WARP_SIZE == 0 && warp < count,
                   job.terms == 1 && work->is_early[warp >= of_a],
                   block_at(own, job.terms == 2, line, 0),
                   block_at(own, false, line, 0),
                   own.step_pitch * BLOCK_VALUES,
                   job.steps,
                   job.terms * job.steps,
                   memory->ring + warp * BLOCK_BYTES,
                   count * BLOCK_BYTES,
                   min(RING_BYTES / BLOCK_BYTES / count, (uint)MOST_STAGES)};
    if (self.is_early)
        fill_ring(&self, memory);
    return self;
}

INLINE void store_sums(uint columns, const group_memory *memory) {
    const bool one_block = columns < WIDE_BLOCK_SIDE;
    const uint item = item_number(), pitch = sums_pitch(one_block ? WIDE_BLOCK_SIDE : columns),
               row = item / WARP_SIZE % (one_block ? 4 : 8) * 16 + item % WARP_SIZE / 4,
               column = (one_block ? item / WARPGROUP_SIZE * columns : 0) + item % 4 * 2,
               upper = memory->ring + 4 * (row * pitch + column), lower = upper + 4 * 8 * pitch;
#define STORE_PAIR(row, n, i)                                                                                \
    "st.shared.v2.f32 [" row " + 128 * " #n " + 32 * (" #i " / 2)], {" PAIR(n, i) "};"
#define STORE_ROW(row, n, i, j, k, l)                                                                        \
    STORE_PAIR(row, n, i) STORE_PAIR(row, n, j) STORE_PAIR(row, n, k) STORE_PAIR(row, n, l)
#define STORE_SIXTEEN(n) STORE_ROW("%0", n, 0, 2, 4, 6) STORE_ROW("%1", n, 1, 3, 5, 7)
#define STORE(width)                                                                                         \
    __asm__ volatile(SM_90A(SUMS_##width(STORE_SIXTEEN, "")) : : "r"(upper), "r"(lower) : "memory")
    OF_WIDTH(STORE);
}

/* An update is bound by the traffic of its inputs, so the first 64 rows of them are fetched into L2 during
 * the product's last steps. More would push the operands out. In each step, the group takes 32 rows of one
 * input. */
#define PREFETCHING_STEPS (2 * AE_PORTS)

INLINE void prefetch_inputs(local const tile_descriptor *work, local const buffers *all, uint step) {
    local const ae_record *op = &work->op;
    const uint item = item_number(), port = step % AE_PORTS, row = step / AE_PORTS * 32 + item / 8,
               column = item % 8 * 32;
    if (port < op->inputs && work->tile.row + row < op->rows &&
        column < min(op->columns - work->tile.column, work->tile.columns))
        __asm__ volatile(
            "prefetch.global.L2 [%0];"
            :
            : "l"(at(locate(all, op->in[port]), work->tile.row + row, work->tile.column + column)));
}

/* Adds one term, whose first step is in `stage`, and returns the stage that follows its last. `columns` are a
 * warpgroup's. */
INLINE uint add_term(uint columns, bool subtracts, bool a_along, bool b_along, uint stage, copier *copy,
                     const turn *now, local const buffers *all, group_memory *memory) {
    const bool one_block = columns < WIDE_BLOCK_SIDE;
    const int steps = divide_up(now->work->op.depth, WIDE_BLOCK_SIDE);
    const uint warpgroup = item_number() / WARPGROUP_SIZE,
               a = memory->ring + (one_block ? 0 : warpgroup * BLOCK_BYTES),
               b = memory->ring +
                   (one_block ? BLOCK_BYTES + warpgroup * (b_along ? BLOCK_BYTES / 2 : 64) : 2 * BLOCK_BYTES);
    uint before = 0;
    _Pragma("unroll 1") for (int step = 0; step < steps; step++) {
        await_copies(barrier_of(memory, stage), memory->parities >> stage & 1, now->failures);
        memory->parities ^= 1 << stage;
        start_step(columns, subtracts, a + stage * copy->stage_bytes, a_along, b + stage * copy->stage_bytes,
                   b_along);
        if (step)
            fill_stage(copy, memory, before);
        const uint prefetching_step = step + 1 + PREFETCHING_STEPS - steps;
        if (!a_along && !subtracts && prefetching_step < PREFETCHING_STEPS)
            prefetch_inputs(now->work, all, prefetching_step);
        before = stage;
        stage = stage + 1 < copy->stages ? stage + 1 : 0;
    }
    await_last_step();
    fill_stage(copy, memory, before);
    return stage;
}

INLINE void multiply_of_width(uint columns, copier *copy, const turn *now, local const buffers *all,
                              group_memory *memory) {
    local const ae_record *op = &now->work->op;
    clear_sums(columns);
    if (op->transpose_a) {
        const uint stage =
            op->terms == 2 ? add_term(columns, true, false, false, 0, copy, now, all, memory) : 0;
        add_term(columns, false, false, false, stage, copy, now, all, memory);
    } else if (op->transpose_b) {
        add_term(columns, false, true, true, 0, copy, now, all, memory);
    } else {
        add_term(columns, false, true, false, 0, copy, now, all, memory);
    }
    store_sums(columns, memory);
}

/* Returns false if the group must leave. */
INLINE bool run_product(const turn *now, local const buffers *all, global element *operands,
                        group_memory *memory) {
    const ae_tile tile = now->work->tile;
    copier copy = begin_product(now->work, operands, memory);
    /* Copies must not outlive their group, so one that has given up still finishes the tile. */
    const bool goes_on = await_tile(now);
    if (!copy.is_early)
        fill_ring(&copy, memory);
    if (tile.rows == WIDE_BLOCK_SIDE)
        multiply_of_width(32, &copy, now, all, memory);
    else if (tile.columns == 64)
        multiply_of_width(64, &copy, now, all, memory);
    else if (tile.columns == 128)
        multiply_of_width(128, &copy, now, all, memory);
    else if (tile.columns == 192)
        multiply_of_width(192, &copy, now, all, memory);
    else
        multiply_of_width(256, &copy, now, all, memory);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (goes_on)
        finish_large_tile(now->work, all, operands, scratch_of(memory), 0, tile.rows);
    return goes_on;
}
