/* One tile of a product, with its epilogue, on one CPU core.
 *
 * For each block of the sum, b's panels are packed to stay in L2. Each strip of a is then packed to stay in
 * L1, and meets the panels one by one in a register tile of STRIP_ROWS x PANEL_COLUMNS sums. After the last
 * block, a strip's sums go through the epilogue while they are still in L1. What comes next is prefetched a
 * few lines at a time, so that memory works while the multipliers do. Data and sampled states are often
 * sparse, so their strips skip the words that are zero in every row, or go the way of cl/cpu/sparse.cl. */

#define LINE_FLOATS 16

typedef struct {
    floatv panels[MOST_COLUMNS / PANEL_COLUMNS * PANEL_PITCH];
    floatv strip[BLOCK_WORDS];
    floatv sums[MOST_ROWS * SUMS_PITCH];
    ushort list[BLOCK_WORDS];
    row_lists lists;
} workspace;

INLINE void prefetch_line(global const float *address) {
#ifdef __x86_64__
    __asm__ volatile("prefetcht1 (%0)" : : "r"(address));
#else
    prefetch(address, LINE_FLOATS);
#endif
}

/* A rectangle of memory that is prefetched in portions. */
typedef struct {
    global const float *row;
    uint stride, width, rows_left, column, portion;
} lookahead;

INLINE lookahead look_ahead(matrix of, uint row, uint column, uint rows, uint columns, uint portions) {
    const uint lines = rows * divide_up(columns, LINE_FLOATS);
    return (lookahead){at(of, row, column), of.stride, columns, rows, 0, divide_up(lines, portions)};
}

INLINE void prefetch_portion(lookahead *ahead) {
    for (uint i = 0; i < ahead->portion && ahead->rows_left; i++) {
        prefetch_line(ahead->row + ahead->column);
        ahead->column += LINE_FLOATS;
        if (ahead->column >= ahead->width) {
            ahead->column = 0;
            ahead->row += ahead->stride;
            ahead->rows_left--;
        }
    }
}

INLINE void finish_rows(uint kind, ports self, const floatv *sums, uint first_row, uint end_row,
                        uint first_column, uint columns) {
    if (is_update(kind))
        self.inputs = self.outputs = most_inputs(kind);
    for (uint row = first_row; row < end_row; row++, sums += SUMS_PITCH) {
        floatv in[AE_PORTS], out[AE_PORTS];
        size_t column = 0;
        /* Whole vectors of an update need no mask, and this loop is a tenth of a step's time. */
        for (; is_update(kind) && column + LANES <= columns; column += LANES) {
            UNROLL for (uint port = 0; port < AE_PORTS; port++) {
                in[port] =
                    port < self.inputs ? load(at(self.out[port], row, first_column) + column) : (floatv)0;
            }
            apply_epilogue(kind, &self.epilogue, &self.step, sums[column / LANES], 0, in, out);
            UNROLL for (uint port = 0; port < AE_PORTS; port++) {
                if (port < self.inputs)
                    store(at(self.out[port], row, first_column) + column, out[port]);
            }
        }
        for (; column < columns; column += LANES) {
            fetch_inputs(&self, row, first_column + column, in);
            finish(kind, &self, row, first_column + column, sums[column / LANES], in, out);
        }
    }
}

/* Plain logistic units are most of the other epilogues, and a loop without tests overlaps their long chains.
 */
INLINE uint finish_logistic(const ports *self, const floatv *sums, uint first_row, uint end_row,
                            uint first_column, uint columns) {
    if (self->epilogue.kind != AE_ACTIVATE || self->epilogue.activation != AE_LOGISTIC || self->inputs != 1 ||
        self->outputs != 1 || end_row > self->live_rows)
        return 0;
    const size_t vectors = columns / LANES / 2 * 2;
    for (uint row = first_row; row < end_row; row++, sums += SUMS_PITCH) {
        global const floatv *bias = (global const floatv *)at(self->in[0], row, first_column);
        global floatv *out = (global floatv *)at(self->out[0], row, first_column);
        for (size_t i = 0; i < vectors; i += 2) {
            const floatv even = sums[i] + bias[i], odd = sums[i + 1] + bias[i + 1];
            out[i] = activate(AE_LOGISTIC, even);
            out[i + 1] = activate(AE_LOGISTIC, odd);
        }
    }
    return vectors * LANES;
}

APART void finish_strip(const ports *self, const floatv *sums, uint row, uint column, uint columns) {
    const uint end_row = min(row + STRIP_ROWS, self->rows);
    const uint done = finish_logistic(self, sums, row, end_row, column, columns);
    sums += done / LANES;
    column += done;
    columns -= done;
    if (self->epilogue.kind == AE_ADAM_UPDATE)
        finish_rows(AE_ADAM_UPDATE, *self, sums, row, end_row, column, columns);
    else if (self->epilogue.kind == AE_MOMENTUM_UPDATE)
        finish_rows(AE_MOMENTUM_UPDATE, *self, sums, row, end_row, column, columns);
    else
        finish_rows(self->epilogue.kind, *self, sums, row, end_row, column, columns);
}

INLINE void prefetch_ports(const ports *self, uint row, uint column) {
    for (uint port = 0; port < self->inputs; port++) {
        global const float *line = at(self->in[port], row, column);
        UNROLL for (uint i = 0; i < STRIP_ROWS; i++, line += self->in[port].stride) {
            UNROLL for (uint j = 0; j < PANEL_COLUMNS; j += LINE_FLOATS) {
                prefetch_line(line + j);
            }
        }
    }
}

/* One block of one term. The second term goes first, so that negating the sums subtracts it. */
typedef struct {
    matrix a, b;
    stretch part;
    uint start;
    bool sparse;
} block;

INLINE block find_block(global const ae_record *op, const buffers *all, uint number, uint blocks_a_term) {
    const uint length = divide_up(divide_up(op->depth, blocks_a_term), AE_ROW_ALIGN) * AE_ROW_ALIGN;
    const uint term = number < (op->terms - 1) * blocks_a_term,
               first = min(number % blocks_a_term * length, op->depth);
    return (block){locate(all, op->a[term]),
                   locate(all, op->b[term]),
                   {first, min(length, op->depth - first)},
                   number == 0               ? FROM_ZERO
                   : number == blocks_a_term ? FROM_NEGATED_SUMS
                                             : FROM_SUMS,
                   op->sparse_terms >> term & 1};
}

INLINE void run_listed_block(const ports *self, ae_tile tile, uint start, bool last, workspace *space) {
    for (uint panel = 0; panel * PANEL_COLUMNS < tile.columns; panel += GROUP_PANELS)
        multiply_lists(space->sums + panel * PANEL_VECTORS,
                       start == FROM_ZERO   ? 0
                       : start == FROM_SUMS ? 1
                                            : -1,
                       &space->lists, tile.rows, space->panels + panel * PANEL_PITCH);
    for (uint row = 0; last && row < tile.rows; row += STRIP_ROWS)
        finish_strip(self, space->sums + row * SUMS_PITCH, tile.row + row, tile.column, tile.columns);
}

INLINE void run_block(global const ae_record *op, const ports *self, ae_tile tile, block now,
                      lookahead next_b, bool last, bool only, workspace *space) {
    const uint end_row = tile.row + tile.rows, panels = divide_up(tile.columns, PANEL_COLUMNS),
               words = words_in(now.part);
    const bool transpose_a = op->transpose_a;
    if (op->transpose_b)
        pack_transposed_panels(space->panels, now.b, now.part, tile.column, tile.columns);
    else
        pack_panels(space->panels, now.b, now.part, tile.column, tile.columns);
    if (now.sparse && !transpose_a &&
        list_rows(&space->lists, space->strip, now.a, now.part, tile.row, tile.rows)) {
        run_listed_block(self, tile, now.start, last, space);
        return;
    }

    for (uint row = tile.row; row < end_row; row += STRIP_ROWS) {
        floatv *sums = space->sums + (only ? 0 : (row - tile.row) * SUMS_PITCH);
        lookahead next_a;
        if (transpose_a) {
            pack_transposed_strip(space->strip, now.a, now.part, row);
            next_a =
                look_ahead(now.a, now.part.first, row + STRIP_ROWS + LANES - 1, now.part.count, 1, panels);
        } else {
            pack_strip(space->strip, now.a, now.part, row, end_row - 1);
            next_a = look_ahead(now.a, row + STRIP_ROWS, now.part.first, STRIP_ROWS, now.part.count, panels);
        }
        const uint count = now.sparse ? list_words(space->list, space->strip, transpose_a, words) : words;
        for (uint panel = 0; panel < panels; panel++) {
            prefetch_portion(&next_a);
            prefetch_portion(&next_b);
            if (last)
                prefetch_ports(self, row, tile.column + panel * PANEL_COLUMNS);
            multiply_strip(sums + panel * PANEL_VECTORS, now.start, space->strip, space->list,
                           space->panels + panel * PANEL_PITCH, count, transpose_a, count < words);
        }
        if (last)
            finish_strip(self, sums, row, tile.column, tile.columns);
    }
}

APART void run_product(global const ae_record *op, const buffers *all, global const ae_step *step,
                       ae_tile tile, workspace *space) {
    const ports self = open_ports(op, all, step);
    tile.rows = min(tile.rows, op->rows - tile.row);
    tile.columns = min(tile.columns, op->columns - tile.column);
    const uint blocks_a_term = divide_up(op->depth, BLOCK_WORDS * WORD_DEPTH),
               blocks = op->terms * blocks_a_term;
    const uint portions = divide_up(tile.rows, STRIP_ROWS) * divide_up(tile.columns, PANEL_COLUMNS);
    for (uint number = 0; number < blocks; number++) {
        const block next = find_block(op, all, number + 1, blocks_a_term);
        lookahead next_b =
            op->transpose_b
                ? look_ahead(next.b, tile.column, next.part.first, tile.columns, next.part.count, portions)
                : look_ahead(next.b, next.part.first, tile.column, next.part.count, tile.columns, portions);
        if (number + 1 == blocks)
            next_b.rows_left = 0;
        run_block(op, &self, tile, find_block(op, all, number, blocks_a_term), next_b, number + 1 == blocks,
                  blocks == 1, space);
    }
}
