/* How a group learns of its next tile, waits for what that reads, and tells the others when it is done. */

/* All that a group knows of a tile. */
typedef struct {
    ae_record op;
    ae_step step;
    ae_tile tile, following; /* the second is the group's next */
    ae_wait waits[MOST_WAITS];
    uint is_early[2]; /* a product's a and b were seen to be written while the tile before this one waited */
} tile_descriptor;

#define DESCRIPTOR_WORDS (sizeof(tile_descriptor) / 4 - 2) /* that are loaded */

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

INLINE bool in_every_lane(bool condition) {
#if PTX
    uint all;
    __asm__ volatile(
        "{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.all.pred p, p, -1; selp.u32 %0, 1, 0, p; }"
        : "=r"(all)
        : "r"((uint)condition));
    return all;
#else
    return condition; /* each lane then waits alone */
#endif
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
    if (item_number() < DESCRIPTOR_WORDS)
        ((local uint *)work)[item_number()] = word;
}

/* One turn of a group's loop over its tiles. */
typedef struct {
    local const tile_descriptor *work;
    local tile_descriptor *following;
    uint word; /* this work item's, of the following descriptor */
    uint step, following_step;
    ae_launch_range range;
    volatile global uint *counters, *failures;
    local uint *gave_up;
} turn;

/* A whole warp calls this. Its last two lanes look at the next tile's operands, and hold nothing up. */
INLINE void wait_for_ops(const turn *now, uint lane) {
    volatile global uint *timed_out = now->failures + WAIT_TIMED_OUT;
    const bool looks_ahead = lane >= WARP_SIZE - 2;
    const ae_wait wait = looks_ahead                         ? now->work->following.writers[lane % 2]
                         : lane < now->work->tile.wait_count ? now->work->waits[lane]
                                                             : (ae_wait){0};
    const uint needed = tiles_needed(wait, looks_ahead ? now->following_step : now->step);
    bool done = !needed;
    _Pragma("unroll 1") for (uint spins = 0;; spins++) {
        if (!done && !(looks_ahead && wait.op == now->work->tile.op))
            done = load_acquiring(finished_tiles(now->counters, wait.op)) >= needed;
        if (in_every_lane(done || looks_ahead))
            break;
        if (spins >= now->range.spin_limit ||
            (spins % 1024 == 1023 && !in_every_lane(!load_acquiring(timed_out)))) {
            atomic_xchg(timed_out, 1);
            atomic_xchg(now->gave_up, true);
            break;
        }
    }
    if (looks_ahead)
        now->following->is_early[lane % 2] = done;
}

/* Stores the next tile's descriptor, while the last warp waits for what this tile reads. */
INLINE bool await_tile(const turn *now) {
    store_descriptor(now->following, now->word);
    if (now->range.resident && item_number() >= GROUP_SIZE - WARP_SIZE)
        wait_for_ops(now, item_number() % WARP_SIZE);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    return !*now->gave_up;
}

/* After this, the tile's descriptor may be overwritten. */
INLINE void announce_tile(const turn *now) {
    const uint op = now->work->tile.op;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    /* A warp with no part in the next descriptor, because a release stalls until the stores have landed. */
    if (now->range.resident && item_number() == GROUP_SIZE - 2 * WARP_SIZE)
        count_releasing(finished_tiles(now->counters, op));
}
