/* Every epilogue, written once for all engines as a pure function. src/ops/record.h says what each does. */

INLINE bool draws_normal(uint kind, const ae_math *math) {
    return kind == AE_NORMAL || math->second == AE_GAUSSIAN ||
           EXTRA(kind == AE_NOISE || math->second == AE_NOISY_RECTIFIED);
}

INLINE bool draws_numbers(const ae_math *math) {
    return math->epilogue == AE_UNIFORM || math->second == AE_BERNOULLI ||
           draws_normal(math->epilogue, math) ||
           EXTRA(math->epilogue == AE_MASK || math->epilogue == AE_ACCEPT);
}

INLINE uint whole_batch(const ae_step *step) {
    return step->rows + (EXTRAS ? step->other_rows : 0);
}

/* y is the activation of x. */
INLINE floatv second_output(const ae_math *math, floatv x, floatv y, floatv target, floatv draw) {
    if (EXTRAS && math->second == AE_NOISY_RECTIFIED)
        return rectify(x + draw * root(logistic(x)));
    switch (math->second) {
    case AE_ROUNDED:
        return one_where(y > 0.5f);
    case AE_BERNOULLI:
        return one_where(draw < y);
    case AE_GAUSSIAN:
        return y + draw;
    case AE_CROSS_ENTROPY_DELTA:
        return miss(y, target);
    case AE_SQUARED_ERROR_DELTA:
        return 2 * miss(y, target) * slope(math->activation, y);
    default:
        return y;
    }
}

/* The velocity holds the rate, as in Hinton and Salakhutdinov's RBM code. */
INLINE void momentum(bool nesterov, const ae_math *math, const ae_step *step, floatv gradient,
                     const floatv *in, floatv *out) {
    const floatv descent = -step->rate * (gradient + math->decay * in[0]);
    out[1] = step->momentum * in[1] + descent;
    out[0] = in[0] + (nesterov ? step->momentum * out[1] + descent : out[1]);
}

/* AdamW: the decay shrinks the parameter directly, and stays out of the moments. */
INLINE void adam(const ae_math *math, const ae_step *step, floatv gradient, const floatv *in, floatv *out) {
    out[1] = step->momentum * in[1] + (1 - step->momentum) * gradient;
    out[2] = math->beta2 * in[2] + (1 - math->beta2) * gradient * gradient;
    out[0] = in[0] * (1 - step->rate * math->decay) -
             quotient(step->rate * step->unbias1 * out[1], root(step->unbias2 * out[2]) + math->epsilon);
}

/* The random numbers that an epilogue needs for the units from `column` on. */
INLINE floatv draw_for(uint kind, const ae_math *math, const ae_step *step, uint row, uint column) {
    if (kind >= AE_MOMENTUM || !draws_numbers(math))
        return 0;
    const floatv uniform = draw_uniform(math, step, row + (EXTRAS ? step->rows_before : 0), column);
    return draws_normal(kind, math) ? to_normal(uniform) : uniform;
}

/* A unit that is never on, or always, would have an infinite cost. */
INLINE void sparsity(const ae_math *math, float rows, floatv sum, floatv *out) {
    const float target = math->level;
    const floatv mean = clamp(sum / rows, 0x1p-20f, 1 - 0x1p-20f);
    out[0] = math->weight * (mean - target) / (mean * (1 - mean));
    out[1] =
        math->weight * rows * (target * log(target / mean) + (1 - target) * log((1 - target) / (1 - mean)));
}

INLINE floatv temper(const ae_math *math, float warmth, floatv sum, floatv base, floatv draw) {
    const floatv x = warmth * sum + (1 - warmth) * base;
    return second_output(math, x, activate(math->activation, x), 0, draw);
}

INLINE void extra_epilogue(uint kind, const ae_math *math, const ae_step *step, floatv sum, floatv draw,
                           const floatv *in, floatv *out) {
    switch (kind) {
    case AE_NOISE:
        out[0] = sum + math->spread * draw;
        break;
    case AE_MASK:
        out[0] = draw < math->level ? (floatv)0 : math->weight * sum;
        break;
    case AE_BLEND:
        out[0] = step->rate * sum + step->momentum * in[0];
        break;
    case AE_CLIP:
        out[0] = in[0] / fmax(sqrt(sum) / (math->level * whole_batch(step)), 1.0f);
        break;
    case AE_SPARSITY:
        sparsity(math, whole_batch(step), sum, out);
        break;
    case AE_ADD_ACTIVATION_GRADIENT:
        out[0] = in[1] + sum * slope(math->activation, in[0]);
        break;
    case AE_SOFTMAX:
        out[0] = miss(exponential(in[0] - sum), in[1]);
        break;
    case AE_TEMPER:
        out[0] = temper(math, math->level + math->weight * step->rate, sum, in[0], draw);
        break;
    case AE_ACCEPT:
        out[0] = one_where(draw < exponential(math->weight * (sum - in[0])));
        break;
    case AE_SWAP:
        out[0] = sum != 0 ? in[1] : in[0];
        out[1] = sum != 0 ? in[0] : in[1];
        break;
    }
}

/* `kind` repeats math->epilogue, so that a caller can pass a constant and get a loop without the switch. */
INLINE void epilogue(uint kind, const ae_math *math, const ae_step *step, floatv sum, floatv draw,
                     const floatv *in, floatv *out) {
    out[0] = sum;
    out[1] = out[2] = 0;
    switch (kind) {
    case AE_ACCUMULATE:
        out[0] = in[0] + sum;
        break;
    case AE_SCALE:
        out[0] = (sum - in[0]) * in[1];
        break;
    case AE_FILL:
        out[0] = is_known(sum) ? sum : in[0];
        break;
    case AE_ACTIVATE:
        out[0] = activate(math->activation, sum + in[0]);
        out[1] = second_output(math, sum + in[0], out[0], in[1], draw);
        break;
    case AE_ACTIVATION_GRADIENT:
        out[0] = sum * slope(math->activation, in[0]);
        break;
    case AE_UNIFORM:
    case AE_NORMAL:
        out[0] = math->spread * draw;
        break;
    case AE_MOMENTUM:
    case AE_NESTEROV:
        momentum(kind == AE_NESTEROV, math, step, sum * (1.0f / whole_batch(step)), in, out);
        break;
    case AE_ADAM:
        adam(math, step, sum * (1.0f / whole_batch(step)), in, out);
        break;
    default:
        if (EXTRAS)
            extra_epilogue(kind, math, step, sum, draw, in, out);
    }
}
