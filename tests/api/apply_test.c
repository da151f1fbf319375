/* The commands that use a model. */
#include <unistd.h>

#include "support.h"

static const double *values_of(const char *path) {
    const loaded_rows *read = load_rows(path, NULL);
    OK(read);
    return read->features;
}

enum { TEST_ROWS = 31, PIXELS = 36, TEST_VALUES = TEST_ROWS * PIXELS };

static double distance(const double *a, const double *b) {
    double sum = 0;
    for (size_t i = 0; i < TEST_VALUES; i++)
        sum += pow((a[i] - b[i]) / 255, 2) / TEST_ROWS;
    return sum;
}

static const char *const CODE_FILES[][4] = {{"linear", "codes.npy", "no", "fused"},
                                            {"logistic", "codes.csv", "no", "clblast"},
                                            {"binary", "codes.tsv", "no", "fused"},
                                            {"binary", "codes.npy", "yes", "fused"}};

TESTS(decoding_the_codes_gives_the_reconstruction_in_the_files_units, AE_COUNT(CODE_FILES)) {
    const char *const *kind = CODE_FILES[_i];
    API_OK(train_crosses("run", 0, NULL, SETTINGS("network.code", kind[0], "network.layers", "40, 11")));
    const double expected = ae_result_number(result, "test_error");
    API_OK(apply(ae_reconstruct, "test.gz", "direct.npy",
                 SETTINGS("device.engine", kind[3], "run.memory", "1K")));
    ck_assert_double_eq_tol(ae_result_number(result, "error"), expected, 1e-5);
    ck_assert_double_eq_tol(distance(values_of("direct.npy"), values_of("test.gz")), expected, 1e-5);
    API_OK(apply(ae_encode, "test.gz", kind[1], SETTINGS("apply.packed", kind[2])));
    ck_assert_uint_eq(load_rows(kind[1], NULL)->schema.features, *kind[2] == 'y' ? 2 : 11);
    API_OK(apply(ae_decode, kind[1], "decoded.csv", NULL));
    ck_assert_double_lt(distance(values_of("decoded.csv"), values_of("direct.npy")), 1e-9);
    API_OK(apply(ae_decode, kind[1], "sheet.png", NULL));
    const double *sheet = load_rows("sheet.png", NULL)->features, *direct = values_of("direct.npy");
    for (size_t i = 0; i < TEST_VALUES; i++)
        ck_assert_double_eq_tol(
            sheet[(i / PIXELS / 6 * 6 + i % PIXELS / 6) * 36 + i / PIXELS % 6 * 6 + i % 6], direct[i], 0.51);
}

TESTS(refining_lowers_the_error_and_its_codes_decode_to_the_same_rows, 3) {
    const char *engine = _i == 1 ? "clblast" : "fused";
    API_OK(train_crosses("run", 0, NULL,
                         SETTINGS("network.code", _i == 1 ? "logistic" : "linear", "network.layers",
                                  _i == 2 ? "6" : "40, 17, 6", "network.biases", _i == 1 ? "zero" : "data")));
    const double plain = ae_result_number(result, "test_error");
    API_OK(apply(ae_reconstruct, "test.gz", "refined.npy",
                 SETTINGS("apply.refine", "yes", "device.engine", engine)));
    ck_assert_double_lt(ae_result_number(result, "error"), 0.97 * plain);
    API_OK(
        apply(ae_encode, "test.gz", "codes.npy", SETTINGS("apply.refine", "yes", "device.engine", engine)));
    API_OK(apply(ae_decode, "codes.npy", "decoded.npy", NULL));
    ck_assert_double_lt(distance(values_of("decoded.npy"), values_of("refined.npy")), 1e-8);
}

TESTS(imputing_beats_the_mean_and_keeps_known_values, 2) {
    API_OK(train_crosses("run", 0, NULL,
                         SETTINGS("network.code", _i ? "binary" : "linear", "network.layers", "40, 9")));
    const double *whole = values_of("test.gz"), *draws = random_values(4, TEST_VALUES, 0, 1);
    double gappy[TEST_VALUES], mean_filled[TEST_VALUES];
    for (size_t i = 0; i < TEST_VALUES; i++) {
        gappy[i] = draws[i] < 0.3 || i < PIXELS ? NAN : whole[i];
        mean_filled[i] = isnan(gappy[i]) ? 255 * 11 / 36.0 : whole[i];
    }
    write_idx("gappy", (ae_tensor){AE_F32, 2, {TEST_ROWS, PIXELS}, NULL}, gappy);
    API_OK(apply(ae_impute, "gappy", "filled.npy", NULL));
    const double *filled = values_of("filled.npy");
    for (size_t i = 0; i < TEST_VALUES; i++)
        ck_assert(isnan(gappy[i]) ? filled[i] >= 0 && filled[i] <= 255 : filled[i] == whole[i]);
    ck_assert_double_eq_tol(filled[7], 255 * 11 / 36.0, 20);
    ck_assert_double_lt(distance(filled, whole), 0.5 * distance(mean_filled, whole));
    if (_i)
        REFUSED(apply(ae_encode, "gappy", "codes.npy", SETTINGS("apply.refine", "yes")) == AE_OK,
                "leave out --refine");
}

/* The second number is twice the first, and the word says its sign. */
static void train_on_a_line(void) {
    const double *values = random_values(1, 300, -1, 1);
    FILE *file = fopen("t.csv", "w");
    fputs("id,=1+1,twice,sign,label\n", file);
    for (size_t i = 0; i < 300; i++)
        fprintf(file, "r%zu,%.4f,%.4f,%s,0\n", i, values[i], 1000 + 2 * values[i],
                values[i] < 0 ? "-minus" : "plus");
    ck_assert_int_eq(fclose(file), 0);
    API_OK(run_init("t.csv", NULL));
    API_OK(run_config("my.ini", "run", 0, NULL, NULL));
}

TEST(a_tables_gaps_are_filled_in_its_own_words_and_nothing_else_changes) {
    double twice;
    train_on_a_line();
    write_text("gaps.csv", "note;sign;twice;=1+1\n\"a;\"\"b\";;999,00;-0,50\n@home;plus;NA;0,60\n");
    API_OK(apply(ae_impute, "gaps.csv", "filled.csv", NULL));
    ck_assert_double_eq(ae_result_number(result, "filled"), 2);
    char *text = read_text("filled.csv");
    MENTIONS(text, "note;sign;twice;'=1+1\n\"a;\"\"b\";'-minus;999,00;-0,50\n'@home;plus;1001,");
    twice = load_rows("filled.csv", SETTINGS("data.ignore", "note, sign, =1+1"))->features[1];
    ck_assert_double_eq_tol(twice, 1001.2, 0.1);
}

TEST(scores_flag_and_explain_anomalies_and_keep_text_as_text) {
    train_on_a_line();
    write_text(
        "new.csv",
        "id,=1+1,twice,sign,label\n=cmd,0.5,1001,plus,0\nb,0.5,1001,other,1\nc,,,,0\nd,40,1001,plus,1\n");
    API_OK(apply(ae_score, "new.csv", "scores.csv", NULL));
    ck_assert(ae_result_number(result, "anomalies") == 2 && ae_result_number(result, "roc_auc") == 1);
    const char *text = read_text("scores.csv");
    MENTIONS(text, "row,error,anomaly,id,cause_1,share_1,");
    MENTIONS(text, ",0,'=cmd,");
    MENTIONS(text, ",1,b,sign,");
    MENTIONS(text, "\n2,,,c,,,,,,,\n");
    MENTIONS(text, ",1,d,'=1+1,");
    API_OK(apply(ae_score, "new.csv", "scores.csv", SETTINGS("apply.threshold", "100")));
    ck_assert_double_eq(ae_result_number(result, "anomalies"), 1);
    API_OK(apply(ae_score, "t.csv", "scores.csv", SETTINGS("apply.quantile", "0.5")));
    ck_assert_double_eq_tol(ae_result_number(result, "anomalies"), 150, 50);
    API_OK(apply(ae_encode, "new.csv", "codes.csv", NULL));
    API_OK(apply(ae_decode, "codes.csv", "decoded.csv", NULL));
    MENTIONS(read_text("decoded.csv"), "id,'=1+1,twice,sign\n'=cmd,0.");
    API_OK(apply(ae_encode, "new.csv", "codes.csv", SETTINGS("data.id", "sign")));
    MENTIONS(read_text("codes.csv"), "\nother,");
}

TEST(a_tables_separator_and_mark_of_utf8_outlast_filling) {
    train_on_a_line();
    write_text("gaps.csv", "\xEF\xBB\xBFsign;twice;=1+1\n;1001.0;0.5\n");
    API_OK(apply(ae_impute, "gaps.csv", "filled.csv", NULL));
    ck_assert_str_eq(read_text("filled.csv"), "\xEF\xBB\xBFsign;twice;'=1+1\nplus;1001.0;0.5\n");
}

/* Six columns follow one number, so a mean in place of any of them is far from the row. */
static void write_fan(const char *path, bool gaps) {
    enum { ROWS = 600, COLUMNS = 6 };
    const double *draws = random_values(2, ROWS, -1, 1),
                 *noise = random_values(3, (size_t)ROWS * COLUMNS, -0.1, 0.1);
    double *values = scratch((size_t)ROWS * COLUMNS, sizeof *values);
    for (size_t i = 0; i < (size_t)ROWS * COLUMNS; i++)
        values[i] = gaps && i % COLUMNS == i / COLUMNS % COLUMNS ? NAN : 5 * draws[i / COLUMNS] + noise[i];
    write_idx(path, (ae_tensor){AE_F32, 2, {ROWS, COLUMNS}, NULL}, values);
}

TESTS(a_gap_makes_no_anomaly_and_the_threshold_keeps_its_share, 2) {
    write_fan("rows", _i);
    write_fan("gappy", true);
    API_OK(run_config(NULL, "run", 0, NULL,
                      SETTINGS("data.train", "rows", "network.layers", "1", "finetune.epochs", "200",
                               "finetune.learning_rate", "0.02")));
    API_OK(apply(ae_score, "gappy", NULL, SETTINGS("apply.quantile", "0.9")));
    ck_assert_double_eq_tol(ae_result_number(result, "anomalies"), 60, _i ? 2 : 30);
}

/* Three rows of the four are anomalies. An area of -1 stands for none. */
static const struct {
    const char *labels, *anomalous;
    double area;
} LABELLINGS[] = {{"0.00\n1.00\n1\n1.0\n", "auto", 1},
                  {"N\nY\nY\nY\n", "auto", 1},
                  {"OK\nFault\nfault\nFAULT\n", "auto", 1},
                  {"1\n-1\n-1\n-1\n", "auto", 0},
                  {"1\n-1\n-1\n-1\n", "-1.0", 1},
                  {"cat\ndog\nowl\nowl\n", "auto", -1},
                  {"cat\ndog\nowl\nowl\n", "Owl", 1},
                  {"cat\ndog\ndog\ndog\n", "owl", -1},
                  {"1\n1\n1\n1\n", "auto", -1}};

TEST(the_anomalous_label_is_named_or_follows_from_the_words) {
    train_on_a_line();
    write_text("new.csv", "=1+1,twice,sign\n0.5,1001,plus\n9,1001,plus\n40,1001,plus\n90,1001,plus\n");
    for (size_t i = 0; i < AE_COUNT(LABELLINGS); i++) {
        write_text("labels", LABELLINGS[i].labels);
        API_OK(apply(ae_score, "new.csv", NULL,
                     SETTINGS("apply.labels", "labels", "apply.anomalous", LABELLINGS[i].anomalous)));
        ck_assert_double_eq(fmax(ae_result_number(result, "roc_auc"), -1), LABELLINGS[i].area);
    }
}

TEST(an_identifier_never_shares_its_name_with_another_column) {
    train_on_a_line();
    write_text("new.csv", "Row,input_row,share_1,code_0,=1+1,twice,sign\na,b,c,d,0.5,1001,plus\n");
    API_OK(apply(ae_score, "new.csv", "out.csv", SETTINGS("data.id", "Row, input_row, share_1")));
    MENTIONS(read_text("out.csv"),
             "row,error,anomaly,input_input_Row,input_row,input_share_1,cause_1,share_1,");
    API_OK(apply(ae_encode, "new.csv", "out.csv", SETTINGS("data.id", "code_0")));
    MENTIONS(read_text("out.csv"), "input_code_0,code_0");
}

TEST(a_refusal_leaves_no_file_and_spoils_none) {
    API_OK(train_crosses("run", 0, NULL, SETTINGS("finetune.epochs", "1")));
    write_text("narrow.csv", "1,5\n4,2\n");
    REFUSED(apply(ae_encode, "narrow.csv", "out.npy", NULL) == AE_OK,
            "has 2 columns, and the model takes 36");
    REFUSED(apply(ae_decode, "narrow.csv", "out.npy", NULL) == AE_OK, "the model takes 6");
    REFUSED(apply(ae_encode, "test.gz", "out.npy", SETTINGS("apply.packed", "yes")) == AE_OK, "binary code");
    write_text("gap.csv", "1,7,3,4,5,0\n1,2,,4,5,6\n");
    REFUSED(apply(ae_decode, "gap.csv", "out.npy", NULL) == AE_OK, "row 1 (from 0) has a gap");
    REFUSED(apply(ae_encode, "test.gz", "out.txt", NULL) == AE_OK, "must end with");
    REFUSED(apply(ae_score, "test.gz", "out.npy", NULL) == AE_OK, "must end with .csv");
    REFUSED(apply(ae_impute, "narrow.csv", "./narrow.csv", NULL) == AE_OK, "is an input");
    REFUSED(apply(ae_score, "test.gz", "run/metrics.csv", NULL) == AE_OK, "part of the model's run");
    REFUSED(apply(ae_score, "test.gz", NULL, SETTINGS("apply.quantile", "0.5", "apply.threshold", "1")) ==
                AE_OK,
            "leave one out");
    REFUSED(apply(ae_index_build, "test.gz", "out.npy", NULL) == AE_OK, "named like data");
    REFUSED(apply(ae_index_build, "test.gz", "out", SETTINGS("apply.refine", "yes")) == AE_OK, "unrefined");
    write_idx("turned", (ae_tensor){AE_U8, 3, {1, 4, 9}, NULL}, scratch(PIXELS, sizeof(double)));
    REFUSED(apply(ae_encode, "turned", "out.npy", NULL) == AE_OK, "height 6, width 6");
    OK(ae_make_folder("album", &error));
    API_OK(apply(ae_reconstruct, "test.gz", "album/a.png", NULL));
    REFUSED(apply(ae_reconstruct, "album", "album/a.png", NULL) == AE_OK, "is an input");
    write_text("out.png", "mine");
    REFUSED(apply(ae_encode, "test.gz", "out.png", NULL) == AE_OK, "not pictures");
    ck_assert_str_eq(read_text("out.png"), "mine");
    ck_assert_int_ne(access("out.npy", F_OK), 0);
}

static ae_status search_with(const char *index_path, const char *data_path, const char *const *settings,
                             const char *path) {
    ae_index *index;
    ae_data *data;
    API_OK(ae_data_open(NULL, data_path, &data, &error));
    ae_status status = ae_index_load(index_path, &index, &error);
    ae_result_destroy(result);
    result = NULL;
    if (status == AE_OK)
        status = ae_search(make_config(NULL, settings), index, data, path, NULL, &result, &error);
    ae_index_destroy(index);
    ae_data_destroy(data);
    return status;
}

static ae_status search(const char *index_path, const char *data_path, const char *neighbours,
                        const char *path) {
    return search_with(index_path, data_path, SETTINGS("apply.neighbours", neighbours), path);
}

TEST(an_index_stands_alone_and_finds_each_row_itself_first) {
    train_on_a_line();
    API_OK(apply(ae_index_build, "t.csv", "rows.index", NULL));
    REFUSED(search("run", "t.csv", "2", NULL) == AE_OK, "no index");
    ck_assert_int_eq(rename("run", "gone"), 0);
    API_OK(search("rows.index", "t.csv", "2", NULL));
    const ae_array *found = ae_result_array(result);
    ck_assert(found->rows == 600 && found->columns == 4 && found->element == AE_FLOAT64);
    const double *cells = (const double *)found->values + 598 * found->columns;
    const double expected[] = {299, 0, 299, 0, 299, 1};
    for (size_t i = 0; i < AE_COUNT(expected); i++)
        ck_assert_double_eq(cells[i], expected[i]);
    API_OK(search("rows.index", "t.csv", "2", "near.csv"));
    MENTIONS(read_text("near.csv"), "query,rank,row,distance,query_id,id\n0,0,0,0,r0,r0\n0,1,");
    MENTIONS(read_text("near.csv"), "\n299,0,299,0,r299,r299\n");
    FILE *file = fopen("rows.index", "r+");
    ck_assert(fseek(file, -3, SEEK_END) == 0 && fputc('x', file) != EOF && fclose(file) == 0);
    REFUSED(search("rows.index", "t.csv", "2", NULL) == AE_OK, "rows.index is damaged");
}

/* No two rows share a label, so a row could only count itself. tests/python/test_search.py has the figures.
 */
TEST(a_labelled_cosine_index_does_not_count_a_row_as_its_own_neighbour) {
    train_on_a_line();
    FILE *labels = fopen("labels.txt", "w");
    for (int row = 0; row < 300; row++)
        fprintf(labels, "%d\n", row);
    ck_assert_int_eq(fclose(labels), 0);
    API_OK(apply(ae_index_build, "t.csv", "rows.index",
                 SETTINGS("apply.metric", "cosine", "apply.labels", "labels.txt")));
    API_OK(search_with("rows.index", "t.csv",
                       SETTINGS("apply.labels", "labels.txt", "apply.neighbours", "299"), NULL));
    ck_assert_double_eq(ae_result_number(result, "labelled"), 300);
    ck_assert_double_eq(ae_result_number(result, "precision"), 0);
    ck_assert_double_eq(ae_result_number(result, "pca_precision"), 0);
    REFUSED(search_with("rows.index", "t.csv", SETTINGS("apply.metric", "euclidean"), NULL) == AE_OK,
            "by cosine distance");
}

TEST(a_version_1_index_opens) {
    API_OK(search(source_path("tests/fixtures/index-v1.safetensors"),
                  source_path("tests/fixtures/flowers.csv"), "100", "near.csv"));
    MENTIONS(read_text("near.csv"), "\n5,0,5,");
    MENTIONS(read_text("near.csv"), "\n5,5,3,");
}
