/* The fused engine's kernel on a CPU. Each group is one work item, and so one thread.
 *
 * In a resident launch the workers take tiles in order, counted by counter 0. A worker takes a tile only
 * once it can start, so one that gives up waiting, or that never got a core, holds nobody up: whoever
 * finishes the last running tile finds the next one ready. */

INLINE bool is_ready(ae_tile tile, global const ae_wait *waits, volatile global uint *counters, uint step) {
    for (uint i = tile.first_wait; i < tile.first_wait + tile.wait_count; i++)
        if (*finished_tiles(counters, waits[i].op) < tiles_needed(waits[i], step))
            return false;
    return true;
}

/* Returns the tile's number within the launch, or UINT_MAX if there is no more to do. */
INLINE uint take_ticket(SCHEDULE_ARGUMENTS) {
    for (uint spins = 0; spins <= range.spin_limit;) {
        const uint ticket = counters[0], step = ticket / range.end_tile;
        if (step >= range.step_count)
            break;
        if (!is_ready(tiles[ticket % range.end_tile], waits, counters, step)) {
            spins++;
#ifdef __x86_64__
            __builtin_ia32_pause();
#endif
        } else if (atomic_cmpxchg(counters, ticket, ticket + 1) == ticket) {
            return ticket;
        }
    }
    return UINT_MAX;
}

/* With all that is constant known to the compiler, this is several times as fast as run_rectangle. */
APART void gather_bytes(global const ae_record *op, const buffers *all, global const ae_step *step,
                        ae_tile tile) {
    ports self = open_ports(op, all, step);
    self.epilogue = (ae_epilogue){0};
    self.inputs = 2;
    self.outputs = 1;
    for (uint row = tile.row; row < min(tile.row + tile.rows, self.rows); row++) {
        global const float *from = source_row(op, all, &self.step, row);
        for (uint column = 0; column < self.columns; column += LANES) {
            floatv in[AE_PORTS], out[AE_PORTS];
            fetch_inputs(&self, row, column, in);
            finish(AE_SCALE, &self, row, column, read_source(AE_FROM_BYTE_ROWS, from, column), in, out);
        }
    }
}

kernel __attribute__((reqd_work_group_size(1, 1, 1))) void run_tiles(PLAN_ARGUMENTS, SCHEDULE_ARGUMENTS) {
    const buffers all = PLAN_BUFFERS;
    workspace space;
    uint ticket = range.first_tile + get_group_id(0);
    do {
        if (range.resident && (ticket = take_ticket(waits, counters, tiles, range)) == UINT_MAX)
            return;
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        const ae_tile tile = tiles[ticket % range.end_tile];
        global const ae_record *op = records + tile.op;
        global const ae_step *step = steps + range.first_step + ticket / range.end_tile;
        if (op->source == AE_FROM_PRODUCT)
            run_product(op, &all, step, tile, &space);
        else if (op->source == AE_FROM_BYTE_ROWS && op->epilogue.kind == AE_SCALE)
            gather_bytes(op, &all, step, tile);
        else
            run_rectangle(op, &all, step, (matrix){0, 0}, (uint2)(tile.row, tile.row + tile.rows),
                          (uint2)(tile.column, tile.column + tile.columns));
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        atomic_inc(finished_tiles(counters, tile.op));
    } while (range.resident);
}
