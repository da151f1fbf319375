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

/* The digamma function less log(z + 4): four steps of its recurrence, and then its asymptotic series. */
INLINE floatv digamma_less_log(floatv z) {
    const floatv y = z * (z + 3), r = quotient((floatv)1, z + 4);
    return -r * (0.5f + r * (1 / 12.0f - r * r * (1 / 120.0f - r * r * (1 / 252.0f)))) -
           quotient(2 * z + 3, y) - quotient(2 * z + 3, y + 2);
}

#define LEAST_SHARE 1e-20f

/* A negative binomial's size, which is its inverse dispersion. */
INLINE floatv size_of(floatv log_size) {
    return exponential(cut_off(log_size, 8));
}

/* See AE_COUNTS. Most counts are 0, and a vector of those needs little arithmetic. */
INLINE void compare_counts(uint loss, floatv total, floatv share, floatv count, floatv log_size,
                           floatv *out) {
    const bool any_count = largest_lane(count) > 0;
    share = share < LEAST_SHARE ? (floatv)LEAST_SHARE : share;
    const floatv mean = total * share;
    floatv part = total > 0 ? share : (floatv)0;
    if (any_count) {
        const floatv ratio = quotient(count, mean);
        part = count > 0 ? rectify(share * (ratio * logarithm(ratio) - (ratio - 1))) : part;
    }
    out[0] = root(part);
    out[1] = mean - count;
    if (!IS(LOSSES, loss, AE_NEGATIVE_BINOMIAL))
        return;
    const floatv size = size_of(log_size), surplus = quotient(count - mean, size + mean);
    floatv growth = 1 + quotient(mean, size), rest = surplus;
    if (any_count) {
        growth *= count > 0 ? quotient(size + 4, size + count + 4) : (floatv)1;
        rest += count > 0 ? digamma_less_log(size) - digamma_less_log(size + count) : (floatv)0;
    }
    out[1] = quotient(size * surplus, share);
    out[2] = size * (logarithm(growth) + rest);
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
