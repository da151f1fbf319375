/* The reference's epilogues. */
#include <math.h>

#include "check/reference.h"

static double miss(double output, double target) {
    return isnan(target) ? 0 : output - target;
}

static double logistic(double x) {
    return 1 / (1 + exp(-x));
}

static double slope(const ae_math *math, double y) {
    return (double[]){
        [AE_LINEAR] = 1, [AE_LOGISTIC] = y * (1 - y), [AE_RECTIFIED] = y > 0, [AE_TANH] = 1 - y * y}
        [math->activation];
}

static void activation(const ae_math *math, double x, double target, double drawn, double *out) {
    const double y = out[0] =
        (double[]){
            [AE_LINEAR] = x, [AE_LOGISTIC] = logistic(x), [AE_RECTIFIED] = fmax(x, 0), [AE_TANH] = tanh(x)}
            [math->activation];
    const double seconds[] = {
        [AE_NO_SECOND] = y,
        [AE_ROUNDED] = y > 0.5,
        [AE_BERNOULLI] = drawn < y,
        [AE_GAUSSIAN] = y + drawn,
        [AE_NOISY_RECTIFIED] = fmax(x + drawn * sqrt(logistic(x)), 0),
        [AE_CROSS_ENTROPY_DELTA] = miss(y, target),
        [AE_SQUARED_ERROR_DELTA] = 2 * miss(y, target) * slope(math, y),
    };
    out[1] = seconds[math->second];
}

static void update(const ae_math *math, const ae_step *step, double gradient, const double *in, double *out) {
    const double rate = step->rate, momentum = step->momentum;
    if (math->epilogue == AE_ADAM) {
        out[1] = momentum * in[1] + (1 - momentum) * gradient;
        out[2] = math->beta2 * in[2] + (1.0 - math->beta2) * gradient * gradient;
        const double direction = out[1] * step->unbias1 / (sqrt(out[2] * step->unbias2) + math->epsilon);
        out[0] = in[0] - rate * (direction + math->decay * in[0]);
        return;
    }
    gradient += math->decay * in[0];
    out[1] = momentum * in[1] - rate * gradient;
    out[0] = in[0] + (math->epilogue == AE_NESTEROV ? momentum * out[1] - rate * gradient : out[1]);
}

static void sparsity(const ae_math *math, double rows, double sum, double *out) {
    const double target = math->level, mean = fmin(fmax(sum / rows, 0x1p-20), 1 - 0x1p-20);
    out[0] = math->weight * ((1 - target) / (1 - mean) - target / mean);
    out[1] =
        math->weight * rows * (target * log(target / mean) + (1 - target) * log((1 - target) / (1 - mean)));
}

void ae_reference_epilogue(const ae_math *math, const ae_step *step, double sum, const double *in,
                           double drawn, double *out) {
    const double rows = step->rows + step->other_rows,
                 warmth = math->level + (double)math->weight * step->rate;
    const double firsts[AE_MOMENTUM] = {
        [AE_STORE] = sum,
        [AE_ACCUMULATE] = in[0] + sum,
        [AE_SCALE] = (sum - in[0]) * in[1],
        [AE_FILL] = isnan(sum) ? in[0] : sum,
        [AE_ACTIVATION_GRADIENT] = sum * slope(math, in[0]),
        [AE_UNIFORM] = math->spread * drawn,
        [AE_NORMAL] = math->spread * drawn,
        [AE_NOISE] = sum + math->spread * drawn,
        [AE_MASK] = drawn < math->level ? 0 : math->weight * sum,
        [AE_BLEND] = step->rate * sum + step->momentum * in[0],
        [AE_CLIP] = sqrt(sum) > math->level * rows ? in[0] * math->level * rows / sqrt(sum) : in[0],
        [AE_ADD_ACTIVATION_GRADIENT] = in[1] + sum * slope(math, in[0]),
        [AE_SOFTMAX] = miss(exp(in[0] - sum), in[1]),
        [AE_ACCEPT] = drawn < exp(math->weight * (sum - in[0])),
        [AE_SWAP] = in[sum != 0],
    };
    if (math->epilogue >= AE_MOMENTUM) {
        update(math, step, sum / rows, in, out);
    } else if (math->epilogue == AE_ACTIVATE) {
        activation(math, sum + in[0], in[1], drawn, out);
    } else if (math->epilogue == AE_TEMPER) {
        activation(math, warmth * sum + (1 - warmth) * in[0], 0, drawn, out);
        out[0] = out[1];
    } else if (math->epilogue == AE_SPARSITY) {
        sparsity(math, rows, sum, out);
    } else {
        out[0] = firsts[math->epilogue];
        out[1] = in[sum == 0];
    }
}
