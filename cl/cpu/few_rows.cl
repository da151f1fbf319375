/* A product of up to AE_FEW_ROWS rows in fp32, where reading b is all of the work.
 *
 * Both operands are read in place, and b's rows stream past a few at a time, while the sums stay in L1. A row
 * of b is skipped if all that would multiply it is zero. Sums are taken in the same order as in the register
 * tile, so a row's result does not depend on how many rows come with it. */

#define STREAMS 8
#define LISTED_STEPS 512

/* Lists the steps of the sum, from `first` to `end`, at which some row of a is not zero. */
INLINE uint list_steps(uint *list, matrix a, uint rows, uint first, uint end) {
    uint count = 0;
    for (; first < end; first += LANES) {
        union {
            uintv vector;
            uint lanes[LANES];
        } bits = {0};
        for (uint row = 0; row < rows; row++)
            bits.vector |= as_uintv(load(at(a, row, first)));
        for (uint i = 0; i < min(end - first, (uint)LANES); i++) {
            list[count] = first + i;
            count += bits.lanes[i] != 0;
        }
    }
    return count;
}

#define EACH_STREAM UNROLL for (uint i = 0; i < STREAMS; i++) if (i < streams)

INLINE void add_streams(floatv *sums, matrix a, matrix b, uint rows, uint columns, const uint *steps,
                        uint streams) {
    global const float *from[STREAMS];
    float factors[AE_FEW_ROWS][STREAMS];
    EACH_STREAM {
        from[i] = at(b, steps[i], 0);
        for (uint row = 0; row < rows; row++)
            factors[row][i] = *at(a, row, steps[i]);
    }
    for (size_t column = 0; column < columns; column += LANES, sums++) {
        floatv vectors[STREAMS];
        EACH_STREAM {
            vectors[i] = load(from[i] + column);
        }
        _Pragma("nounroll") for (size_t row = 0; row < rows; row++) {
            floatv sum = sums[row * SUMS_PITCH];
            EACH_STREAM {
                sum = (floatv)factors[row][i] * vectors[i] + sum;
            }
            sums[row * SUMS_PITCH] = sum;
        }
    }
}

#undef EACH_STREAM

/* b starts at the tile's first column. */
APART void multiply_few_rows(floatv *sums, matrix a, matrix b, uint rows, uint columns, uint depth) {
    for (uint row = 0; row < rows; row++)
        for (uint column = 0; column < columns; column += LANES)
            sums[row * SUMS_PITCH + column / LANES] = 0;
    for (uint first = 0; first < depth; first += LISTED_STEPS) {
        uint steps[LISTED_STEPS], done = 0;
        const uint count = list_steps(steps, a, rows, first, min(first + LISTED_STEPS, depth));
        for (; done + STREAMS <= count; done += STREAMS) {
            if (rows == 1)
                add_streams(sums, a, b, 1, columns, steps + done, STREAMS);
            else
                add_streams(sums, a, b, rows, columns, steps + done, STREAMS);
        }
        for (; done < count; done++)
            add_streams(sums, a, b, rows, columns, steps + done, 1);
    }
}
