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

INLINE ports open_ports(DESCRIBED const ae_record *op, BUFFERS_SPACE const buffers *all, DESCRIBED const ae_step *step) {
    ports self;
    self.math = op->math;
    self.step = *step;
    self.live_rows = op->batched ? self.step.rows : op->rows;
    self.rows = op->emitted ? self.step.rows : op->rows;
    self.columns = op->columns;
    self.inputs = op->inputs;
    self.outputs = op->outputs;
    UNROLL for (uint port = 0; port < AE_PORTS; port++) {
        self.in[port] = locate(all, op->in[port]);
        self.out[port] = locate(all, op->out[port]);
        self.out[port].start = at(self.out[port], op->emitted ? self.step.first_row : 0, 0);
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
    epilogue(kind, &self->math, &self->step, sum, draw_for(kind, &self->math, &self->step, row, column), in, out);
    const int live = row < self->live_rows ? (int)(self->columns - column) : 0;
    UNROLL for (uint port = 0; port < AE_PORTS; port++) {
        if (live < LANES)
            out[port] = LANE_NUMBERS < live ? out[port] : (floatv)0;
        if (port < self->outputs)
            store(at(self->out[port], row, column), out[port]);
    }
}

/* The start of the row that a source of rows reads, or of row 0 where the batch has no such row. */
INLINE global const float *source_row(DESCRIBED const ae_record *op, BUFFERS_SPACE const buffers *all, const ae_step *step,
                                      uint row) {
    if (op->source == AE_FROM_ROWS || op->source == AE_FROM_BYTE_ROWS) {
        global const uint *order = (global const uint *)locate(all, op->b[0]).start;
        row = row >= step->rows ? 0 : op->ordered ? order[step->first_row + row] : step->first_row + row;
    }
    return at(locate(all, op->a[0]), row, 0);
}

INLINE floatv read_source(uint source, global const float *row, uint column) {
    if (source == AE_FROM_BYTE_ROWS)
        return convert_floatv(((global const ucharv *)row)[column / LANES]);
    return source == AE_FROM_NOTHING ? (floatv)0 : load(row + column);
}

/* Adds up the rows first, first + skip and so on. */
INLINE floatv sum_columns(DESCRIBED const ae_record *op, BUFFERS_SPACE const buffers *all, uint column, uint first, uint skip) {
    const matrix added = locate(all, op->a[0]), subtracted = locate(all, op->a[1]);
    const uint depth = op->depth;
    floatv sum = 0;
    if (op->terms == 2) {
        _Pragma("unroll 4") for (uint row = first; row < depth; row += skip) {
            sum += load(at(added, row, column)) - load(at(subtracted, row, column));
        }
    } else {
        _Pragma("unroll 8") for (uint row = first; row < depth; row += skip) {
            sum += load(at(added, row, column));
        }
    }
    return sum;
}

/* Adds up the squared differences of one row's vectors first, first + skip and so on. */
INLINE float sum_row_error(DESCRIBED const ae_record *op, BUFFERS_SPACE const buffers *all, uint row, uint first, uint skip) {
    global const float *output = at(locate(all, op->a[0]), row, 0), *target = at(locate(all, op->b[0]), row, 0);
    const uint depth = op->depth;
    floatv sum = 0;
    _Pragma("unroll 4") for (uint column = first * LANES; column < depth; column += skip * LANES) {
        const floatv difference = load(output + column) - load(target + column);
        sum += difference * difference;
    }
    return add_lanes(sum);
}

/* One work item runs a rectangle of an op. A product's sums are read from `product`. */
INLINE void run_rectangle(DESCRIBED const ae_record *op, BUFFERS_SPACE const buffers *all, DESCRIBED const ae_step *step,
                          matrix product, uint2 rows, uint2 columns) {
    const ports self = open_ports(op, all, step);
    const uint source = op->source;
    for (uint row = rows.x; row < min(rows.y, self.rows); row++) {
        if (source == AE_FROM_ROW_ERROR) {
            if (row < self.step.rows)
                self.out[0].start[self.step.first_row + row] = sum_row_error(op, all, row, 0, 1);
            continue;
        }
        global const float *from = source == AE_FROM_PRODUCT ? at(product, row, 0) : source_row(op, all, &self.step, row);
        for (uint column = columns.x; column < min(columns.y, self.columns); column += LANES) {
            floatv in[AE_PORTS], out[AE_PORTS];
            const floatv sum =
                source == AE_FROM_COLUMN_SUM ? sum_columns(op, all, column, 0, 1) : read_source(source, from, column);
            fetch_inputs(&self, row, column, in);
            finish(self.math.epilogue, &self, row, column, sum, in, out);
        }
    }
}
