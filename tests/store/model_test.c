#include "store/model.h"

#include "support.h"

static const char FIXTURE[] = "tests/fixtures/model-v1.safetensors";

TEST(a_version_1_model_opens_whole_and_saves_the_same_tensors) {
    ae_model *model;
    API_OK(ae_model_load(source_path(FIXTURE), &model, &error));
    ck_assert_str_eq(ae_architecture_describe(&model->shape).text, "4-3-2-3-4");
    ck_assert(model->shape.units[1] == AE_UNITS_BINARY && model->schema.image.width == 2 &&
              model->scale[3] == 1 / 255.0);
    OK(ae_model_save(model, "again", &error) == AE_OK);
    ck_assert(same_tensors("again", source_path(FIXTURE)));
    ae_model_destroy(model);
}

/* The table is in Windows' encoding, with decimal commas, a time, a unit, a marker and pooled values. */
TEST(a_version_2_model_opens_whole_and_reads_its_table_as_it_did) {
    ae_model *model;
    ae_data *data;
    ae_view view;
    API_OK(ae_model_load(source_path("tests/fixtures/version-2/model.safetensors"), &model, &error));
    API_OK(ae_data_open_for(NULL, model, source_path("tests/fixtures/version-2/table.csv"), &data, &error));
    OK(ae_view_open(&view, data, &model->schema, NULL, &error));
    double row[7];
    ck_assert_uint_eq(model->schema.features, AE_COUNT(row));
    ck_assert_uint_eq(ae_subset_row(ae_subset_all(&view), 1, row), 0);
    ck_assert(row[0] == 40.4 && row[1] == 52.99 && isnan(row[2]) && row[4] == 1 && row[6] == 1);
    ck_assert(model->log_unit[1] > 0 && model->schema.columns[0].role == AE_TIME &&
              model->schema.columns[4].pooled_count == 2 && model->schema.columns[5].kind == AE_TWO_VALUES);
    API_OK(ae_model_save(model, "again", &error));
    ck_assert(same_files("again", source_path("tests/fixtures/version-2/model.safetensors")));
    ae_view_close(&view);
    ae_data_destroy(data);
    ae_model_destroy(model);
}

/* The model has a window, a shortcut and masked networks. */
TEST(a_version_3_model_opens_whole_and_scores_and_fills_as_it_did) {
    const char *path = source_path("tests/fixtures/version-3/model.safetensors");
    ae_model *model;
    ae_data *data;
    API_OK(ae_model_load(path, &model, &error));
    API_OK(ae_model_save(model, "again", &error));
    ck_assert(same_files("again", path));
    API_OK(ae_data_open_for(NULL, model, source_path("tests/fixtures/version-3/series.csv"), &data, &error));
    API_OK(ae_score(make_config(NULL, NULL), model, data, "scores.csv", NULL, &result, &error));
    ck_assert_double_eq_tol(ae_result_number(result, "threshold"), 0.7842, 1e-4);
    const double *scores =
        load_rows("scores.csv",
                  SETTINGS("data.ignore", "row, anomaly, cause_1, share_1, cause_2, share_2, day"))
            ->features;
    ck_assert_double_eq_tol(scores[8], 0.03412767, 1e-5);
    ck_assert_double_eq_tol(scores[9], 0.08534554, 1e-4);
    ae_result_destroy(result);
    API_OK(ae_impute(make_config(NULL, NULL), model, data, "filled.csv", NULL, &result, &error));
    MENTIONS(read_text("filled.csv"), "2025-02-10,5.3,shut");
    ae_data_destroy(data);
    ae_model_destroy(model);
}

TESTS(a_version_4_model_opens_whole_and_has_the_error_that_it_had, 3) {
    static const struct {
        const char *model, *rows;
        double error;
    } FILES[] = {
        {"tests/fixtures/version-4/counts-model.safetensors", "tests/fixtures/version-4/rows.csv",
         2.92189306},
        {"tests/fixtures/version-4/top-k-model.safetensors", "tests/fixtures/version-4/rows.csv", 58.5753046},
        {"tests/fixtures/version-4/groups-model.safetensors", "tests/fixtures/version-4/table.csv",
         2.14686454}};
    ae_model *model;
    API_OK(ae_model_load(source_path(FILES[_i].model), &model, &error));
    ck_assert_int_eq(ae_model_version(model), 4);
    API_OK(ae_model_save(model, "again", &error));
    ck_assert(same_files("again", source_path(FILES[_i].model)));
    API_OK(run_eval("again", source_path(FILES[_i].rows)));
    ck_assert_double_eq_tol(ae_result_number(result, "error") / FILES[_i].error, 1, 1e-5);
    ae_model_destroy(model);
}

static bool opens(const char *bytes, size_t size) {
    ae_model *model;
    FILE *file = fopen("model", "wb");
    ck_assert(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
    const bool ok = ae_model_load("model", &model, &error) == AE_OK;
    ae_model_destroy(model);
    return ok;
}

TEST(a_damaged_or_newer_model_is_refused_by_name) {
    size_t size;
    char *bytes = ae_read_file(source_path(FIXTURE), INT_MAX, &size, &error);
    for (size_t i = 0; i < size; i++) {
        REFUSED(opens(bytes, i), "model ");
        bytes[i] ^= 1;
        if (!opens(bytes, size))
            REFUSED(false, "model ");
        bytes[i] ^= 1;
    }
    REFUSED(opens(bytes, size + 1), "belong to no tensor");
    memcpy(bytes + size - sizeof(float), &(float){NAN}, sizeof(float));
    REFUSED(opens(bytes, size), "not finite");
    strstr(bytes + 8, "logistic")[0] = 'L';
    REFUSED(opens(bytes, size), "an activation that this aetrain does not know");
    strstr(bytes + 8, "version\":\"1")[10] = '9';
    REFUSED(opens(bytes, size), "format version 9");
    free(bytes);
}

TEST(a_changed_weight_or_category_is_noticed) {
    ae_model *model;
    size_t size;
    API_OK(ae_model_load(source_path("tests/fixtures/table-model-v1.safetensors"), &model, &error));
    OK(ae_model_save(model, "saved", &error) == AE_OK);
    char *bytes = ae_read_file("saved", INT_MAX, &size, &error),
         *places[] = {bytes + size - 4, strstr(bytes + 8, "blue")};
    OK(opens(bytes, size));
    for (size_t i = 0; i < AE_COUNT(places); i++) {
        *places[i] ^= 1;
        REFUSED(opens(bytes, size), "checksum");
        *places[i] ^= 1;
    }
    free(bytes);
    ae_model_destroy(model);
}
