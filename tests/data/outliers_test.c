/* Robust scaling, against moments that are computed here from the cells that were not spoilt. */
#include "data/outliers.h"
#include "run/model_settings.h"
#include "support.h"

enum { ROWS = 500 };

typedef struct {
    double offset, scale, log_unit;
    size_t gaps;
} fitted;

static fitted fit(const double *values, const char *method) {
    write_npy("t.npy", "{'descr': '<f8', 'fortran_order': False, 'shape': (500, 1)}", values,
              ROWS * sizeof *values);
    const char *const *settings = SETTINGS("data.scale", method);
    const loaded_rows *read = load_rows("t.npy", settings);
    OK(read);
    ae_config *config = make_config(NULL, settings);
    ae_model model = {.schema = read->schema};
    OK(ae_fit_input(config, &read->inputs.scaled[AE_TRAINING], &model, &error));
    const fitted found = {*model.offset, *model.scale, model.log_unit ? *model.log_unit : 0,
                          read->inputs.scaled[AE_TRAINING].statistics.gaps};
    ae_bundle_clear(&model.tensors);
    return found;
}

static void expect_moments(fitted found, const double *values, size_t count) {
    long double sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    for (size_t i = 0; i < count; i++)
        squares += (values[i] - sum / count) * (values[i] - sum / count);
    const double deviation = (double)sqrtl(squares / count);
    ck_assert_double_eq_tol((found.offset - (double)(sum / count)) / deviation, 0, 1e-9);
    ck_assert_double_eq_tol(found.scale * deviation, 1, 1e-9);
}

/* The sum of twelve uniform values is close to normal. */
static double *normal_values(uint64_t seed) {
    double *values = random_values(seed, 12 * ROWS, -0.5, 0.5);
    for (size_t i = ROWS; i < 12 * ROWS; i++)
        values[i % ROWS] += values[i];
    return values;
}

TESTS(outliers_change_no_statistic_in_any_unit, 24) {
    const size_t spoilt = (size_t[]){0, 1, 4, 30}[_i % 4];
    const double *draws = random_values((uint64_t)_i + 100, 2 + spoilt, -1, 1), unit = pow(10, 15 * draws[0]);
    double *values = normal_values((uint64_t)_i);
    for (size_t i = 0; i < ROWS; i++)
        values[i] = unit * (i < ROWS - spoilt ? values[i] + 50 * draws[1]
                                              : copysign(pow(10, 4 + 30 * fabs(draws[2 + ROWS - 1 - i])),
                                                         draws[2 + ROWS - 1 - i]));
    const fitted found = fit(values, "robust");
    if (found.log_unit > 0) {
        /* So many huge positive values are a heavy tail, and a log is the other right answer. */
        ck_assert_uint_eq(spoilt, 30);
        return;
    }
    ck_assert_uint_eq(found.gaps, spoilt);
    expect_moments(found, values, ROWS - spoilt);
}

TESTS(a_heavy_tail_is_standardised_by_its_logs, 6) {
    const double unit = pow(1000, _i - 3);
    double *values = normal_values((uint64_t)_i);
    for (size_t i = 0; i < ROWS; i++)
        values[i] = _i % 2 && i % 3 == 0 ? 0 : unit * exp(1.5 * values[i]);
    const fitted found = fit(values, "robust");
    ck_assert(found.gaps == 0 && found.log_unit > 1e-4 * unit && found.log_unit < unit / 3);
    ck_assert(fit(values, "standard").log_unit == 0);
    for (size_t i = 0; i < ROWS; i++)
        values[i] = log(1 + values[i] / found.log_unit);
    expect_moments(found, values, ROWS);
}

TEST(a_decimal_point_that_slips_in_every_fiftieth_row_changes_no_statistic) {
    double *values = normal_values(1);
    for (size_t i = 0; i < ROWS; i++)
        values[i] = (50 + 3 * values[i]) * (i < ROWS - 10 ? 1 : 10);
    expect_moments(fit(values, "robust"), values, ROWS - 10);
}

TEST(rare_flags_and_sparse_amounts_have_no_outliers) {
    double *values = random_values(1, ROWS, 0, 1);
    for (size_t i = 0; i < ROWS; i++)
        values[i] = i % 20 ? 0 : 1000 + 1000 * values[i];
    expect_moments(fit(values, "robust"), values, ROWS);
    for (size_t i = 0; i < ROWS; i++)
        values[i] = i == 77;
    expect_moments(fit(values, "robust"), values, ROWS);
}

TESTS(a_spread_at_rounding_level_is_a_constant, 4) {
    const double pairs[][2] = {{0.3, 0.1 + 0.2}, {0.3, 0.3F}, {0, 0.1 + 0.2 - 0.3}, {1e9, 1e9 + 1}};
    double *values = scratch(ROWS, sizeof *values);
    for (size_t i = 0; i < ROWS; i++)
        values[i] = pairs[_i][i % 2];
    ck_assert_double_eq_tol(fit(values, "robust").scale, ((double[]){1 / 0.3, 1 / 0.3, 1, 2})[_i], 1e-6);
    ck_assert(_i || (fit(values, "standard").scale == 1 && fit(values, "minmax").scale == 1));
}

TEST(scaling_a_row_and_undoing_it_gives_the_row_and_cuts_off_only_the_extreme) {
    const ae_scaling scaling = {
        .offset = (double[]){3, 2, 0}, .scale = (double[]){0.5, 4, 1e20}, .log_unit = (double[]){0, 0.01, 0}};
    const double *values = random_values(3, 100, -100, 100);
    for (size_t i = 0; i < 100; i++) {
        float scaled[3];
        double back[3];
        ae_scale_row(scaling, (double[]){values[i], values[i], 1e300 * values[i]}, 3, scaled);
        ck_assert_double_eq_tol(scaled[1], 4 * (copysign(log(1 + 100 * fabs(values[i])), values[i]) - 2),
                                1e-5);
        ck_assert(scaled[2] == copysignf(1e12F, (float)values[i]));
        ae_unscale_row(scaling, scaled, 3, back);
        ck_assert(fabs(back[0] - values[i]) < 1e-4 && fabs(back[1] - values[i]) < 1e-3);
    }
}
