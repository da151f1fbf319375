/* What a group does with a tile when products are large, and their traffic matters most. Returns false if the
 * group must leave. */
INLINE bool run_tile(const turn *now, local const buffers *all, global element *operands,
                     group_memory *memory) {
    if (now->work->op.source == AE_FROM_PRODUCT) {
        if (!run_product(now, all, operands, memory))
            return false;
    } else {
        if (!await_tile(now))
            return false;
        start_tile(now->work, all, scratch_of(memory));
        barrier(CLK_LOCAL_MEM_FENCE);
        finish_tile(now->work, all, operands, scratch_of(memory));
    }
    announce_tile(now);
    return true;
}
