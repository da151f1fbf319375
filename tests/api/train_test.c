#include <unistd.h>

#include "report/metrics.h"
#include "store/model.h"
#include "support.h"

static const char *const RECIPES[][9] = {
    {"device.engine", "clblast"},
    {"device.precision", "fastest", "data.validation", "0.2"},
    {"network.code", "logistic", "finetune.loss", "squared_error", "finetune.decay", "cosine"},
    {"network.code", "binary", "network.layers", "40, 8", "network.biases", "zero"},
    {"finetune.optimizer", "sgd", "finetune.nesterov", "yes"},
    {"finetune.optimizer", "sgd", "pretrain.gibbs_steps", "3", "data.validation", "test.gz"},
    {"pretrain.epochs", "0"},
    {"network.layers", "200, 6"},
    {"data.scale", "standard", "finetune.epochs", "80"},
};

TESTS(each_recipe_learns_and_beats_pca, AE_COUNT(RECIPES)) {
    API_OK(train_crosses("run", 0, NULL, RECIPES[_i]));
    ck_assert_double_lt(ae_result_number(result, "test_error"),
                        0.7 * ae_result_number(result, "pca_test_error"));
}

TESTS(the_seed_and_not_the_test_rows_decides_every_byte, 2) {
    const char *engine = _i ? "fused" : "clblast";
    API_OK(
        train_crosses("a", 0, NULL, (const char *[]){"device.engine", engine, "finetune.epochs", "2", NULL}));
    API_OK(train_crosses(
        "b", 0, NULL,
        (const char *[]){"device.engine", engine, "finetune.epochs", "2", "data.test", "", NULL}));
    API_OK(train_crosses(
        "c", 0, NULL,
        (const char *[]){"device.engine", engine, "finetune.epochs", "2", "run.seed", "2", NULL}));
    ck_assert(same_files("a/" AE_MODEL_FILE, "b/" AE_MODEL_FILE));
    ck_assert(!same_files("a/" AE_MODEL_FILE, "c/" AE_MODEL_FILE));
}

TEST(the_raw_weights_give_the_reported_error) {
    const size_t widths[] = {36, 40, 6, 40, 36};
    API_OK(train_crosses("run", 0, NULL,
                         (const char *[]){"finetune.epochs", "2", "data.test", "train.idx", NULL}));
    const unsigned char *pixels = (unsigned char *)read_text("train.idx") + 16;
    const double *scale = (double *)read_text("run/weights/scale.bin"),
                 *offset = (double *)read_text("run/weights/offset.bin");
    const float *weights[4], *biases[4];
    for (size_t l = 0; l < 4; l++) {
        char name[32];
        snprintf(name, sizeof name, "run/weights/weight%zu.bin", l);
        weights[l] = (float *)read_text(name);
        snprintf(name, sizeof name, "run/weights/bias%zu.bin", l);
        biases[l] = (float *)read_text(name);
    }
    double total = 0, units[5][40];
    for (size_t row = 0; row < 203; row++) {
        for (size_t j = 0; j < 36; j++)
            units[0][j] = (pixels[row * 36 + j] - offset[j]) * scale[j];
        for (size_t l = 0; l < 4; l++)
            for (size_t j = 0; j < widths[l + 1]; j++) {
                double sum = biases[l][j];
                for (size_t i = 0; i < widths[l]; i++)
                    sum += weights[l][j * widths[l] + i] * units[l][i];
                units[l + 1][j] = l == 1 ? sum : 1 / (1 + exp(-sum));
                total += l == 3 ? pow(units[4][j] - units[0][j], 2) : 0;
            }
    }
    ck_assert_double_eq_tol(ae_result_number(result, "test_error"), total / 203, 1e-5);
}

TEST(the_metrics_have_a_row_for_each_epoch_of_each_stage) {
    ae_history history = {0};
    API_OK(train_crosses("<b>", 0, NULL,
                         (const char *[]){"finetune.epochs", "2", "pretrain.0.epochs", "1", NULL}));
    OK(ae_metrics_read("<b>/metrics.csv", &history, &error));
    ck_assert_uint_eq(history.count, 1 + 3 + 2);
    ck_assert(history.epochs[1].layer == 1 && history.epochs[1].learning_rate == 0.001 &&
              history.epochs[0].learning_rate == 0.1);
    ck_assert(history.epochs[5].layer == AE_FINETUNING && isnan(history.epochs[5].errors[AE_VALIDATION]));
    ck_assert_double_eq_tol(history.epochs[5].errors[AE_TEST], ae_result_number(result, "test_error"), 1e-5);
    MENTIONS(read_text("<b>/report.html"), "<h1>&#60;b&#62;</h1>");
    ae_history_clear(&history);
}

static const char *const DIVERGING[][6] = {
    {"pretrain.1.learning_rate", "pretrain.1.learning_rate", "50"},
    {"pretrain.0.learning_rate", "pretrain.0.learning_rate", "1e6"},
    {"finetune.learning_rate", "finetune.learning_rate", "1e6"},
};

TESTS(divergence_names_the_setting_and_saves_nothing, AE_COUNT(DIVERGING)) {
    ck_assert_int_eq(train_crosses("run", 0, NULL, DIVERGING[_i] + 1), AE_DIVERGED);
    MENTIONS(error.message, DIVERGING[_i][0]);
    ck_assert_int_ne(access("run", F_OK), 0);
}

static const char *const CONTRADICTIONS[][6] = {
    {"need values within [0, 1]", "data.scale", "none", "network.input", "logistic"},
    {"cross_entropy needs", "data.scale", "standard", "finetune.loss", "cross_entropy"},
    {"[pretrain.2] names no layer", "pretrain.2.epochs", "1"},
    {"needs finetune.optimizer = sgd", "finetune.nesterov", "yes"},
    {"lacks tf32", "device.precision", "tf32"},
    {"lacks bf16", "device.precision", "bf16", "device.engine", "clblast"},
    {"has 3 columns", "data.test", "narrow"},
    {"needs a file in data.test", "data.test", "", "data.test_labels", "narrow"},
    {"one label for each of the 203 rows", "data.train_labels", "narrow"},
    {"data.train is not set", "data.train", ""},
};

TESTS(a_contradiction_is_refused_before_any_work, AE_COUNT(CONTRADICTIONS)) {
    write_idx("narrow", (ae_tensor){AE_U8, 2, {1, 3}, NULL}, (double[]){1, 2, 3});
    unsetenv("AETRAIN_TEST_DEVICE"); /* a GPU has tf32 */
    REFUSED(train_crosses("run", 0, NULL, CONTRADICTIONS[_i] + 1) == AE_OK, CONTRADICTIONS[_i][0]);
    ck_assert_int_ne(access("run", F_OK), 0);
}

TEST(a_network_that_cannot_fit_is_refused_with_both_sizes) {
    ck_assert_int_eq(train_crosses("run", 0, NULL, SETTINGS("network.layers", "4000000, 4000000, 2")),
                     AE_DEVICE);
    MENTIONS(error.message, "needs 1024011008005920 bytes");
    MENTIONS(error.message, "available");
}

TEST(early_stopping_keeps_the_model_of_the_best_validation_error) {
    ae_history history = {0};
    write_idx("noise", (ae_tensor){AE_F32, 2, {40, 30}, NULL}, random_values(1, 1200, -1, 1));
    API_OK(
        train_crosses("run", 0, NULL,
                      SETTINGS("data.train", "noise", "data.test", "", "data.validation", "0.5",
                               "pretrain.epochs", "0", "finetune.epochs", "500", "finetune.patience", "9")));
    OK(ae_metrics_read("run/metrics.csv", &history, &error));
    ck_assert_uint_lt(history.count, 500);
    const double best = history.epochs[history.count - 10].errors[AE_VALIDATION];
    for (size_t i = 0; i < history.count; i++)
        ck_assert_double_ge(history.epochs[i].errors[AE_VALIDATION], best);
    ck_assert_double_eq_tol(ae_result_number(result, "validation_error"), best, 1e-5 * best);
    ae_history_clear(&history);
}

TEST(measuring_the_test_rows_less_often_changes_no_weight) {
    ae_history history = {0};
    API_OK(train_crosses("each", 0, NULL, SETTINGS("pretrain.epochs", "0", "finetune.epochs", "7")));
    API_OK(
        train_crosses("run", 0, NULL,
                      SETTINGS("pretrain.epochs", "0", "finetune.epochs", "7", "finetune.test_every", "3")));
    ck_assert(same_tensors("each", "run"));
    OK(ae_metrics_read("run/metrics.csv", &history, &error));
    ck_assert_uint_eq(history.count, 7);
    for (size_t epoch = 1; epoch <= 7; epoch++)
        ck_assert((bool)isfinite(history.epochs[epoch - 1].errors[AE_TEST]) ==
                  (epoch % 3 == 0 || epoch == 7));
    ae_history_clear(&history);
}

TEST(a_run_can_start_from_another_runs_model) {
    API_OK(train_crosses("first", 0, NULL, SETTINGS("finetune.epochs", "3", "data.scale", "standard")));
    const double before = ae_result_number(result, "test_error");
    API_OK(
        train_crosses("same", 0, NULL,
                      SETTINGS("network.start", "first", "data.train", "test.gz", "finetune.epochs", "0")));
    ck_assert(same_tensors("first", "same"));
    API_OK(train_crosses("further", 0, NULL, SETTINGS("network.start", "first/" AE_MODEL_FILE)));
    ck_assert_double_lt(ae_result_number(result, "test_error"), 0.7 * before);
    REFUSED(train_crosses("other", 0, NULL, SETTINGS("network.start", "first", "network.layers", "40, 5")) ==
                AE_OK,
            "network.layers is 40, 5, and the model in network.start is 36-40-6-40-36");
    REFUSED(train_crosses("first", AE_TRAIN_FORCE, NULL, SETTINGS("network.start", "first")) == AE_OK,
            "is an input");
}

TEST(the_smallest_data_trains) {
    write_idx("one", (ae_tensor){AE_F64, 1, {1}, NULL}, (double[]){-4});
    API_OK(train_crosses(
        "run", 0, NULL, (const char *[]){"data.train", "one", "data.test", "", "network.layers", "1", NULL}));
    ck_assert_double_lt(ae_result_number(result, "train_error"), 1e-3);
}

static int cancel_in_finetuning(const ae_event *event, void *user) {
    (void)user;
    return event->kind == AE_EVENT_EPOCH && event->layer < 0;
}

static cl_uint context_references(const ae_compute *compute) {
    cl_uint count = 0;
    clGetContextInfo(compute->queue.device->context, CL_CONTEXT_REFERENCE_COUNT, sizeof count, &count, NULL);
    return count;
}

/* Each queue and buffer holds a reference to its context. */
TESTS(a_finished_or_cancelled_run_releases_its_device_objects, 2) {
    const char *const settings[] = {"device.engine", _i ? "fused" : "clblast", "finetune.epochs", "1", NULL};
    const ae_compute *compute = open_compute(FUSED);
    API_OK(train_crosses("warm", 0, NULL, settings));
    const cl_uint before = context_references(compute);
    API_OK(train_crosses("run", 0, NULL, settings));
    ck_assert_int_eq(train_crosses("cancelled", 0, &(ae_listener){cancel_in_finetuning, NULL}, settings),
                     AE_CANCELLED);
    /* PoCL's threads drop their last references a moment after a queue finishes. */
    for (int i = 0; i < 500 && context_references(compute) > before; i++)
        usleep(10000);
    ck_assert_uint_le(context_references(compute), before);
}
