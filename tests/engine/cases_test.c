#include "check/cases.h"

#include "model/pass.h"
#include "support.h"

static void check_cases(ae_compute *compute, ae_case_size size, uint64_t seed, bool products) {
    for (const ae_case *test = AE_CASES; test < AE_CASES + AE_CASE_COUNT; test++) {
        ae_case_outcome outcome;
        if (test->source == AE_FROM_PRODUCT && !products)
            continue;
        OK(ae_case_run(compute, test, size, seed, &outcome, &error));
        ck_assert_msg(!outcome.mismatches, "%s at %zux%zux%zu: %s", test->name, size.rows, size.columns,
                      size.depth, outcome.first_mismatch);
    }
}

/* bf16 is emulated at 8 lanes, and uses the processor's own instructions at 16. */
static const struct {
    engine_kind engine;
    ae_precision precision;
    const char *lanes;
} FORMS[] = {{CLBLAST, AE_FP32, "16"}, {CLBLAST, AE_FP32, "8"}, {CLBLAST, AE_FP32, "4"},
             {FUSED, AE_FP32, "16"},   {FUSED, AE_FP32, "8"},   {FUSED, AE_FP32, "4"},
             {FUSED, AE_BF16, "8"},    {FUSED, AE_BF16, "16"},  {FUSED_AS_GPU, AE_FP32, "4"}};

TESTS(every_case_matches_the_reference_at_awkward_and_random_sizes, AE_COUNT(FORMS)) {
    static const ae_case_size SIZES[] = {
        {1, 1, 1}, {32, 64, 32}, {37, 67, 131}, {13, 21, 901}, {391, 277, 9}};
    setenv("AETRAIN_VECTOR_WIDTH", FORMS[_i].lanes, 1);
    ae_compute *compute = open_compute(FORMS[_i].engine);
    compute->precision = FORMS[_i].precision;
    if (ae_compute_on_cpu(compute) &&
        (compute->lanes != strtoul(FORMS[_i].lanes, NULL, 10) ||
         (compute->lanes == 16 && compute->precision == AE_BF16 &&
          !ae_device_offers(ae_compute_device(compute), AE_ENGINE_FUSED, AE_BF16))))
        SKIP("the %s engine in %s with %s lanes, which this processor lacks", ae_compute_engine_name(compute),
             ae_precision_name(compute->precision), FORMS[_i].lanes);
    for (size_t i = 0; i < AE_COUNT(SIZES); i++)
        check_cases(compute, SIZES[i], i, true);
    for (uint64_t seed = 0; seed < 3; seed++) {
        const double *sizes = random_values(seed + 10 * (uint64_t)_i, 3, 1, 80);
        check_cases(compute, (ae_case_size){(size_t)sizes[0], (size_t)sizes[1], (size_t)sizes[2]}, seed,
                    true);
    }
}

/* tests/run.sh repeats this under Oclgrind, which is slow, and where CLBlast's own kernels are not ours to
 * check. */
TESTS(the_custom_kernels_match_at_a_small_size, ENGINE_COUNT) {
    ae_compute *compute = open_compute((engine_kind)_i);
    check_cases(compute, (ae_case_size){7, 19, 5}, 1, _i != CLBLAST);
    double *values = random_values(1, 5003, -1, 3), squares, expected_squares = 0;
    const ae_rows rows = put_rows(compute, values, 1, 5003);
    for (size_t i = 0; i < 5003; i++)
        expected_squares += values[i] * values[i];
    OK(ae_compute_squares(compute, rows.values, &squares, &error));
    ck_assert_double_eq_tol(squares, expected_squares, 1e-3);
}

TEST(the_comparison_notices_a_wrong_precision) {
    ae_compute *compute = open_compute(CLBLAST);
    const ae_case product = {.name = "product", .source = AE_FROM_PRODUCT};
    ae_case_outcome outcome;
    compute->precision = AE_TF32; /* the reference now rounds, and CLBlast does not */
    OK(ae_case_run(compute, &product, (ae_case_size){7, 19, 5}, 1, &outcome, &error));
    ck_assert_uint_gt(outcome.mismatches, 50);
}

TEST(the_sigmoid_saturates_cleanly_and_passes_nan_on) {
    ae_compute *compute = open_compute(FUSED);
    const ae_rows rows = put_rows(compute, (double[]){-1e30, -100, -20, 20, 100, INFINITY, NAN}, 1, 7);
    ae_ops ops = {0};
    ae_ops_add(&ops,
               ae_op_activate("sigmoid", ae_elements(rows.values), AE_NO_MATRIX, AE_LOGISTIC, rows.values));
    OK(ae_ops_run_once(compute, &ops, (ae_step){0}, &error));
    const double *y = get_matrix(compute, rows.values);
    ck_assert(y[0] >= 0 && y[0] < 1e-30 && y[1] >= 0 && y[1] < 1e-30 && y[3] == 1 && y[4] == 1 && y[5] == 1);
    ck_assert_double_eq_tol(y[2] * (1 + exp(20)), 1, 1e-6);
    ck_assert_double_nan(y[6]);
}
