/* The sources that only some steps have. */

typedef union {
    floatv vector;
    float lanes[LANES];
} lane_array;

INLINE uint place_of_largest(global const float *row, uint count) {
    uint best = 0;
    for (uint i = 1; i < count; i++)
        best = row[i] > row[best] ? i : best;
    return best;
}

INLINE floatv addend(DESCRIBED const ae_math *math, const ae_step *step, floatv a, floatv b) {
    switch (math->variant) {
    case AE_DOT:
        return a * b;
    case AE_DISTANCE:
        return (a - b) * (a - b);
    case AE_LOGISTIC_LOSS:
        return softplus(a) - a * b;
    case AE_MASS_GAIN:
        return log_mass(math->activation, step->rate * a) - log_mass(math->activation, step->momentum * a);
    default:
        return exponential(a);
    }
}

/* One of `parts` numbers that add up to a row's reduction. Where that is no plain sum, the first is all of
 * it. */
INLINE float sum_row(DESCRIBED const ae_record *op, BUFFERS_SPACE const buffers *all, const ae_step *step,
                     uint row, uint part, uint parts) {
    global const float *a = at(locate(all, op->a[0]), row, 0),
                       *b = op->has_b ? at(locate(all, op->b[0]), row, 0) : a;
    const uint reduction = op->math.variant, count = op->depth;
    if (reduction >= AE_LOG_SUM_EXP && part > 0)
        return 0;
    parts = reduction >= AE_LOG_SUM_EXP ? 1 : parts;
    const uint best = reduction >= AE_LOG_SUM_EXP ? place_of_largest(a, count) : 0;
    if (reduction == AE_MISCLASSIFIED)
        return isnan(b[best]) ? 0 : 1 - b[best];
    const float largest = reduction >= AE_LOG_SUM_EXP ? a[best] : 0;
    floatv sum = 0, chosen = 0;
    for (uint column = part * LANES; column < count; column += parts * LANES) {
        const floatv x = load(a + column) - largest, y = load(b + column);
        const intv counts = LANE_NUMBERS < (int)(count - column) && is_known(y);
        sum += counts ? addend(&op->math, step, x, y) : (floatv)0;
        chosen += counts ? x * y : (floatv)0;
    }
    if (reduction == AE_SOFTMAX_LOSS)
        return isnan(b[0]) ? 0 : log(add_lanes(sum)) - add_lanes(chosen);
    return reduction == AE_LOG_SUM_EXP ? largest + log(add_lanes(sum)) : add_lanes(sum);
}

INLINE int draw_shift(DESCRIBED const ae_math *math, global const float *draws, uint which) {
    const int most = draws[AE_SHIFTS] < math->level ? (int)math->spread : 0;
    return min((int)(draws[which] * (2 * most + 1)), 2 * most) - most;
}

INLINE floatv augment_picture(DESCRIBED const ae_record *op, global const float *picture,
                              global const float *draws, uint column) {
    const int height = op->math.height, width = op->math.width, channels = op->columns / (height * width);
    const int across = draw_shift(&op->math, draws, AE_SHIFT_ACROSS),
              down = draw_shift(&op->math, draws, AE_SHIFT_DOWN);
    const bool mirrored = op->math.variant >> AE_FLIP_ACROSS & 1 && draws[AE_FLIP_ACROSS] < 0.5f,
               upturned = op->math.variant >> AE_FLIP_DOWN & 1 && draws[AE_FLIP_DOWN] < 0.5f;
    int channel = column % channels, x = column / channels % width, y = column / channels / width;
    lane_array moved;
    for (uint lane = 0; lane < LANES; lane++) {
        const int from_x = (mirrored ? width - 1 - x : x) - across,
                  from_y = (upturned ? height - 1 - y : y) - down;
        const bool inside = from_x >= 0 && from_x < width && from_y >= 0 && from_y < height;
        moved.lanes[lane] = inside ? picture[(from_y * width + from_x) * channels + channel] : 0;
        channel = channel + 1 < channels ? channel + 1 : 0;
        x += channel == 0;
        y += x == width;
        x = x == width ? 0 : x;
    }
    return moved.vector;
}

INLINE bool is_extra(uint source) {
    return EXTRAS && source >= AE_FROM_FIRST_COLUMN;
}

INLINE floatv read_extra(DESCRIBED const ae_record *op, BUFFERS_SPACE const buffers *all, const ae_step *step,
                         uint row, uint column) {
    global const float *a = at(locate(all, op->a[0]), row, 0);
    if (op->source == AE_FROM_FIRST_COLUMN)
        return a[0];
    if (op->source == AE_FROM_ROW_SUM)
        return sum_row(op, all, step, row, 0, 1);
    if (op->source == AE_FROM_PICTURES)
        return augment_picture(op, a, at(locate(all, op->b[0]), row, 0), column);
    const uint named = row < step->rows ? ((global const uint *)a)[step->first_row + row] : AE_NO_CLASS;
    return named == AE_NO_CLASS ? (floatv)NAN : one_where(LANE_NUMBERS == (int)(named - column));
}
