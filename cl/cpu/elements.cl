/* One tile of an op that is no product. The sources that move the most memory fill rows of sums, for the
 * loops of cl/cpu/finish.cl, and the others go the plain way. */

/* Goes along the rows, as memory lies. Of a packed matrix, it has only to add up the sums of the strips. */
INLINE void add_rows(floatv *sums, global const ae_record *op, const buffers *all, global float *packed,
                     uint2 columns) {
    const bool two_terms = op->terms == 2, by_strips = op->a[0].packed;
    const matrix added = by_strips ? open_strip_sums(packed, op->a[0]) : locate(all, op->a[0]),
                 subtracted =
                     by_strips ? open_strip_sums(packed, op->a[two_terms]) : locate(all, op->a[two_terms]);
    const uint rows = by_strips ? divide_up(op->depth, AE_STRIP) : op->depth;
    const size_t vectors = divide_up(columns.y - columns.x, LANES);
    for (size_t i = 0; i < vectors; i++)
        sums[i] = 0;
    for (uint row = 0; row < rows; row++) {
        global const float *plus = at(added, row, columns.x), *minus = at(subtracted, row, columns.x);
        for (size_t i = 0; i < vectors; i++) {
            prefetch_line(plus + 4 * added.stride + i * LANES);
            sums[i] += load(plus + i * LANES) - (two_terms ? 1.0f : 0.0f) * load(minus + i * LANES);
        }
    }
}

INLINE void read_rows(floatv *sums, global const ae_record *op, const buffers *all, const ports *self,
                      uint2 rows, uint2 columns) {
    const uint source = op->source, per_float = source == AE_FROM_BYTE_ROWS ? sizeof(float) : 1;
    global const uint *numbers = (global const uint *)locate(all, op->b[0]).start;
    /* Shuffled rows lie anywhere, so the processor cannot foresee them. */
    for (uint row = rows.x; op->has_b && source != AE_FROM_COLUMNS && row < min(rows.y, self->live_rows);
         row++) {
        global const float *from = source_row(op, all, &self->step, row);
        for (uint i = columns.x / per_float; i < columns.y / per_float + LINE_FLOATS; i += LINE_FLOATS)
            prefetch_line(from + i);
    }
    for (uint row = rows.x; row < min(rows.y, self->live_rows); row++, sums += SUMS_PITCH) {
        global const float *from = source_row(op, all, &self->step, row);
        for (uint column = columns.x; column < columns.y; column += LANES)
            sums[(column - columns.x) / LANES] =
                IS(SOURCES, source, AE_FROM_COLUMNS)        ? read_columns(from, numbers + column)
                : IS(SOURCES, source, AE_FROM_FIRST_COLUMN) ? (floatv)*from
                                                            : read_source(source, from, column);
    }
}

INLINE bool fills_sums(uint source) {
    return source == AE_FROM_NOTHING || source == AE_FROM_MATRIX || source == AE_FROM_ROWS ||
           source == AE_FROM_BYTE_ROWS || source == AE_FROM_COLUMN_SUM ||
           IS(SOURCES, source, AE_FROM_COLUMNS) || IS(SOURCES, source, AE_FROM_FIRST_COLUMN) ||
           lists_entries(source);
}

/* An op without outputs only packs; see src/engine/cpu/packed_operands.h. */
APART void run_elements(global const ae_record *op, const buffers *all, global float *packed,
                        global const ae_step *step, uint2 rows, uint2 columns, floatv *sums) {
    ports self = open_ports(op, all, step);
    if (!op->outputs || !fills_sums(op->source)) {
        if (op->outputs)
            run_rectangle(op, all, step, (matrix){0, 0}, rows, columns);
        pack_outputs(op, &self, packed, rows, columns);
        return;
    }
    uint guesses[MOST_GUESSES];
    for (uint i = 0; lists_entries(op->source) && op->transpose_a && i < MOST_GUESSES; i++)
        guesses[i] = 0;
    for (uint row = rows.x; row < rows.y; row += AE_STRIP, next_strip(&self, op, packed))
        for (uint column = columns.x; column < columns.y; column += AE_MOST_COLUMNS) {
            const uint2 strip = (uint2)(row, min(row + AE_STRIP, rows.y)),
                        part = (uint2)(column, min(column + AE_MOST_COLUMNS, columns.y));
            if (op->source == AE_FROM_COLUMN_SUM)
                add_rows(sums, op, all, packed, part);
            else if (lists_entries(op->source))
                read_entries(sums, op, all, &self, strip, part, guesses);
            else
                read_rows(sums, op, all, &self, strip, part);
            finish_strip(&self, sums, strip, part);
            pack_outputs(op, &self, packed, strip, part);
        }
}
