/* The activations and states of src/spec/units.h, and the functions that they are made of. */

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

/* Likewise, of numbers that are positive and normal: n ln 2, plus a series for a factor near 1. */
INLINE floatv logarithm(floatv x) {
    const intv n = (as_intv(x) - as_int(M_SQRT1_2_F)) >> 23;
    const floatv factor = as_floatv(as_intv(x) - (n << 23)), s = (factor - 1) / (factor + 1), t = s * s;
    return convert_floatv(n) * M_LN2_F +
           2 * s * (1 + t * (1 / 3.0f + t * (1 / 5.0f + t * (1 / 7.0f + t * (1 / 9.0f)))));
}
#elif PTX
#define exponential native_exp
#define logarithm log
#else
#define exponential exp
#define logarithm log
#endif

/* NVIDIA's native functions are good to a few units in the last place. Others promise nothing. */
#if PTX
#define quotient native_divide
#define root native_sqrt
#else
#define quotient(a, b) ((a) / (b))
#define root sqrt
#endif

INLINE floatv one_where(intv condition) {
    return condition ? (floatv)1 : (floatv)0;
}

INLINE floatv logistic(floatv x) {
    return quotient((floatv)1, 1 + exponential(-x));
}

/* The comparison lets a NaN through, where fmax would hide it. */
INLINE floatv rectify(floatv x) {
    return x <= 0 ? (floatv)0 : x;
}

INLINE floatv cut_off(floatv x, floatv limit) {
    return x > limit ? limit : x < -limit ? -limit : x;
}

INLINE floatv activate(uint activation, floatv x) {
    if (IS(ACTIVATIONS, activation, AE_RECTIFIED))
        return rectify(x);
    if (IS(ACTIVATIONS, activation, AE_TANH))
        return 2 * logistic(2 * x) - 1;
    return activation == AE_LOGISTIC ? logistic(x) : x;
}

/* The activation's slope, from its output. */
INLINE floatv slope(uint activation, floatv y) {
    if (IS(ACTIVATIONS, activation, AE_RECTIFIED))
        return one_where(y > 0);
    if (IS(ACTIVATIONS, activation, AE_TANH))
        return 1 - y * y;
    return activation == AE_LOGISTIC ? y * (1 - y) : (floatv)1;
}

/* y is the activation of x. */
INLINE floatv unit_state(uint state, floatv x, floatv y, floatv draw) {
    if (IS(STATES, state, AE_NOISY_RECTIFIED))
        return rectify(x + draw * root(logistic(x)));
    switch (state) {
    case AE_ROUNDED:
        return one_where(y > 0.5f);
    case AE_BERNOULLI:
        return one_where(draw < y);
    case AE_GAUSSIAN:
        return y + draw;
    default:
        return y;
    }
}

INLINE floatv softplus(floatv x) {
    return rectify(x) + logarithm(1 + exponential(-fabs(x)));
}

/* The integral of a logistic or linear activation, which is the log of the unit's total mass. */
INLINE floatv log_mass(uint activation, floatv x) {
    return activation == AE_LOGISTIC ? softplus(x) : x * x / 2;
}
