/* A warp's 32 x 32 sums on the tensor cores, from operands that go straight from global memory to registers.
 *
 * Small products are bound by latency, and registers can hold more loads in flight than 48 KB of local
 * memory can. With g = lane / 4 and t = lane % 4, a lane ends with rows 4g to 4g + 3 and columns 8t to
 * 8t + 7. */

#if TF32 || BF16

/* The tensor cores take a step in slices of 16 words: one in bf16, and two in tf32. */
#define SLICE_DEPTH (16 * WORD_DEPTH)
#define SLICES (BLOCK_SIDE / SLICE_DEPTH)

/* Of each operand: how many slices a loop loads at once, and how many fit in registers at all. */
#define SLICES_IN_FLIGHT 2
#define MOST_SLICES 4

/* Where step k of a line lies in a block. */
INLINE uint in_block(bool along, uint line, uint k) {
    return along ? row_start(line) + k : row_start(k) + line;
}

/* Loads 4 words of 4 lines. In bf16, an operand that runs across is left unpaired. */
INLINE void load_square(global const element *corner, bool along, uint (*words)[4]) {
    UNROLL for (uint i = 0; i < 4; i++) {
        if (along || !BF16) {
            const uint4 four = *(global const uint4 *)(corner + row_start(i));
            const uint each[4] = {four.x, four.y, four.z, four.w};
            UNROLL for (uint j = 0; j < 4; j++) {
                words[along ? i : j][along ? j : i] = each[j];
            }
        } else {
            UNROLL for (uint odd = 0; odd < 2; odd++) {
                const uint2 four = *(global const uint2 *)(corner + row_start(2 * i + odd));
                words[odd][i] = four.x;
                words[2 + odd][i] = four.y;
            }
        }
    }
}

INLINE void pair_up(uint (*words)[4]) {
    UNROLL for (uint i = 0; i < 8; i++) {
        uint *first = &words[i / 4 * 2][i % 4], *second = &words[i / 4 * 2 + 1][i % 4];
        const uint even = *first, odd = *second;
        __asm__("prmt.b32 %0, %1, %2, 0x5410;" : "=r"(*first) : "r"(even), "r"(odd));
        __asm__("prmt.b32 %0, %1, %2, 0x7632;" : "=r"(*second) : "r"(even), "r"(odd));
    }
}

/* One slice. sums[i][4j + n] pairs a's line i with b's line n, for column 2t + j of the mma. */
INLINE void multiply_squares(float (*sums)[8], uint (*a)[4], uint (*b)[4]) {
    UNROLL for (uint w = 0; w < 4; w += 2) {
        UNROLL for (uint i = 0; i < 4; i += 2) {
            const uint rows[4] = {a[i][w], a[i + 1][w], a[i][w + 1], a[i + 1][w + 1]};
            UNROLL for (uint n = 0; n < 4; n++) {
                float four[4] = {sums[i][n], sums[i][4 + n], sums[i + 1][n], sums[i + 1][4 + n]};
                mma(four, rows, &b[n][w]);
                sums[i][n] = four[0];
                sums[i][4 + n] = four[1];
                sums[i + 1][n] = four[2];
                sums[i + 1][4 + n] = four[3];
            }
        }
    }
}

/* Any order of the sum will do if a and b agree, so lane t simply takes a slice's words 4t to 4t + 3. */
INLINE uint lane_start(bool along, uint lane) {
    return in_block(along, lane / 4 * 4, lane % 4 * (SLICE_DEPTH / 4));
}

typedef uint slice_words[4][4];

/* Loads the first `count` slices of an operand, or as many as its steps have. `skip` counts blocks. */
INLINE void load_slices(slice_words *words, int count, global const element *from, bool along, uint skip,
                        int steps) {
    UNROLL for (int s = 0; s < MOST_SLICES; s++) {
        if (s < count && s / SLICES < steps)
            load_square(from + in_block(along, 0, s % SLICES * SLICE_DEPTH), along, words[s]);
        from += s % SLICES == SLICES - 1 ? (size_t)skip * BLOCK_VALUES : 0;
    }
}

INLINE void add_slices(float (*sums)[8], int count, slice_words *a, bool a_along, slice_words *b,
                       bool b_along, int steps) {
    UNROLL for (int s = 0; s < MOST_SLICES; s++) {
        if (s >= count || s / SLICES >= steps)
            continue;
        if (BF16 && !a_along)
            pair_up(a[s]);
        if (BF16 && !b_along)
            pair_up(b[s]);
        multiply_squares(sums, a[s], b[s]);
    }
}

INLINE void add_steps(float (*sums)[8], global const element *a, bool a_along, uint a_skip,
                      global const element *b, bool b_along, uint b_skip, int steps) {
    const int at_once = SLICES_IN_FLIGHT / SLICES;
    _Pragma("unroll 1") for (; steps > 0; steps -= at_once) {
        /* Left unset, these would hold their registers all through the kernel. */
        slice_words a_words[SLICES_IN_FLIGHT] = {{{0}}}, b_words[SLICES_IN_FLIGHT] = {{{0}}};
        load_slices(a_words, SLICES_IN_FLIGHT, a, a_along, a_skip, steps);
        load_slices(b_words, SLICES_IN_FLIGHT, b, b_along, b_skip, steps);
        add_slices(sums, SLICES_IN_FLIGHT, a_words, a_along, b_words, b_along, steps);
        a += (size_t)at_once * a_skip * BLOCK_VALUES;
        b += (size_t)at_once * b_skip * BLOCK_VALUES;
    }
}

INLINE void store_sums(float (*sums)[8], local float *result) {
    const uint lane = item_number() % WARP_SIZE;
    local float *mine = result + lane / 4 * 4 * WARP_PITCH + lane % 4 * 8;
    UNROLL for (uint i = 0; i < 8; i++) {
        const float *four = &sums[i / 2][i % 2 * 4];
        *(local float4 *)(mine + i / 2 * WARP_PITCH + i % 2 * 4) =
            (float4)(four[0], four[1], four[2], four[3]);
    }
}

/* The warp takes the block of sums at `corner`, and every step from `part` on in strides of 2^part_bits. */
INLINE void multiply_direct(const product *job, bool a_along, bool b_along, uint2 corner, uint part,
                            uint part_bits, local float *result) {
    const uint lane = item_number() % WARP_SIZE,
               steps = (job->steps + (1 << part_bits) - 1 - part) >> part_bits;
    float sums[4][8] = {{0}};
    _Pragma("unroll 1") for (uint term = job->terms; term-- > 0;) {
        add_steps(sums, block_at(job->a, term, corner.x, part) + lane_start(a_along, lane), a_along,
                  job->a.step_pitch << part_bits,
                  block_at(job->b, term, corner.y, part) + lane_start(b_along, lane), b_along,
                  job->b.step_pitch << part_bits, steps);
        if (term)
            negate(sums);
    }
    store_sums(sums, result);
}

#endif
