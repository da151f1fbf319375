#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "report/metrics.h"
#include "run/run_folder.h"
#include "store/checkpoint.h"
#include "store/model.h"
#include "support.h"

static int cancel_after(const ae_event *event, void *events_left) {
    return !event->text && --*(int *)events_left == 0;
}

/* The small budget makes each step a block, and so a place to stop. */
#define RUN "run.memory", "1K", "data.validation", "0.2", "finetune.epochs", "4"

static ae_status run_for(int events, const char *const *settings) {
    return train_crosses("run", AE_TRAIN_RESUME, &(ae_listener){cancel_after, &events}, settings);
}

static const char *const RECIPES[][19] = {
    {RUN},
    {RUN, "device.engine", "clblast", "finetune.optimizer", "sgd"},
    {RUN, "network.layers", "20, 9, 4", "pretrain.1.epochs", "0"},
    {RUN, "finetune.patience", "1", "finetune.learning_rate", "2"},
    {RUN, "finetune.optimizer", "cg", "finetune.learning_rate", "0.003", "pretrain.method", "pcd",
     "network.tied", "yes"},
    {RUN, "pretrain.0.method", "pt", "pretrain.temperatures", "3", "finetune.dropout", "0.1",
     "finetune.shift", "1", "finetune.clip", "1"},
    {RUN, "pretrain.method", "autoencoder", "pretrain.mask_noise", "0.2", "network.hidden", "relu",
     "finetune.gaussian_noise", "0.1"},
    {RUN, "network.masked", "yes", "masked.epochs", "2", "masked.batch_size", "10", "masked.units", "9",
     "network.input", "gaussian", "network.shortcut", "yes"},
};

TESTS(a_run_stopped_anywhere_resumes_to_the_same_bytes_and_metrics, AE_COUNT(RECIPES)) {
    ae_history whole = {0}, pieced = {0};
    ae_status status;
    int stops = 0;
    API_OK(train_crosses("whole", 0, NULL, RECIPES[_i]));
    while ((status = run_for(stops % 2 ? 7 : 10, RECIPES[_i])) == AE_CANCELLED)
        stops++;
    API_OK(status);
    ck_assert_int_gt(stops, 12);
    ck_assert(same_files("whole/" AE_MODEL_FILE, "run/" AE_MODEL_FILE));
    OK(ae_metrics_read("whole/metrics.csv", &whole, &error) &&
       ae_metrics_read("run/metrics.csv", &pieced, &error));
    ck_assert_uint_eq(pieced.count, whole.count);
    for (size_t i = 0; i < whole.count; i++)
        ck_assert_mem_eq(pieced.epochs[i].errors, whole.epochs[i].errors, sizeof whole.epochs[i].errors);
    API_OK(run_for(0, RECIPES[_i]));
    ck_assert(same_files("whole/" AE_MODEL_FILE, "run/" AE_MODEL_FILE));
    ae_history_clear(&whole);
    ae_history_clear(&pieced);
}

TEST(a_run_resumes_on_another_engine_and_for_more_epochs) {
    API_OK(train_crosses("whole", 0, NULL, SETTINGS(RUN)));
    const double expected = ae_result_number(result, "test_error");
    ck_assert_int_eq(run_for(125, SETTINGS(RUN)), AE_CANCELLED);
    API_OK(run_for(0, SETTINGS(RUN, "device.engine", "clblast", "run.memory", "auto")));
    ck_assert_double_eq_tol(ae_result_number(result, "test_error"), expected, 1e-3 * expected);
    API_OK(run_for(0, SETTINGS(RUN, "finetune.epochs", "30")));
    ck_assert_double_lt(ae_result_number(result, "test_error"), 0.7 * expected);
}

#define RBMS_ALONE RUN, "pretrain.method", "pcd", "pretrain.decay", "none", "finetune.epochs", "0"

TEST(a_run_that_ended_with_pretraining_goes_on_with_either_stage) {
    API_OK(train_crosses("longer", 0, NULL, SETTINGS(RBMS_ALONE, "pretrain.1.epochs", "5")));
    API_OK(train_crosses("tuned", 0, NULL,
                         SETTINGS(RBMS_ALONE, "pretrain.1.epochs", "5", "finetune.epochs", "2")));
    API_OK(run_for(0, SETTINGS(RBMS_ALONE)));
    REFUSED(run_for(0, SETTINGS(RBMS_ALONE, "pretrain.1.learning_rate", "0.5")) == AE_OK,
            "that stage is over");
    REFUSED(run_for(0, SETTINGS(RBMS_ALONE, "pretrain.epochs", "5")) == AE_OK, "pretrain.0.epochs");
    API_OK(run_for(0, SETTINGS(RBMS_ALONE, "pretrain.1.epochs", "5")));
    ck_assert(same_files("longer/" AE_MODEL_FILE, "run/" AE_MODEL_FILE));
    API_OK(run_for(0, SETTINGS(RBMS_ALONE, "pretrain.1.epochs", "5", "finetune.epochs", "2")));
    ck_assert(same_files("tuned/" AE_MODEL_FILE, "run/" AE_MODEL_FILE));
}

TEST(augmentation_can_start_or_end_on_resuming_unless_that_changes_the_scaling) {
    API_OK(run_for(0, SETTINGS(RUN)));
    API_OK(run_for(0, SETTINGS(RUN, "finetune.epochs", "5", "finetune.shift", "1")));
    for (int flipped = 0; flipped < 2; flipped++) {
        API_OK(train_crosses(
            "run", AE_TRAIN_FORCE, NULL,
            SETTINGS(RUN, "data.scale", "standard", "finetune.flip", flipped ? "both" : "none")));
        REFUSED(run_for(0, SETTINGS(RUN, "data.scale", "standard", "finetune.epochs", "5", "finetune.shift",
                                    flipped ? "0" : "1")) == AE_OK,
                "changes this data.scale");
    }
}

static const char *const CHANGES[][3] = {
    {"network.layers", "40, 7", "network.layers was '36-40-6-40-36', and is now '36-40-7-40-36'"},
    {"network.code", "binary", "network.code was 'linear'"},
    {"data.train", "test.gz", "test.gz, have changed"},
    {"data.ignore", "3", "data.ignore was ''"},
    {"data.validation", "0.3", "data.validation was '0.2'"},
    {"data.scale", "minmax", "data.scale was 'bytes'"},
    {"pretrain.0.learning_rate", "0.2", "that stage is over"},
    {"pretrain.method", "pcd", "pretrain.0.method was 'cd'"},
    {"run.seed", "2", "run.seed"},
    {"pretrain.1.batch_size", "5", "pretrain.1.batch_size"},
};

TESTS(resuming_refuses_a_change_by_name, AE_COUNT(CHANGES)) {
    ck_assert_int_eq(run_for(60, SETTINGS(RUN)), AE_CANCELLED);
    REFUSED(run_for(0, SETTINGS(RUN, CHANGES[_i][0], CHANGES[_i][1])) == AE_OK, CHANGES[_i][2]);
    REFUSED(train_crosses("run", 0, NULL, SETTINGS(RUN)) == AE_OK, "--resume");
}

static int die(const ae_event *event, void *events_left) {
    if (!event->text && --*(int *)events_left == 0)
        _exit(0);
    return 0;
}

TEST(a_replaced_runs_checkpoint_is_not_resumed_for_its_successor) {
    if (!fork()) {
        API_OK(train_crosses("run", 0, NULL, SETTINGS(RUN)));
        train_crosses("run", AE_TRAIN_FORCE, &(ae_listener){die, &(int){3}},
                      SETTINGS(RUN, "finetune.learning_rate", "0.01"));
    }
    wait(NULL);
    API_OK(run_for(0, SETTINGS(RUN, "finetune.learning_rate", "0.01")));
    API_OK(train_crosses("whole", 0, NULL, SETTINGS(RUN, "finetune.learning_rate", "0.01")));
    ck_assert(same_files("whole/" AE_MODEL_FILE, "run/" AE_MODEL_FILE));
}

TEST(a_full_disk_spoils_nothing_that_was_saved) {
    API_OK(train_crosses("whole", 0, NULL, SETTINGS(RUN)));
    ck_assert_int_eq(run_for(3, SETTINGS(RUN)), AE_CANCELLED);
    ck_assert_int_eq(link("run/" AE_CHECKPOINT_FILE, "kept"), 0);
    signal(SIGXFSZ, SIG_IGN);
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){20000, RLIM_INFINITY}), 0);
    const ae_status status = run_for(3, SETTINGS(RUN));
    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY}), 0);
    ck_assert_int_eq(status, AE_SYSTEM);
    MENTIONS(error.message, "cannot write run/" AE_CHECKPOINT_FILE);
    ck_assert(ae_same_file("run/" AE_CHECKPOINT_FILE, "kept"));
    API_OK(run_for(0, SETTINGS(RUN)));
    ck_assert(same_files("whole/" AE_MODEL_FILE, "run/" AE_MODEL_FILE));
}

static int start_second_run(const ae_event *event, void *status) {
    ae_folder_lock lock = {0};
    ae_error problem = {0};
    if (!event->text && !ae_run_folder_lock(&lock, "run", &problem))
        *(ae_status *)status = problem.status;
    ae_run_folder_unlock(&lock);
    return !event->text;
}

TEST(two_runs_cannot_share_a_folder) {
    ae_status second = AE_OK;
    ck_assert_int_eq(train_crosses("run", 0, &(ae_listener){start_second_run, &second}, NULL), AE_CANCELLED);
    ck_assert_int_eq(second, AE_BAD_INPUT);
    API_OK(run_for(0, NULL));
}

static const char FIXTURE[] = "tests/fixtures/checkpoint-v1.safetensors";

TEST(a_version_1_checkpoint_resumes) {
    OK(ae_make_folder("run", &error));
    ck_assert_int_eq(symlink(source_path(FIXTURE), "run/" AE_CHECKPOINT_FILE), 0);
    const char *config = source_path("tests/fixtures/flowers.ini");
    API_OK(run_config(config, "run", AE_TRAIN_RESUME, NULL,
                      SETTINGS("finetune.learning_rate", "1e-30", "finetune.epochs", "3")));
    const double resumed = ae_result_number(result, "train_error");
    ck_assert_double_eq_tol(resumed, 2.745025, 1e-5);
    API_OK(run_eval(source_path("tests/fixtures/table-model-v1.safetensors"),
                    source_path("tests/fixtures/flowers.csv")));
    ck_assert_double_eq_tol(ae_result_number(result, "error"), 3.023366, 1e-5);
}

TEST(a_version_2_checkpoint_resumes_with_its_masked_networks) {
    OK(ae_make_folder("run", &error));
    ck_assert_int_eq(
        symlink(source_path("tests/fixtures/version-3/checkpoint.safetensors"), "run/" AE_CHECKPOINT_FILE),
        0);
    API_OK(run_config(source_path("tests/fixtures/version-3/series.ini"), "run", AE_TRAIN_RESUME, NULL,
                      SETTINGS("finetune.learning_rate", "1e-30", "finetune.epochs", "3")));
    ck_assert_double_eq_tol(ae_result_number(result, "validation_error"), 0.178524, 1e-5);
    ae_model *model;
    API_OK(ae_model_load("run", &model, &error));
    ck_assert_double_eq_tol(ae_score_threshold(&model->calibration, 0.99), 0.7842, 1e-4);
    ae_model_destroy(model);
}

static bool opens(const char *bytes, size_t size) {
    ae_checkpoint checkpoint = {0};
    FILE *file = fopen("checkpoint", "wb");
    ck_assert(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
    const bool ok = ae_checkpoint_load("checkpoint", &checkpoint, &error);
    ae_checkpoint_clear(&checkpoint);
    return ok;
}

TEST(any_flipped_bit_or_cut_in_a_checkpoint_is_noticed) {
    size_t size;
    char *bytes = ae_read_file(source_path(FIXTURE), INT_MAX, &size, &error);
    OK(opens(bytes, size));
    const size_t padding = (size_t)(strstr(bytes + 8, "]}}") + 3 - bytes);
    for (size_t i = 0; i < size; i++) {
        REFUSED(opens(bytes, i), "checkpoint ");
        bytes[i] ^= 1;
        if (i < padding || i >= ae_round_up(padding, 8))
            REFUSED(opens(bytes, size), "checkpoint ");
        bytes[i] ^= 1;
    }
    free(bytes);
}
