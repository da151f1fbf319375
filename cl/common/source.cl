/* The sources other than products, and the plain way to run an op. */

/* The start of the row that a source of rows reads, or of the batch's last where it has no such row. */
INLINE global const float *source_row(DESCRIBED const ae_record *op, BUFFERS_SPACE const buffers *all,
                                      const ae_step *step, uint row) {
    if (op->source == AE_FROM_ROWS || op->source == AE_FROM_BYTE_ROWS) {
        global const uint *order = (global const uint *)locate(all, op->b[0]).start;
        row = step->first_row + min(row, step->rows - 1);
        row = op->has_b ? order[row] : row;
    }
    return at(locate(all, op->a[0]), row, 0);
}

INLINE floatv read_source(uint source, global const float *row, uint column) {
    if (source == AE_FROM_BYTE_ROWS)
        return convert_floatv(((global const ucharv *)row)[column / LANES]);
    return source == AE_FROM_NOTHING ? (floatv)0 : load(row + column);
}

/* The next two load this many vectors before they add any, and repeat the last where too few are left. A
 * branch around each load would make a GPU wait for them one by one. */
#define LOADS_AT_ONCE 8

/* Adds up the rows first, first + skip and so on. */
INLINE floatv sum_columns(DESCRIBED const ae_record *op, BUFFERS_SPACE const buffers *all, uint column,
                          uint first, uint skip) {
    const bool two_terms = op->terms == 2;
    const matrix added = locate(all, op->a[0]), subtracted = locate(all, op->a[two_terms]);
    const uint depth = op->depth;
    floatv sum = 0;
    for (; first < depth; first += LOADS_AT_ONCE * skip) {
        UNROLL for (uint i = 0; i < LOADS_AT_ONCE; i++) {
            const uint row = min(first + i * skip, depth - 1);
            const floatv plus = load(at(added, row, column)), minus = load(at(subtracted, row, column));
            sum += (first + i * skip < depth ? 1.0f : 0.0f) * (plus - (two_terms ? 1.0f : 0.0f) * minus);
        }
    }
    return sum;
}

/* Adds up the squared differences of one row's vectors first, first + skip and so on. */
INLINE float sum_row_error(DESCRIBED const ae_record *op, BUFFERS_SPACE const buffers *all, uint row,
                           uint first, uint skip) {
    global const float *output = at(locate(all, op->a[0]), row, 0),
                       *target = at(locate(all, op->b[0]), row, 0);
    const uint vectors = divide_up(op->depth, LANES);
    floatv sum = 0;
    for (; first < vectors; first += LOADS_AT_ONCE * skip) {
        UNROLL for (uint i = 0; i < LOADS_AT_ONCE; i++) {
            const uint column = min(first + i * skip, vectors - 1) * LANES;
            const floatv difference = miss(load(output + column), load(target + column));
            sum += (first + i * skip < vectors ? 1.0f : 0.0f) * difference * difference;
        }
    }
    return add_lanes(sum);
}

/* One work item runs a rectangle of an op. A product's sums are read from `product`. */
INLINE void run_rectangle(DESCRIBED const ae_record *op, BUFFERS_SPACE const buffers *all,
                          DESCRIBED const ae_step *step, matrix product, uint2 rows, uint2 columns) {
    const ports self = open_ports(op, all, step);
    const uint source = op->source;
    for (uint row = rows.x; row < min(rows.y, self.rows); row++) {
        if (source == AE_FROM_ROW_ERROR) {
            if (row < self.step.rows)
                self.out[0].start[self.step.first_row + row] = sum_row_error(op, all, row, 0, 1);
            continue;
        }
        global const float *from =
            source == AE_FROM_PRODUCT ? at(product, row, 0) : source_row(op, all, &self.step, row);
        for (uint column = columns.x; column < min(columns.y, self.columns); column += LANES) {
            floatv in[AE_PORTS], out[AE_PORTS];
            const floatv sum = is_extra(source)               ? read_extra(op, all, &self.step, row, column)
                               : source == AE_FROM_COLUMN_SUM ? sum_columns(op, all, column, 0, 1)
                                                              : read_source(source, from, column);
            fetch_inputs(&self, row, column, in);
            finish(self.math.epilogue, &self, row, column, sum, in, out);
        }
    }
}
