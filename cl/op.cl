/* From an ae_record to memory: the sources other than products, and the loads and stores around an
 * epilogue. All matrices are row-major. */

/* The address spaces that hold the current op and step, and the table of buffers. */
#ifdef LOCAL_DESCRIPTIONS
#define DESCRIBED local
#define BUFFERS_SPACE local
#else
#define DESCRIBED global
#define BUFFERS_SPACE private
#endif

#define PLAN_ARGUMENTS                                                                                       \
    global const ae_record *records, global const ae_step *steps, global float *slot0, global float *slot1,  \
        global float *slot2, global float *slot3, global float *slot4, global float *slot5,                  \
        global float *slot6, global float *slot7
#define PLAN_BUFFERS ((buffers){{slot0, slot1, slot2, slot3, slot4, slot5, slot6, slot7}})

typedef struct {
    global float *slots[AE_SLOTS];
} buffers;

typedef struct {
    global float *start;
    uint stride;
} matrix;

INLINE matrix locate(BUFFERS_SPACE const buffers *all, ae_place place) {
    return (matrix){all->slots[place.slot] + place.offset, place.stride};
}

INLINE global float *at(matrix of, uint row, uint column) {
    return of.start + (size_t)row * of.stride + column;
}

/* All that an epilogue needs for one op at one step. */
typedef struct {
    ae_math math;
    ae_step step;
    uint rows, live_rows, columns; /* rows are written up to the first, and are zero from the second */
    uint inputs, outputs;
    matrix in[AE_PORTS], out[AE_PORTS];
} ports;

INLINE ports open_ports(DESCRIBED const ae_record *op, BUFFERS_SPACE const buffers *all,
                        DESCRIBED const ae_step *step) {
    ports self;
    self.math = op->math;
    self.step = *step;
    self.live_rows = op->batched ? self.step.rows : op->rows;
    self.rows = op->rows;
    self.columns = op->columns;
    self.inputs = op->inputs;
    self.outputs = op->outputs;
    UNROLL for (uint port = 0; port < AE_PORTS; port++) {
        self.in[port] = locate(all, op->in[port]);
        self.out[port] = locate(all, op->out[port]);
    }
    return self;
}

INLINE void fetch_inputs(const ports *self, uint row, uint column, floatv *in) {
    UNROLL for (uint port = 0; port < AE_PORTS; port++) {
        in[port] = port < self->inputs ? load(at(self->in[port], row, column)) : (floatv)0;
    }
}

/* Applies the epilogue to one vector and stores it, with zeros for padding and for rows past the batch. */
INLINE void finish(uint kind, const ports *self, uint row, uint column, floatv sum, const floatv *in,
                   floatv *out) {
    epilogue(kind, &self->math, &self->step, sum, draw_for(kind, &self->math, &self->step, row, column), in,
             out);
    const int live = row < self->live_rows ? (int)(self->columns - column) : 0;
    UNROLL for (uint port = 0; port < AE_PORTS; port++) {
        if (live < LANES)
            out[port] = LANE_NUMBERS < live ? out[port] : (floatv)0;
        if (port < self->outputs)
            store(at(self->out[port], row, column), out[port]);
    }
}

/* The start of the row that a source of rows reads, or of the batch's last where it has no such row. */
INLINE global const float *source_row(DESCRIBED const ae_record *op, BUFFERS_SPACE const buffers *all,
                                      const ae_step *step, uint row) {
    if (op->source == AE_FROM_ROWS || op->source == AE_FROM_BYTE_ROWS) {
        global const uint *order = (global const uint *)locate(all, op->b[0]).start;
        row = step->first_row + min(row, step->rows - 1);
        row = op->ordered ? order[row] : row;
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
            const floatv sum = source == AE_FROM_COLUMN_SUM ? sum_columns(op, all, column, 0, 1)
                                                            : read_source(source, from, column);
            fetch_inputs(&self, row, column, in);
            finish(self.math.epilogue, &self, row, column, sum, in, out);
        }
    }
}
