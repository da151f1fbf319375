/* The tables of src/engine/schedule.c, as both fused kernels see them. */

#define SCHEDULE_ARGUMENTS                                                                                   \
    global const ae_wait *waits, volatile global uint *counters, global const ae_tile *tiles,                \
        ae_launch_range range

INLINE volatile global uint *finished_tiles(volatile global uint *counters, uint op) {
    return counters + (1 + op) * AE_COUNTER_SPACING;
}

/* `step` counts from the launch's first. */
INLINE uint tiles_needed(ae_wait wait, uint step) {
    return wait.tiles * (step + wait.same_step);
}
