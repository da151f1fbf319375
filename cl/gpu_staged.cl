/* A group's 128 x 64 sums on the tensor cores, from operands staged in local memory.
 *
 * Large products are bound by the traffic from L2, so the eight warps share one copy of each operand.
 * cp.async fills a ring of STAGES stages, each one step of 16 words. An operand that runs along the sum is
 * staged as [lines][16 words], and one that runs across as [steps of the sum][lines]. Rows are padded so
 * that ldmatrix meets no bank conflict. */

#define STAGED_ROWS 128
#define STAGED_COLUMNS 64
#define STAGES 3
#define ALONG_PITCH (STEP_WORDS + 4)
#define STAGE_WORDS ((STAGED_ROWS + STAGED_COLUMNS) * ALONG_PITCH)

#if TF32 || BF16

#define CHUNK_VALUES (4 * WORD_DEPTH) /* in 16 bytes */

INLINE uint across_pitch(uint lines) {
    return BF16 ? lines / 2 + 4 : lines + 8;
}

INLINE uint local_address(local const uint *pointer) {
    return (uint)(size_t)pointer;
}

/* Starts copying one step of an operand. What lies past the matrix is filled with zeros. */
INLINE void stage_operand(local uint *stage, operand from, bool along, uint lines, uint k, uint depth) {
    const uint chunks_a_row = along ? 4 : lines / CHUNK_VALUES;
    UNROLL for (uint i = 0; i < lines * 4 / 256; i++) {
        const uint chunk = get_local_id(0) + 256 * i, row = chunk / chunks_a_row, column = chunk % chunks_a_row;
        const uint line = along ? row : column * CHUNK_VALUES, step = k + (along ? column * CHUNK_VALUES : row);
        const bool inside = (int)line < from.lines && step < depth;
        const size_t offset = along ? (size_t)line * from.stride + step : (size_t)step * from.stride + line;
        __asm__ volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
                         :
                         : "r"(local_address(stage + row * (along ? ALONG_PITCH : across_pitch(lines)) + 4 * column)),
                           "l"(from.start + (inside ? offset : 0)), "r"(inside ? 16 : 0)
                         : "memory");
    }
}

/* words[i][q] becomes word 4q + t of line `first` + 8i + g. The four blocks of one ldmatrix are those that
 * an mma wants in adjacent registers: two lines by two words for a, and four words for b. */
INLINE void read_operand(local const uint *stage, bool along, bool is_a, uint lines, uint first, uint (*words)[4]) {
    const uint lane = get_local_id(0) % 32;
    UNROLL for (uint n = 0; n < 4; n++) {
#define LINE_OF(block) (is_a ? n / 2 * 2 + (block) % 2 : n)
#define WORD_OF(block) (is_a ? n % 2 * 2 + (block) / 2 : (block))
#define BLOCK(block) "=r"(words[LINE_OF(block)][WORD_OF(block)])
        const uint line = first + 8 * LINE_OF(lane / 8), quad = WORD_OF(lane / 8);
        if (along) {
            __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                             : BLOCK(0), BLOCK(1), BLOCK(2), BLOCK(3)
                             : "r"(local_address(stage + (line + lane % 8) * ALONG_PITCH + 4 * quad))
                             : "memory");
        } else if (BF16) {
            __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                             : BLOCK(0), BLOCK(1), BLOCK(2), BLOCK(3)
                             : "r"(local_address(stage + (8 * quad + lane % 8) * across_pitch(lines) + line / 2))
                             : "memory");
        } else {
            UNROLL for (uint q = 0; q < 4; q++) {
                words[n][q] = stage[(4 * q + lane % 4) * across_pitch(lines) + first + 8 * n + lane / 4];
            }
        }
#undef LINE_OF
#undef WORD_OF
#undef BLOCK
    }
    condition(words, false);
}

/* `number` counts the steps of both terms. Past the last it starts nothing, but still closes a group. */
INLINE void start_stage(const product *job, bool a_along, bool b_along, uint number, uint steps, local uint *stage) {
    if (number < job->terms * steps) {
        const bool second = number + steps < job->terms * steps;
        const uint k = (number < steps ? number : number - steps) * STEP_DEPTH;
        stage_operand(stage, second ? job->a[1] : job->a[0], a_along, STAGED_ROWS, k, job->depth);
        stage_operand(stage + STAGED_ROWS * ALONG_PITCH, second ? job->b[1] : job->b[0], b_along, STAGED_COLUMNS, k, job->depth);
    }
    __asm__ volatile("cp.async.commit_group;" : : : "memory");
}

/* The whole group calls this. `result` may overlap `ring`. */
INLINE void multiply_staged(const product *job, bool a_along, bool b_along, uint2 corner, local uint *ring,
                            local float *result) {
    const uint lane = get_local_id(0) % 32, steps = divide_up(job->depth, STEP_DEPTH);
    float sums[4][8] = {{0}};
    for (uint number = 0; number < STAGES; number++)
        start_stage(job, a_along, b_along, number, steps, ring + number * STAGE_WORDS);
    __asm__ volatile("cp.async.wait_group 2;" : : : "memory");
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint number = 0, slot = 0; number < job->terms * steps; number++, slot = slot + 1 < STAGES ? slot + 1 : 0) {
        local uint *stage = ring + slot * STAGE_WORDS;
        uint a_words[4][4], b_words[4][4];
        read_operand(stage, a_along, true, STAGED_ROWS, corner.x, a_words);
        read_operand(stage + STAGED_ROWS * ALONG_PITCH, b_along, false, STAGED_COLUMNS, corner.y, b_words);
        if (number == steps)
            negate(sums);
        multiply_squares(sums, a_words, b_words);
        /* One barrier says both that this stage is free and that the next has arrived. */
        __asm__ volatile("cp.async.wait_group 1;" : : : "memory");
        barrier(CLK_LOCAL_MEM_FENCE);
        start_stage(job, a_along, b_along, number + STAGES, steps, stage);
    }
    UNROLL for (uint i = 0; i < 16; i++) {
        *(local float2 *)(result + (i / 4 * 8 + lane / 4) * WARP_PITCH + i % 4 * 8 + lane % 4 * 2) =
            (float2)(sums[i / 4][i % 4], sums[i / 4][4 + i % 4]);
    }
}

#endif
