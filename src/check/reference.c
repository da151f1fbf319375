#include "check/reference.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/random.h"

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

static size_t word(ae_matrix matrix, size_t row, size_t column) {
    return matrix.offset + (matrix.rows > 1 ? row : 0) * matrix.stride + column;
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

static void add_multiple(double factor, const double *row, size_t count, double *sums, double *magnitudes) {
    for (size_t j = 0; j < count; j++) {
        const double product = factor * row[j];
        sums[j] += product;
        magnitudes[j] += fabs(product);
    }
}

static bool add_product(const evaluation *run, size_t term, ae_error *error) {
    const size_t columns = run->extent.columns, depth = run->extent.depth;
    double *a = operand(run, run->op->source.a[term], run->op->source.transpose_a, error);
    double *b = a ? operand(run, run->op->source.b[term], run->op->source.transpose_b, error) : NULL;
    for (size_t i = 0; b && i < run->extent.rows; i++)
        for (size_t k = 0; k < depth; k++)
            add_multiple(term ? -a[i * depth + k] : a[i * depth + k], b + k * columns, columns,
                         run->sums + i * columns, run->magnitudes + i * columns);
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
    if (op->source.b[0].buffer)
        memcpy(&number, &run->memory[word(op->source.b[0], 0, number)], sizeof number);
    const float *start = &run->memory[word(op->source.a[0], number, 0)];
    return op->source.kind == AE_FROM_BYTE_ROWS ? (double)((const unsigned char *)start)[column]
                                                : start[column];
}

static double one_hot(const evaluation *run, size_t row, size_t column) {
    uint32_t named = AE_NO_CLASS;
    if (row < run->step->rows)
        memcpy(&named, &run->memory[word(run->op->source.a[0], 0, run->step->first_row + row)], sizeof named);
    return named == AE_NO_CLASS ? NAN : (double)(named == column);
}

/* Where a pixel comes from, along the axis 0, which is across, or 1. */
static long origin_of(const evaluation *run, size_t row, size_t axis, long place) {
    const ae_picture_changes *changes = &run->op->source.parameters.pictures;
    const float *draws = &run->memory[word(run->op->source.b[0], row, 0)];
    if (changes->flips >> (AE_FLIP_ACROSS + axis) & 1 && draws[AE_FLIP_ACROSS + axis] < 0.5)
        place = (long)(axis ? changes->height : changes->width) - 1 - place;
    const double most = draws[AE_SHIFTS] < changes->share ? changes->shift : 0;
    return place - (long)(floor(draws[AE_SHIFT_ACROSS + axis] * (2 * most + 1)) - most);
}

static double augmented_pixel(const evaluation *run, size_t row, size_t column) {
    const long height = run->op->source.parameters.pictures.height,
               width = run->op->source.parameters.pictures.width,
               channels = (long)run->extent.columns / height / width, pixel = (long)column / channels,
               x = origin_of(run, row, 0, pixel % width), y = origin_of(run, row, 1, pixel / width);
    if (x < 0 || x >= width || y < 0 || y >= height)
        return 0;
    return run->memory[word(run->op->source.a[0], row,
                            (size_t)((y * width + x) * channels + (long)column % channels))];
}

static double log_mass(ae_activation activation, double x) {
    return activation == AE_LOGISTIC ? log1p(exp(x)) : x * x / 2;
}

/* What is no sum is all in the first addend. */
static double row_addend(const evaluation *run, ae_reduction reduction, ae_loss loss, size_t row, size_t k) {
    const ae_op *op = run->op;
    const ae_activation activation = op->source.parameters.row_sum.activation;
    const float *a = &run->memory[word(op->source.a[0], row, 0)],
                *b = op->source.b[0].buffer ? &run->memory[word(op->source.b[0], row, 0)] : a;
    const double x = a[k], y = b[k];
    double exponentials = 0, chosen = 0;
    size_t best = 0;
    for (size_t i = 0; k == 0 && i < run->extent.depth; i++) {
        exponentials += exp((double)a[i]);
        chosen += (double)a[i] * b[i];
        best = a[i] > a[best] ? i : best;
    }
    const double addends[] = {
        [AE_DOT] = x * y,
        [AE_LOSS] = ae_reference_loss(loss, x, y),
        [AE_MASS_GAIN] =
            log_mass(activation, run->step->rate * x) - log_mass(activation, run->step->momentum * x),
        [AE_LOG_SUM_EXP] = k ? 0 : log(exponentials),
        [AE_SOFTMAX_LOSS] = k ? 0 : log(exponentials) - chosen,
        [AE_MISCLASSIFIED] = k ? 0 : 1.0 - b[best],
    };
    return isnan(y) ? 0 : addends[reduction];
}

static uint32_t whole_number(const evaluation *run, ae_matrix matrix, size_t row, size_t column) {
    uint32_t value;
    memcpy(&value, &run->memory[word(matrix, row, column)], sizeof value);
    return value;
}

static uint32_t group_field(const evaluation *run, ae_group_field field, size_t group) {
    return whole_number(run, run->op->source.b[run->op->source.kind == AE_FROM_GROUP_ERRORS], field, group);
}

static double group_total(const evaluation *run, size_t row, size_t group) {
    const size_t first = group_field(run, AE_GROUP_FIRST, group),
                 width = group_field(run, AE_GROUP_WIDTH, group);
    double sum = 0;
    for (size_t j = first; j < first + width; j++)
        sum += exp((double)run->memory[word(run->op->source.a[0], row, j)]);
    return width ? log(sum) : 0;
}

static double group_choice(const evaluation *run, size_t row, size_t group) {
    const size_t first = group_field(run, AE_GROUP_FIRST, group),
                 end = first + group_field(run, AE_GROUP_WIDTH, group);
    double left = run->memory[word(run->op->source.b[1], row, group)];
    size_t column = first;
    while (column + 1 < end && (left -= run->memory[word(run->op->source.a[0], row, column)]) >= 0)
        column++;
    return first < end ? (double)column + 1 : 0;
}

static double group_error(const evaluation *run, size_t row, size_t group) {
    const size_t first = group_field(run, AE_GROUP_FIRST, group),
                 end = first + group_field(run, AE_GROUP_WIDTH, group);
    bool unseen = group_field(run, AE_GROUP_IS_ONE_HOT, group);
    double sum = first == end && !unseen ? NAN : 0;
    for (size_t j = first; j < end; j++) {
        const double target = run->memory[word(run->op->source.b[0], row, j)];
        sum += pow(run->memory[word(run->op->source.a[0], row, j)] - target, 2);
        unseen = unseen && target == 0;
    }
    return sum + unseen;
}

/* Term k of one element's sum, for any source but a product. */
static double addend(const evaluation *run, size_t term, size_t row, size_t column, size_t k) {
    const ae_op *op = run->op;
    switch (op->source.kind) {
    case AE_FROM_MATRIX:
        return run->memory[word(op->source.a[0], row, column)];
    case AE_FROM_ROWS:
    case AE_FROM_BYTE_ROWS:
        return gathered(run, row, column);
    case AE_FROM_COLUMN_SUM:
        return (term ? -1.0 : 1.0) * run->memory[word(op->source.a[term], k, column)];
    case AE_FROM_ROW_ERROR:
        return row_addend(run, AE_LOSS, AE_SQUARED_ERROR, row, k);
    case AE_FROM_ROW_SUM:
        return row_addend(run, op->source.parameters.row_sum.reduction, op->source.parameters.row_sum.loss,
                          row, k);
    case AE_FROM_GROUP_ERRORS:
        return group_error(run, row, column);
    case AE_FROM_FIRST_COLUMN:
        return run->memory[word(op->source.a[0], row, 0)];
    case AE_FROM_COLUMNS:
        return run->memory[word(op->source.a[0], row, whole_number(run, op->source.b[0], 0, column))];
    case AE_FROM_GROUP_TOTALS:
        return group_total(run, row, column);
    case AE_FROM_GROUP_CHOICES:
        return group_choice(run, row, column);
    case AE_FROM_CLASSES:
        return one_hot(run, row, column);
    case AE_FROM_PICTURES:
        return augmented_pixel(run, row, column);
    default:
        return 0;
    }
}

static bool add_term(const evaluation *run, size_t term, ae_error *error) {
    const size_t columns = run->extent.columns;
    if (run->op->source.kind == AE_FROM_PRODUCT)
        return add_product(run, term, error);
    if (ae_reference_is_sparse(run->op->source.kind)) {
        ae_reference_sparse_sums(run->op, run->step, run->memory, run->sums, run->magnitudes);
        return true;
    }
    for (size_t i = 0; i < run->extent.rows * columns; i++)
        for (size_t k = 0; k < run->extent.depth; k++) {
            const double value = addend(run, term, i / columns, i % columns, k);
            run->sums[i] += value;
            run->magnitudes[i] += fabs(value);
        }
    return true;
}

static double draw(const evaluation *run, size_t row, size_t column) {
    const ae_epilogue *epilogue = &run->op->epilogue;
    const ae_stream stream = {epilogue->key[0] | (uint64_t)epilogue->key[1] << 32, epilogue->key[2],
                              epilogue->key[3]};
    const uint64_t step = run->step->counter[0] | (uint64_t)run->step->counter[1] << 32;
    const uint32_t counted = (uint32_t)row + run->step->rows_before;
    if (epilogue->kind == AE_NORMAL || epilogue->kind == AE_NOISE || epilogue->state == AE_GAUSSIAN ||
        epilogue->state == AE_NOISY_RECTIFIED)
        return ae_random_normal(stream, step, counted, (uint32_t)column);
    if (epilogue->kind == AE_UNIFORM || epilogue->kind == AE_MASK || epilogue->kind == AE_ACCEPT ||
        epilogue->state == AE_BERNOULLI)
        return ae_random_uniform(stream, step, counted, (uint32_t)column);
    return 0;
}

/* Runs the epilogue on both ends of the sum's range, which also lets a value on a threshold go either way,
 * and on its middle, where a function may turn. */
static void bound_element(const evaluation *run, size_t row, size_t column, ae_interval *bounds) {
    const size_t index = row * run->extent.columns + column;
    const ae_epilogue_kind kind = run->op->epilogue.kind;
    const bool compares = kind == AE_SWAP || kind == AE_HIDE || kind == AE_GROUP_STATES || kind == AE_REVIVE;
    const double slack = compares ? 0 : SUM_SLACK * (1 + run->magnitudes[index]),
                 drawn = draw(run, row, column);
    /* The sparsity's cost is a difference, times the rows. The gradients of deviations and dispersions are
     * differences of numbers near 1. */
    const double scale = kind == AE_GAUSSIAN_GRADIENT || kind == AE_DEVIATION || kind == AE_COUNTS
                             ? 1
                             : 0.25 * (kind == AE_SPARSITY ? run->step->rows + run->step->other_rows : 1);
    double in[AE_PORTS] = {0}, below[AE_PORTS] = {0}, middle[AE_PORTS] = {0}, above[AE_PORTS] = {0};
    for (size_t port = 0; port < AE_PORTS && run->op->in[port].buffer; port++)
        in[port] = run->memory[word(run->op->in[port], row, column)];
    ae_reference_epilogue(&run->op->epilogue, run->step, run->sums[index] - slack, in, drawn, below);
    ae_reference_epilogue(&run->op->epilogue, run->step, run->sums[index], in, drawn, middle);
    ae_reference_epilogue(&run->op->epilogue, run->step, run->sums[index] + slack, in, drawn, above);
    for (size_t port = 0; port < AE_PORTS; port++) {
        const double margin = EPILOGUE_SLACK * (scale + fabs(drawn) + fabs(above[port]));
        if (isnan(above[port]))
            bounds[port] = AE_A_GAP;
        else
            bounds[port] = (ae_interval){fmin(fmin(below[port], middle[port]), above[port]) - margin,
                                         fmax(fmax(below[port], middle[port]), above[port]) + margin};
    }
}

static void expect_row(const evaluation *run, size_t row, ae_interval *expected) {
    const ae_op *op = run->op;
    const bool in_batch = row < run->step->rows, placed = op->source.kind == AE_FROM_ROW_ERROR;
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
    if (op->source.kind == AE_FROM_COUNT_LOSS)
        return ae_reference_count_loss(op, step, memory, expected, error);
    if (AE_SOURCES[op->source.kind].scatters) {
        ae_reference_scatter(op, memory, expected);
        return true;
    }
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
