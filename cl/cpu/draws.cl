/* The random numbers of cl/common/random.cl, with a threefry counter in each lane of a vector. */

INLINE void mix_words(uintv *sum, uintv *rotated, uint bits) {
    *sum += *rotated;
    *rotated = (*rotated << bits | *rotated >> (32 - bits)) ^ *sum;
}

/* threefry4x32 with 20 rounds, as in Salmon and others (2011). It turns counters into their random words. */
INLINE void threefry_lanes(uintv *x, const uint *key) {
    const uint rotations[8][2] = {{R_32x4_0_0, R_32x4_0_1}, {R_32x4_1_0, R_32x4_1_1},
                                  {R_32x4_2_0, R_32x4_2_1}, {R_32x4_3_0, R_32x4_3_1},
                                  {R_32x4_4_0, R_32x4_4_1}, {R_32x4_5_0, R_32x4_5_1},
                                  {R_32x4_6_0, R_32x4_6_1}, {R_32x4_7_0, R_32x4_7_1}};
    const uint keys[5] = {key[0], key[1], key[2], key[3], 0x1BD11BDA ^ key[0] ^ key[1] ^ key[2] ^ key[3]};
    UNROLL for (uint i = 0; i < 4; i++) {
        x[i] += keys[i];
    }
    UNROLL for (uint round = 0; round < 20; round++) {
        mix_words(&x[0], &x[round % 2 ? 3 : 1], rotations[round % 8][0]);
        mix_words(&x[2], &x[round % 2 ? 1 : 3], rotations[round % 8][1]);
        if (round % 4 == 3) {
            const uint injection = round / 4 + 1;
            UNROLL for (uint i = 0; i < 4; i++) {
                x[i] += keys[(injection + i) % 5] + (i == 3 ? injection : 0);
            }
        }
    }
}

/* What draw_for gives for `columns` units of a row. It fills `draws` in whole groups of four vectors. */
APART void draw_row(floatv *draws, const ae_epilogue *epilogue, const ae_step *step, uint row,
                    uint first_column, uint columns) {
    for (uint column = 0; column < columns; column += 4 * LANES) {
        uintv x[4] = {as_uintv(LANE_NUMBERS) + (first_column + column) / 4, (uintv)(row + step->rows_before),
                      (uintv)step->counter[0], (uintv)step->counter[1]};
        floatv uniform[4], *next = draws + column / LANES;
        threefry_lanes(x, epilogue->key);
        UNROLL for (uint i = 0; i < 4; i++) {
            uniform[i] = convert_floatv(as_intv(x[i] >> 8)) * 0x1p-24f;
        }
        const floatv even_low = zip_low(uniform[0], uniform[2]), odd_low = zip_low(uniform[1], uniform[3]),
                     even_high = zip_high(uniform[0], uniform[2]),
                     odd_high = zip_high(uniform[1], uniform[3]);
        next[0] = zip_low(even_low, odd_low);
        next[1] = zip_high(even_low, odd_low);
        next[2] = zip_low(even_high, odd_high);
        next[3] = zip_high(even_high, odd_high);
    }
    for (uint i = 0; epilogue->draw == AE_NORMAL_DRAW && i * LANES < columns; i++)
        draws[i] = to_normal(draws[i]);
}
