/* The short way through a 128 x 64 tile of a gradient that ends in an update.
 *
 * Other ops see the parameters only through their packed copies. So a work item can load its parameters and
 * their state while it waits for the operands, and store them after it has told the others to go on. On
 * Hopper, one such tile of each group stays in local memory from a launch's first step to its last. */

#define UPDATE_ROWS 8 /* for each work item: every 16th, and so two in each block */

INLINE bool is_update_tile(local const tile_descriptor *work) {
    return (bool)(EPILOGUES & UPDATING_EPILOGUES) && work->op.owns_state &&
           work->tile.rows == LARGE_TILE_ROWS;
}

/* The same tile, in a form from which the compiler can tell that most offsets are constants. */
INLINE ae_tile large_tile(local const tile_descriptor *work) {
    return (ae_tile){.row = work->tile.row / LARGE_TILE_ROWS * LARGE_TILE_ROWS,
                     .column = work->tile.column / LARGE_TILE_COLUMNS * LARGE_TILE_COLUMNS,
                     .rows = LARGE_TILE_ROWS,
                     .columns = LARGE_TILE_COLUMNS};
}

typedef float4 update_values[UPDATE_ROWS][AE_PORTS];

/* Where a work item's values are. */
typedef struct {
    global float *first[AE_PORTS];
    uint pitch, rows, ports;
} update_place;

INLINE update_place locate_update(local const tile_descriptor *work, local const buffers *all) {
    local const ae_record *op = &work->op;
    const tile_share share = share_of(large_tile(work), op->rows, op->columns);
    update_place self = {.pitch = share.skip * op->out[0].stride,
                         .rows = max(share.end - share.first + share.skip - 1, 0) / share.skip,
                         .ports = op->outputs};
    UNROLL for (uint port = 0; port < AE_PORTS; port++) {
        self.first[port] =
            at(locate(all, op->out[port]), work->tile.row + share.first, work->tile.column + share.column);
    }
    return self;
}

INLINE void copy_update(update_place place, update_values values, bool stores) {
    UNROLL for (uint i = 0; i < UPDATE_ROWS; i++) {
        UNROLL for (uint port = 0; port < AE_PORTS; port++) {
            global float *address = place.first[port] + i * place.pitch;
            if (i >= place.rows || (port == 2 && place.ports == 2))
                continue;
            if (stores)
                store(address, values[i][port]);
            else
                values[i][port] = load(address);
        }
    }
}

INLINE void copy_kept_update(local float4 *kept, uint ports, update_values values, bool stores) {
    UNROLL for (uint i = 0; i < UPDATE_ROWS * AE_PORTS; i++) {
        local float4 *address = kept + i * GROUP_SIZE + item_number();
        if (i % AE_PORTS == 2 && ports == 2)
            continue;
        if (stores)
            *address = values[i / AE_PORTS][i % AE_PORTS];
        else
            values[i / AE_PORTS][i % AE_PORTS] = *address;
    }
}

INLINE void apply_update(uint kind, update_values values, local const tile_descriptor *work,
                         global element *operands, local const float *scratch) {
    const ae_tile tile = large_tile(work);
    const ae_epilogue epilogue = work->op.epilogue;
    const ae_step step = work->step;
    const ae_place parameters = work->op.out[0];
    const tile_share share = share_of(tile, work->op.rows, work->op.columns);
    const uint column = tile.column + share.column;
    const intv live = LANE_NUMBERS < (int)(work->op.columns - column);
    global element *packed = packed_at(operands, parameters, tile.row + share.first, column);
    const uint block_pitch = divide_up(parameters.stride, BLOCK_SIDE) * BLOCK_VALUES;
    local const float *sums = scratch + share.column / BLOCK_SIDE * WARP_FLOATS + share.first * WARP_PITCH +
                              share.column % BLOCK_SIDE;
    UNROLL for (int i = 0; i < UPDATE_ROWS; i++) {
        const float4 sum = *(local const float4 *)(sums + i / 2 * 2 * WARP_FLOATS + i % 2 * 16 * WARP_PITCH);
        float4 out[AE_PORTS];
        /* Padding gets a zero gradient, and so it stays zero. */
        apply_epilogue(kind, &epilogue, &step, live ? sum : (float4)0, 0, values[i], out);
        UNROLL for (uint port = 0; port < AE_PORTS; port++) {
            values[i][port] = out[port];
        }
        if (parameters.packed && share.first + 16 * i < share.end)
            store_packed(packed + i / 2 * block_pitch + row_start(i % 2 * 16), out[0]);
    }
}

INLINE void finish_update_tile(update_values values, local const tile_descriptor *work,
                               global element *operands, local const float *scratch) {
    if (work->op.epilogue.kind == AE_ADAM_UPDATE)
        apply_update(AE_ADAM_UPDATE, values, work, operands, scratch);
    else if (IS(EPILOGUES, work->op.epilogue.kind, AE_NESTEROV_UPDATE))
        apply_update(AE_NESTEROV_UPDATE, values, work, operands, scratch);
    else
        apply_update(AE_MOMENTUM_UPDATE, values, work, operands, scratch);
}
