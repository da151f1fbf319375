/* From an ae_record to memory: the loads and stores around an epilogue. All matrices are row-major. */

/* The address spaces that hold the current op and step, and the table of buffers. */
#ifdef LOCAL_DESCRIPTIONS
#define DESCRIBED local
#define BUFFERS_SPACE local
#elif defined(PRIVATE_DESCRIPTIONS)
#define DESCRIBED private
#define BUFFERS_SPACE private
#else
#define DESCRIBED global
#define BUFFERS_SPACE private
#endif

#define PLAN_ARGUMENTS                                                                                       \
    global const ae_record *records, global const ae_step *steps, global float *slot0, global float *slot1,  \
        global float *slot2, global float *slot3, global float *slot4, global float *slot5,                  \
        global float *slot6, global float *slot7, global float *slot8, global float *slot9,                  \
        global float *slot10, global float *slot11, global float *slot12, global float *slot13,              \
        global float *slot14, global float *slot15
#define PLAN_BUFFERS                                                                                         \
    ((buffers){{slot0, slot1, slot2, slot3, slot4, slot5, slot6, slot7, slot8, slot9, slot10, slot11,        \
                slot12, slot13, slot14, slot15}})

typedef struct {
    global float *slots[AE_SLOTS];
} buffers;

typedef struct {
    global float *start;
    uint stride;
} matrix;

INLINE matrix locate(BUFFERS_SPACE const buffers *all, ae_place place) {
#if defined(ON_RUSTICL) || defined(PRIVATE_DESCRIPTIONS)
    /* An index that is not yet a constant crashes rusticl, and keeps a private description out of registers.
     */
    global float *start = all->slots[0];
    UNROLL for (uint slot = 1; slot < AE_SLOTS; slot++) {
        start = place.slot == slot ? all->slots[slot] : start;
    }
    return (matrix){start + place.offset, place.stride};
#else
    return (matrix){all->slots[place.slot] + place.offset, place.stride};
#endif
}

INLINE global float *at(matrix of, uint row, uint column) {
    return of.start + (size_t)row * of.stride + column;
}

/* All that an epilogue needs for one op at one step. */
typedef struct {
    ae_epilogue epilogue;
    ae_step step;
    uint rows, live_rows, columns; /* rows are written up to the first, and are zero from the second */
    uint inputs, outputs;
    matrix in[AE_PORTS], out[AE_PORTS];
} ports;

INLINE ports open_ports(DESCRIBED const ae_record *op, BUFFERS_SPACE const buffers *all,
                        DESCRIBED const ae_step *step) {
    ports self;
    self.epilogue = op->epilogue;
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
    apply_epilogue(kind, &self->epilogue, &self->step, sum,
                   draw_for(kind, &self->epilogue, &self->step, row, column), in, out);
    const int live = row < self->live_rows ? (int)(self->columns - column) : 0;
    UNROLL for (uint port = 0; port < AE_PORTS; port++) {
        if (live < LANES)
            out[port] = LANE_NUMBERS < live ? out[port] : (floatv)0;
        if (port < self->outputs)
            store(at(self->out[port], row, column), out[port]);
    }
}
