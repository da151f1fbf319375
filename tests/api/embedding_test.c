/* The library inside another program: arrays, threads, many handles, fork and locales. */
#include <locale.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

enum { ROWS = 60, COLUMNS = 7, CODE = 2 };

typedef struct {
    const double *values;
    const char *engine;
    const ae_listener *listener;
    float codes[ROWS * CODE];
    ae_error error;
} fit_job;

/* Makes and destroys one handle of every kind. */
static void *fit_and_encode(void *argument) {
    fit_job *job = argument;
    ae_error *failure = &job->error;
    ae_config *config = NULL;
    ae_data *data = NULL;
    ae_model *model = NULL;
    ae_result *summary = NULL, *codes = NULL;
    failure->status = AE_OK;
    if (!(ae_config_create(&config, failure) ||
          ae_config_set(config, "device.select", test_device(), failure) ||
          ae_config_set(config, "device.engine", job->engine, failure) ||
          ae_config_set(config, "network.layers", "9, 2", failure) ||
          ae_config_set(config, "pretrain.epochs", "1", failure) ||
          ae_config_set(config, "finetune.warmup", "0.25", failure) ||
          ae_config_set(config, "finetune.epochs", "3", failure) ||
          ae_data_from_array(&(ae_array){job->values, AE_FLOAT64, ROWS, COLUMNS}, NULL, &data, failure) ||
          ae_fit(config, data, NULL, 0, job->listener, &model, &summary, failure) ||
          ae_encode(config, model, data, NULL, NULL, &codes, failure))) {
        memcpy(job->codes, ae_result_array(codes)->values, sizeof job->codes);
        failure->status = AE_OK;
    }
    ae_result_destroy(codes);
    ae_result_destroy(summary);
    ae_model_destroy(model);
    ae_data_destroy(data);
    ae_config_destroy(config);
    return NULL;
}

static fit_job *new_job(uint64_t seed, const char *engine) {
    fit_job *job = scratch(1, sizeof *job);
    job->values = random_values(seed, (size_t)ROWS * COLUMNS, -2, 5);
    job->engine = engine;
    return job;
}

#define DONE(job) ck_assert_msg((job)->error.status == AE_OK, "%s", (job)->error.message)

TEST(an_array_trains_as_its_file_does_and_leaves_no_file) {
    fit_job *job = new_job(1, "fused");
    fit_and_encode(job);
    DONE(job);
    ck_assert_int_eq(rmdir(getcwd(scratch(PATH_MAX, 1), PATH_MAX)), 0);
    ck_assert(chdir("..") == 0 && chdir(mkdtemp((char[]){"XXXXXX"})) == 0);
    write_idx("rows.idx", (ae_tensor){AE_F64, 2, {ROWS, COLUMNS}, NULL}, job->values);
    API_OK(run_config(NULL, "run", 0, NULL,
                      SETTINGS("data.train", "rows.idx", "network.layers", "9, 2", "pretrain.epochs", "1",
                               "finetune.warmup", "0.25", "finetune.epochs", "3")));
    API_OK(apply(ae_encode, "rows.idx", NULL, NULL));
    ck_assert_mem_eq(ae_result_array(result)->values, job->codes, sizeof job->codes);
}

static int cancel_finetuning(const ae_event *event, void *user) {
    (void)user;
    return event->kind == AE_EVENT_EPOCH && event->layer < 0;
}

TEST(a_listener_cancels_a_fit) {
    fit_job *job = new_job(1, "fused");
    job->listener = &(ae_listener){cancel_finetuning, NULL};
    fit_and_encode(job);
    ck_assert_int_eq(job->error.status, AE_CANCELLED);
}

TESTS(two_threads_get_what_each_gets_alone, 2) {
    fit_job *jobs[4];
    pthread_t threads[2];
    for (size_t i = 0; i < 4; i++)
        jobs[i] = new_job(i % 2, _i ? "clblast" : "fused");
    for (size_t i = 0; i < 2; i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, fit_and_encode, jobs[i]), 0);
    for (size_t i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    for (size_t i = 0; i < 2; i++) {
        fit_and_encode(jobs[2 + i]);
        DONE(jobs[i]);
        ck_assert_mem_eq(jobs[i]->codes, jobs[2 + i]->codes, sizeof jobs[i]->codes);
    }
}

/* Every buffer, queue and program holds its context. The leak check sees to the host's memory. */
static cl_uint count_objects(const ae_compute *compute) {
    cl_uint count;
    ck_assert_int_eq(clGetContextInfo(compute->queue.device->context, CL_CONTEXT_REFERENCE_COUNT,
                                      sizeof count, &count, NULL),
                     CL_SUCCESS);
    return count;
}

TEST(two_hundred_cycles_neither_leak_nor_compile) {
    const ae_compute *compute = open_compute(FUSED);
    fit_job *job = new_job(1, "fused");
    fit_and_encode(job);
    const ae_built_program *newest = compute->queue.device->programs;
    const cl_uint objects = count_objects(compute);
    for (int cycle = 0; cycle < 200; cycle++) {
        fit_and_encode(job);
        DONE(job);
    }
    ck_assert_ptr_eq(compute->queue.device->programs, newest);
    ck_assert_uint_lt(count_objects(compute),
                      objects + 20); /* the driver lets go of the last few in its own time */
}

TEST(use_after_fork_is_an_error_and_no_hang) {
    fit_job *job = new_job(1, "fused");
    int status;
    fit_and_encode(job);
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        fit_and_encode(job);
        ae_shutdown();
        _exit(job->error.status == AE_DEVICE && strstr(job->error.message, "after fork") ? 7 : 1);
    }
    ck_assert(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 7);
    fit_and_encode(job);
    DONE(job);
}

TEST(a_locale_with_decimal_commas_changes_no_file) {
    API_OK(train_crosses("run", 0, NULL, NULL));
    API_OK(apply(ae_score, "test.gz", "plain.csv", NULL));
    ck_assert_int_eq(system("localedef -i de_DE -f ISO-8859-1 ./commas"), 0);
    setenv("LOCPATH", getcwd(scratch(PATH_MAX, 1), PATH_MAX), true);
    ck_assert(setlocale(LC_NUMERIC, "commas"));
    unsetenv("LOCPATH");
    API_OK(train_crosses("again", 0, NULL, NULL));
    API_OK(apply(ae_score, "test.gz", "german.csv", NULL));
    ck_assert(same_files("run/model.safetensors", "again/model.safetensors") &&
              same_files("plain.csv", "german.csv"));
    ck_assert_str_eq(localeconv()->decimal_point, ",");
}

TEST(an_array_that_makes_no_sense_is_refused) {
    ae_data *data;
    REFUSED(ae_data_from_array(&(ae_array){"", AE_UINT8, 0, 3}, NULL, &data, &error) == AE_OK, "0 rows");
    REFUSED(ae_data_from_array(&(ae_array){"ab", (ae_element)9, 1, 2}, NULL, &data, &error) == AE_OK, "type");
    REFUSED(ae_data_from_array(&(ae_array){"ab", AE_UINT8, 1, 2}, (const char *[]){"a", NULL}, &data,
                               &error) == AE_OK,
            "column 1");
    ck_assert_ptr_null(data);
}

TEST(words_name_an_arrays_categories_and_labels) {
    float values[] = {0, 0.5F, 1, 0.25F, NAN, 1, 1, 0}, kinds[] = {1, 0, NAN, 0};
    ae_data *rows, *labels;
    ae_model *model;
    API_OK(ae_data_from_array(&(ae_array){values, AE_FLOAT32, 4, 2}, NULL, &rows, &error));
    API_OK(ae_data_from_array(&(ae_array){kinds, AE_FLOAT32, 4, 1}, NULL, &labels, &error));
    API_OK(ae_data_set_words(rows, 0, (const char *[]){"red", "blue"}, 2, &error));
    API_OK(ae_data_set_words(labels, 0, (const char *[]){"oak", "elm"}, 2, &error));
    const ae_config *config = make_config(NULL, SETTINGS("network.layers", "3", "network.classifier", "yes"));
    API_OK(ae_fit(config, rows, labels, 0, NULL, &model, &result, &error));
    ck_assert_str_eq(model->schema.columns[0].categories[0], "blue");
    ck_assert_str_eq(model->schema.classes.categories[0], "elm");
    ae_result_destroy(result);
    values[2] = 2;
    REFUSED(ae_encode(config, model, rows, NULL, NULL, &result, &error) == AE_OK, "2 in row 1");
    ae_model_destroy(model);
    REFUSED(ae_fit(config, rows, labels, 64, NULL, &model, &result, &error) == AE_OK, "flags");
    ae_data_destroy(rows);
    ae_data_destroy(labels);
}
