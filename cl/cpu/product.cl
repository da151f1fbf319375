/* One tile of a product, with its epilogue, on one CPU core.
 *
 * The operands are already packed. The tile is cut into strips of AE_STRIP rows, and its sum into blocks of
 * up to BLOCK_WORDS words. A strip's block of a stays in L1 while b passes it from L2. If all of the tile's b
 * fits there, each strip takes all its blocks in turn. Otherwise each block takes all the strips, and the
 * tile's sums wait in L2. After its last block, a strip goes through the epilogue, and what that wrote is
 * packed for later products while it is still in the cache. */

typedef struct {
    floatv sums[MOST_ROWS / 2 * SUMS_PITCH];
    prefetch_queue queue;
} workspace;

typedef struct {
    global const ae_record *op;
    global float *packed;
    uint2 rows, columns; /* a start and an end */
    uint live_end;       /* of the rows that are in the batch */
    uint words, block_words, blocks_a_term, blocks, strips;
    bool strip_by_strip;
} tile_plan;

/* A strip and a block. */
typedef struct {
    uint strip, block;
} turn;

INLINE tile_plan plan_tile(global const ae_record *op, global float *packed, uint2 rows, uint2 columns,
                           uint live_rows) {
    tile_plan tile = {
        op, packed, rows, columns, clamp(live_rows, rows.x, rows.y), divide_up(op->depth, WORD_DEPTH)};
    tile.block_words = divide_up(tile.words, divide_up(tile.words, BLOCK_WORDS) * AE_SQUARE) * AE_SQUARE;
    tile.blocks_a_term = divide_up(tile.words, tile.block_words);
    tile.blocks = op->terms * tile.blocks_a_term;
    tile.strips = divide_up(tile.live_end - rows.x, AE_STRIP);
    tile.strip_by_strip = tile.blocks == 1 || columns.y - columns.x > AE_MOST_COLUMNS / 2 ||
                          (ulong)op->terms * tile.words * (columns.y - columns.x) <= RESIDENT_WORDS;
    return tile;
}

INLINE turn turn_at(const tile_plan *tile, uint number) {
    return tile->strip_by_strip ? (turn){number / tile->blocks, number % tile->blocks}
                                : (turn){number % tile->strips, number / tile->strips};
}

/* The second term goes first, so that negating the sums subtracts it. */
INLINE strip_product product_at(const tile_plan *tile, turn now) {
    global const ae_record *op = tile->op;
    const uint term = now.block < (op->terms - 1) * tile->blocks_a_term,
               word = now.block % tile->blocks_a_term * tile->block_words,
               row = tile->rows.x + now.strip * AE_STRIP;
    const uint a_form = !op->transpose_a ? AE_ROWS_BY_LANE
                        : A_BY_LANE      ? AE_COLUMNS_BY_LANE
                                         : AE_COLUMNS_BY_WORD;
    const panels a = open_panels(tile->packed, op->a[term], a_form),
                 b = open_panels(tile->packed, op->b[term],
                                 op->transpose_b ? AE_ROWS_BY_WORD : AE_COLUMNS_BY_WORD);
    return (strip_product){{by_word(a, row, word), a.pitch},
                           {by_word(b, tile->columns.x, word), b.pitch},
                           min(tile->live_end - row, (uint)AE_STRIP),
                           tile->columns.y - tile->columns.x,
                           min(tile->words - word, tile->block_words),
                           a_form == AE_COLUMNS_BY_WORD,
                           op->sparse_terms >> term & 1,
                           now.block > 0};
}

/* Queues the next turn's a, and this turn's share of the next block of b. The first turn also runs ahead of
 * itself in its own block. */
INLINE void queue_operands(prefetch_queue *queue, const tile_plan *tile, uint number) {
    const turn now = turn_at(tile, number);
    if (number == 0) {
        const strip_product first = product_at(tile, now);
        queue_panels(queue, first.b, (uint2)(AE_STRIP, first.columns), 0, first.words);
    }
    if (number + 1 < tile->strips * tile->blocks) {
        const strip_product next = product_at(tile, turn_at(tile, number + 1));
        queue_panels(queue, next.a, (uint2)(0, next.rows), 0, next.words);
    }
    const uint shares = tile->strip_by_strip ? 1 : tile->strips;
    if (now.block + 1 < tile->blocks && now.strip < shares) {
        const strip_product next = product_at(tile, (turn){0, now.block + 1});
        const uint count = divide_up(next.columns, AE_SQUARE);
        queue_panels(queue, next.b, (uint2)(now.strip, now.strip + 1) * count / shares * AE_SQUARE, 0,
                     next.words);
    }
}

/* Queues what a strip's epilogue will read and write. After the first strip, an update fetches its state. */
INLINE void queue_ports(prefetch_queue *queue, const tile_plan *tile, const ports *self, uint2 rows) {
    const uint column = tile->columns.x, columns = tile->columns.y - column;
    const bool updates = is_update(self->epilogue.kind);
    const uint inputs = updates && rows.x > tile->rows.x ? 1 : self->inputs;
    for (uint row = rows.x; row < rows.y; row++) {
        for (uint port = 0; port < inputs; port++)
            if (self->in[port].stride)
                queue_floats(queue, at(self->in[port], row, column), columns);
        for (uint port = 0; !updates && port < self->outputs; port++)
            if (rows.x == tile->rows.x || !is_replaced(tile->packed, tile->op->out[port]))
                queue_floats(queue, at(self->out[port], row, column), columns);
    }
    for (uint port = 0; port < self->outputs; port++)
        queue_copies(queue, tile->packed, tile->op->out[port], rows, tile->columns);
}

INLINE void negate_strip(floatv *sums, const strip_product *product) {
    for (uint row = 0; row < product->rows; row++, sums += SUMS_PITCH)
        for (uint i = 0; i * LANES < product->columns; i++)
            sums[i] = -sums[i];
}

INLINE uint2 strip_rows(const tile_plan *tile, uint strip) {
    const uint row = tile->rows.x + strip * AE_STRIP;
    return (uint2)(row, min(row + AE_STRIP, tile->rows.y));
}

INLINE void store_strip(const tile_plan *tile, ports *self, const floatv *sums, uint strip) {
    finish_strip(self, sums, strip_rows(tile, strip), tile->columns);
    pack_outputs(tile->op, self, tile->packed, strip_rows(tile, strip), tile->columns);
    next_strip(self, tile->op, tile->packed);
}

/* Where a strip's sums wait. Those tiles are at most half as wide as the others, so two strips share rows. */
INLINE floatv *sums_of(const tile_plan *tile, workspace *space, uint strip) {
    return tile->strip_by_strip
               ? space->sums
               : space->sums + strip / 2 * AE_STRIP * SUMS_PITCH + strip % 2 * AE_MOST_COLUMNS / 2 / LANES;
}

INLINE void run_turns(const tile_plan *tile, ports *self, workspace *space) {
    start_multiplying();
    for (uint number = 0; number < tile->strips * tile->blocks; number++) {
        const turn now = turn_at(tile, number);
        const strip_product product = product_at(tile, now);
        const bool last = now.block + 1 == tile->blocks;
        floatv *sums = sums_of(tile, space, now.strip);
        space->queue.count = 0;
        queue_operands(&space->queue, tile, number);
        if (QUEUES_PORTS && last)
            queue_ports(&space->queue, tile, self, strip_rows(tile, now.strip));
        if (now.block == tile->blocks_a_term)
            negate_strip(sums, &product);
        multiply_strip(sums, &product, &space->queue);
        if (last)
            store_strip(tile, self, sums, now.strip);
    }
    stop_multiplying();
}

/* This holds for every product whose operands have no copies, and also for a short batch. */
INLINE bool has_few_rows(global const ae_record *op, global const float *packed, uint live_rows) {
    return WORD_DEPTH == 1 && !op->transpose_a && !op->transpose_b &&
           min(live_rows, op->rows) <= AE_FEW_ROWS && !is_replaced(packed, op->a[0]) &&
           !is_replaced(packed, op->b[0]);
}

APART void run_product(global const ae_record *op, const buffers *all, global float *packed,
                       global const ae_step *step, uint2 rows, uint2 columns, workspace *space) {
    ports self = open_ports(op, all, step);
    const tile_plan tile = plan_tile(op, packed, rows, columns, self.live_rows);
    if (tile.strips == 1 && has_few_rows(op, packed, self.live_rows)) {
        const matrix b = locate(all, op->b[0]);
        multiply_few_rows(space->sums, locate(all, op->a[0]), (matrix){at(b, 0, columns.x), b.stride},
                          tile.live_end, columns.y - columns.x, op->depth);
        store_strip(&tile, &self, space->sums, 0);
    } else {
        run_turns(&tile, &self, space);
    }
    for (uint strip = tile.strips; strip * AE_STRIP < rows.y - rows.x; strip++)
        store_strip(&tile, &self, space->sums, strip);
}
