/* The fused engine's kernel on a GPU.
 *
 * With G groups, group g takes the tiles g, g + G, g + 2G and so on of each step. In a resident launch a
 * tile first waits for the ops that it depends on. Tiles are in an order in which those come earlier, so
 * nothing can deadlock while all groups run. If they do not, a wait reaches its bound and sets `timed_out`,
 * every group leaves, and the host replays the steps. */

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
    for (uint spins = 0; load_acquiring(finished_tiles(counters, wait.op)) < tiles_needed(wait, step); spins++)
        if (spins >= spin_limit || (spins % 1024 == 1023 && load_acquiring(timed_out))) {
            atomic_xchg(timed_out, 1);
            return false;
        }
    return true;
}

/* Work item i copies word i. */
INLINE void copy_brief(local brief *work, global const ae_record *op, global const ae_task *task,
                       global const ae_step *step) {
    const uint i = get_local_id(0), task_start = sizeof *op / 4, step_start = task_start + sizeof *task / 4;
    global const uint *from = i < task_start   ? (global const uint *)op + i
                              : i < step_start ? (global const uint *)task + (i - task_start)
                                               : (global const uint *)step + (i - step_start);
    if (i < sizeof *work / 4)
        ((local uint *)work)[i] = *from;
}

kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1))) void
run_tiles(PLAN_ARGUMENTS, SCHEDULE_ARGUMENTS, global ushort *shadows, volatile global uint *timed_out) {
    local float4 scratch[SCRATCH_FLOATS / 4];
    local brief work;
    local uint gave_up;
    const buffers all = PLAN_BUFFERS;
    const uint item = get_local_id(0), first = shift.first_tile + get_group_id(0);
    if (item == 0)
        gave_up = false;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint step = 0, number = first; step < shift.step_count;) {
        const ae_tile tile = tiles[number];
        copy_brief(&work, records + tile.op, tasks + tile.op, steps + shift.first_step + step);
        /* The last warp waits, while the first ones copy. */
        if (shift.resident && item >= GROUP_SIZE - 32) {
            const uint first_wait = tasks[tile.op].first_wait, wait_count = tasks[tile.op].wait_count;
            for (uint i = item % 32; i < wait_count; i += 32)
                if (!wait_for(waits[first_wait + i], step, counters, shift.spin_limit, timed_out))
                    atomic_xchg(&gave_up, true);
        }
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        if (gave_up)
            break;
        start_tile(&work, &all, shadows, tile, (local float *)scratch);
        barrier(CLK_LOCAL_MEM_FENCE);
        finish_tile(&work, &all, shadows, tile, (local float *)scratch);
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        if (shift.resident && item == 0)
            count_releasing(finished_tiles(counters, tile.op));
        number += get_num_groups(0);
        if (number >= shift.end_tile) {
            number = first;
            step++;
        }
    }
}
