#include "support.h"

enum { ROWS = 150, CLASSES = 3 };

/* Three clusters. Every tenth row has no label, and each label has two spellings. */
static void write_clusters(const char *path, uint64_t seed) {
    static const char *const LABELS[CLASSES][2] = {{"10", "10.0"}, {"9", "9"}, {"<b>=Oak", "<B>=OAK"}};
    const double *noise = random_values(seed, (size_t)2 * ROWS, -0.3, 0.3);
    FILE *file = fopen(path, "w");
    fputs("id,x,y,kind\n", file);
    for (size_t i = 0; i < ROWS; i++)
        fprintf(file, "r%zu,%f,%f,%s\n", i, (double)(i % CLASSES) + noise[2 * i],
                (i % CLASSES == 1) + noise[2 * i + 1], i % 10 == 9 ? "" : LABELS[i % CLASSES][i >= ROWS / 2]);
    fclose(file);
}

static ae_status train(const char *folder, unsigned flags, const ae_listener *listener,
                       const char *const *settings) {
    write_clusters("train.csv", 1);
    write_clusters("test.csv", 2);
    write_text(
        "my.ini",
        "[data]\ntrain = train.csv\ntest = test.csv\nid = id\nlabel = kind\n[network]\nlayers = 12, 8\n"
        "code = logistic\nclassifier = yes\n[finetune]\nepochs = 60\nbatch_size = 16\nlearning_rate = "
        "0.05\n");
    return run_config("my.ini", folder, flags, listener, settings);
}

TESTS(a_classifier_learns_labels_however_they_are_spelt, 3) {
    API_OK(train(
        "run", 0, NULL,
        _i == 2 ? SETTINGS("finetune.optimizer", "cg", "finetune.learning_rate", "0.003",
                           "finetune.batch_size", "150")
                : SETTINGS("device.engine", _i ? "clblast" : "fused", "run.memory", _i ? "1K" : "auto")));
    ck_assert_double_eq(ae_result_number(result, "classes"), CLASSES);
    ck_assert_double_eq(ae_result_number(result, "test_error"), 0);
    MENTIONS(read_text("run/report.html"), "<th>9<th>10<th>&#60;b&#62;=Oak<th>wrong");
    API_OK(apply(ae_classify, "test.csv", "out.csv", NULL));
    ck_assert(ae_result_number(result, "labelled") == 135 && ae_result_number(result, "wrong") == 0);
    MENTIONS(read_text("out.csv"), "row,label,probability,id,p_9,p_10,p_<b>=Oak\n0,10,");
    API_OK(apply(ae_classify, "test.csv", NULL, NULL));
    const double *chances = ae_result_array(result)->values;
    for (size_t row = 0; row < ROWS; row++, chances += CLASSES) {
        ck_assert_double_eq_tol(chances[0] + chances[1] + chances[2], 1, 1e-5);
        ck_assert_double_gt(chances[((size_t[]){1, 0, 2})[row % CLASSES]], 0.5);
    }
}

TEST(a_label_that_training_never_saw_counts_as_wrong) {
    write_text("odd.csv", "id,x,y,kind\na,0,0,10\nb,0,0,elm\nc,1,1,10\nd,1,1,\ne,1,1,9\n");
    API_OK(train("run", 0, NULL, SETTINGS("data.test", "odd.csv")));
    ck_assert_double_eq(ae_result_number(result, "test_error"), 0.5);
    MENTIONS(read_text("run/report.html"), "(other)");
    API_OK(apply(ae_classify, "odd.csv", "out.csv", NULL));
    ck_assert_double_eq(ae_result_number(result, "error"), 0.5);
    REFUSED(train("more", 0, NULL, SETTINGS("network.start", "run", "data.train", "odd.csv")) == AE_OK,
            "row 1 (from 0) is no class");
}

TEST(a_classifier_can_start_from_an_autoencoder_and_has_codes_but_no_decoder) {
    API_OK(train("run", 0, NULL, SETTINGS("network.classifier", "no")));
    REFUSED(apply(ae_classify, "test.csv", "out.csv", NULL) == AE_OK, "is no classifier");
    ck_assert_int_eq(rename("run", "autoencoder"), 0);
    API_OK(train("run", 0, NULL, SETTINGS("network.start", "autoencoder")));
    ck_assert_double_eq(ae_result_number(result, "test_error"), 0);
    API_OK(apply(ae_encode, "test.csv", NULL, NULL));
    ck_assert_uint_eq(ae_result_array(result)->columns, 8);
    ae_application *const decoders[] = {ae_decode, ae_reconstruct, ae_impute, ae_score};
    for (size_t i = 0; i < AE_COUNT(decoders); i++)
        REFUSED(apply(decoders[i], "test.csv", "out.csv", NULL) == AE_OK, "has no decoder");
    REFUSED(run_eval("run", "test.csv") == AE_OK, "has no decoder");
    REFUSED(apply(ae_encode, "test.csv", "out.csv", SETTINGS("apply.refine", "yes")) == AE_OK, "--refine");
}

TEST(missing_labels_are_refused_by_name) {
    REFUSED(train("run", 0, NULL, SETTINGS("data.label", "", "data.ignore", "kind")) == AE_OK,
            "data.train_labels");
    write_text("one.csv", "id,x,y,kind\na,0,0,elm\nb,1,2,ELM\n");
    REFUSED(train("run", 0, NULL, SETTINGS("data.train", "one.csv")) == AE_OK, "fewer than two classes");
}

static int cancel_often(const ae_event *event, void *events) {
    return !event->text && ++*(int *)events % 13 == 0;
}

TEST(a_classifier_resumes_to_the_same_bytes_but_not_with_other_labels) {
    const char *const *settings =
        SETTINGS("run.memory", "1K", "finetune.dropout", "0.2", "data.validation", "0.2");
    API_OK(train("whole", 0, NULL, settings));
    int events = 0;
    ae_status status;
    while ((status = train("run", AE_TRAIN_RESUME, &(ae_listener){cancel_often, &events}, settings)) ==
           AE_CANCELLED)
        continue;
    API_OK(status);
    ck_assert(events > 100 && same_tensors("whole", "run"));
    char *text = read_text("train.csv");
    strstr(text, ",9\n")[1] = ' ';
    write_text("train.csv", text);
    REFUSED(run_config("my.ini", "run", AE_TRAIN_RESUME, NULL, settings) == AE_OK, "or their labels");
}

TEST(a_classifier_of_format_1_still_gives_its_answers) {
    ae_model *model;
    ae_data *data;
    write_clusters("test.csv", 2);
    API_OK(ae_model_load(source_path("tests/fixtures/classifier-v1.safetensors"), &model, &error));
    API_OK(ae_data_open(NULL, "test.csv", &data, &error));
    API_OK(ae_classify(make_config(NULL, NULL), model, data, NULL, NULL, &result, &error));
    ck_assert(ae_result_number(result, "labelled") == 135 && ae_result_number(result, "wrong") == 0);
    ck_assert_uint_eq(ae_model_rbms(model), 2);
    ae_data_destroy(data);
    ae_model_destroy(model);
}

/* Each is a file of labels for four rows, and then their classes, or what the refusal says. */
static const char *const LABEL_FILES[][2] = {
    {"x\ny\nx\ny\n\n", "0101"},
    {"kind\nx\n\"\"\n\"\"\ny\n", "0--1"},
    {"x\n\n\ny\n", "0--1"},
    {"kind\r\n\r\nx\r\ny\r\n\r\n", "-01-"},
    {"kind\n\nx\n\ny\n\nx\n\ny\n", "0101"},
    {",kind\n7,x\n3,\n9,y\n1,x\n", "0-10"},
    {"A\na\n1.1\n1.10\n", "2301"},
    {"0.000e+00\n1.0\n0\n1\n", "0101"},
    {"kind\nx\n\"\"\nx\ny\n", "is ambiguous"},
    {"kind\nx\ny\nx\n\"\"\n", "is ambiguous"},
    {"id,kind\nd,x\nb,y\nc,x\na,y\n", "does not count the rows"},
};

TEST(labels_from_a_file_stay_with_their_rows_or_are_refused) {
    write_text("rows.csv", "1,2\n3,4\n5,6\n7,9\n");
    for (size_t i = 0; i < AE_COUNT(LABEL_FILES); i++) {
        write_text("labels.csv", LABEL_FILES[i][0]);
        const loaded_rows *read =
            load_rows("rows.csv", SETTINGS("data.train_labels", "labels.csv", "network.classifier", "yes"));
        char found[5] = "";
        for (size_t row = 0; read && row < 4; row++) {
            const uint32_t number = ((const uint32_t *)read->inputs.classes[AE_TRAINING].bytes)[row];
            found[row] = "0123-"[number == AE_NO_CLASS ? 4 : number];
        }
        MENTIONS(read ? found : error.message, LABEL_FILES[i][1]);
    }
}

TEST(a_label_that_the_starting_model_learnt_is_refused) {
    API_OK(train("first", 0, NULL,
                 SETTINGS("network.classifier", "no", "data.label", "", "data.categories", "kind")));
    REFUSED(train("run", 0, NULL, SETTINGS("network.start", "first")) == AE_OK, "column 'kind' as an input");
}
