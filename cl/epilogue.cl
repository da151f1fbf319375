/* Every epilogue, written once for all engines as a pure function. src/ops/record.h says what each does. */

#if ON_CPU
/* 2^n times a polynomial, to 2 parts in 10^7. PoCL's own exp is a call that costs several times more.
 * The comparisons let a NaN through, where clamp would hide it. */
INLINE floatv exponential(floatv x) {
    const float ROUNDER = 0x1.8p23f; /* adding it leaves the nearest integer in the low bits */
    x = x > 87.0f ? (floatv)87.0f : x;
    x = x < -87.0f ? (floatv)-87.0f : x;
    const floatv shifted = x * M_LOG2E_F + ROUNDER, n = shifted - ROUNDER;
    const floatv r = (x - n * 0x1.62e4p-1f) - n * 0x1.7f7d1cp-20f; /* ln 2 in two parts */
    const floatv series =
        1 + r * (1 + r * (1 / 2.0f + r * (1 / 6.0f + r * (1 / 24.0f + r * (1 / 120.0f + r * (1 / 720.0f))))));
    return series * as_floatv((as_uintv(shifted) + 127) << 23);
}
#elif PTX
#define exponential native_exp
#else
#define exponential exp
#endif

/* NVIDIA's native functions are good to a few units in the last place. Others promise nothing. */
#if PTX
#define quotient native_divide
#define root native_sqrt
#else
#define quotient(a, b) ((a) / (b))
#define root sqrt
#endif

INLINE floatv activate(uint activation, floatv x) {
    return activation == AE_LOGISTIC ? quotient((floatv)1, 1 + exponential(-x)) : x;
}

/* The activation's slope, from its output. */
INLINE floatv slope(uint activation, floatv y) {
    return activation == AE_LOGISTIC ? y * (1 - y) : (floatv)1;
}

INLINE floatv one_where(intv condition) {
    return condition ? (floatv)1 : (floatv)0;
}

/* False only for NaN. */
INLINE intv is_known(floatv value) {
    return value <= INFINITY;
}

/* A target that is NaN is a gap, and costs nothing. */
INLINE floatv miss(floatv output, floatv target) {
    return is_known(target) ? output - target : (floatv)0;
}

INLINE bool draws_numbers(const ae_math *math) {
    return math->epilogue == AE_UNIFORM || math->epilogue == AE_NORMAL || math->second == AE_BERNOULLI ||
           math->second == AE_GAUSSIAN;
}

INLINE floatv second_output(const ae_math *math, floatv y, floatv target, floatv draw) {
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
    const floatv uniform = draw_uniform(math, step, row, column);
    return kind == AE_NORMAL || math->second == AE_GAUSSIAN ? to_normal(uniform) : uniform;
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
        out[1] = second_output(math, out[0], in[1], draw);
        break;
    case AE_DERIVE:
        out[0] = sum * slope(math->activation, in[0]);
        break;
    case AE_UNIFORM:
    case AE_NORMAL:
        out[0] = math->spread * draw;
        break;
    case AE_MOMENTUM:
    case AE_NESTEROV:
        momentum(kind == AE_NESTEROV, math, step, sum * (1.0f / step->rows), in, out);
        break;
    case AE_ADAM:
        adam(math, step, sum * (1.0f / step->rows), in, out);
        break;
    }
}
