/* The fused engine's kernel on a GPU.
 *
 * Each group goes round its ring of tiles once a step (see src/engine/tile_assignment.h). In a resident
 * launch a tile first waits for the ops that it depends on. The rings share one order in which those come
 * earlier, so nothing can deadlock while all groups run. If they do not, a wait reaches its bound and sets
 * a flag, every group leaves, and the host replays the steps. */

kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void
run_tiles(PLAN_ARGUMENTS, SCHEDULE_ARGUMENTS, global element *operands, volatile global uint *failures) {
    local float4 declared[SCRATCH_FLOATS / 4];
    local tile_descriptor descriptors[2];
    local buffers all;
    local uint gave_up;
#if ON_HOPPER
    SKIP_FIRST_ASSEMBLY();
#endif
    group_memory memory = open_group_memory((local float *)declared);
    position now = {range.first_tile + get_group_id(0), 0};
    if (item_number() == 0) {
        all = PLAN_BUFFERS;
        gave_up = descriptors->is_early[0] = descriptors->is_early[1] = false;
    }
    store_descriptor(descriptors,
                     load_descriptor(records, steps, tiles, waits, range, tiles[now.number], now));
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint side = 0; now.step < range.step_count; side ^= 1) {
        local const tile_descriptor *work = descriptors + side;
        const position next = advance(now, work->tile.next, range);
        const uint word = item_number() < DESCRIPTOR_WORDS
                              ? load_descriptor(records, steps, tiles, waits, range, work->following, next)
                              : 0;
        const turn current = {
            work, descriptors + (side ^ 1), word, now.step, next.step, range, counters, failures, &gave_up};
        if (!run_tile(&current, &all, operands, &memory))
            break;
        now = next;
    }
}
