/* One predictor serving several calls. */
#include "infer/predictor.h"

#include "infer/likelihood.h"
#include "infer/score.h"
#include "infer/transform.h"
#include "support.h"

static const char *const FILES[] = {"train.idx", "test.gz"};

static void serve(ae_inference *inference, ae_predictor *predictor, const char *data_path,
                  const char *const *settings) {
    ae_config *config = ae_config_copy(predictor->config, &error);
    ae_data *data;
    ae_result *own = NULL;
    OK(config);
    for (; settings && *settings; settings += 2)
        API_OK(ae_config_set(config, settings[0], settings[1], &error));
    API_OK(ae_data_open(NULL, data_path, &data, &error));
    OK(inference(predictor, &(ae_request){config, data, "shared.csv", NULL}, &own, &error));
    ae_result_destroy(own);
    ae_data_destroy(data);
    ae_config_destroy(config);
}

/* The predictor gets a config of its own, because each public call here replaces the suite's. */
static void open_predictor(ae_predictor *predictor, ae_config **config, ae_model **model) {
    API_OK(train_crosses("run", 0, NULL, SETTINGS("finetune.epochs", "2")));
    API_OK(ae_model_load("run", model, &error));
    OK(*config = ae_config_copy(make_config(NULL, NULL), &error));
    ae_predictor_init(predictor, *config, *model);
}

TEST(one_predictor_serves_two_data_sets_with_the_results_of_separate_calls) {
    const struct {
        ae_inference *shared;
        ae_application *separate;
        const char *const *settings;
    } calls[] = {
        {ae_encode_rows, ae_encode, NULL},
        {ae_measure_likelihood, ae_likelihood, SETTINGS("apply.partition", "none")},
        {ae_score_rows, ae_score, NULL},
        {ae_measure_likelihood, ae_likelihood, SETTINGS("apply.partition", "none", "apply.rbm", "1")},
        {ae_reconstruct_rows, ae_reconstruct, NULL}};
    ae_predictor predictor;
    ae_config *config;
    ae_model *model;
    open_predictor(&predictor, &config, &model);
    for (size_t i = 0; i < AE_COUNT(calls); i++)
        for (size_t j = 0; j < AE_COUNT(FILES); j++) {
            serve(calls[i].shared, &predictor, FILES[j], calls[i].settings);
            API_OK(apply(calls[i].separate, FILES[j], "separate.csv", calls[i].settings));
            ck_assert_msg(same_files("shared.csv", "separate.csv"), "call %zu on %s", i, FILES[j]);
        }
    ae_predictor_close(&predictor, NULL);
    ae_model_destroy(model);
    ae_config_destroy(config);
}

TEST(weights_are_uploaded_once_and_only_when_a_call_needs_them) {
    ae_predictor predictor;
    ae_config *config;
    ae_model *model;
    open_predictor(&predictor, &config, &model);
    serve(ae_measure_likelihood, &predictor, "test.gz", SETTINGS("apply.partition", "none"));
    ck_assert(!predictor.has_network && predictor.uploaded_rbms == 1);
    serve(ae_encode_rows, &predictor, "test.gz", NULL);
    ck_assert_int_eq(rename("shared.csv", "first.csv"), 0);
    /* A second upload would bring these zeros to the device. */
    const ae_tensor *weights = ae_bundle_find(&model->tensors, "layers.0.weight");
    memset(weights->data, 0, ae_tensor_bytes(weights));
    serve(ae_encode_rows, &predictor, "test.gz", NULL);
    ck_assert(same_files("first.csv", "shared.csv"));
    ae_predictor_close(&predictor, NULL);
    ae_model_destroy(model);
    ae_config_destroy(config);
}
