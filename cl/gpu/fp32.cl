/* A group's sums in fp32, by plain multiply-adds.
 *
 * Local memory holds four blocks of each operand. A tile that is fewer blocks wide fills them with several
 * steps of the sum, which its spare warps share. Each work item loads its vector of every block for the next
 * round while it multiplies this one. A lane has 4 lines of a and 8 of b. */

#define HELD_BLOCKS 4

#if !TF32 && !BF16

/* Neighbouring lanes that read one address are served together, so each operand has one of the two low bits.
 */
INLINE uint lane_place(bool is_a) {
    const uint lane = item_number() % WARP_SIZE;
    return is_a ? lane / 8 * 2 + lane / 2 % 2 : lane / 4 % 2 * 2 + lane % 2;
}

/* The lane's i-th line. Either way, what the lanes read at once lies in different banks. */
INLINE uint lane_line(bool is_a, bool along, uint i) {
    const uint places = is_a ? 8 : 4;
    return along ? i * places + lane_place(is_a) : (i / 4 * places + lane_place(is_a)) * 4 + i % 4;
}

/* Four steps of the lane's lines from the i-th to the (i + 3)-th. */
INLINE void read_square(local const float *block, bool is_a, bool along, uint i, uint k, float (*values)[4]) {
    UNROLL for (uint n = 0; n < 4; n++) {
        const float4 four =
            *(local const float4 *)(block + (along ? lane_line(is_a, true, i + n) * WARP_PITCH + k
                                                   : (k + n) * WARP_PITCH + lane_line(is_a, false, i)));
        const float each[4] = {four.x, four.y, four.z, four.w};
        UNROLL for (uint j = 0; j < 4; j++) {
            values[i + (along ? n : j)][along ? j : n] = each[j];
        }
    }
}

INLINE void add_stretch(float (*sums)[8], local const float *a, bool a_along, local const float *b,
                        bool b_along, uint first, uint end) {
    _Pragma("unroll 1") for (; first < end; first += 16) {
        UNROLL for (uint k = 0; k < 16; k += 4) {
            float a_values[4][4], b_values[8][4];
            read_square(a, true, a_along, 0, first + k, a_values);
            read_square(b, false, b_along, 0, first + k, b_values);
            read_square(b, false, b_along, 4, first + k, b_values);
            UNROLL for (uint i = 0; i < 4 * 32; i++) {
                sums[i / 8 % 4][i % 8] += a_values[i / 8 % 4][i / 32] * b_values[i % 8][i / 32];
            }
        }
    }
}

/* The held blocks go by step, and then by line. */
INLINE void load_blocks(float4 *vectors, operand from, uint lines, bool second_term, uint first, uint end) {
    UNROLL for (uint i = 0; i < HELD_BLOCKS; i++) {
        const uint step = first + (i >> (31 - clz(lines)));
        if (step < end)
            vectors[i] = load(block_at(from, second_term, i & (lines - 1), step) + item_number() * 4);
    }
}

/* The whole group calls this, for a tile of `shape` blocks. The warp takes the block of sums at `corner`, as
 * the `part`-th of the warps that share it. `result` may overlap `held`. */
INLINE void multiply_fp32(const product *job, bool a_along, bool b_along, uint2 shape, uint2 corner,
                          uint part, local float *held, local float *result) {
    const uint round_steps = HELD_BLOCKS / shape.x, length = shape.y * 16;
    const uint own_step = part * length / BLOCK_SIDE, first = part * length % BLOCK_SIDE;
    local const float *a = held + (own_step * shape.x + corner.x) * WARP_FLOATS,
                      *b = held + (HELD_BLOCKS + own_step * shape.y + corner.y) * WARP_FLOATS;
    float sums[4][8] = {{0}};
    float4 vectors[2 * HELD_BLOCKS] = {0};
    /* The first turn only loads. */
    uint term = job->terms - 1, step = 0, steps_held = 0;
    bool ends_term = false;
    _Pragma("unroll 1") for (uint turn = job->terms * divide_up(job->steps, round_steps) + 1; turn-- > 0;) {
        const uint end = turn ? min(step + round_steps, job->steps) : 0;
        load_blocks(vectors, job->a, shape.x, term, step, end);
        load_blocks(vectors + HELD_BLOCKS, job->b, shape.y, term, step, end);
        const uint last = own_step < steps_held ? first + length : 0;
        if (!a_along)
            add_stretch(sums, a, false, b, false, first, last);
        else if (b_along)
            add_stretch(sums, a, true, b, true, first, last);
        else
            add_stretch(sums, a, true, b, false, first, last);
        if (ends_term && turn)
            negate(sums);
        barrier(CLK_LOCAL_MEM_FENCE);
        UNROLL for (uint i = 0; i < 2 * HELD_BLOCKS; i++) {
            if (turn && (i < HELD_BLOCKS || i - HELD_BLOCKS < round_steps * shape.y))
                *(local float4 *)(held + i * WARP_FLOATS + item_number() / 8 * WARP_PITCH +
                                  item_number() % 8 * 4) = vectors[i];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        steps_held = end - step;
        ends_term = end == job->steps;
        step = ends_term ? 0 : end;
        term -= ends_term;
    }
    UNROLL for (uint i = 0; i < 32; i++) {
        result[lane_line(true, a_along, i / 8) * WARP_PITCH + lane_line(false, b_along, i % 8)] =
            sums[i / 8][i % 8];
    }
}

#endif
