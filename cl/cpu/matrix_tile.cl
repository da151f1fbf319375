/* multiply_strip for a micro-kernel with AMX's tile registers, which gives the TILE_ instructions.
 *
 * Registers 0 to 3 hold 2 x 2 squares of sums, 4 and 5 hold squares of a, and 6 and 7 squares of b. The strip
 * of a stays in L1, while b streams past it from L2. */

#define SUMS_BYTES (SUMS_PITCH * sizeof(floatv))
#define LINE_BYTES (AE_SQUARE * sizeof(float))

/* Without `tall`, it takes only the first panel of a. */
INLINE void multiply_squares(float *upper, const strip_product *product, global const float *b,
                             prefetch_queue *queue, bool tall) {
    TILE_REGISTERS;
    float *lower = upper + AE_SQUARE * SUMS_PITCH * LANES;
    if (product->accumulate) {
        TILE_LOAD(0, upper, SUMS_BYTES);
        TILE_LOAD(1, upper + AE_SQUARE, SUMS_BYTES);
        if (tall) {
            TILE_LOAD(2, lower, SUMS_BYTES);
            TILE_LOAD(3, lower + AE_SQUARE, SUMS_BYTES);
        }
    } else {
        TILE_ZERO(0);
        TILE_ZERO(1);
        TILE_ZERO(2);
        TILE_ZERO(3);
    }
    const size_t a_pitch = product->a.pitch, b_pitch = product->b.pitch;
    global const float *a = product->a.start, *end = a + product->words * AE_SQUARE;
    for (; a < end; a += SQUARE_FLOATS, b += SQUARE_FLOATS) {
        TILE_STREAM(6, b, LINE_BYTES);
        TILE_LOAD(4, a, LINE_BYTES);
        TILE_DOT(0, 4, 6);
        TILE_STREAM(7, b + b_pitch, LINE_BYTES);
        TILE_DOT(1, 4, 7);
        if (tall) {
            TILE_LOAD(5, a + a_pitch, LINE_BYTES);
            TILE_DOT(2, 5, 6);
            TILE_DOT(3, 5, 7);
        }
        prefetch_some(queue);
    }
    TILE_STORE(0, upper, SUMS_BYTES);
    TILE_STORE(1, upper + AE_SQUARE, SUMS_BYTES);
    if (tall) {
        TILE_STORE(2, lower, SUMS_BYTES);
        TILE_STORE(3, lower + AE_SQUARE, SUMS_BYTES);
    }
}

APART void multiply_strip(floatv *sums, const strip_product *product, prefetch_queue *queue) {
    pace_queue(queue, divide_up(product->columns, AE_STRIP) * divide_up(product->words, AE_SQUARE));
    for (uint column = 0; column < product->columns; column += AE_STRIP) {
        if (product->rows > AE_SQUARE)
            multiply_squares((float *)sums + column, product, by_word(product->b, column, 0), queue, true);
        else
            multiply_squares((float *)sums + column, product, by_word(product->b, column, 0), queue, false);
    }
}
