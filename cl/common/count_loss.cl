/* AE_FROM_COUNT_LOSS, for up to AE_ROWS_TOGETHER rows, which stay in a core's cache throughout. Every column
 * is first taken to have no count, and the entries then put their own right.
 *
 * A column's "pull" is its share times minus the loss's gradient at that share. The gradient at its logit is
 * its share of all the pulls, less its own. */

typedef struct {
    global float *values;                 /* logits, then shares, and then gradients */
    global const float *log_sizes;        /* for a multinomial, any row: they are loaded, and not used */
    global float *size_gradients;         /* which a multinomial leaves alone */
    global const float *columns, *counts; /* of the entries; the columns count from 1 */
    uint loss, width, entries;
    float total;
    float factor, pulls; /* from a power to its share; and the sum of the pulls */
} count_row;

/* Leaves the powers of a softmax, and returns their sum. */
INLINE float exponentiate(const count_row *row) {
    floatv most = -FLT_MAX, sum = 0;
    for (uint column = 0; column < row->width; column += LANES) {
        const floatv x = LANE_NUMBERS < (int)(row->width - column) ? load(row->values + column) : most;
        most = LARGER(x, most);
    }
    const float largest = largest_lane(most);
    for (uint column = 0; column < row->width; column += LANES) {
        const floatv power = LANE_NUMBERS < (int)(row->width - column)
                                 ? exponential(load(row->values + column) - largest)
                                 : (floatv)0;
        store(row->values + column, power);
        sum += power;
    }
    return add_lanes(sum);
}

INLINE floatv pull_without_count(floatv size, floatv mean) {
    return -size * quotient(mean, size + mean);
}

/* Of the entries from `first` on. Lanes past the last have no count. */
typedef struct {
    lane_array share, count, log_size;
    floatv pull, divergence, size_gradient;
} count_entries;

INLINE count_entries compare_entries(const count_row *row, uint first) {
    count_entries some;
    for (uint lane = 0; lane < LANES; lane++) {
        const uint entry = min(first + lane, row->entries - 1), column = (uint)row->columns[entry] - 1;
        some.share.lanes[lane] = row->factor * row->values[column];
        some.count.lanes[lane] = entry == first + lane ? row->counts[entry] : 0;
        some.log_size.lanes[lane] = row->log_sizes[column];
    }
    floatv out[AE_PORTS] = {0};
    some.share.vector = LARGER(some.share.vector, (floatv)LEAST_SHARE);
    compare_counts(row->loss, row->total, some.share.vector, some.count.vector, some.log_size.vector, out);
    some.divergence = out[0] * out[0];
    some.pull = IS(LOSSES, row->loss, AE_NEGATIVE_BINOMIAL) ? out[1] * some.share.vector : some.count.vector;
    some.size_gradient = out[2];
    return some;
}

/* Adds what the entries change in the pulls, and returns the row's divergence. */
INLINE float add_entry_pulls(count_row *row) {
    floatv pulls = 0, divergence = 0;
    for (uint first = 0; first < row->entries; first += LANES) {
        const count_entries some = compare_entries(row, first);
        const intv counts = some.count.vector > 0;
        const floatv without =
            IS(LOSSES, row->loss, AE_NEGATIVE_BINOMIAL)
                ? pull_without_count(size_of(some.log_size.vector), row->total * some.share.vector)
                : (floatv)0;
        pulls += counts ? some.pull - without : (floatv)0;
        divergence += counts ? some.divergence - some.share.vector : (floatv)0;
    }
    row->pulls += add_lanes(pulls);
    return row->total > 0 ? fmax(1 + add_lanes(divergence), 0.0f) : 0;
}

/* The passes over all columns take the rows together, which share the sizes. */
INLINE void add_pulls_without_counts(count_row *rows, uint count) {
    floatv pulls[AE_ROWS_TOGETHER] = {0};
    for (uint column = 0; column < rows->width; column += LANES) {
        const floatv size = size_of(load(rows->log_sizes + column));
        UNROLL for (uint i = 0; i < AE_ROWS_TOGETHER; i++) {
            if (i < count)
                pulls[i] +=
                    pull_without_count(size, rows[i].total * rows[i].factor * load(rows[i].values + column));
        }
    }
    for (uint i = 0; i < count; i++)
        rows[i].pulls += add_lanes(pulls[i]);
}

/* An entry's power is made negative, so that the pass over all columns knows to leave it. */
INLINE void mark_entries_of(const count_row *row) {
    for (uint i = 0; i < row->entries; i++)
        row->values[(uint)row->columns[i] - 1] = -LARGER(row->values[(uint)row->columns[i] - 1], FLT_MIN);
}

INLINE void write_gradients_without_counts(const count_row *rows, uint count) {
    const bool has_sizes = IS(LOSSES, rows->loss, AE_NEGATIVE_BINOMIAL);
    for (uint column = 0; column < rows->width; column += LANES) {
        const floatv size = has_sizes ? size_of(load(rows->log_sizes + column)) : (floatv)1,
                     inverse = quotient((floatv)1, size);
        floatv size_gradient = 0;
        for (const count_row *row = rows; row < rows + count; row++) {
            const floatv power = load(row->values + column), share = row->factor * fabs(power);
            floatv gradient = share * row->pulls;
            if (has_sizes) {
                const floatv mean = row->total * share, lack = quotient(mean, size + mean);
                gradient += size * lack;
                size_gradient += power < 0 ? (floatv)0 : logarithm(1 + mean * inverse) - lack;
            }
            store(row->values + column, power < 0 ? -power : gradient);
        }
        if (has_sizes)
            store(rows->size_gradients + column, size * size_gradient);
    }
}

INLINE void write_entry_gradients(const count_row *row) {
    for (uint first = 0; first < row->entries; first += LANES) {
        const count_entries some = compare_entries(row, first);
        lane_array gradients, size_gradients;
        gradients.vector = some.share.vector * row->pulls - some.pull;
        size_gradients.vector = some.size_gradient;
        for (uint lane = 0; lane < min(row->entries - first, (uint)LANES); lane++) {
            const uint column = (uint)row->columns[first + lane] - 1;
            row->values[column] = gradients.lanes[lane];
            if (IS(LOSSES, row->loss, AE_NEGATIVE_BINOMIAL))
                row->size_gradients[column] += size_gradients.lanes[lane];
        }
    }
}

/* Leaves the row's powers, and writes its divergence. `number` is the row's among the counts. A row past the
 * batch has no entries, and so gets zeros. */
INLINE count_row start_count_row(DESCRIBED const ae_record *op, BUFFERS_SPACE const buffers *all, uint place,
                                 uint number, bool is_live) {
    const bool has_sizes = op->inputs == 2;
    count_row row = {at(locate(all, op->out[0]), place, 0)};
    row.log_sizes = has_sizes ? locate(all, op->in[1]).start : row.values;
    row.size_gradients = at(locate(all, op->out[2]), place / AE_ROWS_TOGETHER, 0);
    row.columns = row_of(all, op->a[0], number);
    row.counts = row_of(all, op->b[1], number);
    row.loss = has_sizes ? AE_NEGATIVE_BINOMIAL : AE_MULTINOMIAL;
    row.width = op->parameters.sparse.width;
    row.entries = is_live ? first_entry(row.columns, op->parameters.sparse.length, row.width) : 0;
    for (uint i = 0; i < row.entries; i++)
        row.total += row.counts[i];
    row.factor = 1 / exponentiate(&row);
    *at(locate(all, op->out[1]), place, 0) = sqrt(add_entry_pulls(&row));
    return row;
}

INLINE void write_count_gradients(count_row *rows, uint count) {
    if (IS(LOSSES, rows->loss, AE_NEGATIVE_BINOMIAL))
        add_pulls_without_counts(rows, count);
    for (uint i = 0; i < count; i++)
        mark_entries_of(rows + i);
    write_gradients_without_counts(rows, count);
    for (uint i = 0; i < count; i++)
        write_entry_gradients(rows + i);
}
