#include "check/cases.h"

#include "kernel_forms.h"
#include "model/pass.h"
#include "support.h"

static void check_cases(ae_compute *compute, ae_case_size size, uint64_t seed, bool products) {
    for (const ae_case *test = AE_CASES; test < AE_CASES + AE_CASE_COUNT; test++) {
        ae_case_outcome outcome;
        if (test->source == AE_FROM_PRODUCT && !products)
            continue;
        OK(ae_case_run(compute, test, size, seed, false, &outcome, &error));
        ck_assert_msg(!outcome.mismatches, "%s at %zux%zux%zu: %s", test->name, size.rows, size.columns,
                      size.depth, outcome.first_mismatch);
    }
}

TESTS(every_case_matches_the_reference_at_awkward_and_random_sizes, KERNEL_FORM_COUNT) {
    static const ae_case_size SIZES[] = {{1, 1, 1},     {32, 64, 32},  {37, 67, 131},
                                         {13, 21, 901}, {391, 277, 9}, {6, 147, 531}};
    ae_compute *compute = open_form(_i);
    if (!compute)
        return;
    for (size_t i = 0; i < AE_COUNT(SIZES); i++)
        check_cases(compute, SIZES[i], i, true);
    for (uint64_t seed = 0; seed < 3; seed++) {
        const double *sizes = random_values(seed + 10 * (uint64_t)_i, 3, 1, 80);
        check_cases(compute, (ae_case_size){(size_t)sizes[0], (size_t)sizes[1], (size_t)sizes[2]}, seed,
                    true);
    }
}

/* With few groups, a GPU gives each op that has a kernel of its own a launch. The longest lists take several
 * rounds. */
TEST(the_kernels_for_single_ops_match_the_reference) {
    static const ae_case_size SIZES[] = {
        {1, 1, 1}, {37, 67, 131}, {203, 211, 397}, {13, 139, 2901}, {9, 4201, 7}};
    ae_compute *compute = open_compute(FUSED_AS_GPU);
    compute->most_groups = 1;
    for (size_t i = 0; i < AE_COUNT(SIZES); i++)
        check_cases(compute, SIZES[i], i, false);
}

/* With one core, a tile is as large as it can be, and this one's b is too deep to stay in L2. */
TESTS(a_product_that_outgrows_the_caches_matches_the_reference, CPU_FORM_COUNT) {
    const ae_case contrast = {"contrast", AE_FROM_PRODUCT, .flags = AE_CASE_TRANSPOSE_A | AE_CASE_TWO_TERMS};
    ae_case_outcome outcome;
    setenv("POCL_MAX_PTHREAD_COUNT", "1", true);
    ae_compute *compute = open_form(_i);
    if (!compute)
        return;
    OK(ae_case_run(compute, &contrast, (ae_case_size){67, 501, 541}, 1, false, &outcome, &error));
    ck_assert_msg(!outcome.mismatches, "%s", outcome.first_mismatch);
}

/* tests/run.sh repeats this under Oclgrind, which is slow, and where CLBlast's own kernels are not ours to
 * check. */
TESTS(the_custom_kernels_match_at_a_small_size, ENGINE_COUNT) {
    ae_compute *compute = open_compute((engine_kind)_i);
    check_cases(compute, (ae_case_size){7, 19, 5}, 1, _i != CLBLAST);
    if (_i == FUSED)
        check_cases(compute, (ae_case_size){13, 19, 11}, 1, true); /* too many rows to be read in place */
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
    OK(ae_case_run(compute, &product, (ae_case_size){7, 19, 5}, 1, false, &outcome, &error));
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
