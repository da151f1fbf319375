/* Takes rows of sums through an op's epilogue. The usual epilogues each get a loop in which all that selects
 * them is constant, so that it has no tests. */

/* An update is bound by memory, and prefetches for later rows whatever its product has not queued. */
INLINE void prefetch_update(const ports *self, uint port, global const floatv *now) {
    if (port >= QUEUES_PORTS && port < self->inputs)
        prefetch_line((global const float *)now + (QUEUES_PORTS ? AE_STRIP : 2) * self->out[0].stride);
}

/* Two vectors at a time overlap their long chains. An odd last one is its own partner. */
INLINE void finish_row(uint kind, const ports *self, const floatv *sums, const floatv *draws, uint row,
                       uint column, size_t vectors) {
    global floatv *from[AE_PORTS], *to[AE_PORTS];
    UNROLL for (uint port = 0; port < AE_PORTS; port++) {
        to[port] = (global floatv *)at(self->out[port], row, column);
        from[port] = is_update(kind) ? to[port] : (global floatv *)at(self->in[port], row, column);
    }
    const bool draws_any = may_draw(kind) && self->epilogue.draw != AE_NO_DRAW;
    for (size_t first = 0; first < vectors; first += 2) {
        const size_t pair[2] = {first, first + (first + 1 < vectors)};
        floatv in[AE_PORTS], out[2][AE_PORTS];
        UNROLL for (uint i = 0; i < 2; i++) {
            UNROLL for (uint port = 0; port < AE_PORTS; port++) {
                in[port] = port < self->inputs ? from[port][pair[i]] : (floatv)0;
                if (is_update(kind) && i * LANES % LINE_FLOATS == 0)
                    prefetch_update(self, port, from[port] + pair[i]);
            }
            apply_epilogue(kind, &self->epilogue, &self->step, sums[pair[i]],
                           draws_any ? draws[pair[i]] : (floatv)0, in, out[i]);
        }
        UNROLL for (uint port = 0; port < AE_PORTS; port++) {
            if (port < self->outputs) {
                to[port][pair[0]] = out[0][port];
                to[port][pair[1]] = out[1][port];
            }
        }
    }
}

/* `rows` and `columns` are each a start and an end. */
INLINE void finish_rows(uint kind, const ports *given, const floatv *sums, uint2 rows, uint2 columns,
                        uint inputs, uint outputs, bool logistic, uint state) {
    ports self = *given;
    self.inputs = inputs;
    self.outputs = outputs;
    self.epilogue.activation = logistic ? AE_LOGISTIC : self.epilogue.activation;
    self.epilogue.state = state;
    floatv draws[AE_MOST_COLUMNS / LANES];
    for (uint row = rows.x; row < rows.y; row++, sums += SUMS_PITCH) {
        if (may_draw(kind) && self.epilogue.draw != AE_NO_DRAW)
            draw_row(draws, &given->epilogue, &given->step, row, columns.x, columns.y - columns.x);
        finish_row(kind, &self, sums, draws, row, columns.x, divide_up(columns.y - columns.x, LANES));
    }
}

INLINE void finish_live_rows(const ports *self, const floatv *sums, uint2 rows, uint2 columns) {
    const uint kind = self->epilogue.kind, state = self->epilogue.state;
    const bool logistic = self->epilogue.activation == AE_LOGISTIC;
#define FINISH_IF(KIND, INPUTS, OUTPUTS, LOGISTIC, STATE)                                                    \
    if (kind == KIND && self->inputs == INPUTS && self->outputs == OUTPUTS && (logistic || !LOGISTIC) &&     \
        state == STATE) {                                                                                    \
        finish_rows(KIND, self, sums, rows, columns, INPUTS, OUTPUTS, LOGISTIC, STATE);                      \
        return;                                                                                              \
    }
    FINISH_IF(AE_ADAM_UPDATE, 3, 3, false, AE_NO_STATE)
    FINISH_IF(AE_MOMENTUM_UPDATE, 2, 2, false, AE_NO_STATE)
    FINISH_IF(AE_ACTIVATE, 1, 1, true, AE_NO_STATE)
    FINISH_IF(AE_ACTIVATE, 1, 2, true, AE_BERNOULLI)
    FINISH_IF(AE_ACTIVATION_GRADIENT, 1, 1, true, AE_NO_STATE)
    FINISH_IF(AE_LOSS_GRADIENT, 2, 2, true, AE_NO_STATE)
    FINISH_IF(AE_SCALE, 2, 1, false, AE_NO_STATE)
    FINISH_IF(AE_STORE, 0, 1, false, AE_NO_STATE)
    if (IS(ACTIVATIONS, self->epilogue.activation, AE_RECTIFIED)) {
        FINISH_IF(AE_ACTIVATE, 1, 1, false, AE_NO_STATE)
        FINISH_IF(AE_ACTIVATION_GRADIENT, 1, 1, false, AE_NO_STATE)
    }
    if (HAS(EPILOGUES, AE_RAMP))
        FINISH_IF(AE_RAMP, 3, 1, false, AE_NO_STATE)
    if (HAS(EPILOGUES, AE_COUNTS)) {
        FINISH_IF(AE_COUNTS, 3, 3, false, AE_NO_STATE)
        FINISH_IF(AE_SOFTMAX, 1, 1, false, AE_NO_STATE)
    }
#undef FINISH_IF
    finish_rows(kind, self, sums, rows, columns, self->inputs, self->outputs, false, state);
}

/* Zeroes the padding of the last vector, and the rows past the batch. */
INLINE void clear_margins(const ports *self, matrix out, uint2 rows, uint2 columns) {
    const uint last = columns.y / LANES * LANES, live_end = clamp(self->live_rows, rows.x, rows.y);
    for (uint row = rows.x; last < columns.y && row < live_end; row++)
        store(at(out, row, last),
              LANE_NUMBERS < (int)(columns.y - last) ? load(at(out, row, last)) : (floatv)0);
    for (uint row = live_end; row < rows.y; row++)
        for (uint column = columns.x; column < columns.y; column += LANES)
            store(at(out, row, column), 0);
}

/* Up to AE_MOST_COLUMNS wide. The sums of rows past the batch are not read. */
APART void finish_strip(const ports *self, const floatv *sums, uint2 rows, uint2 columns) {
    finish_live_rows(self, sums, (uint2)(rows.x, min(rows.y, self->live_rows)), columns);
    for (uint port = 0; port < self->outputs; port++)
        clear_margins(self, self->out[port], rows, columns);
}
