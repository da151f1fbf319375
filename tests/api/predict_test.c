/* The public predictor, against the functions that make one for a single call. */
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

enum { ROWS = 700, COLUMNS = 7, CODE = 3, CLASSES = 3 };
static const double GUARD = -7;

static ae_application *const SEPARATE[] = {[AE_PREDICT_CODES] = ae_encode,
                                           [AE_PREDICT_DECODINGS] = ae_decode,
                                           [AE_PREDICT_RECONSTRUCTIONS] = ae_reconstruct,
                                           [AE_PREDICT_SCORES] = ae_score,
                                           [AE_PREDICT_PROBABILITIES] = ae_classify};

static ae_model *model;
static ae_predictor *predictor;

static ae_data *wrap(ae_array rows, const char *const *names) {
    ae_data *data;
    API_OK(ae_data_from_array(&rows, names, &data, &error));
    return data;
}

/* Destroys the data. */
static void start_on(ae_data *data, ae_data *labels, const char *const *settings) {
    ae_config *config = make_config(
        NULL, SETTINGS("network.layers", "19, 3", "pretrain.epochs", "1", "finetune.epochs", "3"));
    for (; settings && *settings; settings += 2)
        API_OK(ae_config_set(config, settings[0], settings[1], &error));
    API_OK(ae_fit(config, data, labels, 0, NULL, &model, &result, &error));
    API_OK(ae_predictor_create(config, model, &predictor, &error));
    make_config(NULL, NULL); /* which frees the predictor's */
    ae_data_destroy(data);
    ae_data_destroy(labels);
}

static double *start(double low, double high, const char *const *settings) {
    double *values = random_values(1, (size_t)ROWS * COLUMNS, low, high);
    start_on(wrap((ae_array){values, AE_FLOAT64, ROWS, COLUMNS}, NULL), NULL, settings);
    return values;
}

static void stop(void) {
    ae_predictor_destroy(predictor);
    ae_model_destroy(model);
}

static int collect_note(const ae_event *event, void *user) {
    char *notes = user;
    if (event->text && strncmp(event->text, "note: ", strlen("note: ")) == 0)
        snprintf(notes + strlen(notes), sizeof error.message - strlen(notes), "%s\n", event->text);
    return 0;
}

/* Holds the predictor to a separate call's numbers and notes, or to its failure. `rows` is NULL, or the array
 * that the data wraps. */
static ae_status compare_data(ae_prediction prediction, const ae_data *data, const ae_array *rows) {
    char *notes = scratch(sizeof error.message, 1);
    ae_error refusal;
    ae_result_destroy(result);
    const ae_status status = SEPARATE[prediction](make_config(NULL, NULL), model, data, NULL,
                                                  &(ae_listener){collect_note, notes}, &result, &refusal);
    const size_t count = data->rows * ae_predictor_columns(predictor, prediction);
    double *found = scratch(count + 1, sizeof *found);
    for (size_t i = 0; i <= count; i++)
        found[i] = GUARD;
    const ae_buffer output = {found, AE_FLOAT64, count};
    ck_assert_int_eq(rows ? ae_predict(predictor, prediction, rows, &output, &error)
                          : ae_predict_data(predictor, prediction, data, &output, &error),
                     status);
    if (status != AE_OK) {
        ck_assert_str_eq(error.message, refusal.message);
        return status;
    }
    const ae_array *array = ae_result_array(result);
    ck_assert_uint_eq(array->rows * array->columns, count);
    for (size_t i = 0; i < count; i++) {
        const double expected = array->element == AE_FLOAT32 ? ((const float *)array->values)[i]
                                                             : ((const double *)array->values)[i];
        if (isnan(expected) ? !isnan(found[i]) : !(fabs(found[i] - expected) < 2e-5 * (1 + fabs(expected))))
            ck_abort_msg("number %zu of prediction %d is %g, and not %g", i, prediction, found[i], expected);
    }
    ck_assert_double_eq(found[count], GUARD);
    ck_assert_str_eq(ae_predictor_notes(predictor), notes);
    return AE_OK;
}

static ae_status compare(ae_prediction prediction, ae_array rows) {
    ae_data *data = wrap(rows, NULL);
    const ae_status status = compare_data(prediction, data, &rows);
    ae_data_destroy(data);
    return status;
}

TESTS(a_predictor_gives_the_results_of_separate_calls_for_any_number_of_rows, 4) {
    static const char *const ENGINES[] = {"auto", "clblast", "auto", "fused"};
    static const size_t COUNTS[] = {1, 5, 2, 13, ROWS, 1, 70};
    double *values =
        start(20, 50, SETTINGS("device.engine", ENGINES[_i], "network.code", _i == 2 ? "binary" : "linear"));
    for (size_t i = 0; i < AE_COUNT(COUNTS); i++) {
        const double *from = values + (ROWS - COUNTS[i]) / (i + 1) * COLUMNS;
        const ae_array rows = {from, AE_FLOAT64, COUNTS[i], COLUMNS};
        API_OK(compare(AE_PREDICT_CODES, rows));
        API_OK(compare(AE_PREDICT_RECONSTRUCTIONS, rows));
        API_OK(compare(AE_PREDICT_SCORES, rows));
        API_OK(compare(AE_PREDICT_DECODINGS,
                       (ae_array){random_values(i, COUNTS[i] * CODE, -1, 1), AE_FLOAT64, COUNTS[i], CODE}));
    }
    stop();
}

TEST(a_predictor_treats_gaps_as_separate_calls_do) {
    double *values = start(20, 50, NULL);
    for (size_t i = 0; i < (size_t)100 * COLUMNS; i++)
        values[i] = i % 11 == 2 || i / COLUMNS == 4 ? NAN : values[i];
    for (size_t count = 1; count <= ROWS; count = count * 26 - 1) {
        const ae_array rows = {values, AE_FLOAT64, count, COLUMNS};
        API_OK(compare(AE_PREDICT_CODES, rows));
        API_OK(compare(AE_PREDICT_RECONSTRUCTIONS, rows));
        API_OK(compare(AE_PREDICT_SCORES, rows));
        MENTIONS(ae_predictor_notes(predictor), " empty. Such a cell");
    }
    API_OK(compare(AE_PREDICT_SCORES, (ae_array){values + (size_t)100 * COLUMNS, AE_FLOAT64, 1, COLUMNS}));
    ck_assert_str_eq(ae_predictor_notes(predictor), "");
    stop();
}

TEST(a_predictor_takes_each_type_and_notes_an_unexpected_range) {
    start(0, 1, SETTINGS("network.input", "logistic"));
    const float dim[COLUMNS] = {0.01F}, usual[COLUMNS] = {0.5F, 1}, blank[COLUMNS] = {0};
    API_OK(
        compare(AE_PREDICT_CODES, (ae_array){(unsigned char[]){0, 1, 0, 9, 1, 0, 0}, AE_UINT8, 1, COLUMNS}));
    MENTIONS(ae_predictor_notes(predictor), "column 3 (from 0) in the rows of the array reaches 9");
    API_OK(compare(AE_PREDICT_CODES, (ae_array){dim, AE_FLOAT32, 1, COLUMNS}));
    MENTIONS(ae_predictor_notes(predictor), "reach only 0.01");
    API_OK(compare(AE_PREDICT_CODES, (ae_array){blank, AE_FLOAT32, 1, COLUMNS}));
    const ae_array rows = {usual, AE_FLOAT32, 1, COLUMNS};
    API_OK(compare(AE_PREDICT_CODES, rows));
    float codes[CODE + 1] = {[CODE] = (float)GUARD};
    API_OK(ae_predict(predictor, AE_PREDICT_CODES, &rows, &(ae_buffer){codes, AE_FLOAT32, CODE + 1}, &error));
    for (size_t j = 0; j < CODE; j++)
        ck_assert_float_eq_tol(codes[j], ((const float *)ae_result_array(result)->values)[j], 1e-5);
    ck_assert_float_eq(codes[CODE], GUARD);
    stop();
}

TEST(a_predictor_refuses_what_separate_calls_do_and_goes_on) {
    double *values = start(20, 50, NULL);
    const ae_array rows = {values, AE_FLOAT64, ROWS, COLUMNS};
    const double empty[COLUMNS] = {NAN, NAN, NAN, NAN, NAN, NAN, NAN};
    values[600 * COLUMNS + 2] = INFINITY;
    REFUSED(compare(AE_PREDICT_SCORES, rows) == AE_OK, "row 600, column 2");
    for (size_t i = 0; i < 2; i++) {
        values[600 * COLUMNS + 2] = i ? 1e300 : -1e20;
        API_OK(compare(AE_PREDICT_SCORES, rows));
        MENTIONS(ae_predictor_notes(predictor), "Such a cell counts as");
    }
    values[600 * COLUMNS + 2] = NAN;
    REFUSED(compare(AE_PREDICT_DECODINGS, (ae_array){values, AE_FLOAT64, 1500, CODE}) == AE_OK, "row 1400");
    REFUSED(compare(AE_PREDICT_CODES, (ae_array){empty, AE_FLOAT64, 1, COLUMNS}) == AE_OK, "every cell");
    REFUSED(compare(AE_PREDICT_CODES, (ae_array){values, AE_FLOAT64, 2, 6}) == AE_OK, "has 6 columns");
    REFUSED(compare(AE_PREDICT_PROBABILITIES, rows) == AE_OK, "no classifier");
    API_OK(compare(AE_PREDICT_SCORES, (ae_array){values, AE_FLOAT64, ROWS - 3, COLUMNS}));
    stop();
}

TEST(a_predictor_refuses_arguments_that_make_no_sense) {
    const double *values = start(20, 50, NULL);
    float codes[2 * CODE];
    const ae_array rows = {values, AE_FLOAT64, 2, COLUMNS};
    const ae_buffer room = {codes, AE_FLOAT32, AE_COUNT(codes)};
    API_OK(ae_predict(predictor, AE_PREDICT_CODES, &rows, &room, &error));
    REFUSED(!ae_predict(predictor, AE_PREDICT_CODES, &rows, &(ae_buffer){codes, AE_FLOAT32, 5}, &error),
            "room for 5 numbers");
    REFUSED(!ae_predict(predictor, AE_PREDICT_CODES, &rows, &(ae_buffer){codes, AE_UINT8, 6}, &error),
            "float32");
    REFUSED(!ae_predict(predictor, (ae_prediction)9, &rows, &room, &error), "unknown");
    REFUSED(
        !ae_predict(predictor, AE_PREDICT_CODES, &(ae_array){values, AE_FLOAT64, 0, COLUMNS}, &room, &error),
        "0 rows");
    REFUSED(
        !ae_predict(predictor, AE_PREDICT_CODES, &(ae_array){NULL, AE_FLOAT64, 1, COLUMNS}, &room, &error),
        "no values");
    ae_predictor *other;
    REFUSED(!ae_predictor_create(make_config(NULL, SETTINGS("apply.refine", "yes")), model, &other, &error),
            "apply.refine");
    ck_assert_ptr_null(other);
    ck_assert_int_ne(
        ae_predictor_create(make_config(NULL, SETTINGS("device.select", "no such")), model, &other, &error),
        AE_OK);
    ae_predictor_destroy(other);
    stop();
}

TEST(a_predictor_gives_a_classifiers_probabilities) {
    const double *values = random_values(1, (size_t)ROWS * COLUMNS, -1, 1);
    unsigned char *labels = scratch(ROWS, 1);
    for (size_t i = 0; i < ROWS; i++)
        labels[i] = (unsigned char)((values[i * COLUMNS] + 1) / 2 * CLASSES);
    start_on(wrap((ae_array){values, AE_FLOAT64, ROWS, COLUMNS}, NULL),
             wrap((ae_array){labels, AE_UINT8, ROWS, 1}, NULL), SETTINGS("network.classifier", "yes"));
    ck_assert_uint_eq(ae_predictor_columns(predictor, AE_PREDICT_PROBABILITIES), CLASSES);
    API_OK(compare(AE_PREDICT_PROBABILITIES, (ae_array){values, AE_FLOAT64, 1, COLUMNS}));
    API_OK(compare(AE_PREDICT_PROBABILITIES, (ae_array){values, AE_FLOAT64, 45, COLUMNS}));
    API_OK(compare(AE_PREDICT_CODES, (ae_array){values, AE_FLOAT64, 3, COLUMNS}));
    REFUSED(compare(AE_PREDICT_SCORES, (ae_array){values, AE_FLOAT64, 3, COLUMNS}) == AE_OK, "no decoder");
    stop();
}

TEST(a_predictor_matches_the_names_and_categories_of_a_data_set) {
    ae_data *data;
    write_text("train.csv", "id,x,colour,y\na,1,red,5\nb,2,blue,3\nc,4,red,1\nd,3,green,2\n");
    write_text("new.csv", "y,colour,x\n2,BLUE,1\n3,pink,2\n,red,3\n4,,1\n");
    API_OK(ae_data_open(NULL, "train.csv", &data, &error));
    start_on(data, NULL, SETTINGS("data.id", "id"));
    API_OK(ae_data_open(NULL, "new.csv", &data, &error));
    API_OK(compare_data(AE_PREDICT_RECONSTRUCTIONS, data, NULL));
    API_OK(compare_data(AE_PREDICT_SCORES, data, NULL));
    MENTIONS(ae_predictor_notes(predictor), "training did not see");
    REFUSED(compare(AE_PREDICT_CODES, (ae_array){(double[]){1, 0, 2}, AE_FLOAT64, 1, 3}) == AE_OK, "is text");
    ae_data_destroy(data);
    stop();
}

typedef struct {
    ae_predictor *predictor;
    const double *values;
    float codes[ROWS][CODE];
    ae_error error;
} row_by_row;

static void *encode_each_row(void *argument) {
    row_by_row *job = argument;
    for (size_t i = 0; i < ROWS && job->error.status == AE_OK; i++)
        ae_predict(job->predictor, AE_PREDICT_CODES,
                   &(ae_array){job->values + i * COLUMNS, AE_FLOAT64, 1, COLUMNS},
                   &(ae_buffer){job->codes[i], AE_FLOAT32, CODE}, &job->error);
    return NULL;
}

/* Single rows stay on the host, unless an engine is named. */
TESTS(threads_with_a_predictor_each_share_a_model, 2) {
    const char *const *settings = SETTINGS("device.engine", _i ? "fused" : "auto");
    row_by_row *jobs = scratch(3, sizeof *jobs);
    pthread_t threads[2];
    jobs[0].values = jobs[1].values = jobs[2].values = start(20, 50, settings);
    jobs[0].predictor = jobs[2].predictor = predictor;
    API_OK(ae_predictor_create(make_config(NULL, settings), model, &jobs[1].predictor, &error));
    encode_each_row(&jobs[2]);
    for (size_t i = 0; i < AE_COUNT(threads); i++)
        ck_assert_int_eq(pthread_create(&threads[i], NULL, encode_each_row, &jobs[i]), 0);
    for (size_t i = 0; i < AE_COUNT(threads); i++) {
        pthread_join(threads[i], NULL);
        ck_assert_msg(jobs[i].error.status == AE_OK, "%s", jobs[i].error.message);
        ck_assert_mem_eq(jobs[i].codes, jobs[2].codes, sizeof jobs[2].codes);
    }
    ae_predictor_destroy(jobs[1].predictor);
    stop();
}

TEST(a_forked_child_gets_an_error_from_a_predictor_and_can_destroy_it) {
    row_by_row *job = scratch(1, sizeof *job);
    int status;
    job->values = start(20, 50, NULL);
    job->predictor = predictor;
    encode_each_row(job);
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        encode_each_row(job);
        stop();
        _exit(job->error.status == AE_DEVICE && strstr(job->error.message, "after fork") ? 7 : 1);
    }
    ck_assert(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 7);
    API_OK(compare(AE_PREDICT_CODES, (ae_array){job->values, AE_FLOAT64, 1, COLUMNS}));
    stop();
}
