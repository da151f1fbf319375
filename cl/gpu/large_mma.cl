/* A group's large tile of sums by mma.sync, in bf16, for cards that lack wgmma.
 *
 * Local memory holds one step of the sum: up to two wide blocks of each operand, just as they lie in their
 * packed copies. The next step waits in registers meanwhile. A warp has 32 rows and 16 columns of each block
 * of sums. */

#define HELD_LINES (WIDEST_MMA_TILE / WIDE_BLOCK_SIDE) /* blocks of one operand */
#define PIECES_A_BLOCK (BLOCK_VALUES / 8)              /* of 16 bytes */
#define OWN_PIECES (PIECES_A_BLOCK / GROUP_SIZE)

/* One row of blocks of sums, which is more than the operands take. */
#define SCRATCH_FLOATS (WIDE_BLOCK_SIDE * (WIDEST_MMA_TILE + SUMS_PADDING))

typedef local float *group_memory;

INLINE group_memory open_group_memory(local float *declared) {
    return declared;
}

INLINE local float *scratch_of(const group_memory *memory) {
    return *memory;
}

/* By block's row and column, by 16 rows, and by 8 columns. */
typedef float warp_sums[HELD_LINES][HELD_LINES][2][2][4];

/* Block N is a's line N, and b's lines follow. `blocks` says how many the tile has of each. */
INLINE bool is_held(uint2 blocks, uint block) {
    return block % HELD_LINES < (block < HELD_LINES ? blocks.x : blocks.y);
}

/* `step` counts through both terms. */
INLINE void load_step(uint4 (*pieces)[OWN_PIECES], const product *job, uint2 blocks, uint step) {
    const bool second_term = job->terms == 2 && step < job->steps;
    UNROLL for (uint block = 0; block < 2 * HELD_LINES; block++) {
        global const uint4 *from =
            (global const uint4 *)block_at(block < HELD_LINES ? job->a : job->b, second_term,
                                           block % HELD_LINES, step < job->steps ? step : step - job->steps);
        UNROLL for (uint i = 0; i < OWN_PIECES; i++) {
            if (is_held(blocks, block))
                pieces[block][i] = from[i * GROUP_SIZE + item_number()];
        }
    }
}

/* Reads 16 lines by 16 steps, as the four squares of 8 that an mma wants: for a by lines first, and for b by
 * steps first. */
INLINE void read_squares(uint *words, local const uint4 *block, bool is_a, bool along, uint line, uint k) {
    const uint lane = item_number() % WARP_SIZE, minor = lane / 8 % 2 * 8, major = lane / 16 * 8;
    line += is_a ? minor : major;
    k += is_a ? major : minor;
    const uint address =
        (uint)(size_t)block + 2 * (along ? swizzled(line + lane % 8, k) : swizzled(k + lane % 8, line));
#define LDMATRIX(form)                                                                                       \
    __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4" form ".shared.b16 {%0, %1, %2, %3}, [%4];"              \
                     : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])                        \
                     : "r"(address)                                                                          \
                     : "memory")
    if (along)
        LDMATRIX("");
    else
        LDMATRIX(".trans");
#undef LDMATRIX
}

INLINE void add_step(warp_sums sums, local const uint4 *held, uint2 blocks, bool a_along, bool b_along) {
    const uint warp = item_number() / WARP_SIZE;
    UNROLL for (uint k = 0; k < WIDE_BLOCK_SIDE; k += 16) {
        uint a[HELD_LINES][2][4], b[HELD_LINES][4];
        UNROLL for (uint i = 0; i < HELD_LINES * 2; i++) {
            if (i / 2 < blocks.x)
                read_squares(a[i / 2][i % 2], held + i / 2 * PIECES_A_BLOCK, true, a_along,
                             warp / 4 * 32 + i % 2 * 16, k);
        }
        UNROLL for (uint j = 0; j < HELD_LINES; j++) {
            if (j < blocks.y)
                read_squares(b[j], held + (HELD_LINES + j) * PIECES_A_BLOCK, false, b_along, warp % 4 * 16,
                             k);
        }
        UNROLL for (uint i = 0; i < HELD_LINES * 2; i++) {
            UNROLL for (uint j = 0; j < HELD_LINES * 2; j++) {
                if (i / 2 < blocks.x && j / 2 < blocks.y)
                    mma(sums[i / 2][j / 2][i % 2][j % 2], a[i / 2][i % 2], b[j / 2] + j % 2 * 2);
            }
        }
    }
}

INLINE void multiply_oriented(warp_sums sums, uint2 blocks, bool a_along, bool b_along,
                              local const tile_descriptor *work, global element *operands,
                              local uint4 *held) {
    const product job = open_product(&work->op, work->tile, operands, a_along, b_along);
    uint4 pieces[2 * HELD_LINES][OWN_PIECES];
    load_step(pieces, &job, blocks, 0);
    _Pragma("unroll 1") for (uint step = 1; step <= job.terms * job.steps; step++) {
        UNROLL for (uint i = 0; i < 2 * HELD_LINES * OWN_PIECES; i++) {
            if (is_held(blocks, i / OWN_PIECES))
                held[i * GROUP_SIZE + item_number()] = pieces[i / OWN_PIECES][i % OWN_PIECES];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        if (step < job.terms * job.steps)
            load_step(pieces, &job, blocks, step);
        add_step(sums, held, blocks, a_along, b_along);
        if (job.terms == 2 && step == job.steps) {
            UNROLL for (uint i = 0; i < sizeof(warp_sums) / sizeof(float); i++) {
                ((float *)sums)[i] *= -1;
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}

INLINE void multiply_blocks(warp_sums sums, uint2 blocks, local const tile_descriptor *work,
                            global element *operands, local uint4 *held) {
    if (work->op.transpose_a)
        multiply_oriented(sums, blocks, false, false, work, operands, held);
    else if (work->op.transpose_b)
        multiply_oriented(sums, blocks, true, true, work, operands, held);
    else
        multiply_oriented(sums, blocks, true, false, work, operands, held);
}

/* Stores the first row of blocks, and moves the second into its place. */
INLINE void store_sums(warp_sums sums, uint columns, local float *scratch) {
    const uint item = item_number(), warp = item / WARP_SIZE, pitch = sums_pitch(columns);
    local float *mine =
        scratch + (warp / 4 * 32 + item % WARP_SIZE / 4) * pitch + warp % 4 * 16 + item % 4 * 2;
    UNROLL for (uint i = 0; i < HELD_LINES * 8; i++) {
        const uint block = i / 8, row = i / 4 % 2, column = i / 2 % 2, lower = i % 2;
        float *pair = sums[0][block][row][column] + 2 * lower;
        if (block * WIDE_BLOCK_SIDE < columns)
            *(local float2 *)(mine + (row * 16 + lower * 8) * pitch + block * WIDE_BLOCK_SIDE + column * 8) =
                (float2)(pair[0], pair[1]);
        pair[0] = sums[1][block][row][column][2 * lower];
        pair[1] = sums[1][block][row][column][2 * lower + 1];
    }
}

/* Returns false if the group must leave. */
INLINE bool run_product(const turn *now, local const buffers *all, global element *operands,
                        group_memory *memory) {
    if (!await_tile(now))
        return false;
    local const tile_descriptor *work = now->work;
    warp_sums sums = {{{{{0}}}}};
    if (work->tile.rows == WIDE_BLOCK_SIDE)
        multiply_blocks(sums, (uint2)(1, 1), work, operands, (local uint4 *)*memory);
    else if (work->tile.columns == WIDE_BLOCK_SIDE)
        multiply_blocks(sums, (uint2)(2, 1), work, operands, (local uint4 *)*memory);
    else
        multiply_blocks(sums, (uint2)(2, 2), work, operands, (local uint4 *)*memory);
    _Pragma("unroll 1") for (uint first = 0; first < work->tile.rows; first += WIDE_BLOCK_SIDE) {
        if (first)
            barrier(CLK_LOCAL_MEM_FENCE);
        store_sums(sums, work->tile.columns, *memory);
        barrier(CLK_LOCAL_MEM_FENCE);
        finish_large_tile(work, all, operands, *memory, first, WIDE_BLOCK_SIDE);
    }
    return true;
}
