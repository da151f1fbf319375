/* The commands that use a model's RBMs. */
#include <unistd.h>

#include "support.h"

#define ONE_RBM "network.layers", "12", "network.code", "logistic", "finetune.epochs", "0"

static ae_status sample(const char *path, const char *const *settings) {
    ae_model *model;
    ae_result_destroy(result);
    API_OK(ae_model_load("run", &model, &error));
    const ae_status status = ae_sample(make_config(NULL, settings), model, path, NULL, &result, &error);
    ae_model_destroy(model);
    return status;
}

/* Units that know only their own means would give -22. */
TESTS(each_method_raises_the_likelihood_and_both_ways_to_it_agree, 3) {
    API_OK(train_crosses("run", 0, NULL,
                         SETTINGS(ONE_RBM, "pretrain.method", ((const char *[]){"cd", "pcd", "pt"})[_i],
                                  "pretrain.epochs", "300")));
    API_OK(apply(ae_likelihood, "test.gz", "rows.csv", NULL));
    const double exact = ae_result_number(result, "log_likelihood");
    MENTIONS(ae_result_text(result), "exact");
    MENTIONS(read_text("rows.csv"), "row,free_energy,pseudo_likelihood,log_likelihood\n0,");
    ck_assert_double_gt(exact, -15);
    ck_assert_double_eq_tol(
        exact, -ae_result_number(result, "free_energy") - ae_result_number(result, "log_partition"), 1e-9);
    API_OK(apply(ae_likelihood, "test.gz", NULL,
                 SETTINGS("apply.partition", "ais", "apply.anneal_steps", "2000")));
    ck_assert_double_lt(ae_result_number(result, "standard_error"), 0.1);
    ck_assert_double_eq_tol(ae_result_number(result, "log_likelihood"), exact,
                            4 * ae_result_number(result, "standard_error"));
}

TEST(fine_tuning_leaves_the_kept_rbms_as_they_were) {
    double energies[2];
    for (int tuned = 0; tuned < 2; tuned++) {
        API_OK(train_crosses("run", AE_TRAIN_FORCE, NULL, SETTINGS("finetune.epochs", tuned ? "3" : "0")));
        API_OK(apply(ae_likelihood, "test.gz", NULL, SETTINGS("apply.rbm", "1", "apply.partition", "none")));
        energies[tuned] = ae_result_number(result, "free_energy");
    }
    ck_assert_double_eq(energies[0], energies[1]);
    ck_assert_int_eq(access("run/weights/rbm_visible_bias1.bin", F_OK), 0);
}

TEST(samples_are_in_the_files_units_and_go_by_the_seed) {
    API_OK(train_crosses("run", 0, NULL, SETTINGS("finetune.epochs", "0")));
    API_OK(sample("a.npy", SETTINGS("apply.samples", "7")));
    API_OK(sample("b.npy", SETTINGS("apply.samples", "7")));
    API_OK(sample("c.npy", SETTINGS("apply.samples", "7", "run.seed", "2")));
    API_OK(sample("means.png", SETTINGS("apply.means", "yes", "apply.rbm", "0")));
    ck_assert(same_files("a.npy", "b.npy") && !same_files("a.npy", "c.npy"));
    const loaded_rows *read = load_rows("a.npy", NULL);
    ck_assert(read->rows == 7 && read->schema.image.height == 6);
    for (size_t i = 0; i < read->rows * 36; i++)
        ck_assert(read->features[i] == 0 || read->features[i] == 255);
}

TESTS(a_sample_has_one_category_and_each_is_about_as_common_as_in_training, 2) {
    enum { ROWS = 2000 };
    static const double SHARES[] = {0.2, 0.2, 0.6};
    FILE *file = fopen("t.csv", "w");
    fputs("colour,size\n", file);
    for (size_t i = 0; i < 500; i++)
        fprintf(file, "%s,%zu\n", i % 5 == 0 ? "blue" : i % 5 == 1 ? "green" : "red", i % 7);
    ck_assert_int_eq(fclose(file), 0);
    API_OK(run_config(NULL, "run", 0, NULL,
                      SETTINGS(ONE_RBM, "data.train", "t.csv", "data.scale", _i ? "standard" : "minmax",
                               "pretrain.method", "pcd", "pretrain.epochs", "300", "pretrain.learning_rate",
                               "0.03")));
    API_OK(sample(NULL, SETTINGS("apply.samples", "2000", "apply.gibbs_steps", "50")));
    const double *row = ae_result_array(result)->values;
    double counts[3] = {0};
    for (size_t i = 0; i < ROWS; i++, row += 4) {
        ck_assert(row[0] + row[1] + row[2] == 1 && fmax(row[0], fmax(row[1], row[2])) == 1);
        counts[(size_t)(row[1] + 2 * row[2])]++;
    }
    for (size_t i = 0; i < 3; i++)
        ck_assert_double_eq_tol(counts[i] / ROWS, SHARES[i], 0.06);
}

TEST(what_has_no_likelihood_is_refused_with_the_cause) {
    API_OK(train_crosses("run", 0, NULL, SETTINGS("finetune.epochs", "0")));
    REFUSED(apply(ae_likelihood, "test.gz", "out.csv", SETTINGS("apply.partition", "exact")) == AE_OK,
            "at most 25 logistic units");
    REFUSED(sample("out.csv", SETTINGS("apply.rbm", "2")) == AE_OK, "the last is 1");
    write_npy("gap.npy", "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 36), }",
              (float[72]){[40] = NAN}, sizeof(float[72]));
    REFUSED(apply(ae_likelihood, "gap.npy", "out.csv", NULL) == AE_OK, "row 1 (from 0) has a gap");
    API_OK(train_crosses("run", AE_TRAIN_FORCE, NULL,
                         SETTINGS("finetune.epochs", "0", "network.hidden", "relu")));
    REFUSED(apply(ae_likelihood, "test.gz", "out.csv", NULL) == AE_OK, "rectified");
    API_OK(train_crosses("run", AE_TRAIN_FORCE, NULL,
                         SETTINGS("finetune.epochs", "0", "pretrain.method", "autoencoder")));
    REFUSED(sample("out.csv", NULL) == AE_OK, "keeps no RBM");
    ck_assert(access("out.csv", F_OK) != 0 && access("run/weights/rbm_weight0.bin", F_OK) != 0);
}
