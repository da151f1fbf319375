/* The source that reduces each row to one number; see ae_reduction. */

INLINE uint place_of_largest(global const float *row, uint count) {
    uint best = 0;
    for (uint i = 1; i < count; i++)
        best = row[i] > row[best] ? i : best;
    return best;
}

INLINE floatv addend(DESCRIBED const ae_record *op, const ae_step *step, floatv a, floatv b) {
    const uint activation = op->parameters.row_sum.activation;
    switch (op->parameters.row_sum.reduction) {
    case AE_DOT:
        return a * b;
    case AE_LOSS:
        return loss_value(op->parameters.row_sum.loss, a, b);
    case AE_MASS_GAIN:
        return log_mass(activation, step->rate * a) - log_mass(activation, step->momentum * a);
    default:
        return exponential(a);
    }
}

/* Of a row's vectors first, first + skip and so on, or a very low number if there are none. */
INLINE float log_sum_exp(global const float *row, uint count, uint first, uint skip) {
    floatv most = -FLT_MAX, sum = 0;
    for (uint column = first * LANES; column < count; column += skip * LANES) {
        const floatv x = LANE_NUMBERS < (int)(count - column) ? load(row + column) : most;
        most = LARGER(x, most);
    }
    const float largest = largest_lane(most);
    for (uint column = first * LANES; column < count; column += skip * LANES)
        sum += LANE_NUMBERS < (int)(count - column) ? exponential(load(row + column) - largest) : (floatv)0;
    return first * LANES < count ? largest + log(add_lanes(sum)) : largest;
}

INLINE float join_parts(uint reduction, float a, float b) {
    return reduction == AE_LOG_SUM_EXP ? LARGER(a, b) + log(1 + exp(-fabs(a - b))) : a + b;
}

/* One of `parts` numbers that join to a row's reduction. Where that takes a row's largest logit, the first is
 * all of it. */
INLINE float sum_row(DESCRIBED const ae_record *op, BUFFERS_SPACE const buffers *all, const ae_step *step,
                     uint row, uint part, uint parts) {
    global const float *a = at(locate(all, op->a[0]), row, 0),
                       *b = op->has_b ? at(locate(all, op->b[0]), row, 0) : a;
    const uint reduction = op->parameters.row_sum.reduction, count = op->depth;
    if (reduction == AE_LOG_SUM_EXP)
        return log_sum_exp(a, count, part, parts);
    const bool of_logits = reduction == AE_SOFTMAX_LOSS || reduction == AE_MISCLASSIFIED;
    if (of_logits && part > 0)
        return 0;
    parts = of_logits ? 1 : parts;
    const uint best = of_logits ? place_of_largest(a, count) : 0;
    if (reduction == AE_MISCLASSIFIED)
        return isnan(b[best]) ? 0 : 1 - b[best];
    const float largest = of_logits ? a[best] : 0;
    floatv sum = 0, chosen = 0;
    for (uint column = part * LANES; column < count; column += parts * LANES) {
        const floatv x = load(a + column) - largest, y = load(b + column);
        const intv counts = LANE_NUMBERS < (int)(count - column) && is_known(y);
        sum += counts ? addend(op, step, x, y) : (floatv)0;
        chosen += counts ? x * y : (floatv)0;
    }
    if (reduction == AE_SOFTMAX_LOSS)
        return isnan(b[0]) ? 0 : log(add_lanes(sum)) - add_lanes(chosen);
    return add_lanes(sum);
}
