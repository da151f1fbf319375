/* A strip of a that is mostly zeros, as pictures of digits and sampled states are.
 *
 * Each row of a becomes a list of its other words, which then passes over GROUP_VECTORS of b's columns at a
 * time. Sums are taken in the same order as in the register tile, so the results are the same. */

#define GROUP_VECTORS 8
/* A list loads an operand for every multiply-add, so it pays only up to about this many words in 16. */
#define MOST_IN_16 6

typedef struct {
    uint offset; /* of the word's line in a panel of b, in floats */
    float value;
} entry;

typedef struct {
    entry entries[AE_STRIP * BLOCK_WORDS * MOST_IN_16 / 16 + 1];
    uint starts[AE_STRIP + 1];
} row_lists;

INLINE uint count_nonzero_words(const strip_product *product) {
    floatv counts = 0;
    for (uint row = 0; row < product->rows; row++)
        for (uint word = 0; word < product->words; word += LANES)
            counts += one_where(as_intv(load(by_lane(product->a, row, word))) != 0);
    return (uint)add_lanes(counts);
}

INLINE void list_rows(row_lists *lists, const strip_product *product) {
    const panels a = product->a;
    const uint rows = product->rows, words = product->words;
    size_t count = lists->starts[0] = 0;
    for (uint row = 0; row < rows; row++) {
        for (uint word = 0; word < words; word += LANES) {
            global const uint *line = (global const uint *)by_lane(a, row, word);
            UNROLL for (uint i = 0; i < LANES; i++) {
                lists->entries[count] = (entry){(word + i) * AE_SQUARE, as_float(line[i])};
                count += line[i] != 0;
            }
        }
        lists->starts[row + 1] = count;
    }
}

APART void multiply_lists(floatv *sums, const strip_product *product, const row_lists *lists, uint column,
                          prefetch_queue *queue) {
    global const float *b[GROUP_VECTORS];
    UNROLL for (uint j = 0; j < GROUP_VECTORS; j++) {
        b[j] = by_word(product->b, column + j * LANES < product->columns ? column + j * LANES : column, 0);
    }
    for (uint row = 0; row < product->rows; row++, sums += SUMS_PITCH) {
        floatv tile[GROUP_VECTORS];
        UNROLL for (uint j = 0; j < GROUP_VECTORS; j++) {
            tile[j] = product->accumulate ? sums[j] : (floatv)0;
        }
        prefetch_some(queue);
        const entry *end = lists->entries + lists->starts[row + 1];
        for (const entry *next = lists->entries + lists->starts[row]; next < end; next++) {
            UNROLL for (uint j = 0; j < GROUP_VECTORS; j++) {
                tile[j] = multiply_add(tile[j], (floatv)next->value, load(b[j] + next->offset));
            }
        }
        UNROLL for (uint j = 0; j < GROUP_VECTORS; j++) {
            sums[j] = tile[j];
        }
    }
}

/* Takes an a that is packed by lane, and declines if that is too dense. */
APART bool multiply_if_sparse(floatv *sums, const strip_product *product, prefetch_queue *queue) {
    if (16 * count_nonzero_words(product) > product->rows * product->words * MOST_IN_16)
        return false;
    row_lists lists;
    list_rows(&lists, product);
    pace_queue(queue, product->rows * divide_up(product->columns, GROUP_VECTORS * LANES));
    for (uint column = 0; column < product->columns; column += GROUP_VECTORS * LANES)
        multiply_lists(sums + column / LANES, product, &lists, column, queue);
    return true;
}
