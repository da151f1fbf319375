/* A whole top-k step with Adam, against one that is written out here in double precision.
 *
 * The rows and parameters are small multiples of powers of two. So the net inputs are exact in every
 * precision, and many are equal, which tests the rule that keeps the first. */
#include "model/network.h"
#include "model/top_k_step.h"
#include "support.h"

/* The second is wider than a GPU's group. The last two are too large for a test on a CPU. */
static const struct shape {
    size_t batch, rows, width, units, active;
    double revival;
} SHAPES[] = {{203, 170, 70, 301, 37, 0.25},
              {70, 67, 1030, 21, 5, 0},
              {1027, 999, 203, 8203, 32, 0.25},
              {300, 290, 40, 4200, 129, 0}};

enum { ENCODER, CODE_BIAS, DECODER, OUTPUT_BIAS, IDLENESS, MATRIX_COUNT };

static const ae_update_rule RULE = {AE_ADAM, .weight_decay = 0.5f, .beta2 = 0.75f, .epsilon = 0.125f};
static const ae_step STEP = {.rate = 0.0625f, .momentum = 0.5f, .unbias1 = 2, .unbias2 = 4};

typedef struct {
    struct shape shape;
    bool rounds_operands, rounds_net_inputs;
    double *rows, *values[MATRIX_COUNT], *gradients[IDLENESS], *firings, error;
} twin;

static double *multiples(uint64_t seed, size_t count, int most, double unit) {
    double *values = random_values(seed, count, -most, most);
    for (size_t i = 0; i < count; i++)
        values[i] = round(values[i]) * unit;
    return values;
}

static double in_bf16(bool rounds, double value) {
    int exponent;
    const double fraction = frexp(value, &exponent);
    return rounds ? ldexp(nearbyint(256 * fraction), exponent - 8) : value;
}

static void find_code(const twin *net, const double *row, double *code, double *net_inputs) {
    const struct shape *shape = &net->shape;
    for (size_t unit = 0; unit < shape->units; unit++) {
        double sum = net->values[CODE_BIAS][unit];
        for (size_t j = 0; j < shape->width; j++)
            sum += row[j] * net->values[ENCODER][unit * shape->width + j];
        net_inputs[unit] = in_bf16(net->rounds_net_inputs, sum);
        code[unit] = 0;
    }
    for (size_t kept = 0; kept < shape->active; kept++) {
        size_t best = 0;
        for (size_t unit = 1; unit < shape->units; unit++)
            best = net_inputs[unit] > net_inputs[best] ? unit : best;
        code[best] += fmax(net_inputs[best], 0);
        net_inputs[best] = 0;
    }
}

static void add_gradients(twin *net, const double *row, const double *code, double *delta) {
    const size_t width = net->shape.width;
    for (size_t j = 0; j < width; j++)
        delta[j] = 2 * (net->values[OUTPUT_BIAS][j] - row[j]);
    for (size_t unit = 0; unit < net->shape.units; unit++)
        for (size_t j = 0; code[unit] > 0 && j < width; j++)
            delta[j] += 2 * code[unit] * net->values[DECODER][unit * width + j];
    for (size_t j = 0; j < width; j++) {
        net->error += delta[j] * delta[j] / 4;
        net->gradients[OUTPUT_BIAS][j] += delta[j];
    }
    for (size_t unit = 0; unit < net->shape.units; unit++) {
        if (code[unit] == 0)
            continue;
        double slope = 0;
        for (size_t j = 0; j < width; j++)
            slope += delta[j] * net->values[DECODER][unit * width + j];
        for (size_t j = 0; j < width; j++) {
            net->gradients[ENCODER][unit * width + j] += slope * row[j];
            net->gradients[DECODER][unit * width + j] += code[unit] * in_bf16(net->rounds_operands, delta[j]);
        }
        net->gradients[CODE_BIAS][unit] += slope;
        net->firings[unit]++;
    }
}

/* The moments start at 0, and the step's factors undo that. */
static void update(twin *net, ae_matrix *const *matrices) {
    const struct shape *shape = &net->shape;
    for (size_t m = 0; m < IDLENESS; m++)
        for (size_t i = 0; i < matrices[m]->rows * matrices[m]->columns; i++) {
            const double mean = net->gradients[m][i] /= (double)shape->rows,
                         decay = m == ENCODER || m == DECODER ? RULE.weight_decay : 0;
            net->values[m][i] -= STEP.rate * (decay * net->values[m][i] + mean / (fabs(mean) + RULE.epsilon));
        }
    for (size_t unit = 0; unit < shape->units; unit++) {
        double *direction = net->values[DECODER] + unit * shape->width, squares = 0,
               *idleness = net->values[IDLENESS] + unit;
        for (size_t j = 0; j < shape->width; j++)
            squares += direction[j] * direction[j];
        for (size_t j = 0; j < shape->width; j++)
            direction[j] /= sqrt(squares);
        if (shape->revival == 0)
            continue;
        const double turns = (double)(shape->rows * shape->active) / (double)shape->units;
        *idleness = net->firings[unit] > 0 ? 0 : fmin(*idleness + turns / 200, 1);
        net->values[CODE_BIAS][unit] += *idleness == 1 ? shape->revival : 0;
    }
}

static void take_step(twin *net, ae_matrix *const *matrices) {
    const struct shape *shape = &net->shape;
    double *code = scratch(shape->units, sizeof *code),
           *spare = scratch(shape->units + shape->width, sizeof *spare);
    net->firings = scratch(shape->units, sizeof *net->firings);
    for (size_t m = 0; m < IDLENESS; m++)
        net->gradients[m] = scratch(matrices[m]->rows * matrices[m]->columns, sizeof(double));
    for (const double *row = net->rows; row < net->rows + shape->rows * shape->width; row += shape->width) {
        find_code(net, row, code, spare);
        add_gradients(net, row, code, spare);
    }
    update(net, matrices);
}

/* Most biases are so low that the first row, which is empty, has too few units. Unit 1 fires on every row,
 * and units 2 and 3 on none, of which only the first is dead. */
static void draw_values(twin *net) {
    const struct shape *shape = &net->shape;
    net->rows = multiples(1, shape->batch * shape->width, 4, 0.25);
    memset(net->rows, 0, shape->width * sizeof *net->rows);
    net->values[ENCODER] = multiples(2, shape->units * shape->width, 4, 0.0625);
    net->values[DECODER] = multiples(3, shape->units * shape->width, 4, 0.0625);
    net->values[OUTPUT_BIAS] = multiples(4, shape->width, 4, 0.125);
    net->values[CODE_BIAS] = multiples(5, shape->units, 4, 0x1p-8);
    for (size_t unit = 0; unit < shape->units; unit++)
        net->values[CODE_BIAS][unit] -= 0.125;
    memcpy(net->values[CODE_BIAS] + 1, (double[]){12, -99, -99}, 3 * sizeof(double));
    net->values[IDLENESS] = scratch(shape->units, sizeof(double));
    net->values[IDLENESS][2] = 0.9921875;
}

static void expect_close(const double *got, const double *wanted, double factor, size_t count,
                         double tolerance) {
    double largest = 0, worst = 0;
    for (size_t i = 0; i < count; i++) {
        const double miss = fabs(got[i] - factor * wanted[i]);
        worst = miss <= worst ? worst : isnan(miss) ? INFINITY : miss;
        largest = fmax(largest, fabs(factor * wanted[i]));
    }
    ck_assert_double_le(worst, tolerance * largest);
}

static void check_step(ae_compute *compute, twin *net) {
    const struct shape *shape = &net->shape;
    ae_architecture architecture = ae_architecture_mirror(
        shape->width, &shape->units, 1, (ae_unit_choice){AE_UNITS_LINEAR, AE_UNITS_TANH, AE_UNITS_TOP_K});
    architecture.active = shape->active;
    ae_network network;
    OK(ae_network_create(&network, &compute->queue, &architecture, false, &error));
    ae_layer *code = network.layers, *output = code + 1;
    ae_matrix *const matrices[] = {&code->weights, &code->bias, &output->weights, &output->bias,
                                   &code->idleness};
    draw_values(net);
    ae_rows rows = put_rows(compute, net->rows, shape->batch, shape->width);
    const ae_objective objective = {ae_network_layers(&network), 1, &network.parameters,
                                    .loss = AE_SQUARED_ERROR, .regularisers.revival = shape->revival};
    ae_training_step step;
    OK(ae_training_step_open(&step, &rows, shape->batch, NULL, &error) &&
       ae_top_k_plan_step(&objective, &step, RULE, &error));
    ae_loader_aim(&step.loader, step.plan, 0, 0);
    /* A full batch goes first, so that the short one meets its leftovers. */
    for (size_t run = 0; run < 2; run++) {
        for (size_t m = 0; m < MATRIX_COUNT; m++)
            put_matrix(compute, *matrices[m], net->values[m]);
        put_matrix(compute, step.optimizer.moments,
                   scratch(2 * step.optimizer.moments.columns, sizeof(double)));
        step.loader.steps[0] = STEP;
        step.loader.steps[0].rows = (ae_word)(run ? shape->rows : shape->batch);
        OK(ae_loader_run(&step.loader, step.plan, &error));
    }
    ae_tally tally = {0};
    OK(ae_row_errors_tally(&step.errors, &step.loader, &tally, NULL, 0, &error));
    take_step(net, matrices);
    ck_assert(net->firings[1] == (double)shape->rows && net->firings[2] == 0);
    ck_assert_double_eq_tol(tally.sum, net->error, 1e-5 * net->error);
    for (size_t m = 0; m < MATRIX_COUNT; m++) {
        const size_t count = matrices[m]->rows * matrices[m]->columns;
        expect_close(get_matrix(compute, *matrices[m]), net->values[m], 1, count, 1e-4);
        ae_matrix moment = *matrices[m];
        moment.buffer = step.optimizer.moments.buffer;
        moment.offset += step.optimizer.moments.offset;
        if (m != IDLENESS)
            expect_close(get_matrix(compute, moment), net->gradients[m], 1 - STEP.momentum, count, 1e-5);
    }
    ae_training_step_close(&step);
    ae_rows_destroy(&rows);
    ae_network_destroy(&network);
}

/* With few groups, a GPU takes its kernels for the whole step. */
TESTS(a_top_k_step_moves_every_parameter_as_adam_would, 2 * ENGINE_COUNT) {
    ae_compute *compute = open_compute((engine_kind)(_i % ENGINE_COUNT));
    compute->most_groups = _i % ENGINE_COUNT == FUSED_AS_GPU;
    check_step(compute, &(twin){.shape = SHAPES[_i / ENGINE_COUNT]});
}

TESTS(a_top_k_step_in_bf16_rounds_only_what_the_manual_says, AE_COUNT(SHAPES)) {
    ae_compute *compute = open_compute(FUSED_AS_GPU);
    if (!ae_has_tensor_cores(ae_compute_device(compute)))
        SKIP("a top-k step in %s, which needs tensor cores", ae_precision_name(AE_BF16));
    const struct shape shape = SHAPES[_i];
    compute->precision = AE_BF16;
    compute->compiles_all_ops = false;
    compute->most_groups = 1 + (size_t)_i / 2 * 2;
    check_step(compute, &(twin){shape, true,
                                .rounds_net_inputs = ae_compute_device(compute)->nvidia_capability == 90 &&
                                                     shape.units >= 256 && shape.active <= 128});
}
