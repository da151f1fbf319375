/* multiply_strip for a micro-kernel whose sums are in vector registers, and which gives multiply_add.
 *
 * A register tile is TALL_ROWS or SHORT_ROWS high, whichever fits the rows that are left of a panel of a, and
 * WIDE or NARROW vectors across. It takes either form of a, since it broadcasts one word at a time. */

/* The sums fill 24 of AVX-512's 32 registers, and 12 or 10 of AVX2's 16. With only 16 sums, Intel's cores
 * wait for the loads. */
#define TALL_ROWS (LANES == 16 ? 8 : LANES == 8 ? 6 : 4)
#define SHORT_ROWS (LANES == 16 ? 4 : LANES == 8 ? 5 : 2)
#define WIDE (LANES == 16 ? 3 : 2)
#define NARROW 2
/* The columns of b that every register tile of a strip takes before the next ones. They fit L2. */
#define SWEEP (128 * WIDE)

/* The words that a register tile takes: the first `count`, or that many from a list. */
typedef struct {
    uint count;
    bool listed;
    ushort list[BLOCK_WORDS];
} word_list;

/* Loops are unrolled before their function is inlined, so only constant bounds keep the sums in registers. */
#define EACH_VECTOR UNROLL for (uint j = 0; j < WIDE; j++) if (j < width)
#define EACH_SUM UNROLL for (uint i = 0; i < TALL_ROWS; i++) if (i < height) EACH_VECTOR

INLINE void multiply_word(floatv tile[TALL_ROWS][WIDE], uint height, uint width, global const float *a,
                          uint row_pitch, global const float *b, size_t b_pitch) {
    floatv vectors[WIDE];
    EACH_VECTOR vectors[j] = load(b + j * (LANES == AE_SQUARE ? b_pitch : LANES));
#ifdef __x86_64__
    /* Without this the compiler may load all of a's values before b's, and spill sums to hold them. */
    __asm__ volatile("" : : : "memory");
#endif
    EACH_SUM tile[i][j] = multiply_add(tile[i][j], (floatv)a[i * row_pitch], vectors[j]);
}

INLINE void multiply_tile(floatv *sums, bool accumulate, global const float *a, panels b,
                          const word_list *words, prefetch_queue *queue, uint height, uint width,
                          bool a_by_word, bool listed) {
    const uint row_pitch = a_by_word ? 1 : AE_SQUARE, word_pitch = a_by_word ? AE_SQUARE : 1,
               count = words->count;
    floatv tile[TALL_ROWS][WIDE];
    if (accumulate) {
        EACH_SUM tile[i][j] = sums[i * SUMS_PITCH + j];
    } else {
        EACH_SUM tile[i][j] = 0;
    }
    for (size_t first = 0; first < count; first += AE_SQUARE) {
        const size_t length = min(count - (uint)first, (uint)AE_SQUARE);
        prefetch_some(queue);
        for (size_t n = 0; n < length; n++) {
            const size_t square = listed ? 0 : first * AE_SQUARE, word = listed ? words->list[first + n] : n;
            multiply_word(tile, height, width, a + square + word * word_pitch, row_pitch,
                          b.start + square + word * AE_SQUARE, b.pitch);
        }
    }
    EACH_SUM sums[i * SUMS_PITCH + j] = tile[i][j];
}

#undef EACH_SUM
#undef EACH_VECTOR

INLINE void multiply_tiles(floatv *sums, const strip_product *product, global const float *a,
                           const word_list *words, prefetch_queue *queue, uint2 columns, uint height,
                           uint width) {
    for (uint column = columns.x; column < columns.y; column += width * LANES) {
        const panels b = {by_word(product->b, column, 0), product->b.pitch};
        floatv *corner = sums + column / LANES;
        if (words->listed)
            multiply_tile(corner, product->accumulate, a, b, words, queue, height, width, true, true);
        else if (product->a_by_word)
            multiply_tile(corner, product->accumulate, a, b, words, queue, height, width, true, false);
        else
            multiply_tile(corner, product->accumulate, a, b, words, queue, height, width, false, false);
    }
}

/* Up to two narrow tiles take what would leave part of a wide one idle. */
INLINE void multiply_sweep(floatv *sums, const strip_product *product, global const float *a,
                           const word_list *words, prefetch_queue *queue, uint2 columns, uint height) {
    const uint vectors = max(divide_up(columns.y - columns.x, LANES), (uint)NARROW),
               narrow_tiles = (WIDE - vectors % WIDE) % WIDE,
               middle = columns.x + (WIDE == NARROW ? 0 : vectors - narrow_tiles * NARROW) * LANES;
    if (WIDE != NARROW)
        multiply_tiles(sums, product, a, words, queue, (uint2)(columns.x, middle), height, WIDE);
    multiply_tiles(sums, product, a, words, queue, (uint2)(middle, columns.y), height, NARROW);
}

/* This stays out of line, so that the register tile has every register to itself. */
APART void multiply_rows(floatv *sums, const strip_product *product, uint row, uint height,
                         const word_list *words, prefetch_queue *queue, uint2 columns) {
    global const float *a = product->a_by_word ? by_word(product->a, row, 0) : by_lane(product->a, row, 0);
    if (height == TALL_ROWS)
        multiply_sweep(sums + row * SUMS_PITCH, product, a, words, queue, columns, TALL_ROWS);
    else
        multiply_sweep(sums + row * SUMS_PITCH, product, a, words, queue, columns, SHORT_ROWS);
}

/* No register tile crosses from one panel of a into the next. */
INLINE uint tile_height(uint row, uint rows) {
    const uint room = AE_SQUARE - row % AE_SQUARE;
    return rows - row > SHORT_ROWS && (room % TALL_ROWS == 0 || room % SHORT_ROWS != 0) ? TALL_ROWS
                                                                                        : SHORT_ROWS;
}

/* Of a sparse a that is packed by word, lists the words at which some row of a register tile is not zero. */
INLINE void choose_words(word_list *words, const strip_product *product, uint row, uint height) {
    uint count = product->words;
    if (product->sparse && product->a_by_word) {
        global const uint *next = (global const uint *)by_word(product->a, row, 0);
        count = 0;
        for (uint word = 0; word < product->words; word++, next += AE_SQUARE) {
            uint bits = 0;
            UNROLL for (uint i = 0; i < TALL_ROWS; i++) {
                bits |= next[i < SHORT_ROWS || height == TALL_ROWS ? i : 0];
            }
            words->list[count] = word;
            count += bits != 0;
        }
    }
    words->count = count;
    words->listed = count < product->words;
}

APART void multiply_strip(floatv *sums, const strip_product *product, prefetch_queue *queue) {
    if (product->sparse && !product->a_by_word && multiply_if_sparse(sums, product, queue))
        return;
    word_list words[AE_STRIP / SHORT_ROWS];
    uint squares = 1;
    for (uint row = 0, i = 0; row < product->rows; row += tile_height(row, product->rows), i++) {
        choose_words(&words[i], product, row, tile_height(row, product->rows));
        squares += divide_up(words[i].count, AE_SQUARE) * divide_up(product->columns, WIDE * LANES);
    }
    pace_queue(queue, squares);
    for (uint column = 0; column < product->columns; column += SWEEP)
        for (uint row = 0, i = 0; row < product->rows; row += tile_height(row, product->rows), i++)
            multiply_rows(sums, product, row, tile_height(row, product->rows), &words[i], queue,
                          (uint2)(column, min(column + SWEEP, product->columns)));
}

INLINE void start_multiplying(void) {
}
INLINE void stop_multiplying(void) {
}
