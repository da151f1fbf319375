/* Tables from `init` to `eval`. */
#include "support.h"

/* Rows near a plane, so that there is something to learn. */
static double *plane(size_t rows, size_t columns) {
    double *values = random_values(1, rows * columns, -0.05, 0.05);
    const double *places = random_values(2, 2 * rows, -1, 1), *axes = random_values(3, 2 * columns, -1, 1);
    for (size_t i = 0; i < rows * columns; i++)
        values[i] += places[i / columns * 2] * axes[i % columns] +
                     places[i / columns * 2 + 1] * axes[columns + i % columns];
    return values;
}

static void write_csv(const char *path, const char *header, const double *values, size_t rows,
                      size_t columns) {
    FILE *file = fopen(path, "w");
    fputs(header, file);
    for (size_t i = 0; i < rows * columns; i++)
        fprintf(file, "%.17g%c", values[i], (i + 1) % columns ? ',' : '\n');
    ck_assert_int_eq(fclose(file), 0);
}

#define BRIEFLY SETTINGS("pretrain.epochs", "3", "finetune.epochs", "6")

TESTS(hard_data_trains_to_a_finite_error_with_the_proposed_config, 5) {
    const size_t rows = (size_t[]){200, 400, 13, 40, 1}[_i], columns = (size_t[]){10, 50, 6, 20000, 3}[_i];
    double *values = plane(rows, columns);
    for (size_t i = 0; i < rows * columns; i++)
        values[i] *= _i == 0 ? pow(10, (double)(i % columns) - 4) : _i != 1 || i % 101 == 0;
    write_csv("t.csv", "", values, rows, columns);
    API_OK(run_init("t.csv", NULL));
    API_OK(run_config("my.ini", "run", 0, NULL, _i == 3 ? BRIEFLY : NULL));
    ck_assert_double_lt(ae_result_number(result, "train_error"), (_i == 3 ? 1.1 : 0.9) * (double)columns);
    ck_assert(rows == 1 || isfinite(ae_result_number(result, "validation_error")));
}

TESTS(the_files_format_and_type_change_no_tensor, 2) {
    enum { ROWS = 30, COLUMNS = 5, COUNT = ROWS * COLUMNS };
    double *values = plane(ROWS, COLUMNS);
    unsigned char bytes[COUNT];
    float across[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        values[i] = bytes[i] = (unsigned char)(120 + 55 * values[i]);
        across[i % COLUMNS * ROWS + i / COLUMNS] = bytes[i];
    }
    write_csv("0", "a,b,c,d,e\n", values, ROWS, COLUMNS);
    write_csv("1", "", values, ROWS, COLUMNS);
    write_npy("2", "{'descr': '|u1', 'fortran_order': False, 'shape': (30, 5)}", bytes, sizeof bytes);
    write_npy("3", "{'descr': '<f4', 'fortran_order': True, 'shape': (30, 5, 1)}", across, sizeof across);
    write_idx("4", (ae_tensor){AE_I16, 2, {ROWS, COLUMNS}, NULL}, values);
    for (char name[] = "0"; *name < '5'; ++*name) {
        API_OK(run_init(name, _i ? SETTINGS("data.scale", "minmax") : NULL));
        API_OK(run_config("my.ini", *name == '0' ? "first" : "other", AE_TRAIN_FORCE, NULL, BRIEFLY));
        ck_assert_msg(*name == '0' || same_tensors("first", "other"), "file %s", name);
    }
}

static void write_orders(const char *path) {
    FILE *file = fopen(path, "w");
    const double *values = plane(60, 2);
    fputs(",order id,When,\"note, free\",blank,<b>size</b>,weight,colour,Label\n", file);
    for (size_t i = 0; i < 60; i++)
        fprintf(file, "%zu,<i>%zu,2024-01-%02zu,text %zu,,%.3f,%.3f,%s,%zu\n", i, 7 * i, 1 + i % 3, i,
                values[2 * i], 100 * values[2 * i + 1], values[2 * i] > 0 ? "<red>" : "blue", i % 2);
    ck_assert_int_eq(fclose(file), 0);
}

TEST(init_sets_columns_aside_and_says_so) {
    write_orders("t.csv");
    API_OK(run_init("t.csv", SETTINGS("finetune.epochs", "7")));
    MENTIONS(ae_result_text(result), "time        first 2024-01-01, last 2024-01-03     0  it holds dates");
    MENTIONS(ae_result_text(result), "colour       category    <red>, blue");
    const char *config = read_text("my.ini");
    MENTIONS(config, "train = t.csv\n");
    MENTIONS(config, "id = 0, order id\nlabel = Label\ntime = When\nwindow = 1 ");
    MENTIONS(config, "\nignore = 3, blank\n");
    MENTIONS(config, "epochs = 7\n");
    REFUSED(ae_init(make_config(NULL, NULL), "t.csv", "my.ini", 0, NULL, &(ae_result *){NULL}, &error) ==
                AE_OK,
            "--force");
    REFUSED(ae_init(make_config(NULL, NULL), "t.csv", "./t.csv", AE_INIT_FORCE, NULL, &(ae_result *){NULL},
                    &error) == AE_OK,
            "is the data");
}

TEST(a_data_frames_index_is_not_confused_with_its_column_named_0) {
    write_text("t.csv", ",0,1\n0,1.5,2.5\n1,3.5,1.5\n2,0.5,4.5\n");
    API_OK(run_init("t.csv", NULL));
    API_OK(run_config("my.ini", "run", 0, NULL, BRIEFLY));
    MENTIONS(ae_result_json(result), "\"network\": \"2-");
}

TEST(the_report_shows_each_columns_error_and_keeps_text_as_text) {
    write_orders("t.csv");
    API_OK(run_init("t.csv", NULL));
    API_OK(run_config("my.ini", "run", 0, NULL, BRIEFLY));
    const char *page = read_text("run/report.html");
    MENTIONS(page, "Error of each column");
    MENTIONS(page, "<span class='key dot g1'>1</span>");
    MENTIONS(page, "<h2>Neighbours");
    MENTIONS(page, "<th>&#60;b&#62;size");
    MENTIONS(page, "<td>&#60;i&#62;");
    MENTIONS(page, "&#60;red&#62; &rarr; ");
    ck_assert(!strstr(page, "<i>") && !strstr(page, "<red>"));
}

/* The model's features are size, weight, and then "<red>" and "blue". */
static double expected_error(const ae_model *model, const double *features) {
    double units[2][64], error_sum = 0, *x = units[0], *y = units[1];
    for (size_t j = 0; j < 4; j++)
        x[j] = ((isnan(features[j]) ? model->mean[j] : features[j]) - model->offset[j]) * model->scale[j];
    for (size_t l = 0; l < model->shape.layers; l++, x = units[l % 2], y = units[1 - l % 2]) {
        const float *weights = ae_bundle_find(&model->tensors, "layers.%zu.weight", l)->data,
                    *biases = ae_bundle_find(&model->tensors, "layers.%zu.bias", l)->data;
        for (size_t j = 0; j < model->shape.widths[l + 1]; j++) {
            y[j] = biases[j];
            for (size_t i = 0; i < model->shape.widths[l]; i++)
                y[j] += weights[j * model->shape.widths[l] + i] * x[i];
            y[j] = model->shape.units[l] == AE_UNITS_LINEAR ? y[j] : 1 / (1 + exp(-y[j]));
        }
    }
    for (size_t j = 0; j < 4; j++)
        error_sum +=
            isnan(features[j]) ? 0 : pow(x[j] - (features[j] - model->offset[j]) * model->scale[j], 2);
    return error_sum;
}

TEST(gaps_unseen_categories_and_outliers_count_as_documented) {
    ae_model *model;
    write_orders("t.csv");
    API_OK(run_init("t.csv", SETTINGS("data.scale", "minmax", "network.input", "logistic")));
    API_OK(run_config("my.ini", "run", 0, NULL, BRIEFLY));
    API_OK(ae_model_load("run", &model, &error));
    write_text("later.csv", "colour,weight,<b>size</b>\nblue,NA,0.5\n,9000,0.25\nNA,NA,NA\ngreen,3,0\n");
    API_OK(run_eval("run", "later.csv"));
    const double expected = (expected_error(model, (double[]){0.5, NAN, 0, 1}) * 3 / 2 +
                             expected_error(model, (double[]){0.25, 9000, NAN, NAN}) * 3 / 2 +
                             expected_error(model, (double[]){0, 3, 0, 0}) + 1) /
                            3;
    ck_assert_double_eq_tol(ae_result_number(result, "error") / expected, 1, 1e-6);
    ck_assert_double_eq(ae_result_number(result, "rows"), 3);
    write_text("later.csv", "colour,weight,<b>size</b>\nblue,NA,0.5\n");
    API_OK(run_eval("run", "later.csv"));
    ck_assert_double_eq_tol(ae_result_number(result, "error"),
                            expected_error(model, (double[]){0.5, NAN, 0, 1}) * 3 / 2, 1e-5);
    write_text("later.csv", "colour,weight,<b>size</b>\nblue,1e300,0.5\n");
    API_OK(run_eval("run", "later.csv"));
    ck_assert_double_eq_tol(ae_result_number(result, "error") / 1e24, 1, 1e-6);
    ae_model_destroy(model);
}

TEST(rows_with_gaps_train_about_as_well_as_whole_ones) {
    double *values = plane(400, 12);
    write_csv("whole.csv", "", values, 400, 12);
    for (size_t i = 0; i < 4800; i += 7)
        values[i] = NAN;
    write_csv("gappy.csv", "", values, 400, 12);
    API_OK(run_init("gappy.csv", NULL));
    API_OK(run_config("my.ini", "run", 0, NULL, SETTINGS("finetune.epochs", "200")));
    ck_assert_double_lt(ae_result_number(result, "validation_error"),
                        ae_result_number(result, "pca_validation_error"));
    API_OK(run_eval("run", "whole.csv"));
    ck_assert_double_lt(ae_result_number(result, "error"), 0.1 * 12);
}

TESTS(the_memory_budget_changes_no_byte, 6) {
    double *values = plane(2100, 9);
    for (size_t i = 0; i < 18900; i++)
        values[i] = _i % 3 == 0 ? floor(120 + 55 * values[i]) : _i % 3 == 1 && i % 11 == 0 ? NAN : values[i];
    write_csv("t.csv", "", values, 2100, 9);
    API_OK(run_init("t.csv", SETTINGS("device.engine", _i < 3 ? "fused" : "clblast", "pretrain.epochs", "2",
                                      "finetune.epochs", "2", "masked.epochs", "2")));
    API_OK(run_config("my.ini", "held", 0, NULL, NULL));
    const double baseline = ae_result_number(result, "pca_validation_error"),
                 own = ae_result_number(result, "train_error");
    for (const char *const *budget = SETTINGS("1K", "600K"); *budget; budget++) {
        API_OK(run_config("my.ini", "streamed", AE_TRAIN_FORCE, NULL, SETTINGS("run.memory", *budget)));
        ck_assert(same_files("held/" AE_MODEL_FILE, "streamed/" AE_MODEL_FILE));
        ck_assert(ae_result_number(result, "pca_validation_error") == baseline &&
                  ae_result_number(result, "train_error") == own);
    }
}
