/* The reference's epilogues. */
#include <math.h>

#include "check/reference.h"

static double miss(double output, double target) {
    return isnan(target) ? 0 : output - target;
}

static double logistic(double x) {
    return 1 / (1 + exp(-x));
}

static double slope(const ae_epilogue *epilogue, double y) {
    return (double[]){
        [AE_LINEAR] = 1, [AE_LOGISTIC] = y * (1 - y), [AE_RECTIFIED] = y > 0, [AE_TANH] = 1 - y * y}
        [epilogue->activation];
}

static double activate(const ae_epilogue *epilogue, double x) {
    switch (epilogue->activation) {
    case AE_LOGISTIC:
        return logistic(x);
    case AE_RECTIFIED:
        return fmax(x, 0);
    case AE_TANH:
        return tanh(x);
    default:
        return x;
    }
}

static double state(const ae_epilogue *epilogue, double x, double drawn) {
    const double y = activate(epilogue, x);
    const double states[] = {
        [AE_NO_STATE] = y,
        [AE_ROUNDED] = y > 0.5,
        [AE_BERNOULLI] = drawn < y,
        [AE_GAUSSIAN] = y + drawn,
        [AE_NOISY_RECTIFIED] = fmax(x + drawn * sqrt(logistic(x)), 0),
    };
    return states[epilogue->state];
}

double ae_reference_loss(ae_loss loss, double output, double target) {
    const double values[AE_LOSS_COUNT] = {
        [AE_CROSS_ENTROPY] = target * log1p(exp(-output)) + (1 - target) * log1p(exp(output)),
        [AE_SQUARED_ERROR] = pow(output - target, 2),
    };
    return values[loss];
}

static double loss_gradient(const ae_epilogue *epilogue, double y, double target) {
    const double gradients[AE_LOSS_COUNT] = {
        [AE_CROSS_ENTROPY] = miss(y, target),
        [AE_SQUARED_ERROR] = 2 * miss(y, target) * slope(epilogue, y),
    };
    return gradients[epilogue->loss];
}

static void update(const ae_epilogue *epilogue, const ae_step *step, double gradient, const double *in,
                   double *out) {
    const double rate = step->rate, momentum = step->momentum;
    if (epilogue->kind == AE_ADAM_UPDATE) {
        out[1] = momentum * in[1] + (1 - momentum) * gradient;
        out[2] = epilogue->of.update.beta2 * in[2] + (1.0 - epilogue->of.update.beta2) * gradient * gradient;
        const double direction =
            out[1] * step->unbias1 / (sqrt(out[2] * step->unbias2) + epilogue->of.update.epsilon);
        out[0] = in[0] - rate * (direction + epilogue->of.update.decay * in[0]);
        return;
    }
    gradient += epilogue->of.update.decay * in[0];
    out[1] = momentum * in[1] - rate * gradient;
    out[0] = in[0] + (epilogue->kind == AE_NESTEROV_UPDATE ? momentum * out[1] - rate * gradient : out[1]);
}

static void sparsity(const ae_epilogue *epilogue, double rows, double sum, double *out) {
    const double target = epilogue->of.sparsity.target, cost = epilogue->of.sparsity.cost,
                 mean = fmin(fmax(sum / rows, 0x1p-20), 1 - 0x1p-20);
    out[0] = cost * ((1 - target) / (1 - mean) - target / mean);
    out[1] = cost * rows * (target * log(target / mean) + (1 - target) * log((1 - target) / (1 - mean)));
}

static void gaussian_gradient(const ae_epilogue *epilogue, double x, double mean, double target,
                              double *out) {
    const double deviation = log1p(exp(x)) + epilogue->of.gaussian.least,
                 most = epilogue->of.gaussian.most_miss * deviation,
                 off = fmin(fmax(miss(mean, target), -most), most);
    out[0] = isnan(target) ? 0 : deviation * (1 / deviation - off * off / pow(deviation, 3)) * logistic(x);
    out[0] *= epilogue->of.gaussian.deviation_weight;
    out[1] = epilogue->of.gaussian.mean_weight * deviation * off / pow(deviation, 2);
}

/* For a whole count, the difference of the two digamma functions is a plain sum. */
static void counts(ae_loss loss, double total, double share, double count, double size, double *out) {
    share = fmax(share, 1e-20); /* so that a count is never impossible */
    const double mean = total * share, own = count / total;
    double digammas = 0;
    for (size_t i = 0; i < (size_t)count; i++)
        digammas += 1 / (size + (double)i);
    out[0] = sqrt(fmax((count > 0 ? own * log(own / share) : 0) - own + share, 0));
    out[1] = loss == AE_MULTINOMIAL ? mean - count : total * (count / mean - (count + size) / (mean + size));
    out[2] = size * (log((size + mean) / size) - 1 + (size + count) / (size + mean) - digammas);
}

static void group_means(double total, double x, double kind, double target, double *out) {
    out[0] = kind == AE_GAUSSIAN_UNIT ? x : kind == AE_LOGISTIC_UNIT ? logistic(x) : exp(x) / exp(total);
    out[1] = miss(out[0], target) * (kind == AE_GAUSSIAN_UNIT ? 2 : 1);
}

static void learnt_deviation(double value, double parameter, double mean, double kind, double *out) {
    const double deviation = AE_LEAST_SPREAD + (1.0 - AE_LEAST_SPREAD) * exp(parameter);
    out[0] = value / deviation;
    out[1] = mean * deviation;
    out[2] = kind == AE_GAUSSIAN_UNIT
                 ? pow(fmin(deviation, 1), 2) * (1 - value * (value - out[1]) / pow(deviation, 2))
                 : 0;
}

static double first_output(const ae_epilogue *epilogue, const ae_step *step, double sum, const double *in,
                           double drawn) {
    const double rows = step->rows + step->other_rows,
                 beta = epilogue->of.temper.beta + (double)epilogue->of.temper.per_rate * step->rate,
                 norm = epilogue->of.clip.norm;
    switch (epilogue->kind) {
    case AE_STORE:
        return sum;
    case AE_ACCUMULATE:
        return in[0] + sum;
    case AE_SCALE:
        return (sum - in[0]) * in[1];
    case AE_FILL:
        return isnan(sum) ? in[0] : sum;
    case AE_ACTIVATION_GRADIENT:
        return sum * slope(epilogue, in[0]);
    case AE_UNIFORM:
    case AE_NORMAL:
        return epilogue->of.noise.spread * drawn;
    case AE_NOISE:
        return sum + epilogue->of.noise.spread * drawn;
    case AE_MASK:
        return drawn < epilogue->of.mask.chance ? 0 : epilogue->of.mask.gain * sum;
    case AE_BLEND:
        return step->rate * sum + step->momentum * in[0];
    case AE_CLIP:
        return sqrt(sum) > norm * rows ? in[0] * norm * rows / sqrt(sum) : in[0];
    case AE_ADD_ACTIVATION_GRADIENT:
        return in[1] + sum * slope(epilogue, in[0]);
    case AE_SOFTMAX:
        return miss(exp(in[0] - sum), in[1]);
    case AE_ACCEPT:
        return drawn < exp(epilogue->of.accept.beta_gap * (sum - in[0]));
    case AE_ACTIVATE:
        return activate(epilogue, sum + in[0]);
    case AE_LOSS_GRADIENT:
        return activate(epilogue, sum + in[1]);
    case AE_TEMPER:
        return state(epilogue, beta * sum + (1 - beta) * in[0], drawn);
    case AE_SWAP:
        return in[sum != 0];
    case AE_HIDE:
        return sum < in[1] ? NAN : in[0];
    case AE_RAMP:
        return isnan(sum) ? 0 : fmin(fmax((sum - in[0]) * in[1], -in[2]), in[2]);
    case AE_GROUP_STATES:
        return in[1] == AE_GAUSSIAN_UNIT   ? in[0] + in[2]
               : in[1] == AE_LOGISTIC_UNIT ? drawn < in[0]
                                           : sum == in[1];
    case AE_NORMALISE:
        return in[0] / sqrt(sum);
    case AE_REVIVE:
        return sum > 0 ? 0 : fmin(in[0] + rows / epilogue->of.revive.patience, 1);
    default:
        return 0;
    }
}

void ae_reference_epilogue(const ae_epilogue *epilogue, const ae_step *step, double sum, const double *in,
                           double drawn, double *out) {
    const double rows = step->rows + step->other_rows;
    out[0] = first_output(epilogue, step, sum, in, drawn);
    if (epilogue->kind == AE_MOMENTUM_UPDATE || epilogue->kind == AE_NESTEROV_UPDATE ||
        epilogue->kind == AE_ADAM_UPDATE)
        update(epilogue, step, sum / rows, in, out);
    else if (epilogue->kind == AE_ACTIVATE)
        out[1] = state(epilogue, sum + in[0], drawn);
    else if (epilogue->kind == AE_LOSS_GRADIENT)
        out[1] = loss_gradient(epilogue, out[0], in[0]);
    else if (epilogue->kind == AE_SPARSITY)
        sparsity(epilogue, rows, sum, out);
    else if (epilogue->kind == AE_SWAP)
        out[1] = in[sum == 0];
    else if (epilogue->kind == AE_HIDE)
        out[1] = sum < in[1] ? in[0] : NAN;
    else if (epilogue->kind == AE_GAUSSIAN_GRADIENT)
        gaussian_gradient(epilogue, sum + in[0], in[1], in[2], out);
    else if (epilogue->kind == AE_GROUP_MEANS)
        group_means(sum, in[0], in[1], in[2], out);
    else if (epilogue->kind == AE_COUNTS)
        counts((ae_loss)epilogue->loss, sum, in[0], in[1], exp(in[2]), out);
    else if (epilogue->kind == AE_DEVIATION)
        learnt_deviation(sum, in[0], in[1], in[2], out);
    else if (epilogue->kind == AE_REVIVE)
        out[1] = in[1] + (out[0] >= 1 ? epilogue->of.revive.boost : 0);
}
