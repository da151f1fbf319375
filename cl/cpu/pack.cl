/* Copies operands into the layouts that the register tile reads, rounding them in bf16.
 *
 * A block is up to BLOCK_WORDS words of the sum. Of b it becomes panels, each [words][PANEL_COLUMNS]. Of a
 * it becomes one strip at a time: [STRIP_ROWS][BLOCK_WORDS], or [words][LANES] if a is transposed. Places
 * past the end of the sum are zero. Rows and columns past the matrix hold anything, and are never stored. */

#define BLOCK_WORDS 256
#define PANEL_COLUMNS (PANEL_VECTORS * LANES)
/* One spare line keeps the panels from competing for the same cache sets. */
#define PANEL_PITCH (BLOCK_WORDS * PANEL_VECTORS + 16 / LANES)
#define SUMS_PITCH (MOST_COLUMNS / LANES + 16 / LANES) /* vectors */

/* How the sums of a strip and a panel start. */
enum { FROM_ZERO, FROM_SUMS, FROM_NEGATED_SUMS };

/* A stretch of the sum, in values. */
typedef struct {
    uint first, count;
} stretch;

INLINE uint words_in(stretch part) {
    return divide_up(part.count, WORD_DEPTH);
}

INLINE floatv load_unaligned(global const float *address) {
    typedef floatv unaligned __attribute__((aligned(4))); /* vload would be split into pieces */
    return *(global const unaligned *)address;
}

/* LANES words from a row that runs along the sum, of which `left` values remain. */
INLINE floatv words_along(global const float *from, uint left) {
#if WORD_DEPTH == 2
    return pair_along(load(from), left > LANES ? load(from + LANES) : (floatv)0);
#else
    return load(from);
#endif
}

/* One word for each of LANES columns, from a matrix whose rows are steps of the sum. */
INLINE floatv words_across(global const float *from, uint stride, uint left) {
#if WORD_DEPTH == 2
    return pair_across(load_unaligned(from), left > 1 ? load_unaligned(from + stride) : (floatv)0);
#else
    return load_unaligned(from);
#endif
}

INLINE void transpose(floatv *vectors) {
    UNROLL for (uint round = 1; round < LANES; round *= 2) {
        floatv mixed[LANES];
        UNROLL for (uint i = 0; i < LANES / 2; i++) {
            mixed[i] = (floatv)(vectors[2 * i].even, vectors[2 * i + 1].even);
            mixed[i + LANES / 2] = (floatv)(vectors[2 * i].odd, vectors[2 * i + 1].odd);
        }
        UNROLL for (uint i = 0; i < LANES; i++) {
            vectors[i] = mixed[i];
        }
    }
}

/* Where word 0 of the vector that starts at a tile's `column` goes. */
INLINE floatv *in_panels(floatv *panels, uint column) {
    return panels + column / PANEL_COLUMNS * PANEL_PITCH + column / LANES % PANEL_VECTORS;
}

INLINE void pack_panels(floatv *panels, matrix b, stretch part, uint first_column, uint columns) {
    const uint whole = divide_up(columns, PANEL_COLUMNS) * PANEL_COLUMNS;
    for (uint word = 0; word < words_in(part); word++) {
        global const float *from = at(b, part.first + word * WORD_DEPTH, first_column);
        for (uint column = 0; column < whole; column += PANEL_COLUMNS) {
            UNROLL for (uint i = 0; i < PANEL_VECTORS; i++) {
                const uint source = column + i * LANES < columns ? column + i * LANES : column;
                in_panels(panels, column)[word * PANEL_VECTORS + i] =
                    words_across(from + source, b.stride, part.count - word * WORD_DEPTH);
            }
        }
    }
}

INLINE void pack_transposed_panels(floatv *panels, matrix b, stretch part, uint first_column, uint columns) {
    const uint whole = divide_up(columns, PANEL_COLUMNS) * PANEL_COLUMNS;
    for (uint column = 0; column < whole; column += LANES)
        for (uint word = 0; word < words_in(part); word += LANES) {
            floatv square[LANES];
            UNROLL for (uint i = 0; i < LANES; i++) {
                square[i] = words_along(at(b, first_column + min(column + i, columns - 1), part.first) +
                                            word * WORD_DEPTH,
                                        part.count - word * WORD_DEPTH);
            }
            transpose(square);
            UNROLL for (uint i = 0; i < LANES; i++) {
                in_panels(panels, column)[(word + i) * PANEL_VECTORS] = square[i];
            }
        }
}

INLINE void pack_strip(floatv *strip, matrix a, stretch part, uint first_row, uint last_row) {
    for (uint word = 0; word < words_in(part); word += LANES) {
        UNROLL for (uint i = 0; i < STRIP_ROWS; i++) {
            strip[(i * BLOCK_WORDS + word) / LANES] =
                words_along(at(a, min(first_row + i, last_row), part.first) + word * WORD_DEPTH,
                            part.count - word * WORD_DEPTH);
        }
    }
}

INLINE void pack_transposed_strip(floatv *strip, matrix a, stretch part, uint first_row) {
    global const float *from = at(a, part.first, first_row);
    for (uint word = 0; word < words_in(part); word++, from += WORD_DEPTH * a.stride)
        strip[word] = words_across(from, a.stride, part.count - word * WORD_DEPTH);
}

/* Lists the words at which some row of a strip is not zero, and returns their count. */
INLINE uint list_words(ushort *list, const floatv *strip, bool transposed, uint words) {
    const uint *packed = (const uint *)strip;
    uint count = 0;
    for (uint word = 0; word < words; word++) {
        uint bits = 0;
        UNROLL for (uint i = 0; i < STRIP_ROWS; i++) {
            bits |= packed[transposed ? word * LANES + i : i * BLOCK_WORDS + word];
        }
        list[count] = word;
        count += bits != 0;
    }
    return count;
}
