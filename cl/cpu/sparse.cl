/* A block of a product whose a is mostly zeros, as pictures of digits and sampled states are.
 *
 * Each row of a becomes a list of its other words. A group of panels then stays in L1 while every row's list
 * passes over it. Sums are taken in the same order as in the register tile, so the results are the same. */

#define GROUP_PANELS 4
#define GROUP_VECTORS (GROUP_PANELS * PANEL_VECTORS)
/* A list loads an operand for every multiply-add, so it pays only up to about this many words in 16. */
#define MOST_IN_16 6

typedef struct {
    uint offset; /* of the word's vectors in a panel, in bytes */
    float value;
} entry;

typedef struct {
    entry entries[(MOST_ROWS + 4 * STRIP_ROWS) * BLOCK_WORDS * MOST_IN_16 / 16 + BLOCK_WORDS];
    uint starts[MOST_ROWS + STRIP_ROWS + 1];
} row_lists;

/* Gives up as soon as the rows so far are too dense. */
APART bool list_rows(row_lists *lists, floatv *strip, matrix a, stretch part, uint first_row, uint rows) {
    const uint words = words_in(part);
    size_t count = lists->starts[0] = 0;
    for (uint row = 0; row < rows; row++) {
        if (row % STRIP_ROWS == 0)
            pack_strip(strip, a, part, first_row + row, first_row + rows - 1);
        const uint *packed = (const uint *)strip + row % STRIP_ROWS * BLOCK_WORDS;
        _Pragma("unroll 8") for (uint word = 0; word < words; word++) {
            lists->entries[count] = (entry){word * PANEL_VECTORS * sizeof(floatv), as_float(packed[word])};
            count += packed[word] != 0;
        }
        lists->starts[row + 1] = count;
        if (16 * count > (row + 4 * STRIP_ROWS) * words * MOST_IN_16)
            return false;
    }
    return true;
}

/* The sums start as `sign` times what they hold, or from zero if that is 0. */
APART void multiply_lists(floatv *sums, float sign, const row_lists *lists, uint rows, const floatv *panels) {
    for (uint row = 0; row < rows; row++, sums += SUMS_PITCH) {
        floatv tile[GROUP_VECTORS];
        UNROLL for (uint j = 0; j < GROUP_VECTORS; j++) {
            tile[j] = sign != 0 ? sign * sums[j] : (floatv)0;
        }
        const entry *end = lists->entries + lists->starts[row + 1];
        for (const entry *next = lists->entries + lists->starts[row]; next < end; next++) {
            const floatv *b = (const floatv *)((const char *)panels + next->offset);
            UNROLL for (uint j = 0; j < GROUP_VECTORS; j++) {
                tile[j] = multiply_add(tile[j], (floatv)next->value,
                                       b[j / PANEL_VECTORS * PANEL_PITCH + j % PANEL_VECTORS]);
            }
        }
        UNROLL for (uint j = 0; j < GROUP_VECTORS; j++) {
            sums[j] = tile[j];
        }
    }
}
