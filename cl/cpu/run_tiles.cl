/* The fused engine's kernel on a CPU. Each group is one work item, and so one thread.
 *
 * In a resident launch the workers take tiles in order, counted by counter 0. A worker takes a tile only
 * once it can start, so one that gives up waiting, or that never got a core, holds nobody up: whoever
 * finishes the last running tile finds the next one ready. */

/* PoCL's mem_fence is empty. That does for x86, which keeps loads in order and stores too, but any other
 * processor needs the instruction. A runtime that compiles to SPIR has only mem_fence. */
#if defined(__x86_64__) || defined(__SPIR__) || defined(__SPIRV__) || !defined(__clang__)
#define FENCE(order) mem_fence(CLK_GLOBAL_MEM_FENCE)
#else
#define FENCE(order) __atomic_thread_fence(order)
#endif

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

kernel __attribute__((reqd_work_group_size(1, 1, 1))) void run_tiles(PLAN_ARGUMENTS, SCHEDULE_ARGUMENTS,
                                                                     global float *packed) {
    const buffers all = PLAN_BUFFERS;
    workspace space;
    uint ticket = range.first_tile + get_group_id(0);
    do {
        if (range.resident && (ticket = take_ticket(waits, counters, tiles, range)) == UINT_MAX)
            return;
        FENCE(__ATOMIC_ACQUIRE);
        const ae_tile tile = tiles[ticket % range.end_tile];
        global const ae_record *op = records + tile.op;
        global const ae_step *step = steps + range.first_step + ticket / range.end_tile;
        const uint2 rows = (uint2)(tile.row, min(tile.row + tile.rows, op->rows)),
                    columns = (uint2)(tile.column, min(tile.column + tile.columns, op->columns));
        if (op->source == AE_FROM_PRODUCT)
            run_product(op, &all, packed, step, rows, columns, &space);
        else
            run_elements(op, &all, packed, step, rows, columns, space.sums);
        FENCE(__ATOMIC_RELEASE);
        atomic_inc(finished_tiles(counters, tile.op));
    } while (range.resident);
}
