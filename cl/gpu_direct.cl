/* A warp's 32 x 32 sums, from operands that go straight from global memory to registers.
 *
 * Small products are bound by latency, and registers can hold more loads in flight than 48 KB of local
 * memory can. With g = lane / 4 and t = lane % 4, a lane ends with rows 4g to 4g + 3 and columns 8t to
 * 8t + 7. A "line" is a row of a or a column of b. An operand is "along" if its lines are rows in memory,
 * and "across" if the steps of the sum are. */

#define WARP_SIDE 32
#define WARP_PITCH (WARP_SIDE + 4) /* of a warp's sums in local memory */
#define WARP_FLOATS (WARP_SIDE * WARP_PITCH)
#define STEP_WORDS 16
#define STEP_DEPTH (STEP_WORDS * WORD_DEPTH)

#if BF16
typedef ushort element;
#else
typedef float element;
#endif

/* The part of a matrix that starts at one line. `lines` is how many remain, and may be negative. */
typedef struct {
    global const element *start;
    uint stride;
    int lines;
} operand;

INLINE operand from_line(operand whole, bool along, uint line) {
    return (operand){whole.start + (along ? (size_t)line * whole.stride : line), whole.stride, whole.lines - (int)line};
}

/* The second term goes first, so that negating the sums subtracts it. */
typedef struct {
    operand a[2], b[2];
    uint terms, depth;
} product;

INLINE void negate(float (*sums)[8]) {
    UNROLL for (uint i = 0; i < 32; i++) {
        sums[i / 8][i % 8] = -sums[i / 8][i % 8];
    }
}

/* 16 bytes from step k of a line that runs along the sum, or from a line's step k on across it. */
INLINE uint4 load_chunk(operand from, bool along, uint line, uint k, uint depth) {
    global const element *address = from.start + (along ? (size_t)line * from.stride + k : (size_t)k * from.stride + line);
    return (int)line < from.lines && k < depth ? *(global const uint4 *)address : (uint4)0;
}

INLINE void split(uint4 chunk, uint *words, uint pitch) {
    words[0] = chunk.x;
    words[pitch] = chunk.y;
    words[2 * pitch] = chunk.z;
    words[3 * pitch] = chunk.w;
}

/* Loads 4 words, from step k on, of the 4 lines from `line` on. In bf16, `across` leaves them unpaired. */
INLINE void load_square(operand from, bool along, uint line, uint k, uint depth, uint (*words)[4]) {
    UNROLL for (uint i = 0; i < 4; i++) {
        if (along) {
            split(load_chunk(from, true, line + i, k, depth), words[i], 1);
        } else if (!BF16) {
            split(load_chunk(from, false, line, k + i, depth), &words[0][0] + i, 4);
        } else {
            UNROLL for (uint odd = 0; odd < 2; odd++) {
                const uint step = k + 2 * i + odd;
                const uint2 four = (int)line < from.lines && step < depth
                                       ? *(global const uint2 *)(from.start + (size_t)step * from.stride + line)
                                       : (uint2)0;
                words[odd][i] = four.x;
                words[2 + odd][i] = four.y;
            }
        }
    }
}

#if TF32 || BF16

/* Makes loaded words ready for the tensor cores. */
INLINE void condition(uint (*words)[4], bool unpaired) {
    UNROLL for (uint i = 0; i < 16; i++) {
        uint *word = &words[i / 4][i % 4];
#if TF32
        __asm__("cvt.rna.tf32.f32 %0, %1;" : "=r"(*word) : "f"(as_float(*word)));
#else
        if (unpaired && i / 4 % 2 == 0) {
            uint *other = &words[i / 4 + 1][i % 4];
            const uint even = *word, odd = *other;
            __asm__("prmt.b32 %0, %1, %2, 0x5410;" : "=r"(*word) : "r"(even), "r"(odd));
            __asm__("prmt.b32 %0, %1, %2, 0x7632;" : "=r"(*other) : "r"(even), "r"(odd));
        }
#endif
    }
}

/* One step of 16 words. sums[i][4j + n] pairs a's line i with b's line n, for column 2t + j of the mma. */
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

#ifndef STEPS_IN_FLIGHT
#define STEPS_IN_FLIGHT 2
#endif

/* Any order of the sum will do if a and b agree, so lane t simply takes a step's words 4t to 4t + 3. */
INLINE void add_steps(float (*sums)[8], operand a, bool a_along, operand b, bool b_along, uint depth, uint part,
                      uint parts, uint lane) {
    for (uint k = part * STEP_DEPTH; k < depth; k += STEPS_IN_FLIGHT * parts * STEP_DEPTH) {
        uint a_words[STEPS_IN_FLIGHT][4][4], b_words[STEPS_IN_FLIGHT][4][4];
        UNROLL for (uint s = 0; s < STEPS_IN_FLIGHT; s++) {
            const uint mine = k + s * parts * STEP_DEPTH + lane % 4 * (STEP_DEPTH / 4);
            load_square(a, a_along, lane / 4 * 4, mine, depth, a_words[s]);
            load_square(b, b_along, lane / 4 * 4, mine, depth, b_words[s]);
        }
        UNROLL for (uint s = 0; s < STEPS_IN_FLIGHT; s++) {
            condition(a_words[s], !a_along);
            condition(b_words[s], !b_along);
            multiply_squares(sums, a_words[s], b_words[s]);
        }
    }
}

#else

/* Plain multiply-adds: each lane loads its own 4 rows and 8 columns, and the cache shares them. */
INLINE void add_steps(float (*sums)[8], operand a, bool a_along, operand b, bool b_along, uint depth, uint part,
                      uint parts, uint lane) {
    for (uint first = part * 8; first < depth; first += parts * 8)
        for (uint k = first; k < first + 8; k += 4) {
            uint a_words[4][4], b_words[8][4];
            load_square(a, a_along, lane / 4 * 4, k, depth, a_words);
            load_square(b, b_along, lane % 4 * 8, k, depth, b_words);
            load_square(b, b_along, lane % 4 * 8 + 4, k, depth, b_words + 4);
            UNROLL for (uint i = 0; i < 4 * 32; i++) {
                const uint w = i / 32, row = i / 8 % 4, column = i % 8;
                sums[row][column] += as_float(a_words[row][w]) * as_float(b_words[column][w]);
            }
        }
}

#endif

/* The warp takes the rows and columns from `corner` on, and one of `parts` shares of the sum. */
INLINE void multiply_direct(const product *job, bool a_along, bool b_along, uint2 corner, uint part, uint parts,
                            local float *result) {
    const uint lane = get_local_id(0) % 32;
    float sums[4][8] = {{0}};
    for (uint term = job->terms; term-- > 0;) {
        negate(sums);
        add_steps(sums, from_line(term ? job->a[1] : job->a[0], a_along, corner.x), a_along,
                  from_line(term ? job->b[1] : job->b[0], b_along, corner.y), b_along, job->depth, part, parts, lane);
    }
    UNROLL for (uint i = 0; i < 8; i++) {
        const float *four = &sums[i / 2][i % 2 * 4];
        *(local float4 *)(result + (lane / 4 * 4 + i / 2) * WARP_PITCH + lane % 4 * 8 + i % 2 * 4) =
            (float4)(four[0], four[1], four[2], four[3]);
    }
}
