/* Contrastive divergence against the textbook rule, written out here in double precision. */
#include "model/contrastive_divergence.h"

#include "support.h"

enum {
    ROWS = 11,
    BATCH = 6,
    VISIBLE = 21,
    HIDDEN = 35,
    WEIGHTS = VISIBLE * HIDDEN,
    ALL = WEIGHTS + VISIBLE + HIDDEN
};

static const ae_stream STREAM = {5, AE_DRAW_HIDDEN_STATES, 2};
static const double COST = 0.0625;

typedef struct {
    ae_units visible, hidden;
    size_t gibbs_steps;
    ae_sparsity sparsity;
    double *parameters; /* the weights, the visible biases, and the hidden biases */
    double velocity[ALL], errors[ROWS];
} twin;

static double logistic(double x) {
    return 1 / (1 + exp(-x));
}

static void propagate(const twin *rbm, bool up, const double *from, double *sums, double *to) {
    const ae_units units = up ? rbm->hidden : rbm->visible;
    for (size_t j = 0; j < (up ? HIDDEN : VISIBLE); j++) {
        sums[j] = rbm->parameters[WEIGHTS + (up ? VISIBLE : 0) + j];
        for (size_t i = 0; i < (up ? VISIBLE : HIDDEN); i++)
            sums[j] += from[i] * rbm->parameters[up ? i * HIDDEN + j : j * HIDDEN + i];
        to[j] = units == AE_UNITS_LINEAR ? sums[j]
                : units == AE_UNITS_RELU ? fmax(sums[j], 0)
                                         : logistic(sums[j]);
    }
}

static double sample(const twin *rbm, double sum, ae_stream stream, ae_step step, uint32_t row,
                     uint32_t unit) {
    const double noise = ae_random_normal(stream, step.counter[0], row, unit);
    return rbm->hidden == AE_UNITS_LINEAR ? sum + noise
           : rbm->hidden == AE_UNITS_RELU
               ? fmax(sum + noise * sqrt(logistic(sum)), 0)
               : ae_random_uniform(stream, step.counter[0], row, unit) < logistic(sum);
}

static double sparsity_cost(const twin *rbm, const double *rows, const uint32_t *order, ae_step step) {
    const double target = rbm->sparsity.target;
    double means[HIDDEN] = {0}, sums[HIDDEN], hidden[HIDDEN], cost = 0;
    for (uint32_t row = 0; row < step.rows; row++) {
        propagate(rbm, true, rows + (size_t)order[step.first_row + row] * VISIBLE, sums, hidden);
        for (size_t j = 0; j < HIDDEN; j++)
            means[j] += hidden[j] / step.rows;
    }
    for (size_t j = 0; j < HIDDEN; j++)
        cost -= target * log(means[j]) + (1 - target) * log(1 - means[j]);
    return rbm->sparsity.cost * step.rows * cost;
}

static void add_statistics(double *statistics, double sign, const double *visible, const double *hidden) {
    for (size_t i = 0; i < ALL; i++)
        statistics[i] += sign * (i < WEIGHTS             ? visible[i / HIDDEN] * hidden[i % HIDDEN]
                                 : i < WEIGHTS + VISIBLE ? visible[i - WEIGHTS]
                                                         : hidden[i - WEIGHTS - VISIBLE]);
}

static void twin_step(twin *rbm, const double *rows, const uint32_t *order, ae_step step) {
    double statistics[ALL] = {0};
    for (uint32_t row = 0; row < step.rows; row++) {
        const double *data = rows + (size_t)order[step.first_row + row] * VISIBLE;
        double visible[VISIBLE] = {0}, hidden[HIDDEN], sums[HIDDEN];
        propagate(rbm, true, data, sums, hidden);
        add_statistics(statistics, 1, data, hidden);
        for (uint32_t g = 0; g < rbm->gibbs_steps; g++) {
            const ae_stream stream = {STREAM.seed, STREAM.purpose, STREAM.index + g * AE_MAX_DEPTH};
            for (uint32_t j = 0; j < HIDDEN; j++)
                hidden[j] = sample(rbm, sums[j], stream, step, row, j);
            propagate(rbm, false, hidden, sums, visible);
            for (size_t i = 0; g == 0 && i < VISIBLE; i++)
                rbm->errors[step.first_row + row] += pow(visible[i] - data[i], 2);
            propagate(rbm, true, visible, sums, hidden);
        }
        add_statistics(statistics, -1, visible, hidden);
    }
    for (size_t i = 0; rbm->sparsity.target > 0 && i < ALL; i++) {
        const double kept = rbm->parameters[i], nudge = 1e-5;
        for (int sign = -1; sign <= 1; sign += 2) {
            rbm->parameters[i] = kept + sign * nudge;
            statistics[i] -= sign * sparsity_cost(rbm, rows, order, step) / (2 * nudge);
        }
        rbm->parameters[i] = kept;
    }
    for (size_t i = 0; i < ALL; i++) {
        const double decay = i < WEIGHTS ? COST * rbm->parameters[i] : 0;
        rbm->velocity[i] = step.momentum * rbm->velocity[i] + step.rate * (statistics[i] / step.rows - decay);
        rbm->parameters[i] += rbm->velocity[i];
    }
}

static void expect(ae_compute *compute, ae_matrix matrix, const double *expected) {
    const double *actual = get_matrix(compute, matrix);
    for (size_t i = 0; i < matrix.rows * matrix.columns; i++)
        ck_assert_double_eq_tol(actual[i], expected[i], 1e-5 * (1 + fabs(expected[i])));
}

static const twin KINDS[] = {
    {AE_UNITS_LOGISTIC, AE_UNITS_LOGISTIC, .gibbs_steps = 1},
    {AE_UNITS_LOGISTIC, AE_UNITS_LINEAR, .gibbs_steps = 1},
    {AE_UNITS_LINEAR, AE_UNITS_LOGISTIC, .gibbs_steps = 3},
    {AE_UNITS_RELU, AE_UNITS_RELU, .gibbs_steps = 2},
    {AE_UNITS_LOGISTIC, AE_UNITS_LOGISTIC, .gibbs_steps = 1, .sparsity = {0.1, 0.5}}};

TESTS(two_cd_steps_match_the_textbook_given_the_same_draws, ENGINE_COUNT *AE_COUNT(KINDS)) {
    static const uint32_t ORDER[ROWS] = {3, 9, 0, 10, 5, 1, 8, 2, 7, 4, 6};
    static const ae_step STEPS[] = {{0, BATCH, {4}, 0.125F, 0.5F, 0, 0, 0, 0},
                                    {BATCH, ROWS - BATCH, {5}, 0.0625F, 0.75F, 0, 0, 0, 0}};
    ae_compute *compute = open_compute((engine_kind)(_i % ENGINE_COUNT));
    twin expected = KINDS[_i / ENGINE_COUNT];
    expected.parameters = random_values(1, ALL, -0.3, 0.3);
    double *data = random_values(2, (size_t)ROWS * VISIBLE, 0, 1);
    const ae_rows rows = put_rows(compute, data, ROWS, VISIBLE);
    ae_rbm rbm;
    ae_training_step step;
    OK(ae_rbm_create(
        &rbm, &compute->queue,
        &(ae_architecture){1, {VISIBLE, HIDDEN}, {expected.hidden}, expected.visible, .encoder_layers = 1}, 0,
        &error));
    put_matrix(compute, rbm.weights, expected.parameters);
    put_matrix(compute, rbm.visible_bias, expected.parameters + WEIGHTS);
    put_matrix(compute, rbm.hidden_bias, expected.parameters + WEIGHTS + VISIBLE);
    OK(ae_training_step_open(&step, &rows, BATCH, NULL, &error) &&
       ae_contrast_plan_step(&rbm, &step, (ae_contrast){expected.gibbs_steps, 0, expected.sparsity, STREAM},
                             (ae_update_rule){.method = AE_MOMENTUM, .weight_decay = (float)COST}, &error));
    run_in_order(&step.loader, step.plan, ORDER, STEPS, 2);

    twin_step(&expected, data, ORDER, STEPS[0]);
    twin_step(&expected, data, ORDER, STEPS[1]);
    expect(compute, rbm.weights, expected.parameters);
    expect(compute, rbm.visible_bias, expected.parameters + WEIGHTS);
    expect(compute, rbm.hidden_bias, expected.parameters + WEIGHTS + VISIBLE);
    step.loader.errors.columns = ROWS;
    expect(compute, step.loader.errors, expected.errors);
    ae_training_step_close(&step);
}
