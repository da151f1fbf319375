/* Writes the packed copies of a matrix, in the forms of cl/cpu/layout.cl, rounding them in bf16. */

#define SQUARE_FLOATS (AE_SQUARE * AE_SQUARE)
/* In vectors. The spare line spreads the rows over the cache's sets. */
#define SUMS_PITCH (AE_MOST_COLUMNS / LANES + 16 / LANES)

/* One packed copy, or the part of it from some lane and word on. */
typedef struct {
    global float *start;
    size_t pitch; /* floats from one panel to the next */
} panels;

/* What a micro-kernel multiplies in one call: up to AE_STRIP rows of a, by up to AE_MOST_COLUMNS of b, over
 * up to BLOCK_WORDS words. */
typedef struct {
    panels a, b;
    uint rows, columns, words;
    bool a_by_word;
    bool sparse;     /* a is likely to hold many zeros */
    bool accumulate; /* or else the sums start from zero, and are not read */
} strip_product;

INLINE global const ae_packed_copies *copies_of(global const float *packed, ae_place place) {
    return (global const ae_packed_copies *)packed + place.packed;
}

INLINE panels open_panels(global float *packed, ae_place place, uint form) {
    global const ae_packed_copies *copies = copies_of(packed, place);
    return (panels){packed + (size_t)copies->first[form] * AE_SQUARE,
                    (size_t)copies->pitch[form] * AE_SQUARE};
}

INLINE global float *by_word(panels copy, uint lane, uint word) {
    return copy.start + lane / AE_SQUARE * copy.pitch + (size_t)word * AE_SQUARE + lane % AE_SQUARE;
}

INLINE global float *by_lane(panels copy, uint lane, uint word) {
    return copy.start + lane / AE_SQUARE * copy.pitch + (size_t)(word / AE_SQUARE) * SQUARE_FLOATS +
           lane % AE_SQUARE * AE_SQUARE + word % AE_SQUARE;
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
INLINE floatv words_across(global const float *from, uint stride, int left) {
    const floatv first = left > 0 ? load(from) : (floatv)0;
#if WORD_DEPTH == 2
    return pair_across(first, left > 1 ? load(from + stride) : (floatv)0);
#else
    return first;
#endif
}

/* These two interleave their arguments' first halves, and their second halves. */
INLINE floatv zip_low(floatv even, floatv odd) {
    floatv both;
    both.even = even.lo;
    both.odd = odd.lo;
    return both;
}

INLINE floatv zip_high(floatv even, floatv odd) {
    floatv both;
    both.even = even.hi;
    both.odd = odd.hi;
    return both;
}

INLINE void transpose(floatv *vectors) {
    UNROLL for (uint round = 1; round < LANES; round *= 2) {
        floatv mixed[LANES];
        UNROLL for (uint i = 0; i < LANES / 2; i++) {
            mixed[2 * i] = zip_low(vectors[i], vectors[i + LANES / 2]);
            mixed[2 * i + 1] = zip_high(vectors[i], vectors[i + LANES / 2]);
        }
        UNROLL for (uint i = 0; i < LANES; i++) {
            vectors[i] = mixed[i];
        }
    }
}

INLINE void store_lines(global float *first, const floatv *vectors) {
    UNROLL for (uint i = 0; i < LANES; i++) {
        store(first + i * AE_SQUARE, vectors[i]);
    }
}

/* In these, `rows` and `columns` are each a start, which is a multiple of AE_STRIP, and an end. */
INLINE void pack_rows(global float *packed, ae_place place, matrix from, uint2 rows, uint2 columns) {
    const panels lanes = open_panels(packed, place, AE_ROWS_BY_LANE),
                 words = open_panels(packed, place, AE_ROWS_BY_WORD);
    for (uint row = rows.x; row < rows.y; row += LANES)
        for (uint column = columns.x; column < columns.y; column += LANES * WORD_DEPTH) {
            floatv vectors[LANES];
            global const float *next = at(from, row, column);
            UNROLL for (uint i = 0; i < LANES; i++) {
                vectors[i] = words_along(next, columns.y - column);
                next += row + i + 1 < rows.y ? from.stride : 0;
            }
            if (lanes.start != packed)
                store_lines(by_lane(lanes, row, column / WORD_DEPTH), vectors);
            if (words.start != packed) {
                transpose(vectors);
                store_lines(by_word(words, row, column / WORD_DEPTH), vectors);
            }
        }
}

INLINE void pack_columns(global float *packed, ae_place place, matrix from, uint2 rows, uint2 columns) {
    const panels lanes = open_panels(packed, place, AE_COLUMNS_BY_LANE),
                 words = open_panels(packed, place, AE_COLUMNS_BY_WORD);
    for (uint row = rows.x; row < rows.y; row += LANES * WORD_DEPTH)
        for (uint column = columns.x; column < columns.y; column += LANES) {
            floatv vectors[LANES];
            global const float *next = at(from, row, column);
            if (row + LANES * WORD_DEPTH <= rows.y) {
                UNROLL for (uint i = 0; i < LANES; i++, next += WORD_DEPTH * from.stride) {
                    vectors[i] = words_across(next, from.stride, WORD_DEPTH);
                }
            } else {
                /* PoCL 6.0's compiler aborts if this branch steps `next` as the other does. */
                UNROLL for (uint i = 0; i < LANES; i++) {
                    vectors[i] = words_across(next + (size_t)i * WORD_DEPTH * from.stride, from.stride,
                                              (int)(rows.y - row - i * WORD_DEPTH));
                }
            }
            if (words.start != packed)
                store_lines(by_word(words, column, row / WORD_DEPTH), vectors);
            if (A_BY_LANE && lanes.start != packed) {
                transpose(vectors);
                store_lines(by_lane(lanes, column, row / WORD_DEPTH), vectors);
            }
        }
}

INLINE matrix open_strip_sums(global float *packed, ae_place place) {
    const panels copy = open_panels(packed, place, AE_STRIP_SUMS);
    return (matrix){copy.start, copy.pitch};
}

INLINE void sum_strips(matrix to, matrix from, uint2 rows, uint2 columns) {
    for (uint first = rows.x; first < rows.y; first += AE_STRIP)
        for (uint column = columns.x; column < columns.y; column += LANES) {
            global const float *next = at(from, first, column);
            floatv sum = 0;
            for (uint row = first; row < min(first + AE_STRIP, rows.y); row++, next += from.stride)
                sum += load(next);
            store(at(to, first / AE_STRIP, column), sum);
        }
}

/* Brings every copy of a rectangle up to date. */
APART void pack(global float *packed, ae_place place, matrix from, uint2 rows, uint2 columns) {
    global const ae_word *first = copies_of(packed, place)->first;
    if (first[AE_ROWS_BY_LANE] || first[AE_ROWS_BY_WORD])
        pack_rows(packed, place, from, rows, columns);
    if (first[AE_COLUMNS_BY_LANE] || first[AE_COLUMNS_BY_WORD])
        pack_columns(packed, place, from, rows, columns);
    if (first[AE_STRIP_SUMS])
        sum_strips(open_strip_sums(packed, place), from, rows, columns);
}

INLINE void pack_outputs(global const ae_record *op, const ports *self, global float *packed, uint2 rows,
                         uint2 columns) {
    for (uint port = 0; port < AE_PORTS; port++)
        if (op->out[port].packed)
            pack(packed, op->out[port], self->out[port], rows, columns);
}

INLINE bool is_replaced(global const float *packed, ae_place place) {
    return place.packed && copies_of(packed, place)->replace;
}

/* Moves on to a tile's next strip. An output that its copies replace is only on its way to them, so each
 * strip of it takes the memory of the one before, which is in the cache. */
INLINE void next_strip(ports *self, global const ae_record *op, global const float *packed) {
    for (uint port = 0; port < AE_PORTS; port++)
        if (is_replaced(packed, op->out[port]))
            self->out[port].start -= AE_STRIP * (size_t)self->out[port].stride;
}

/* Queues the lines that hold some lanes and words of a copy. Both start at a square. */
INLINE void queue_panels(prefetch_queue *queue, panels copy, uint2 lanes, uint word, uint words) {
    for (uint lane = lanes.x; lane < lanes.y; lane += AE_SQUARE)
        queue_floats(queue, by_word(copy, lane, word), divide_up(words, AE_SQUARE) * SQUARE_FLOATS);
}

/* Queues the lines that `pack` will write. */
INLINE void queue_copies(prefetch_queue *queue, global float *packed, ae_place place, uint2 rows,
                         uint2 columns) {
    for (uint form = 0; place.packed && form < AE_STRIP_SUMS; form++) {
        const bool of_rows = form == AE_ROWS_BY_LANE || form == AE_ROWS_BY_WORD;
        const uint2 sum = of_rows ? columns : rows;
        if (copies_of(packed, place)->first[form])
            queue_panels(queue, open_panels(packed, place, form), of_rows ? rows : columns,
                         sum.x / WORD_DEPTH, divide_up(sum.y - sum.x, WORD_DEPTH));
    }
}

/* Packs a matrix that something outside the plan has written. A work item takes one strip of its rows. */
kernel __attribute__((reqd_work_group_size(1, 1, 1))) void
pack_operand(global float *packed, global float *buffer, ae_place place, uint rows, uint columns) {
    const uint row = get_global_id(0) * AE_STRIP;
    for (uint column = 0; column < columns; column += AE_MOST_COLUMNS)
        pack(packed, place, (matrix){buffer + place.offset, place.stride},
             (uint2)(row, min(row + AE_STRIP, rows)),
             (uint2)(column, min(column + AE_MOST_COLUMNS, columns)));
}
