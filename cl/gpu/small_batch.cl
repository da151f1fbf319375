/* What a group does with a tile when products are small, and their latency matters most. */

#define SCRATCH_FLOATS (TF32 || BF16 ? STAGES * STAGE_WORDS : WARPS * WARP_FLOATS)
#define NO_TILE UINT_MAX

typedef struct {
    local float *scratch;
    local float4 *kept; /* the values of one tile of an update, on Hopper */
    uint kept_tile;     /* which a group knows by its `next` */
} group_memory;

INLINE group_memory open_group_memory(local float *declared) {
    uint kept = 0;
#if ON_HOPPER
    DECLARE_LOCAL_MEMORY(kept, KEPT_UPDATE_BYTES);
#endif
    return (group_memory){declared, (local float4 *)(size_t)kept, NO_TILE};
}

/* A group keeps the first tile that it meets of the op which the host has marked. */
INLINE bool keeps_tile(local const tile_descriptor *work, group_memory *memory) {
    if (ON_HOPPER && work->op.keeps_state && memory->kept_tile == NO_TILE)
        memory->kept_tile = work->tile.next;
    return ON_HOPPER && memory->kept_tile == work->tile.next;
}

/* Each of these returns false if the group must leave. */
INLINE bool run_update_tile(const turn *now, local const buffers *all, global element *operands,
                            group_memory *memory) {
    local const tile_descriptor *work = now->work;
    const bool kept = keeps_tile(work, memory);
    const uint ports = work->op.outputs;
    update_values values = {{0}};
    if (kept && now->step > 0)
        copy_kept_update(memory->kept, ports, values, false);
    else
        copy_update(locate_update(work, all), values, false);
    if (!await_tile(now))
        return false;
    multiply_oriented(work, large_tile(work), operands, false, false, memory->scratch);
    barrier(CLK_LOCAL_MEM_FENCE);
    finish_update_tile(values, work, operands, memory->scratch);
    const update_place place = locate_update(work, all);
    announce_tile(now);
    if (kept && now->step + 1 < now->range.step_count)
        copy_kept_update(memory->kept, ports, values, true);
    else
        copy_update(place, values, true);
#if !PTX
    /* Without this, PoCL sends all work items down the first one's branches. */
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
    return true;
}

INLINE bool run_tile(const turn *now, local const buffers *all, global element *operands,
                     group_memory *memory) {
    local const tile_descriptor *work = now->work;
    local float *scratch = memory->scratch;
    const bool is_small = is_small_tile(work), multiplies = work->op.source == AE_FROM_PRODUCT;
#if TF32 || BF16
    if (is_small)
        return work->op.transpose_b ? run_small_tile(now, true, all, operands, scratch)
                                    : run_small_tile(now, false, all, operands, scratch);
#endif
    if (is_update_tile(work))
        return run_update_tile(now, all, operands, memory);
    if (!await_tile(now))
        return false;
    small_epilogue epilogue = {0};
    if (is_small)
        epilogue = open_small_epilogue(work, all, operands);
    if (multiplies)
        start_product(work, operands, scratch);
    else
        start_tile(work, all, scratch);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (is_small)
        finish_small_tile(&epilogue, scratch);
    else if (multiplies)
        finish_product(work, all, operands, scratch);
    else
        finish_tile(work, all, operands, scratch);
    announce_tile(now);
    return true;
}
