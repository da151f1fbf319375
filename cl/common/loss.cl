/* The losses of src/spec/losses.h, and the error of a row, by which every model is judged. */

/* False only for NaN. */
INLINE intv is_known(floatv value) {
    return value <= INFINITY;
}

/* A target that is NaN is a gap, and costs nothing. */
INLINE floatv miss(floatv output, floatv target) {
    return is_known(target) ? output - target : (floatv)0;
}

/* Of one element whose target is known. A loss of probabilities takes the net input as `output`. */
INLINE floatv loss_value(uint loss, floatv output, floatv target) {
    if (loss == AE_CROSS_ENTROPY)
        return softplus(output) - output * target;
    return (output - target) * (output - target);
}

/* At the net input of the unit that gave `output`. It is 0 for a gap. */
INLINE floatv loss_gradient(uint loss, uint activation, floatv output, floatv target) {
    if (loss == AE_CROSS_ENTROPY)
        return miss(output, target);
    return 2 * miss(output, target) * slope(activation, output);
}

/* The squared error of a row's vectors first, first + skip and so on. */
INLINE float row_error(global const float *output, global const float *target, uint columns, uint first,
                       uint skip) {
    const uint vectors = divide_up(columns, LANES);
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

/* The part of that error which lies in one group of columns; see ae_group_field. */
INLINE float group_error(global const float *output, global const float *target, uint width,
                         bool is_one_hot) {
    float sum = width || is_one_hot ? 0 : NAN, ones = 0;
    for (uint i = 0; i < width; i++) {
        sum += (output[i] - target[i]) * (output[i] - target[i]);
        ones += target[i];
    }
    return sum + (is_one_hot && ones == 0);
}
