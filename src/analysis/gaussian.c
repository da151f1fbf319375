#include "analysis/gaussian.h"

#include <math.h>

#include "analysis/symmetric.h"
#include "base/memory.h"
#include "model/energy.h"

double ae_gaussian_work(const ae_rbm *rbm) {
    const size_t visible = rbm->weights.rows, hidden = rbm->weights.columns;
    return !rbm->groups && rbm->visible == AE_LINEAR && rbm->hidden == AE_LINEAR
               ? (double)visible * (double)hidden * (double)ae_min(visible, hidden)
               : INFINITY;
}

/* The two sides have like parts, and the wider is integrated first. */
typedef struct {
    size_t narrow, wide;
    double *weights; /* [narrow, wide] */
    double *narrow_bias, *wide_bias;
    double *factor; /* [narrow, narrow] */
} sides;

static double *read_doubles(ae_queue *queue, ae_matrix matrix, bool transposed, ae_error *error) {
    const size_t count = matrix.rows * matrix.columns;
    float *floats = ae_alloc(count, sizeof *floats, error);
    double *values = floats && ae_matrix_read(queue, matrix, floats, error)
                         ? ae_alloc(count, sizeof *values, error)
                         : NULL;
    for (size_t i = 0; values && i < count; i++)
        values[transposed ? i % matrix.columns * matrix.rows + i / matrix.columns : i] = floats[i];
    free(floats);
    return values;
}

/* With L the Cholesky factor of I - W W', and u = narrow_bias + W wide_bias, the log of the integral is
 * (|wide_bias|^2 + |L^-1 u|^2) / 2 - log det L. Both are found row by row, and L^-1 u replaces the bias. */
static double integrate(const sides *self) {
    double sum = ae_dot(self->wide_bias, self->wide_bias, self->wide) / 2, *solved = self->narrow_bias;
    for (size_t i = 0; i < self->narrow; i++) {
        const double *weights = self->weights + i * self->wide;
        double *row = self->factor + i * self->narrow;
        for (size_t j = 0; j <= i; j++) {
            const double *other = self->factor + j * self->narrow,
                         rest = (i == j) - ae_dot(weights, self->weights + j * self->wide, self->wide) -
                                ae_dot(row, other, j);
            if (i == j && !(rest > 0))
                return INFINITY;
            row[j] = i == j ? sqrt(rest) : rest / other[j];
        }
        solved[i] =
            (solved[i] + ae_dot(weights, self->wide_bias, self->wide) - ae_dot(row, solved, i)) / row[i];
        sum += solved[i] * solved[i] / 2 - log(row[i]);
    }
    return sum;
}

bool ae_gaussian_partition(const ae_rbm *rbm, ae_queue *queue, double *log_partition, ae_error *error) {
    const size_t visible = rbm->weights.rows, hidden = rbm->weights.columns;
    const bool turned = hidden < visible;
    sides self = {.narrow = ae_min(visible, hidden), .wide = ae_max(visible, hidden)};
    const bool ok =
        (self.weights = read_doubles(queue, rbm->weights, turned, error)) &&
        (self.narrow_bias =
             read_doubles(queue, turned ? rbm->hidden_bias : rbm->visible_bias, false, error)) &&
        (self.wide_bias = read_doubles(queue, turned ? rbm->visible_bias : rbm->hidden_bias, false, error)) &&
        (self.factor = ae_alloc(self.narrow * self.narrow, sizeof *self.factor, error));
    *log_partition = ok ? integrate(&self) + ae_visible_log_factor(rbm) : NAN;
    free(self.weights);
    free(self.narrow_bias);
    free(self.wide_bias);
    free(self.factor);
    return ok &&
           (isfinite(*log_partition) ||
            ae_fail(error, AE_BAD_INPUT,
                    "this RBM is no distribution: both its sides are Gaussian, and a singular value of its "
                    "weights reaches 1. Train it with network.code = logistic, or a higher "
                    "pretrain.weight_cost"));
}
