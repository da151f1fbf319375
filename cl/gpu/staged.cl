/* A group's 128 x 64 sums on the tensor cores, from operands staged in local memory.
 *
 * Large products are bound by the traffic from L2, so the eight warps share one copy of each operand.
 * cp.async fills a ring of STAGES stages. A stage holds one slice of six blocks, four of a and two of b,
 * each as it lies in its packed copy, with rows padded so that ldmatrix meets no bank conflict. */

#define STAGED_ROW_BLOCKS (LARGE_TILE_ROWS / BLOCK_SIDE)
#define STAGES 3
#define PIECE_WORDS (32 * 20) /* one slice of one block */
#define STAGE_WORDS (6 * PIECE_WORDS)

#if TF32 || BF16

/* A piece is 32 rows of 16 words, but 16 rows of 32 words for an operand that runs across in tf32. */
INLINE uint piece_width(bool along) {
    return along || BF16 ? 16 : 32;
}

INLINE uint piece_pitch(bool along) {
    return piece_width(along) / 4 * 5;
}

INLINE uint local_address(local const uint *pointer) {
    return (uint)(size_t)pointer;
}

/* A work item copies 16 bytes of each of three pieces: two of a, and then one of b. */
typedef struct {
    global const element *from[3];
    uint to[3];
    uint slices_left; /* in this term */
} copier;

INLINE void aim_copier(copier *self, const product *job, bool second_term, bool a_along, bool b_along,
                       local uint *ring) {
    const uint item = item_number();
    UNROLL for (uint i = 0; i < 3; i++) {
        const bool along = i < 2 ? a_along : b_along;
        const uint chunks = piece_width(along) / 4, row = item % 128 / chunks, word = item % chunks * 4;
        self->from[i] = block_at(i < 2 ? job->a : job->b, second_term, i % 2 * 2 + item / 128, 0) +
                        (row_start(row) + word * WORD_DEPTH);
        self->to[i] =
            local_address(ring + (2 * i + item / 128) * PIECE_WORDS + row * piece_pitch(along) + word);
    }
    self->slices_left = job->steps * SLICES;
}

/* Starts the next slice, if there is one, and closes a group of copies either way. */
INLINE void copy_slice(copier *self, const product *job, bool wanted, bool a_along, bool b_along,
                       local uint *ring, uint stage) {
    if (wanted) {
        if (job->terms == 2 && self->slices_left == 0)
            aim_copier(self, job, false, a_along, b_along, ring);
        const bool ends_block = --self->slices_left % SLICES == 0;
        UNROLL for (uint i = 0; i < 3; i++) {
            __asm__ volatile("cp.async.cg.shared.global [%0], [%1], 16;"
                             :
                             : "r"(self->to[i] + stage * STAGE_WORDS * 4), "l"(self->from[i])
                             : "memory");
            const uint slice = in_block(i < 2 ? a_along : b_along, 0, SLICE_DEPTH);
            self->from[i] += ends_block ? (size_t)(i < 2 ? job->a : job->b).step_pitch * BLOCK_VALUES -
                                              (SLICES - 1) * slice
                                        : slice;
        }
    }
    __asm__ volatile("cp.async.commit_group;" : : : "memory");
}

/* words[i][q] becomes word 4q + t of the piece's line 8i + g. The four parts of one ldmatrix are those that
 * an mma wants in adjacent registers: two lines by two words for a, and four words for b. */
INLINE void read_piece(local const uint *piece, bool along, bool is_a, uint lane, uint (*words)[4]) {
#define LINE_OF(n, part) (is_a ? (n) / 2 * 2 + (part) % 2 : (n))
#define WORD_OF(n, part) (is_a ? (n) % 2 * 2 + (part) / 2 : (part))
#define PART(part) "=r"(words[LINE_OF(n, part)][WORD_OF(n, part)])
#define PLACE(n, part)                                                                                       \
    (along ? 8 * LINE_OF(n, part) * 20 + 4 * WORD_OF(n, part)                                                \
           : 8 * WORD_OF(n, part) * 20 + 4 * LINE_OF(n, part))
    const uint mine = local_address(piece + PLACE(0, lane / 8) + lane % 8 * 20);
    UNROLL for (uint n = 0; n < 4; n++) {
        if (along) {
            __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                             : PART(0), PART(1), PART(2), PART(3)
                             : "r"(mine + 4 * PLACE(n, 0))
                             : "memory");
        } else if (BF16) {
            __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0, %1, %2, %3}, [%4];"
                             : PART(0), PART(1), PART(2), PART(3)
                             : "r"(mine + 4 * PLACE(n, 0))
                             : "memory");
        } else {
            UNROLL for (uint q = 0; q < 4; q++) {
                words[n][q] =
                    (piece + lane % 4 * piece_pitch(false) + lane / 4)[4 * q * piece_pitch(false) + 8 * n];
            }
        }
    }
#undef LINE_OF
#undef WORD_OF
#undef PART
#undef PLACE
}

/* The whole group calls this. `result` may overlap `ring`. */
INLINE void multiply_staged(const product *job, bool a_along, bool b_along, uint2 corner, local uint *ring,
                            local float *result) {
    const uint lane = item_number() % WARP_SIZE, slices_a_term = job->steps * SLICES,
               slices = job->terms * slices_a_term;
    float sums[4][8] = {{0}};
    copier copy;
    aim_copier(&copy, job, job->terms == 2, a_along, b_along, ring);
    UNROLL for (uint stage = 0; stage < STAGES; stage++) {
        copy_slice(&copy, job, stage < slices, a_along, b_along, ring, stage);
    }
    __asm__ volatile("cp.async.wait_group 2;" : : : "memory");
    barrier(CLK_LOCAL_MEM_FENCE);
    _Pragma("unroll 1") for (uint slice = 0, stage = 0; slice < slices;
                             slice++, stage = stage + 1 < STAGES ? stage + 1 : 0) {
        local const uint *pieces = ring + stage * STAGE_WORDS;
        uint a_words[4][4], b_words[4][4];
        read_piece(pieces + corner.x * PIECE_WORDS, a_along, true, lane, a_words);
        read_piece(pieces + (STAGED_ROW_BLOCKS + corner.y) * PIECE_WORDS, b_along, false, lane, b_words);
        /* One barrier says both that this stage is free and that the next has arrived. */
        __asm__ volatile("cp.async.wait_group 1;" : : : "memory");
        barrier(CLK_LOCAL_MEM_FENCE);
        copy_slice(&copy, job, slice + STAGES < slices, a_along, b_along, ring, stage);
        if (job->terms == 2 && slice == slices_a_term)
            negate(sums);
        multiply_squares(sums, a_words, b_words);
    }
    local float *mine = result + lane / 4 * WARP_PITCH + lane % 4 * 2;
    UNROLL for (uint i = 0; i < 16; i++) {
        *(local float2 *)(mine + i / 4 * 8 * WARP_PITCH + i % 4 * 8) =
            (float2)(sums[i / 4][i % 4], sums[i / 4][4 + i % 4]);
    }
}

#endif
