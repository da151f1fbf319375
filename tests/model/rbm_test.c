/* Contrastive divergence against the textbook rule, written out here in double precision. */
#include "model/rbm.h"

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
    bool gaussian_visible, gaussian_hidden;
    size_t gibbs_steps;
    double *parameters; /* the weights, the visible biases, and the hidden biases */
    double velocity[ALL], errors[ROWS];
} twin;

static void propagate(const twin *rbm, bool up, const double *from, double *to) {
    for (size_t j = 0; j < (up ? HIDDEN : VISIBLE); j++) {
        double sum = rbm->parameters[WEIGHTS + (up ? VISIBLE : 0) + j];
        for (size_t i = 0; i < (up ? VISIBLE : HIDDEN); i++)
            sum += from[i] * rbm->parameters[up ? i * HIDDEN + j : j * HIDDEN + i];
        to[j] = (up ? rbm->gaussian_hidden : rbm->gaussian_visible) ? sum : 1 / (1 + exp(-sum));
    }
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
        double visible[VISIBLE] = {0}, hidden[HIDDEN];
        propagate(rbm, true, data, hidden);
        add_statistics(statistics, 1, data, hidden);
        for (uint32_t g = 0; g < rbm->gibbs_steps; g++) {
            const ae_stream stream = {STREAM.seed, STREAM.purpose, STREAM.index + g * AE_MAX_DEPTH};
            for (uint32_t j = 0; j < HIDDEN; j++)
                hidden[j] = rbm->gaussian_hidden
                                ? hidden[j] + ae_random_normal(stream, step.counter[0], row, j)
                                : ae_random_uniform(stream, step.counter[0], row, j) < hidden[j];
            propagate(rbm, false, hidden, visible);
            for (size_t i = 0; g == 0 && i < VISIBLE; i++)
                rbm->errors[step.first_row + row] += pow(visible[i] - data[i], 2);
            propagate(rbm, true, visible, hidden);
        }
        add_statistics(statistics, -1, visible, hidden);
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

TESTS(two_cd_steps_match_the_textbook_given_the_same_draws, ENGINE_COUNT * 3) {
    static const uint32_t ORDER[ROWS] = {3, 9, 0, 10, 5, 1, 8, 2, 7, 4, 6};
    static const ae_step STEPS[] = {{0, BATCH, {4}, 0.125F, 0.5F, 0, 0, 0, 0},
                                    {BATCH, ROWS - BATCH, {5}, 0.0625F, 0.75F, 0, 0, 0, 0}};
    const int kind = _i / ENGINE_COUNT;
    ae_compute *compute = open_compute((engine_kind)(_i % ENGINE_COUNT));
    twin expected = {kind == 2, kind == 1, kind == 2 ? 3 : 1, .parameters = random_values(1, ALL, -0.3, 0.3)};
    double *data = random_values(2, (size_t)ROWS * VISIBLE, 0, 1);
    const ae_rows rows = put_rows(compute, data, ROWS, VISIBLE);
    ae_rbm rbm;
    ae_training_step step;
    OK(ae_rbm_create(&rbm, &compute->queue, VISIBLE, kind == 2 ? AE_LINEAR : AE_LOGISTIC, HIDDEN,
                     kind == 1 ? AE_LINEAR : AE_LOGISTIC, &error));
    put_matrix(compute, rbm.weights, expected.parameters);
    put_matrix(compute, rbm.visible_bias, expected.parameters + WEIGHTS);
    put_matrix(compute, rbm.hidden_bias, expected.parameters + WEIGHTS + VISIBLE);
    OK(ae_training_step_open(&step, &rows, BATCH, NULL, &error) &&
       ae_rbm_plan_step(&rbm, &step, expected.gibbs_steps, STREAM,
                        (ae_update_rule){AE_MOMENTUM, (float)COST, 0, 0}, &error));
    run_in_order(&step.sweep, step.plan, ORDER, STEPS, 2);

    twin_step(&expected, data, ORDER, STEPS[0]);
    twin_step(&expected, data, ORDER, STEPS[1]);
    expect(compute, rbm.weights, expected.parameters);
    expect(compute, rbm.visible_bias, expected.parameters + WEIGHTS);
    expect(compute, rbm.hidden_bias, expected.parameters + WEIGHTS + VISIBLE);
    step.sweep.errors.columns = ROWS;
    expect(compute, step.sweep.errors, expected.errors);
    ae_training_step_close(&step);
}
