/* The sources that go through the entries of a sparse matrix, and fill a strip of sums. */

INLINE void expand_row(floatv *sums, global const ae_record *op, const buffers *all, uint number,
                       uint2 part) {
    global const float *columns = row_of(all, op->a[0], number), *values = row_of(all, op->b[1], number);
    const uint length = op->parameters.sparse.length;
    for (uint i = 0; i * LANES < part.y - part.x; i++)
        sums[i] = 0;
    for (uint i = first_entry(columns, length, part.x); i < length && columns[i] != 0 && columns[i] <= part.y;
         i++)
        ((float *)sums)[(uint)columns[i] - 1 - part.x] = values[i];
}

/* Adds a row's entries from `entry` on, until one is past the column `last`, and returns that one. Before
 * entry 0, the sums count as zeros. Each is read once for several vectors of sums. A short last group repeats
 * its last vector. */
INLINE uint multiply_row(floatv *sums, global const ae_record *op, const buffers *all, uint row, uint2 part,
                         uint entry, float last) {
    enum { GROUP = 8, AHEAD = 4 };
    global const float *columns = row_of(all, op->a[0], row), *values = row_of(all, op->b[1], row);
    const matrix b = locate(all, op->b[0]);
    const uint vectors = divide_up(part.y - part.x, LANES), length = op->parameters.sparse.length;
    uint i = entry;
    for (uint first = 0; first < vectors; first += GROUP) {
        floatv tile[GROUP];
        UNROLL for (uint j = 0; j < GROUP; j++) {
            tile[j] = entry ? sums[min(first + j, vectors - 1)] : (floatv)0;
        }
        for (i = entry; i < length && columns[i] != 0 && columns[i] <= last; i++) {
            global const float *from = at(b, (uint)columns[i] - 1, part.x),
                               *later =
                                   at(b, (uint)max(columns[min(i + AHEAD, length - 1)], 1.0f) - 1, part.x);
            UNROLL for (uint j = 0; j < GROUP; j++) {
                prefetch_line(later + min(first + j, vectors - 1) * LANES);
                tile[j] += values[i] * load(from + min(first + j, vectors - 1) * LANES);
            }
        }
        UNROLL for (uint j = 0; j < GROUP; j++) {
            sums[min(first + j, vectors - 1)] = tile[j];
        }
    }
    return i;
}

/* Long lists ascend, and share many columns. So the rows take turns at a block of b, while it is in the
 * cache. */
INLINE void multiply_rows_by_blocks(floatv *sums, global const ae_record *op, const buffers *all, uint2 rows,
                                    uint2 part) {
    enum { BLOCK_FLOATS = 1 << 16, LONG_LIST = 128 };
    const float block = op->depth < LONG_LIST ? INFINITY : (float)(BLOCK_FLOATS / (part.y - part.x));
    uint entries[AE_STRIP] = {0};
    bool goes_on = true;
    for (float last = block; goes_on; last += block) {
        goes_on = false;
        for (uint row = rows.x, i = 0; row < rows.y; row++, i++) {
            entries[i] = multiply_row(sums + i * SUMS_PITCH, op, all, row, part, entries[i], last);
            goes_on |=
                entries[i] < op->parameters.sparse.length && row_of(all, op->a[0], row)[entries[i]] != 0;
        }
    }
}

/* For each row of a transposed a: the entry at which the last strip stopped, and the next may well start. */
#define MOST_GUESSES 1024

INLINE uint first_entry_near(global const float *columns, uint length, uint column, uint guess) {
    const bool is_right = (guess == length || columns[guess] == 0 || columns[guess] > column) &&
                          (guess == 0 || (columns[guess - 1] != 0 && columns[guess - 1] <= column));
    return is_right ? guess : first_entry(columns, length, column);
}

INLINE void prefetch_inputs(const ports *self, uint row, uint2 part) {
    for (uint port = 0; port < self->inputs; port++)
        for (uint column = part.x; column < part.y; column += LINE_FLOATS)
            prefetch_line(at(self->in[port], row, column));
}

/* Each row of a adds its entries within the strip, so nothing has to be transposed. All of that is in the
 * cache, so meanwhile memory can bring what the update of the next strip will read. */
INLINE void multiply_columns(floatv *sums, global const ae_record *op, const buffers *all, const ports *self,
                             uint2 strip, uint2 part, uint *guesses) {
    const uint vectors = divide_up(part.y - part.x, LANES), length = op->parameters.sparse.length,
               rows = op->parameters.sparse.rows;
    const matrix listed = locate(all, op->a[0]), values = locate(all, op->b[1]), b = locate(all, op->b[0]);
    for (uint row = strip.x; row < strip.y; row++)
        for (uint j = 0; j < vectors; j++)
            sums[(row - strip.x) * SUMS_PITCH + j] = 0;
    for (uint other = 0, fetched = 0; other < rows; other++) {
        for (; fetched * rows < (other + 1) * (strip.y - strip.x); fetched++)
            prefetch_inputs(self, strip.y + fetched, part);
        global const float *columns = at(listed, other, 0), *from = at(b, other, part.x);
        uint i = first_entry_near(columns, length, strip.x, guesses[other % MOST_GUESSES]);
        for (; i < length && columns[i] != 0 && columns[i] <= strip.y; i++) {
            floatv *to = sums + ((uint)columns[i] - 1 - strip.x) * SUMS_PITCH;
            const float value = *at(values, other, i);
            for (uint j = 0; j < vectors; j++)
                to[j] += value * load(from + j * LANES);
        }
        guesses[other % MOST_GUESSES] = i;
    }
}

INLINE bool lists_entries(uint source) {
    return IS(SOURCES, source, AE_FROM_SPARSE_ROWS) || IS(SOURCES, source, AE_FROM_SPARSE_PRODUCT);
}

APART void read_entries(floatv *sums, global const ae_record *op, const buffers *all, const ports *self,
                        uint2 rows, uint2 columns, uint *guesses) {
    rows.y = min(rows.y, self->live_rows);
    if (op->transpose_a)
        multiply_columns(sums, op, all, self, rows, columns, guesses);
    else if (op->source == AE_FROM_SPARSE_PRODUCT)
        multiply_rows_by_blocks(sums, op, all, rows, columns);
    else
        for (uint row = rows.x; row < rows.y; row++, sums += SUMS_PITCH)
            expand_row(sums, op, all, source_row_number(op, all, &self->step, row), columns);
}
