/* The sources other than products, and the plain way to run an op. */

/* The row of a that a source reads. For a source of rows, that is the batch's last where it has no such row.
 */
INLINE uint source_row_number(DESCRIBED const ae_record *op, BUFFERS_SPACE const buffers *all,
                              const ae_step *step, uint row) {
    const bool gathers = op->source == AE_FROM_ROWS || op->source == AE_FROM_BYTE_ROWS ||
                         IS(SOURCES, op->source, AE_FROM_SPARSE_ROWS) ||
                         IS(SOURCES, op->source, AE_FROM_COUNT_LOSS);
    if (!gathers)
        return row;
    row = step->first_row + min(row, step->rows - 1);
    return op->has_b ? ((global const uint *)locate(all, op->b[0]).start)[row] : row;
}

INLINE global const float *source_row(DESCRIBED const ae_record *op, BUFFERS_SPACE const buffers *all,
                                      const ae_step *step, uint row) {
    return row_of(all, op->a[0], source_row_number(op, all, step, row));
}

INLINE floatv read_source(uint source, global const float *row, uint column) {
    if (source == AE_FROM_BYTE_ROWS)
        return convert_floatv(((global const ucharv *)row)[column / LANES]);
    return source == AE_FROM_NOTHING ? (floatv)0 : load(row + column);
}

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
    return row_error(at(locate(all, op->a[0]), row, 0), at(locate(all, op->b[0]), row, 0), op->depth, first,
                     skip);
}

INLINE floatv read_group_errors(DESCRIBED const ae_record *op, BUFFERS_SPACE const buffers *all, uint row,
                                uint column) {
    const matrix groups = locate(all, op->b[1]);
    lane_array errors;
    for (uint lane = 0; lane < LANES; lane++) {
        global const uint *group = (global const uint *)at(groups, 0, column + lane);
        const uint first = group[AE_GROUP_FIRST * groups.stride];
        errors.lanes[lane] =
            group_error(at(locate(all, op->a[0]), row, first), at(locate(all, op->b[0]), row, first),
                        group[AE_GROUP_WIDTH * groups.stride], group[AE_GROUP_IS_ONE_HOT * groups.stride]);
    }
    return errors.vector;
}

INLINE floatv read_columns(global const float *row, global const uint *numbers) {
    lane_array values;
    UNROLL for (uint lane = 0; lane < LANES; lane++) {
        values.lanes[lane] = row[numbers[lane]];
    }
    return values.vector;
}

/* The vector at `column`, with `other` in the lanes that are not among `width` columns from `first`. */
INLINE floatv keep_group(floatv values, uint column, uint first, uint width, float other) {
    return as_uintv(LANE_NUMBERS + (int)(column - first)) < width ? values : (floatv)other;
}

/* Each lane gets the total of a group of its own. */
INLINE floatv read_group_totals(global const float *row, matrix groups, uint column) {
    global const uint *firsts = (global const uint *)at(groups, AE_GROUP_FIRST, column),
                      *widths = (global const uint *)at(groups, AE_GROUP_WIDTH, column);
    lane_array largest, sums;
    largest.vector = 0;
    sums.vector = 1;
    for (uint lane = 0; lane < LANES; lane++) {
        const uint first = firsts[lane], width = widths[lane], start = first / LANES * LANES;
        if (!width)
            continue;
        floatv most = -INFINITY, sum = 0;
        for (uint i = start; i < first + width; i += LANES)
            most = LARGER(keep_group(load(row + i), i, first, width, -INFINITY), most);
        const float shift = largest.lanes[lane] = largest_lane(most);
        for (uint i = start; i < first + width; i += LANES)
            sum += keep_group(exponential(load(row + i) - shift), i, first, width, 0);
        sums.lanes[lane] = add_lanes(sum);
    }
    return largest.vector + log(sums.vector);
}

/* Rounding may leave a draw past the last running sum, and the last column then takes it. */
INLINE floatv read_group_choices(global const float *chances, matrix groups, global const float *draws,
                                 uint column) {
    global const uint *firsts = (global const uint *)at(groups, AE_GROUP_FIRST, column),
                      *widths = (global const uint *)at(groups, AE_GROUP_WIDTH, column);
    lane_array choices;
    for (uint lane = 0; lane < LANES; lane++) {
        const uint first = firsts[lane], width = widths[lane];
        const float draw = draws[column + lane];
        uint passed = 0;
        float sum = 0;
        for (uint i = 0; i + 1 < width; i++) {
            sum += chances[first + i];
            passed += sum <= draw;
        }
        choices.lanes[lane] = width ? first + passed + 1 : 0;
    }
    return choices.vector;
}

INLINE floatv read_sparse_row(DESCRIBED const ae_record *op, BUFFERS_SPACE const buffers *all,
                              const ae_step *step, global const float *columns, uint row, uint column) {
    const uint length = op->parameters.sparse.length, first = first_entry(columns, length, column);
    return expand_entries(columns, row_of(all, op->b[1], source_row_number(op, all, step, row)), first,
                          min(first + LANES, length), column);
}

INLINE floatv read_classes(global const uint *classes, const ae_step *step, uint row, uint column) {
    const uint named = row < step->rows ? classes[step->first_row + row] : AE_NO_CLASS;
    return named == AE_NO_CLASS ? (floatv)NAN : one_where(LANE_NUMBERS == (int)(named - column));
}

/* One vector of a source that needs no help from other work items. `from` is what source_row gives. */
INLINE floatv read_any_source(DESCRIBED const ae_record *op, BUFFERS_SPACE const buffers *all,
                              const ae_step *step, uint source, global const float *from, uint row,
                              uint column) {
    if (IS(SOURCES, source, AE_FROM_FIRST_COLUMN))
        return from[0];
    if (IS(SOURCES, source, AE_FROM_GROUP_ERRORS))
        return read_group_errors(op, all, row, column);
    if (IS(SOURCES, source, AE_FROM_COLUMNS))
        return read_columns(from, (global const uint *)at(locate(all, op->b[0]), 0, column));
    if (IS(SOURCES, source, AE_FROM_GROUP_TOTALS))
        return read_group_totals(from, locate(all, op->b[0]), column);
    if (IS(SOURCES, source, AE_FROM_GROUP_CHOICES))
        return read_group_choices(from, locate(all, op->b[0]), row_of(all, op->b[1], row), column);
    if (IS(SOURCES, source, AE_FROM_SPARSE_ROWS))
        return read_sparse_row(op, all, step, from, row, column);
    if (IS(SOURCES, source, AE_FROM_ENTRIES))
        return expand_entries(from, row_of(all, op->b[1], row), 0, op->parameters.sparse.length, column);
    if (IS(SOURCES, source, AE_FROM_SPARSE_PRODUCT) && op->transpose_a)
        return multiply_transposed(op, all, row, column);
    if (IS(SOURCES, source, AE_FROM_SPARSE_PRODUCT))
        return multiply_entries(from, row_of(all, op->b[1], row), op->parameters.sparse.length,
                                locate(all, op->b[0]), column);
    if (IS(SOURCES, source, AE_FROM_SPARSE_SUMS))
        return read_sparse_sums(op, all, column);
    if (IS(SOURCES, source, AE_FROM_SAMPLED_PRODUCT))
        return read_sampled_product(from + column, row_of(all, op->b[1], row), locate(all, op->b[0]),
                                    op->parameters.sparse.length);
    if (IS(SOURCES, source, AE_FROM_CHUNK_MAXIMA))
        return read_chunk_maxima(from, op->parameters.sparse.length, op->parameters.sparse.chunk, column);
    if (IS(SOURCES, source, AE_FROM_CLASSES))
        return read_classes((global const uint *)from, step, row, column);
    if (IS(SOURCES, source, AE_FROM_PICTURES))
        return augment_picture(op, from, at(locate(all, op->b[0]), row, 0), column);
    return read_source(source, from, column);
}

INLINE bool scatters(uint source) {
    return IS(SOURCES, source, AE_FROM_LARGEST) || IS(SOURCES, source, AE_FROM_MARKS) ||
           IS(SOURCES, source, AE_FROM_TRANSPOSITION) || IS(SOURCES, source, AE_FROM_COUNT_LOSS);
}

INLINE void run_count_loss(DESCRIBED const ae_record *op, BUFFERS_SPACE const buffers *all,
                           const ae_step *step, uint first) {
    const uint count = min(op->parameters.sparse.rows - first, (uint)AE_ROWS_TOGETHER);
    count_row rows[AE_ROWS_TOGETHER];
    for (uint i = 0; i < count; i++)
        rows[i] = start_count_row(op, all, first + i, source_row_number(op, all, step, first + i),
                                  first + i < step->rows);
    write_count_gradients(rows, count);
}

/* Does what such a source has to do for a row, or for one vector of a's entries, whose lists end in zeros. */
INLINE void scatter(DESCRIBED const ae_record *op, BUFFERS_SPACE const buffers *all, const ae_step *step,
                    uint row, uint column) {
    if (IS(SOURCES, op->source, AE_FROM_LARGEST))
        select_largest(op, all, row);
    else if (IS(SOURCES, op->source, AE_FROM_COUNT_LOSS))
        run_count_loss(op, all, step, row * AE_ROWS_TOGETHER);
    else
        for (uint i = column; i < column + LANES && row_of(all, op->a[0], row)[i] != 0; i++)
            scatter_entry(op, all, row, i);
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
            if (scatters(source)) {
                scatter(op, all, &self.step, row, column);
                continue;
            }
            floatv in[AE_PORTS], out[AE_PORTS];
            const floatv sum = IS(SOURCES, source, AE_FROM_ROW_SUM)
                                   ? (floatv)sum_row(op, all, &self.step, row, 0, 1)
                               : source == AE_FROM_COLUMN_SUM
                                   ? sum_columns(op, all, column, 0, 1)
                                   : read_any_source(op, all, &self.step, source, from, row, column);
            fetch_inputs(&self, row, column, in);
            finish(self.epilogue.kind, &self, row, column, sum, in, out);
        }
    }
}
