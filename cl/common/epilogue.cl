/* Every epilogue, written once for all engines as a pure function. src/ops/record.h says what each does. */

INLINE uint whole_batch(const ae_step *step) {
    return step->rows + step->other_rows;
}

/* The velocity holds the rate, as in Hinton and Salakhutdinov's RBM code. */
INLINE void momentum(bool nesterov, ae_update_parameters rule, const ae_step *step, floatv gradient,
                     const floatv *in, floatv *out) {
    const floatv descent = -step->rate * (gradient + rule.decay * in[0]);
    out[1] = step->momentum * in[1] + descent;
    out[0] = in[0] + (nesterov ? step->momentum * out[1] + descent : out[1]);
}

/* AdamW: the decay shrinks the parameter directly, and stays out of the moments. */
INLINE void adam(ae_update_parameters rule, const ae_step *step, floatv gradient, const floatv *in,
                 floatv *out) {
    out[1] = step->momentum * in[1] + (1 - step->momentum) * gradient;
    out[2] = rule.beta2 * in[2] + (1 - rule.beta2) * gradient * gradient;
    out[0] = in[0] * (1 - step->rate * rule.decay) -
             quotient(step->rate * step->unbias1 * out[1], root(step->unbias2 * out[2]) + rule.epsilon);
}

/* The random numbers that an epilogue needs for the units from `column` on. */
INLINE floatv draw_for(uint kind, const ae_epilogue *epilogue, const ae_step *step, uint row, uint column) {
    if (!may_draw(kind) || epilogue->draw == AE_NO_DRAW)
        return 0;
    const floatv uniform = draw_uniform(epilogue, step, row + step->rows_before, column);
    return epilogue->draw == AE_NORMAL_DRAW ? to_normal(uniform) : uniform;
}

/* A unit that is never on, or always, would have an infinite cost. */
INLINE void sparsity(float target, float cost, float rows, floatv sum, floatv *out) {
    const floatv mean = clamp(sum / rows, 0x1p-20f, 1 - 0x1p-20f);
    out[0] = cost * (mean - target) / (mean * (1 - mean));
    out[1] = cost * rows * (target * log(target / mean) + (1 - target) * log((1 - target) / (1 - mean)));
}

INLINE floatv temper(const ae_epilogue *epilogue, const ae_step *step, floatv sum, floatv base, floatv draw) {
    const float beta = epilogue->of.temper.beta + epilogue->of.temper.per_rate * step->rate;
    const floatv x = beta * sum + (1 - beta) * base;
    return unit_state(epilogue->state, x, activate(epilogue->activation, x), draw);
}

INLINE void gaussian_gradient(const ae_epilogue *epilogue, floatv x, floatv mean, floatv target,
                              floatv *out) {
    const ae_gaussian_parameters rule = epilogue->of.gaussian;
    const floatv z = cut_off(quotient(miss(mean, target), softplus(x) + rule.least), (floatv)rule.most_miss);
    out[0] = is_known(target) ? rule.deviation_weight * (1 - z * z) * logistic(x) : (floatv)0;
    out[1] = rule.mean_weight * z;
}

INLINE void group_means(floatv total, floatv x, floatv kind, floatv target, floatv *out) {
    const floatv power = exponential(kind > 0 ? x - total : -x);
    out[0] = kind > 0 ? power : kind < 0 ? quotient((floatv)1, 1 + power) : x;
    out[1] = (kind == AE_GAUSSIAN_UNIT ? (floatv)2 : (floatv)1) * miss(out[0], target);
}

INLINE floatv group_state(floatv choice, floatv mean, floatv kind, floatv noise, floatv draw) {
    return kind > 0 ? one_where(choice == kind) : kind < 0 ? one_where(draw < mean) : mean + noise;
}

INLINE void learn_deviation(floatv value, floatv parameter, floatv mean, floatv kind, floatv *out) {
    const floatv deviation = AE_LEAST_SPREAD + (1 - AE_LEAST_SPREAD) * exponential(parameter),
                 weight = cut_off(deviation, 1);
    out[0] = value / deviation;
    out[1] = mean * deviation;
    out[2] = one_where(kind == AE_GAUSSIAN_UNIT) * weight * weight * (1 - out[0] * (out[0] - mean));
}

INLINE void revive(ae_revival rule, float rows, floatv firings, const floatv *in, floatv *out) {
    out[0] = firings > 0 ? (floatv)0 : cut_off(in[0] + rows / rule.patience, 1);
    out[1] = in[1] + rule.boost * one_where(out[0] == 1);
}

/* `kind` repeats epilogue->kind, so that a caller can pass a constant and get a loop without the tests. */
INLINE void apply_epilogue(uint kind, const ae_epilogue *epilogue, const ae_step *step, floatv sum,
                           floatv draw, const floatv *in, floatv *out) {
#define KIND(member) IS(EPILOGUES, kind, member)
    out[0] = sum;
    out[1] = out[2] = 0;
    if (KIND(AE_ACTIVATE)) {
        out[0] = activate(epilogue->activation, sum + in[0]);
        out[1] = unit_state(epilogue->state, sum + in[0], out[0], draw);
    } else if (KIND(AE_ACTIVATION_GRADIENT)) {
        out[0] = sum * slope(epilogue->activation, in[0]);
    } else if (KIND(AE_LOSS_GRADIENT)) {
        out[0] = activate(epilogue->activation, sum + in[1]);
        out[1] = loss_gradient(epilogue->loss, epilogue->activation, out[0], in[0]);
    } else if (KIND(AE_MOMENTUM_UPDATE) || KIND(AE_NESTEROV_UPDATE)) {
        momentum(kind == AE_NESTEROV_UPDATE, epilogue->of.update, step, sum * (1.0f / whole_batch(step)), in,
                 out);
    } else if (KIND(AE_ADAM_UPDATE)) {
        adam(epilogue->of.update, step, sum * (1.0f / whole_batch(step)), in, out);
    } else if (KIND(AE_ACCUMULATE)) {
        out[0] = in[0] + sum;
    } else if (KIND(AE_SCALE)) {
        out[0] = (sum - in[0]) * in[1];
    } else if (KIND(AE_FILL)) {
        out[0] = is_known(sum) ? sum : in[0];
    } else if (KIND(AE_UNIFORM) || KIND(AE_NORMAL)) {
        out[0] = epilogue->of.noise.spread * draw;
    } else if (KIND(AE_NOISE)) {
        out[0] = sum + epilogue->of.noise.spread * draw;
    } else if (KIND(AE_MASK)) {
        out[0] = draw < epilogue->of.mask.chance ? (floatv)0 : epilogue->of.mask.gain * sum;
    } else if (KIND(AE_BLEND)) {
        out[0] = step->rate * sum + step->momentum * in[0];
    } else if (KIND(AE_CLIP)) {
        out[0] = in[0] / fmax(sqrt(sum) / (epilogue->of.clip.norm * whole_batch(step)), 1.0f);
    } else if (KIND(AE_SPARSITY)) {
        sparsity(epilogue->of.sparsity.target, epilogue->of.sparsity.cost, whole_batch(step), sum, out);
    } else if (KIND(AE_ADD_ACTIVATION_GRADIENT)) {
        out[0] = in[1] + sum * slope(epilogue->activation, in[0]);
    } else if (KIND(AE_SOFTMAX)) {
        out[0] = miss(exponential(in[0] - sum), in[1]);
    } else if (KIND(AE_TEMPER)) {
        out[0] = temper(epilogue, step, sum, in[0], draw);
    } else if (KIND(AE_ACCEPT)) {
        out[0] = one_where(draw < exponential(epilogue->of.accept.beta_gap * (sum - in[0])));
    } else if (KIND(AE_SWAP)) {
        out[0] = sum != 0 ? in[1] : in[0];
        out[1] = sum != 0 ? in[0] : in[1];
    } else if (KIND(AE_HIDE)) {
        out[0] = sum < in[1] ? (floatv)NAN : in[0];
        out[1] = sum < in[1] ? in[0] : (floatv)NAN;
    } else if (KIND(AE_RAMP)) {
        out[0] = is_known(sum) ? cut_off((sum - in[0]) * in[1], in[2]) : (floatv)0;
    } else if (KIND(AE_GAUSSIAN_GRADIENT)) {
        gaussian_gradient(epilogue, sum + in[0], in[1], in[2], out);
    } else if (KIND(AE_GROUP_MEANS)) {
        group_means(sum, in[0], in[1], in[2], out);
    } else if (KIND(AE_GROUP_STATES)) {
        out[0] = group_state(sum, in[0], in[1], in[2], draw);
    } else if (KIND(AE_COUNTS)) {
        compare_counts(epilogue->loss, sum, in[0], in[1], in[2], out);
    } else if (KIND(AE_DEVIATION)) {
        learn_deviation(sum, in[0], in[1], in[2], out);
    } else if (KIND(AE_NORMALISE)) {
        out[0] = sum > 0 ? in[0] / sqrt(sum) : in[0];
    } else if (KIND(AE_REVIVE)) {
        revive(epilogue->of.revive, whole_batch(step), sum, in, out);
    }
#undef KIND
}
