/* Masses, partition functions and samples against sums over every state. */
#include "analysis/draw.h"
#include "analysis/partition.h"
#include "model/energy.h"
#include "tiny_rbm.h"

static const struct {
    size_t visible;
    ae_units visible_units;
    size_t hidden;
    ae_units hidden_units;
    double reach;
} KINDS[] = {
    {5, AE_UNITS_LOGISTIC, 19, AE_UNITS_LOGISTIC, 1.5}, {9, AE_UNITS_LOGISTIC, 4, AE_UNITS_LOGISTIC, 2},
    {6, AE_UNITS_LOGISTIC, 3, AE_UNITS_LINEAR, 0.8},    {2, AE_UNITS_LINEAR, 5, AE_UNITS_LOGISTIC, 1},
    {2, AE_UNITS_LINEAR, 5, AE_UNITS_LINEAR, 0.4},      {2, AE_UNITS_LINEAR, 1, AE_UNITS_LINEAR, 0.6}};

static const float MEANS[] = {0.3F, 0.5F, 0.8F, 0.4F, 0.6F, 0.2F, 0.5F, 0.7F, 0.5F};

static const tiny_rbm *make_kind(ae_compute *compute, int kind) {
    return make_tiny_rbm(compute, KINDS[kind].visible, KINDS[kind].visible_units, KINDS[kind].hidden,
                         KINDS[kind].hidden_units, KINDS[kind].reach);
}

static bool keep_masses(void *kept, size_t first, size_t count, const ae_state_mass *masses,
                        ae_error *failure) {
    (void)failure;
    memcpy((ae_state_mass *)kept + first, masses, count * sizeof *masses);
    return true;
}

static double pseudo_likelihood(const tiny_rbm *rbm, double *row) {
    const double own = tiny_mass(rbm, row);
    double sum = 0;
    for (size_t i = 0; i < rbm->visible; i++) {
        row[i] = 1 - row[i];
        sum += log(own / (own + tiny_mass(rbm, row)));
        row[i] = 1 - row[i];
    }
    return sum;
}

TESTS(free_energy_and_pseudo_likelihood_match_enumeration, AE_COUNT(KINDS) * ENGINE_COUNT) {
    enum { ROWS = 11 };
    ae_compute *compute = open_compute((engine_kind)(_i % ENGINE_COUNT));
    const tiny_rbm *rbm = make_kind(compute, _i / ENGINE_COUNT);
    const bool binary = rbm->device.visible == AE_LOGISTIC;
    double *values = random_values(3, ROWS * rbm->visible, 0, 1);
    memcpy(values, bits_of_state(2, rbm->visible), rbm->visible * sizeof *values);
    const ae_rows rows = put_rows(compute, values, ROWS, rbm->visible);
    ae_state_mass masses[ROWS];
    OK(ae_rbm_masses(&rbm->device, &rows, (ae_mass_request){false, binary, keep_masses, masses}, &error));
    for (size_t i = 0; binary && i < ROWS * rbm->visible; i++)
        values[i] = values[i] > 0.5;
    for (size_t row = 0; row < ROWS; row++) {
        ck_assert_double_eq_tol(masses[row].log_mass, log(tiny_mass(rbm, values + row * rbm->visible)), 2e-5);
        ck_assert_int_eq(masses[row].rounded, binary && row > 0);
        if (binary)
            ck_assert_double_eq_tol(masses[row].pseudo_likelihood,
                                    pseudo_likelihood(rbm, values + row * rbm->visible), 2e-5);
    }
}

TESTS(both_partition_functions_match_enumeration, AE_COUNT(KINDS) * ENGINE_COUNT) {
    ae_compute *compute = open_compute((engine_kind)(_i % ENGINE_COUNT));
    const tiny_rbm *rbm = make_kind(compute, _i / ENGINE_COUNT);
    const double expected = log(tiny_partition(rbm));
    ae_partition exact, estimate;
    OK(ae_partition_exactly(&rbm->device, compute, NULL, &exact, &error) &&
       ae_partition_estimate(&rbm->device, compute, (ae_annealing){400, 60, MEANS, 1}, NULL, &estimate,
                             &error));
    ck_assert_double_eq_tol(exact.log, expected, 2e-5);
    ck_assert_double_lt(estimate.error, 0.05);
    ck_assert_double_eq_tol(estimate.log, expected, 4 * estimate.error);
}

TEST(the_standard_error_is_the_spread_of_the_estimates) {
    enum { SEEDS = 60 };
    ae_compute *compute = open_compute(FUSED);
    const tiny_rbm *rbm = make_kind(compute, 1);
    double squares = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        ae_partition estimate;
        OK(ae_partition_estimate(&rbm->device, compute, (ae_annealing){200, 40, MEANS, seed}, NULL, &estimate,
                                 &error));
        squares += pow((estimate.log - log(tiny_partition(rbm))) / estimate.error, 2);
    }
    ck_assert_double_eq_tol(sqrt(squares / SEEDS), 1, 0.3);
}

enum { VISIBLE = 4 };

static bool keep_rows(void *kept, size_t first, size_t count, const float *states, const float *means,
                      ae_error *failure) {
    (void)means;
    (void)failure;
    for (size_t i = 0; i < count * VISIBLE; i++)
        ((double *)kept)[first * VISIBLE + i] = states[i];
    return true;
}

/* Each weight is small, and their one singular value is just below 1 or just above. */
TESTS(gaussian_units_on_both_sides_make_a_distribution_only_with_small_weights, 2) {
    ae_compute *compute = open_compute(FUSED);
    const tiny_rbm *rbm = make_tiny_rbm(compute, VISIBLE, AE_UNITS_LINEAR, 4, AE_UNITS_LINEAR, 0.1);
    for (size_t i = 0; i < rbm->visible * rbm->hidden; i++)
        rbm->weights[i] = (_i ? 1.001 : 0.999) / 4;
    put_tiny_rbm(compute, rbm);
    ae_partition found;
    double row[VISIBLE];
    const bool works[] = {
        ae_partition_exactly(&rbm->device, compute, NULL, &found, &error),
        ae_partition_estimate(&rbm->device, compute, (ae_annealing){2, 2, MEANS, 1}, NULL, &found, &error),
        ae_draw_rows(&rbm->device, 1, compute, (ae_drawing){1, 2, 1, NULL, MEANS},
                     (ae_draw_sink){keep_rows, row}, &error)};
    for (size_t i = 0; i < AE_COUNT(works); i++)
        ck_assert_int_eq(works[i], !_i);
    if (_i)
        MENTIONS(error.message, "no distribution");
}

/* The lower RBM's visible units, given hidden states that follow the upper one. */
static double *stack_distribution(const tiny_rbm *lower, const tiny_rbm *upper) {
    const double *prior = tiny_distribution(upper);
    double *chances = scratch((size_t)1 << lower->visible, sizeof *chances);
    for (size_t v = 0; v < (size_t)1 << lower->visible; v++)
        for (size_t h = 0; h < (size_t)1 << lower->hidden; h++) {
            double chance = prior[h];
            for (size_t i = 0; i < lower->visible; i++) {
                double input = lower->visible_bias[i];
                for (size_t j = 0; j < lower->hidden; j++)
                    input += (double)(h >> j & 1) * lower->weights[i * lower->hidden + j];
                chance /= 1 + exp(v >> i & 1 ? -input : input);
            }
            chances[v] += chance;
        }
    return chances;
}

TESTS(samples_of_an_rbm_and_of_a_stack_match_the_enumerated_distribution, ENGINE_COUNT) {
    enum { ROWS = 4001 };
    ae_compute *compute = open_compute((engine_kind)_i);
    const tiny_rbm *lower = make_tiny_rbm(compute, VISIBLE, AE_UNITS_LOGISTIC, 3, AE_UNITS_LOGISTIC, 2),
                   *upper = make_tiny_rbm(compute, 3, AE_UNITS_LOGISTIC, 5, AE_UNITS_LOGISTIC, 1.5);
    const ae_rbm stack[] = {lower->device, upper->device};
    double *rows = scratch((size_t)ROWS * VISIBLE, sizeof *rows);
    for (size_t depth = 1; depth <= 2; depth++) {
        OK(ae_draw_rows(stack, depth, compute, (ae_drawing){ROWS, 20, 1, NULL, MEANS},
                        (ae_draw_sink){keep_rows, rows}, &error));
        ck_assert_int_eq(fits_distribution(rows, ROWS, VISIBLE, tiny_distribution(lower)), depth == 1);
        ck_assert_int_eq(fits_distribution(rows, ROWS, VISIBLE, stack_distribution(lower, upper)),
                         depth == 2);
    }
}
