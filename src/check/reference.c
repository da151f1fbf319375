#include "check/reference.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

/* The rounding error allowed in a sum, as a share of its terms' magnitudes; and in an epilogue. */
static const double SUM_SLACK = 2e-6, EPILOGUE_SLACK = 4e-6;

typedef struct {
    const ae_op *op;
    const ae_step *step;
    ae_precision precision;
    const float *memory;
    ae_extent extent;
    double *sums, *magnitudes; /* [rows, columns] */
} evaluation;

static double miss(double output, double target) {
    return isnan(target) ? 0 : output - target;
}

static size_t word(ae_matrix matrix, size_t row, size_t column) {
    return matrix.offset + row * matrix.stride + column;
}

/* To the nearest. A tie goes to the even value in bf16, and away from zero in tf32. */
static double round_to(ae_precision precision, float value) {
    int exponent;
    const double fraction = frexp((double)value, &exponent);
    if (precision == AE_BF16)
        return ldexp(nearbyint(ldexp(fraction, 8)), exponent - 8);
    return precision == AE_TF32 ? ldexp(round(ldexp(fraction, 11)), exponent - 11) : value;
}

static double *operand(const evaluation *run, ae_matrix matrix, bool transposed, ae_error *error) {
    double *dense = ae_alloc(matrix.rows * matrix.columns, sizeof *dense, error);
    for (size_t row = 0; dense && row < matrix.rows; row++)
        for (size_t column = 0; column < matrix.columns; column++)
            dense[transposed ? column * matrix.rows + row : row * matrix.columns + column] =
                round_to(run->precision, run->memory[word(matrix, row, column)]);
    return dense;
}

static bool add_product(const evaluation *run, size_t term, ae_error *error) {
    const size_t columns = run->extent.columns, depth = run->extent.depth;
    double *a = operand(run, run->op->a[term], run->op->transpose_a, error);
    double *b = a ? operand(run, run->op->b[term], run->op->transpose_b, error) : NULL;
    for (size_t i = 0; b && i < run->extent.rows; i++)
        for (size_t k = 0; k < depth; k++)
            for (size_t j = 0; j < columns; j++) {
                const double product = a[i * depth + k] * b[k * columns + j];
                run->sums[i * columns + j] += term ? -product : product;
                run->magnitudes[i * columns + j] += fabs(product);
            }
    const bool ok = b != NULL;
    free(a);
    free(b);
    return ok;
}

static double gathered(const evaluation *run, size_t row, size_t column) {
    const ae_op *op = run->op;
    uint32_t number = run->step->first_row + (uint32_t)row;
    if (row >= run->step->rows)
        return 0;
    if (op->b[0].buffer)
        memcpy(&number, &run->memory[word(op->b[0], 0, number)], sizeof number);
    const float *start = &run->memory[word(op->a[0], number, 0)];
    return op->source == AE_FROM_BYTE_ROWS ? (double)((const unsigned char *)start)[column] : start[column];
}

/* Term k of one element's sum, for any source but a product. */
static double addend(const evaluation *run, size_t term, size_t row, size_t column, size_t k) {
    const ae_op *op = run->op;
    switch (op->source) {
    case AE_FROM_MATRIX:
        return run->memory[word(op->a[0], row, column)];
    case AE_FROM_ROWS:
    case AE_FROM_BYTE_ROWS:
        return gathered(run, row, column);
    case AE_FROM_COLUMN_SUM:
        return (term ? -1.0 : 1.0) * run->memory[word(op->a[term], k, column)];
    case AE_FROM_ROW_ERROR:
        return pow(miss(run->memory[word(op->a[0], row, k)], run->memory[word(op->b[0], row, k)]), 2);
    default:
        return 0;
    }
}

static bool add_term(const evaluation *run, size_t term, ae_error *error) {
    const size_t columns = run->extent.columns;
    if (run->op->source == AE_FROM_PRODUCT)
        return add_product(run, term, error);
    for (size_t i = 0; i < run->extent.rows * columns; i++)
        for (size_t k = 0; k < run->extent.depth; k++) {
            const double value = addend(run, term, i / columns, i % columns, k);
            run->sums[i] += value;
            run->magnitudes[i] += fabs(value);
        }
    return true;
}

static double draw(const evaluation *run, size_t row, size_t column) {
    const ae_math *math = &run->op->math;
    const ae_stream stream = {math->key[0] | (uint64_t)math->key[1] << 32, math->key[2], math->key[3]};
    const uint64_t step = run->step->counter[0] | (uint64_t)run->step->counter[1] << 32;
    if (math->epilogue == AE_NORMAL || math->second == AE_GAUSSIAN)
        return ae_random_normal(stream, step, (uint32_t)row, (uint32_t)column);
    if (math->epilogue == AE_UNIFORM || math->second == AE_BERNOULLI)
        return ae_random_uniform(stream, step, (uint32_t)row, (uint32_t)column);
    return 0;
}

static void activation(const ae_math *math, double x, double target, double drawn, double *out) {
    const bool logistic = math->activation == AE_LOGISTIC;
    const double y = out[0] = logistic ? 1 / (1 + exp(-x)) : x;
    const double seconds[] = {
        [AE_ROUNDED] = y > 0.5,
        [AE_BERNOULLI] = drawn < y,
        [AE_GAUSSIAN] = y + drawn,
        [AE_CROSS_ENTROPY_DELTA] = miss(y, target),
        [AE_SQUARED_ERROR_DELTA] = 2 * miss(y, target) * (logistic ? y * (1 - y) : 1),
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

static void epilogue(const evaluation *run, double sum, const double *in, double drawn, double *out) {
    const ae_math *math = &run->op->math;
    switch (math->epilogue) {
    case AE_STORE:
        out[0] = sum;
        break;
    case AE_ACCUMULATE:
        out[0] = in[0] + sum;
        break;
    case AE_SCALE:
        out[0] = (sum - in[0]) * in[1];
        break;
    case AE_FILL:
        out[0] = isnan(sum) ? in[0] : sum;
        break;
    case AE_ACTIVATE:
        activation(math, sum + in[0], in[1], drawn, out);
        break;
    case AE_DERIVE:
        out[0] = math->activation == AE_LOGISTIC ? sum * in[0] * (1 - in[0]) : sum;
        break;
    case AE_UNIFORM:
    case AE_NORMAL:
        out[0] = math->spread * drawn;
        break;
    default:
        update(math, run->step, sum / run->step->rows, in, out);
    }
}

/* Runs the epilogue on both ends of the sum's range, which also lets a value on a threshold go either way. */
static void bound_element(const evaluation *run, size_t row, size_t column, ae_interval *bounds) {
    const size_t index = row * run->extent.columns + column;
    const double slack = SUM_SLACK * (1 + run->magnitudes[index]), drawn = draw(run, row, column);
    double in[AE_PORTS] = {0}, below[AE_PORTS] = {0}, above[AE_PORTS] = {0};
    for (size_t port = 0; port < AE_PORTS && run->op->in[port].buffer; port++)
        in[port] = run->memory[word(run->op->in[port], run->op->in[port].rows == 1 ? 0 : row, column)];
    epilogue(run, run->sums[index] - slack, in, drawn, below);
    epilogue(run, run->sums[index] + slack, in, drawn, above);
    for (size_t port = 0; port < AE_PORTS; port++) {
        const double margin = EPILOGUE_SLACK * (0.25 + fabs(drawn) + fabs(above[port]));
        bounds[port] =
            (ae_interval){fmin(below[port], above[port]) - margin, fmax(below[port], above[port]) + margin};
    }
}

static void expect_row(const evaluation *run, size_t row, ae_interval *expected) {
    const ae_op *op = run->op;
    const bool in_batch = row < run->step->rows, placed = op->source == AE_FROM_ROW_ERROR;
    for (size_t column = 0; (in_batch || !placed) && column < run->extent.columns; column++) {
        ae_interval bounds[AE_PORTS] = {{0}};
        if (in_batch || !op->batched)
            bound_element(run, row, column, bounds);
        for (size_t port = 0; port < AE_PORTS && op->out[port].buffer; port++)
            expected[placed ? word(op->out[0], 0, run->step->first_row + row)
                            : word(op->out[port], row, column)] = bounds[port];
    }
}

bool ae_reference_run(const ae_op *op, const ae_step *step, ae_precision precision, const float *memory,
                      ae_interval *expected, ae_error *error) {
    evaluation run = {op, step, precision, memory, ae_op_extent(op), NULL, NULL};
    const size_t count = run.extent.rows * run.extent.columns;
    bool ok = (run.sums = ae_alloc(count, sizeof(double), error)) &&
              (run.magnitudes = ae_alloc(count, sizeof(double), error));
    for (size_t term = 0; ok && term < run.extent.terms; term++)
        ok = add_term(&run, term, error);
    for (size_t row = 0; ok && row < run.extent.rows; row++)
        expect_row(&run, row, expected);
    free(run.sums);
    free(run.magnitudes);
    return ok;
}
