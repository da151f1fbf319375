/* Multiply-adds on registers alone. out[0] gets one work item's operations in a round, and the rest of
 * `out` keeps the compiler from dropping the work. */

#define CHAINS 12 /* independent sums: enough to hide the instruction's latency, and few enough for AVX2 */

APART void multiply_chains(global float *out, uint item, uint rounds) {
    const float seed = 1.0f / (2 + item + rounds);
    float total = 0;
#if !ON_CPU && (TF32 || BF16)
    const uint operands[4] = {as_uint(seed), as_uint(2 * seed), as_uint(3 * seed), as_uint(5 * seed)};
    const float operations = 2 * 16 * 8 * 8 * WORD_DEPTH / 32;
    float sums[CHAINS][4];
    UNROLL for (int i = 0; i < CHAINS * 4; i++) {
        sums[i / 4][i % 4] = i;
    }
    for (uint round = 0; round < rounds; round++) {
        UNROLL for (int i = 0; i < CHAINS; i++) {
            mma(sums[i], operands, operands + 2);
        }
    }
    UNROLL for (int i = 0; i < CHAINS * 4; i++) {
        total += sums[i / 4][i % 4];
    }
#elif defined(TILE_DOT)
    /* A tile instruction is long, so there are four of them for every CHAINS rounds. */
    const float operations = 4 * 2.0f * 16 * 16 * 32 / CHAINS / CHAINS;
    float square[16 * 16];
    TILE_REGISTERS;
    for (int i = 0; i < 16 * 16; i++)
        square[i] = seed * (i - 100);
    start_multiplying();
    TILE_LOAD(4, square, 64);
    TILE_LOAD(6, square, 64);
    for (uint round = 0; round < rounds; round += CHAINS) {
        TILE_DOT(0, 4, 6);
        TILE_DOT(1, 4, 6);
        TILE_DOT(2, 4, 6);
        TILE_DOT(3, 4, 6);
    }
    TILE_STORE(0, square, 64);
    stop_multiplying();
    total = square[0];
#else
    const float operations = 2 * LANES * WORD_DEPTH;
    const floatv a = seed * convert_floatv(LANE_NUMBERS + 1), b = a + 1;
    floatv sums[CHAINS];
    UNROLL for (int i = 0; i < CHAINS; i++) {
        sums[i] = a * (i + 2);
    }
    for (uint round = 0; round < rounds; round++) {
        UNROLL for (int i = 0; i < CHAINS; i++) {
#if WORD_DEPTH == 2
            sums[i] = multiply_add(sums[i], a, b);
#else
            sums[i] = sums[i] * a + b;
#endif
        }
    }
    UNROLL for (int i = 0; i < CHAINS; i++) {
        total += add_lanes(sums[i]);
    }
#endif
    out[0] = CHAINS * operations;
    out[1 + item] = total;
}

kernel void ceiling(global float *out, uint rounds) {
    multiply_chains(out, get_global_id(0), rounds);
}
