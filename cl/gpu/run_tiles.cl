/* The fused engine's kernel on a GPU.
 *
 * Each group goes round its ring of tiles once a step (see src/engine/tile_assignment.h). In a resident
 * launch a tile first waits for the ops that it depends on. The rings share one order in which those come
 * earlier, so nothing can deadlock while all groups run. If they do not, a wait reaches its bound and sets
 * `timed_out`, every group leaves, and the host replays the steps. */

INLINE uint load_acquiring(volatile global uint *address) {
#if PTX
    uint value;
    __asm__ volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(value) : "l"(address) : "memory");
    return value;
#else
    return atomic_or(address, 0);
#endif
}

INLINE void count_releasing(volatile global uint *address) {
#if PTX
    __asm__ volatile("red.release.gpu.global.add.u32 [%0], 1;" : : "l"(address) : "memory");
#else
    atomic_inc(address);
#endif
}

INLINE bool wait_for(ae_wait wait, uint step, volatile global uint *counters, uint spin_limit,
                     volatile global uint *timed_out) {
    for (uint spins = 0; load_acquiring(finished_tiles(counters, wait.op)) < tiles_needed(wait, step);
         spins++)
        if (spins >= spin_limit || (spins % 1024 == 1023 && load_acquiring(timed_out))) {
            atomic_xchg(timed_out, 1);
            return false;
        }
    return true;
}

/* A group's place in its round of tiles. */
typedef struct {
    uint number, step;
} position;

/* Rings start at the launch's first tiles, so coming back to one of those ends a step. */
INLINE position advance(position now, uint next, ae_launch_range range) {
    return (position){next, now.step + (next < range.first_tile + get_num_groups(0))};
}

/* Work item i loads word i of the descriptor for `tile`, which lies at `place`. */
INLINE uint load_descriptor(global const ae_record *records, global const ae_step *steps,
                            global const ae_tile *tiles, global const ae_wait *waits, ae_launch_range range,
                            ae_tile tile, position place) {
    const uint step_start = sizeof(ae_record) / 4, tile_start = step_start + sizeof(ae_step) / 4;
    const uint following_start = tile_start + sizeof(ae_tile) / 4,
               waits_start = following_start + sizeof(ae_tile) / 4;
    const uint i = item_number();
    global const uint *from =
        i < step_start   ? (global const uint *)(records + tile.op) + i
        : i < tile_start ? (global const uint *)(steps + range.first_step + place.step) + (i - step_start)
        : i < following_start ? (global const uint *)(tiles + place.number) + (i - tile_start)
        : i < waits_start     ? (global const uint *)(tiles + tile.next) + (i - following_start)
                              : (global const uint *)(waits + tile.first_wait) + (i - waits_start);
    return place.step < range.step_count && i < waits_start + tile.wait_count * (sizeof(ae_wait) / 4) ? *from
                                                                                                      : 0;
}

INLINE void store_descriptor(local tile_descriptor *work, uint word) {
    if (item_number() < sizeof(tile_descriptor) / 4)
        ((local uint *)work)[item_number()] = word;
}

/* Stores the next tile's descriptor, while the last warp waits for what this tile reads. */
INLINE bool await_tile(local const tile_descriptor *work, uint step, local tile_descriptor *following,
                       uint word, ae_launch_range range, volatile global uint *counters,
                       volatile global uint *timed_out, local uint *gave_up) {
    const uint item = item_number(), lane = item % WARP_SIZE;
    store_descriptor(following, word);
    if (range.resident && item >= GROUP_SIZE - WARP_SIZE && lane < work->tile.wait_count &&
        !wait_for(work->waits[lane], step, counters, range.spin_limit, timed_out))
        atomic_xchg(gave_up, true);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    return !*gave_up;
}

/* After this, the tile's descriptor may be overwritten. */
INLINE void announce_tile(local const tile_descriptor *work, ae_launch_range range,
                          volatile global uint *counters) {
    const uint op = work->tile.op;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    /* A warp with no part in the next descriptor, because a release stalls until the stores have landed. */
    if (range.resident && item_number() == GROUP_SIZE - 2 * WARP_SIZE)
        count_releasing(finished_tiles(counters, op));
}

kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void
run_tiles(PLAN_ARGUMENTS, SCHEDULE_ARGUMENTS, global element *operands, volatile global uint *timed_out) {
    local float4 scratch[SCRATCH_FLOATS / 4];
    local tile_descriptor descriptors[2];
    local buffers all;
    local uint gave_up;
    position now = {range.first_tile + get_group_id(0), 0};
    if (item_number() == 0) {
        all = PLAN_BUFFERS;
        gave_up = false;
    }
    store_descriptor(descriptors,
                     load_descriptor(records, steps, tiles, waits, range, tiles[now.number], now));
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint turn = 0; now.step < range.step_count; turn ^= 1) {
        local const tile_descriptor *work = descriptors + turn;
        const position next = advance(now, work->tile.next, range);
        const uint word = item_number() < sizeof(tile_descriptor) / 4
                              ? load_descriptor(records, steps, tiles, waits, range, work->following, next)
                              : 0;
        if (is_update_tile(work)) {
            update_values values = {{0}};
            copy_update(locate_update(work, &all), values, false);
            if (!await_tile(work, now.step, descriptors + (turn ^ 1), word, range, counters, timed_out,
                            &gave_up))
                break;
            multiply_oriented(work, large_tile(work), operands, false, false, (local float *)scratch);
            barrier(CLK_LOCAL_MEM_FENCE);
            finish_update_tile(values, work, operands, (local float *)scratch);
            const update_place place = locate_update(work, &all);
            announce_tile(work, range, counters);
            copy_update(place, values, true);
#if !PTX
            barrier(CLK_LOCAL_MEM_FENCE); /* without it, PoCL sends all work items down the first one's
                                             branches */
#endif
        } else {
            small_tile small = plan_small_tile(work, &all, operands);
            if (!await_tile(work, now.step, descriptors + (turn ^ 1), word, range, counters, timed_out,
                            &gave_up))
                break;
            if (!start_small_tile(&small, (local float *)scratch))
                start_tile(work, &all, operands, (local float *)scratch);
            barrier(CLK_LOCAL_MEM_FENCE);
            if (small.chosen)
                finish_small_tile(&small, (local float *)scratch);
            else
                finish_tile(work, &all, operands, (local float *)scratch);
            announce_tile(work, range, counters);
        }
        now = next;
    }
}
