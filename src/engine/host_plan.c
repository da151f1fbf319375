#include "engine/host_plan.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "ops/validate.h"

/* The words of a buffer from `first` to before `end`. */
typedef struct {
    cl_mem buffer;
    size_t first, end;
    float *words;
} buffer_copy;

/* An op's matrices. Those that it lacks are NULL. */
typedef struct {
    const float *a, *b, *in;
    float *out, *states;
} operands;

struct ae_host_plan {
    ae_ops ops;
    operands *operands; /* of each op */
    buffer_copy copies[AE_SLOTS];
};

/* ---- Dense layers ---- */

enum { STREAMS = 8 };

/* The library is compiled for any processor of its family, and glibc can choose a version when it is loaded.
 */
#if defined(__x86_64__) && defined(__GLIBC__)
#define ALSO_FOR_AVX2 __attribute__((target_clones("avx2", "default")))
#else
#define ALSO_FOR_AVX2
#endif

/* Adds rows of weights, each times its factor, to the sums. Whole blocks let the compiler vectorise it. */
ALSO_FOR_AVX2 static void add_rows(float *restrict sums, size_t blocks, const float *const *rows,
                                   const float *factors) {
    for (size_t j = 0; j < blocks * AE_ROW_ALIGN; j++) {
        float sum = sums[j];
#pragma GCC unroll 8
        for (size_t i = 0; i < STREAMS; i++)
            sum += factors[i] * rows[i][j];
        sums[j] = sum;
    }
}

/* Reading the weights is all of the work, so it reads several rows at once, and skips those of zeros. */
static void multiply(const float *input, const float *weights, ae_matrix shape, float *sums) {
    const size_t blocks = ae_divide_up(shape.columns, AE_ROW_ALIGN);
    memset(sums, 0, blocks * AE_ROW_ALIGN * sizeof *sums);
    for (size_t next = 0; next < shape.rows;) {
        const float *rows[STREAMS];
        float factors[STREAMS] = {0};
        for (size_t i = 0; i < STREAMS; i++)
            rows[i] = weights;
        for (size_t count = 0; count < STREAMS && next < shape.rows; next++) {
            rows[count] = weights + next * shape.stride;
            factors[count] = input[next];
            count += input[next] != 0;
        }
        add_rows(sums, blocks, rows, factors);
    }
}

static float identity(float x) {
    return x;
}

static float logistic(float x) {
    return 1 / (1 + expf(-x));
}

static float rectify(float x) {
    return x <= 0 ? 0 : x;
}

static float (*const ACTIVATIONS[AE_ACTIVATION_COUNT])(float) = {
    [AE_LINEAR] = identity, [AE_LOGISTIC] = logistic, [AE_RECTIFIED] = rectify, [AE_TANH] = tanhf};

static void run_layer(const ae_op *op, operands own) {
    float (*const activate)(float) = ACTIVATIONS[op->epilogue.activation];
    multiply(own.a, own.b, op->source.b[0], own.out);
    for (size_t j = 0; j < op->out[0].columns; j++)
        own.out[j] = activate(own.out[j] + own.in[j]);
    for (size_t j = 0; own.states && j < op->out[0].columns; j++)
        own.states[j] = (float)(own.out[j] > 0.5F);
}

/* ---- The other ops ---- */

static void run_fill(const ae_op *op, operands own) {
    for (size_t j = 0; j < op->out[0].columns; j++)
        own.out[j] = isnan(own.a[j]) ? own.in[j] : own.a[j];
}

static void run_row_error(const ae_op *op, operands own) {
    double sum = 0;
    for (size_t j = 0; j < op->source.a[0].columns; j++)
        sum += isnan(own.b[j]) ? 0 : (own.a[j] - own.b[j]) * (own.a[j] - own.b[j]);
    *own.out = (float)sum;
}

static void run_log_sum_exp(const ae_op *op, operands own) {
    float largest = *own.a, sum = 0;
    for (size_t j = 1; j < op->source.a[0].columns; j++)
        largest = fmaxf(largest, own.a[j]);
    for (size_t j = 0; j < op->source.a[0].columns; j++)
        sum += expf(own.a[j] - largest);
    *own.out = largest + logf(sum);
}

static void run_softmax(const ae_op *op, operands own) {
    for (size_t j = 0; j < op->out[0].columns; j++)
        own.out[j] = expf(own.in[j] - *own.a);
}

typedef void op_runner(const ae_op *op, operands own);

/* NULL if the op is not supported. */
static op_runner *runner_of(const ae_op *op) {
    const ae_source *source = &op->source;
    const ae_epilogue *epilogue = &op->epilogue;
    if (op->out[0].rows != 1 || ae_is_matrix(op->in[1]) || source->transpose_a || source->transpose_b)
        return NULL;
    switch (source->kind) {
    case AE_FROM_PRODUCT:
        return epilogue->kind == AE_ACTIVATE && ACTIVATIONS[epilogue->activation] &&
                       ae_is_matrix(op->in[0]) && (!ae_is_matrix(op->out[1]) || epilogue->state == AE_ROUNDED)
                   ? run_layer
                   : NULL;
    case AE_FROM_MATRIX:
    case AE_FROM_ROWS:
        return epilogue->kind == AE_FILL && !ae_is_matrix(source->b[0]) ? run_fill : NULL;
    case AE_FROM_ROW_ERROR:
        return source->a[0].rows == 1 ? run_row_error : NULL;
    case AE_FROM_ROW_SUM:
        return epilogue->kind == AE_STORE && source->parameters.row_sum.reduction == AE_LOG_SUM_EXP
                   ? run_log_sum_exp
                   : NULL;
    case AE_FROM_FIRST_COLUMN:
        return epilogue->kind == AE_SOFTMAX ? run_softmax : NULL;
    default:
        return NULL;
    }
}

/* ---- Plans ---- */

/* Widens the copies to hold the ops' matrices. Returns false if there are too many buffers. */
static bool cover(buffer_copy *copies, const ae_ops *ops) {
    for (const ae_op *op = ops->items; op < ops->items + ops->count; op++) {
        const ae_matrix used[] = {op->source.a[0], op->source.b[0], op->in[0], op->out[0], op->out[1]};
        for (const ae_matrix *matrix = used; matrix < used + AE_COUNT(used); matrix++) {
            if (!ae_is_matrix(*matrix))
                continue;
            buffer_copy *copy = copies;
            while (copy->buffer && copy->buffer != matrix->buffer)
                if (++copy == copies + AE_SLOTS)
                    return false;
            copy->first = copy->buffer ? ae_min(copy->first, matrix->offset) : matrix->offset;
            copy->end = ae_max(copy->end, matrix->offset + ae_matrix_words(*matrix));
            copy->buffer = matrix->buffer;
        }
    }
    return true;
}

bool ae_host_plan_supports(const ae_ops *ops) {
    for (size_t i = 0; i < ops->count; i++)
        if (!runner_of(&ops->items[i]))
            return false;
    return !ops->out_of_memory && cover((buffer_copy[AE_SLOTS]){{0}}, ops);
}

static bool download(buffer_copy *copy, ae_queue *queue, ae_error *error) {
    const size_t bytes = (copy->end - copy->first) * sizeof(float);
    return ((copy->words = aligned_alloc(AE_ROW_ALIGN * sizeof(float), bytes)) || ae_out_of_memory(error)) &&
           ae_region_read(queue, ae_byte_range(copy->buffer, copy->first * sizeof(float), bytes), copy->words,
                          error);
}

static bool prepare(ae_host_plan *plan, ae_queue *queue, ae_error *error) {
    const ae_ops *ops = &plan->ops;
    bool ok = (plan->operands = ae_alloc(ops->count, sizeof *plan->operands, error));
    for (size_t i = 0; ok && i < ops->count; i++)
        ok = ae_op_validate(&ops->items[i], error);
    cover(plan->copies, ops);
    for (size_t i = 0; ok && i < AE_SLOTS && plan->copies[i].buffer; i++)
        ok = download(&plan->copies[i], queue, error);
    for (size_t i = 0; ok && i < ops->count; i++) {
        const ae_op *op = &ops->items[i];
        plan->operands[i] =
            (operands){ae_host_plan_matrix(plan, op->source.a[0]), ae_host_plan_matrix(plan, op->source.b[0]),
                       ae_host_plan_matrix(plan, op->in[0]), ae_host_plan_matrix(plan, op->out[0]),
                       ae_host_plan_matrix(plan, op->out[1])};
    }
    return ok;
}

ae_host_plan *ae_host_plan_create(ae_queue *queue, ae_ops *ops, ae_error *error) {
    ae_host_plan *plan = ae_alloc(1, sizeof *plan, error);
    if (!plan) {
        ae_ops_clear(ops);
        return NULL;
    }
    plan->ops = *ops;
    *ops = (ae_ops){0};
    if (prepare(plan, queue, error))
        return plan;
    ae_host_plan_destroy(plan);
    return NULL;
}

void ae_host_plan_destroy(ae_host_plan *plan) {
    if (!plan)
        return;
    for (size_t i = 0; i < AE_SLOTS; i++)
        free(plan->copies[i].words);
    free(plan->operands);
    ae_ops_clear(&plan->ops);
    free(plan);
}

float *ae_host_plan_matrix(const ae_host_plan *plan, ae_matrix matrix) {
    for (size_t i = 0; ae_is_matrix(matrix) && i < AE_SLOTS; i++)
        if (plan->copies[i].buffer == matrix.buffer)
            return plan->copies[i].words + (matrix.offset - plan->copies[i].first);
    return NULL;
}

void ae_host_plan_run(const ae_host_plan *plan) {
    for (size_t i = 0; i < plan->ops.count; i++)
        runner_of (&plan->ops.items[i])(&plan->ops.items[i], plan->operands[i]);
}
