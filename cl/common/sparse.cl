/* The sources that read or write sparse matrices; src/ops/record.h has their layout. `columns` is the start
 * of a row of the operand a. */

INLINE global const float *row_of(BUFFERS_SPACE const buffers *all, ae_place place, uint row) {
    return at(locate(all, place), row, 0);
}

/* The first entry at or past a column, in a row whose columns ascend and end in zeros. */
INLINE uint first_entry(global const float *columns, uint length, uint column) {
    uint low = 0;
    while (low < length) {
        const uint middle = (low + length) / 2;
        if (columns[middle] != 0 && columns[middle] <= column)
            low = middle + 1;
        else
            length = middle;
    }
    return low;
}

/* The vector at `column`, from the entries between `first` and `end`. */
INLINE floatv expand_entries(global const float *columns, global const float *values, uint first, uint end,
                             uint column) {
    floatv sum = 0;
    for (uint i = first; i < end && columns[i] != 0; i++)
        sum = LANE_NUMBERS == (int)columns[i] - 1 - (int)column ? (floatv)values[i] : sum;
    return sum;
}

INLINE floatv multiply_entries(global const float *columns, global const float *values, uint length, matrix b,
                               uint column) {
    floatv sum = 0;
    bool more = true;
    for (uint first = 0; more && first < length; first += LOADS_AT_ONCE) {
        floatv rows[LOADS_AT_ONCE];
        float factors[LOADS_AT_ONCE];
        UNROLL for (uint i = 0; i < LOADS_AT_ONCE; i++) {
            const float listed = columns[first + i], value = values[first + i];
            more &= listed != 0;
            factors[i] = more ? value : 0;
            rows[i] = load(at(b, more ? (uint)listed - 1 : 0, column));
        }
        UNROLL for (uint i = 0; i < LOADS_AT_ONCE; i++) {
            sum += factors[i] * rows[i];
        }
    }
    return sum;
}

INLINE floatv multiply_transposed(DESCRIBED const ae_record *op, BUFFERS_SPACE const buffers *all, uint row,
                                  uint column) {
    const uint length = op->parameters.sparse.length;
    floatv sum = 0;
    for (uint other = 0; other < op->parameters.sparse.rows; other++) {
        global const float *columns = row_of(all, op->a[0], other);
        const uint entry = first_entry(columns, length, row);
        if (entry < length && columns[entry] == row + 1)
            sum += row_of(all, op->b[1], other)[entry] * load(row_of(all, op->b[0], other) + column);
    }
    return sum;
}

/* Of a row's entries from `first`, which is aligned, to `end`. `goes_on` tells that none of them ended the
 * list. */
INLINE float add_entries(DESCRIBED const ae_record *op, BUFFERS_SPACE const buffers *all, uint row,
                         uint first, uint end, bool *goes_on) {
    const bool counts = op->parameters.sparse.counts;
    global const float *columns = row_of(all, op->a[0], row),
                       *values = counts ? columns : row_of(all, op->b[1], row);
    float sum = 0;
    bool more = true;
    for (; more && first < end; first += AE_ROW_ALIGN) {
        UNROLL for (uint i = 0; i < AE_ROW_ALIGN; i += 4) {
            const float4 listed = *(global const float4 *)(columns + first + i),
                         four = counts ? (float4)1 : *(global const float4 *)(values + first + i);
            sum += (more &= listed.x != 0) ? four.x : 0;
            sum += (more &= listed.y != 0) ? four.y : 0;
            sum += (more &= listed.z != 0) ? four.z : 0;
            sum += (more &= listed.w != 0) ? four.w : 0;
        }
    }
    *goes_on = more;
    return sum;
}

INLINE floatv read_sparse_sums(DESCRIBED const ae_record *op, BUFFERS_SPACE const buffers *all, uint column) {
    lane_array sums;
    sums.vector = 0;
    bool goes_on;
    for (uint lane = 0; lane < LANES && column + lane < op->columns; lane++)
        sums.lanes[lane] = add_entries(op, all, column + lane, 0, op->parameters.sparse.length, &goes_on);
    return sums.vector;
}

INLINE floatv read_sampled_product(global const float *columns, global const float *a, matrix b,
                                   uint length) {
    const uint vectors = divide_up(length, LANES);
    lane_array dots;
    dots.vector = 0;
    for (uint lane = 0; lane < LANES && columns[lane] != 0; lane++) {
        global const float *other = at(b, (uint)columns[lane] - 1, 0);
        floatv sum = 0;
        for (uint first = 0; first < vectors; first += LOADS_AT_ONCE) {
            UNROLL for (uint i = 0; i < LOADS_AT_ONCE; i++) {
                const uint column = min(first + i, vectors - 1) * LANES;
                sum += (first + i < vectors ? 1.0f : 0.0f) * load(a + column) * load(other + column);
            }
        }
        dots.lanes[lane] = add_lanes(sum);
    }
    return dots.vector;
}

/* ---- Selecting the largest values ---- */

INLINE floatv read_chunk_maxima(global const float *row, uint length, uint chunk, uint column) {
    lane_array maxima;
    maxima.vector = 0;
    for (uint lane = 0; lane < LANES && (column + lane) * chunk < length; lane++) {
        global const float *start = row + (column + lane) * chunk;
        const uint vectors = divide_up(min(chunk, length - (column + lane) * chunk), LANES);
        floatv most = 0;
        for (uint first = 0; first < vectors; first += LOADS_AT_ONCE) {
            UNROLL for (uint i = 0; i < LOADS_AT_ONCE; i++) {
                const floatv values = load(start + min(first + i, vectors - 1) * LANES);
                most = LARGER(values, most);
            }
        }
        maxima.lanes[lane] = largest_lane(most);
    }
    return maxima.vector;
}

/* Of some values and a 0: the two largest, and the first place of the largest. */
typedef struct {
    float largest, second;
    uint place;
} leaders;

INLINE leaders find_leaders(global const float *values, uint count) {
    const uint vectors = divide_up(count, LANES);
    floatv largest = 0, second = 0, places = 0;
    for (uint first = 0; first < vectors; first += LOADS_AT_ONCE) {
        UNROLL for (uint i = 0; i < LOADS_AT_ONCE; i++) {
            const floatv next =
                (first + i < vectors ? 1.0f : 0.0f) * load(values + min(first + i, vectors - 1) * LANES);
            const intv leads = next > largest;
            second = leads ? largest : LARGER(next, second);
            places = leads ? (floatv)((first + i) * LANES) : places;
            largest = leads ? next : largest;
        }
    }
    places += convert_floatv(LANE_NUMBERS);
    const float most = largest_lane(largest),
                place = -largest_lane(largest == most ? -places : (floatv)-INFINITY);
    return (leaders){most, largest_lane(places == place ? second : largest), (uint)place};
}

/* A tournament of two rounds: the best chunk, and then the best value in it. */
INLINE void select_largest(DESCRIBED const ae_record *op, BUFFERS_SPACE const buffers *all, uint row) {
    const uint length = op->parameters.sparse.length, chunk = op->parameters.sparse.chunk;
    global float *candidates = at(locate(all, op->a[0]), row, 0), *maxima = at(locate(all, op->b[0]), row, 0),
                 *values = at(locate(all, op->out[0]), row, 0),
                 *columns = at(locate(all, op->out[1]), row, 0);
    for (uint slot = 0; slot < op->parameters.sparse.most; slot++) {
        const uint best = find_leaders(maxima, divide_up(length, chunk)).place, start = best * chunk;
        const leaders own = find_leaders(candidates + start, min(chunk, length - start));
        candidates[start + own.place] = 0;
        maxima[best] = own.second;
        values[slot] = own.largest;
        columns[slot] = own.largest > 0 ? start + own.place + 1 : 0;
    }
}

/* ---- Transposing. An entry's place in its new row is the number of marks before its own, so the order of
 * the work items changes nothing. ---- */

INLINE void move_entry(DESCRIBED const ae_record *op, BUFFERS_SPACE const buffers *all, uint row, uint column,
                       float value) {
    global const float *marks = row_of(all, op->b[0], column);
    floatv before = 0, total = 0;
    _Pragma("unroll 8") for (uint word = 0; word < divide_up(op->rows, 32); word += LANES) {
        const floatv counts = convert_floatv(as_intv(popcount(as_uintv(load(marks + word)))));
        before += LANE_NUMBERS < (int)(row / 32 - word) ? counts : (floatv)0;
        total += counts;
    }
    const uint place =
        (uint)add_lanes(before) + popcount(((global const uint *)marks)[row / 32] & ((1U << row % 32) - 1));
    *at(locate(all, op->out[0]), column, place) = value;
    if (op->outputs < 2)
        return;
    global float *listed = at(locate(all, op->out[1]), column, place);
    *listed = row + 1;
    if (place + 1 == (uint)add_lanes(total) && place + 1 < op->rows)
        listed[1] = 0;
}

INLINE void scatter_entry(DESCRIBED const ae_record *op, BUFFERS_SPACE const buffers *all, uint row,
                          uint entry) {
    const uint column = (uint)row_of(all, op->a[0], row)[entry] - 1;
    if (IS(SOURCES, op->source, AE_FROM_MARKS))
        atomic_or((volatile global uint *)at(locate(all, op->out[0]), column, row / 32), 1U << row % 32);
    else
        move_entry(op, all, row, column, row_of(all, op->b[1], row)[entry]);
}
