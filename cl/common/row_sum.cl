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

/* One of `parts` numbers that add up to a row's reduction. Where that is no plain sum, the first is all of
 * it. */
INLINE float sum_row(DESCRIBED const ae_record *op, BUFFERS_SPACE const buffers *all, const ae_step *step,
                     uint row, uint part, uint parts) {
    global const float *a = at(locate(all, op->a[0]), row, 0),
                       *b = op->has_b ? at(locate(all, op->b[0]), row, 0) : a;
    const uint reduction = op->parameters.row_sum.reduction, count = op->depth;
    const bool of_logits =
        reduction == AE_LOG_SUM_EXP || reduction == AE_SOFTMAX_LOSS || reduction == AE_MISCLASSIFIED;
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
    return reduction == AE_LOG_SUM_EXP ? largest + log(add_lanes(sum)) : add_lanes(sum);
}
