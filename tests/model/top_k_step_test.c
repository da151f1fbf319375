/* A whole top-k step with Adam, against one that is written out here in double precision.
 *
 * The rows and parameters are small multiples of powers of two. So the net inputs are exact in every
 * precision, and many are equal, which tests the rule that keeps the first. */
#include "base/file.h"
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
    double *rows, *values[MATRIX_COUNT], *gradients[IDLENESS], *moments[IDLENESS][2], *firings, error;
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

static void update(twin *net, ae_matrix *const *matrices) {
    const struct shape *shape = &net->shape;
    for (size_t m = 0; m < IDLENESS; m++)
        for (size_t i = 0; i < matrices[m]->rows * matrices[m]->columns; i++) {
            const double mean = net->gradients[m][i] / (double)shape->rows,
                         decay = m == ENCODER || m == DECODER ? RULE.weight_decay : 0;
            double *first = &net->moments[m][0][i], *second = &net->moments[m][1][i];
            *first = STEP.momentum * *first + (1 - STEP.momentum) * mean;
            *second = RULE.beta2 * *second + (1 - RULE.beta2) * mean * mean;
            net->values[m][i] -=
                STEP.rate * (decay * net->values[m][i] +
                             STEP.unbias1 * *first / (sqrt(STEP.unbias2 * *second) + RULE.epsilon));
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

static void expect_close(const double *got, const double *wanted, size_t count, double tolerance) {
    double largest = 0, worst = 0;
    for (size_t i = 0; i < count; i++) {
        const double miss = fabs(got[i] - wanted[i]);
        worst = miss <= worst ? worst : isnan(miss) ? INFINITY : miss;
        largest = fmax(largest, fabs(wanted[i]));
    }
    ck_assert_double_le(worst, tolerance * largest);
}

static ae_matrix moment_of(const ae_training_step *step, ae_matrix parameter, size_t which) {
    parameter.buffer = step->optimizer.moments.buffer;
    parameter.offset += step->optimizer.moments.offset + which * step->optimizer.moments.stride;
    return parameter;
}

static void put_state(ae_compute *compute, twin *net, const ae_training_step *step,
                      ae_matrix *const *matrices) {
    for (size_t m = 0; m < MATRIX_COUNT; m++) {
        put_matrix(compute, *matrices[m], net->values[m]);
        for (size_t which = 0; m < IDLENESS && which < 2; which++)
            put_matrix(compute, moment_of(step, *matrices[m], which),
                       net->moments[m][which] =
                           random_values(10 + 2 * m + which, matrices[m]->rows * matrices[m]->columns,
                                         which ? 0 : -0.1, 0.1));
    }
}

/* A run starts by packing the weights, and within one each step must keep those copies current. */
static void check_two_steps(ae_compute *compute, twin *net, ae_training_step *step,
                            ae_matrix *const *matrices) {
    ae_step steps[2] = {STEP, STEP};
    steps[0].rows = steps[1].rows = (ae_word)net->shape.batch;
    double *weights[2];
    for (size_t together = 0; together < 2; together++) {
        put_state(compute, net, step, matrices);
        for (size_t run = 0; run < 2 - together; run++)
            OK(ae_plan_run(step->plan, steps, 1 + together, NULL, &error));
        weights[together] = get_matrix(compute, *matrices[ENCODER]);
    }
    expect_close(weights[1], weights[0], net->shape.units * net->shape.width, 0);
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
    /* Full batches go first, so that the short one meets their leftovers. */
    ae_loader_aim(&step.loader, step.plan, 0, 0);
    put_state(compute, net, &step, matrices);
    OK(ae_loader_run(&step.loader, step.plan, &error));
    check_two_steps(compute, net, &step, matrices);
    put_state(compute, net, &step, matrices);
    step.loader.steps[0] = STEP;
    step.loader.steps[0].rows = (ae_word)shape->rows;
    ae_tally tally = {0};
    OK(ae_loader_run(&step.loader, step.plan, &error) &&
       ae_row_errors_tally(&step.errors, &step.loader, &tally, NULL, 0, &error));
    take_step(net, matrices);
    ck_assert(net->firings[1] == (double)shape->rows && net->firings[2] == 0);
    ck_assert_double_eq_tol(tally.sum, net->error, 1e-5 * net->error);
    for (size_t m = 0; m < MATRIX_COUNT; m++) {
        const size_t count = matrices[m]->rows * matrices[m]->columns;
        expect_close(get_matrix(compute, *matrices[m]), net->values[m], count, 1e-4);
        for (size_t which = 0; m < IDLENESS && which < 2; which++)
            expect_close(get_matrix(compute, moment_of(&step, *matrices[m], which)), net->moments[m][which],
                         count, 1e-5);
    }
    ae_training_step_close(&step);
    ae_rows_destroy(&rows);
    ae_network_destroy(&network);
}

/* With few groups, a GPU takes its kernels for the whole step at these sizes. The profile tells that it has.
 */
static void check_whole_step_kernels(ae_compute *compute, twin *net, size_t groups) {
    ae_device *device = compute->queue.device;
    compute->most_groups = groups;
    ae_queue_close(&compute->queue);
    OK(ae_queue_open(&compute->queue, device, true, &error));
    check_step(compute, net);
    size_t size;
    char *launches = ae_write_string(ae_profile_write, compute->queue.profile, &size, &error);
    OK(launches);
    MENTIONS(launches, "update_units");
    ck_assert((strstr(launches, "select_units") != NULL) == net->rounds_net_inputs);
    free(launches);
}

TESTS(a_top_k_step_moves_every_parameter_as_adam_would, 2 * ENGINE_COUNT) {
    ae_compute *compute = open_compute((engine_kind)(_i % ENGINE_COUNT));
    twin net = {.shape = SHAPES[_i / ENGINE_COUNT]};
    if (_i % ENGINE_COUNT == FUSED_AS_GPU)
        check_whole_step_kernels(compute, &net, 1);
    else
        check_step(compute, &net);
}

TESTS(a_top_k_step_in_bf16_rounds_only_what_the_manual_says, AE_COUNT(SHAPES)) {
    ae_compute *compute = open_compute(FUSED_AS_GPU);
    if (!ae_has_tensor_cores(ae_compute_device(compute)))
        SKIP("a top-k step in %s, which needs tensor cores", ae_precision_name(AE_BF16));
    const struct shape shape = SHAPES[_i];
    compute->precision = AE_BF16;
    compute->compiles_all_ops = false;
    check_whole_step_kernels(
        compute,
        &(twin){shape, true,
                .rounds_net_inputs = ae_compute_device(compute)->nvidia_capability == 90 &&
                                     shape.units >= 256 && shape.active <= 128},
        _i < 2 ? 1 : 3);
}
