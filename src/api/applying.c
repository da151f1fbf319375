/* The public functions that apply a model. Each makes a predictor for its one call. */
#include "base/locale.h"
#include "infer/build_index.h"
#include "infer/calibrate.h"
#include "infer/classify.h"
#include "infer/evaluate.h"
#include "infer/impute.h"
#include "infer/likelihood.h"
#include "infer/sample.h"
#include "infer/score.h"
#include "infer/transform.h"

static ae_status apply(ae_inference *inference, const ae_model *model, ae_request request, ae_result **result,
                       ae_error *error) {
    AE_USE_PLAIN_LOCALE;
    ae_predictor predictor;
    *result = NULL;
    ae_predictor_init(&predictor, request.config, model);
    const bool ok = inference(&predictor, &request, result, error);
    ae_predictor_close(&predictor, request.listener);
    return ae_status_of(ok, error);
}

ae_status ae_evaluate(const ae_config *config, const ae_model *model, const ae_data *data,
                      const ae_listener *listener, ae_result **result, ae_error *error) {
    return apply(ae_evaluate_rows, model, (ae_request){config, data, NULL, listener}, result, error);
}

ae_status ae_encode(const ae_config *config, const ae_model *model, const ae_data *data, const char *path,
                    const ae_listener *listener, ae_result **result, ae_error *error) {
    return apply(ae_encode_rows, model, (ae_request){config, data, path, listener}, result, error);
}

ae_status ae_decode(const ae_config *config, const ae_model *model, const ae_data *data, const char *path,
                    const ae_listener *listener, ae_result **result, ae_error *error) {
    return apply(ae_decode_rows, model, (ae_request){config, data, path, listener}, result, error);
}

ae_status ae_reconstruct(const ae_config *config, const ae_model *model, const ae_data *data,
                         const char *path, const ae_listener *listener, ae_result **result, ae_error *error) {
    return apply(ae_reconstruct_rows, model, (ae_request){config, data, path, listener}, result, error);
}

ae_status ae_impute(const ae_config *config, const ae_model *model, const ae_data *data, const char *path,
                    const ae_listener *listener, ae_result **result, ae_error *error) {
    return apply(ae_impute_rows, model, (ae_request){config, data, path, listener}, result, error);
}

ae_status ae_score(const ae_config *config, const ae_model *model, const ae_data *data, const char *path,
                   const ae_listener *listener, ae_result **result, ae_error *error) {
    return apply(ae_score_rows, model, (ae_request){config, data, path, listener}, result, error);
}

ae_status ae_classify(const ae_config *config, const ae_model *model, const ae_data *data, const char *path,
                      const ae_listener *listener, ae_result **result, ae_error *error) {
    return apply(ae_classify_rows, model, (ae_request){config, data, path, listener}, result, error);
}

ae_status ae_likelihood(const ae_config *config, const ae_model *model, const ae_data *data, const char *path,
                        const ae_listener *listener, ae_result **result, ae_error *error) {
    return apply(ae_measure_likelihood, model, (ae_request){config, data, path, listener}, result, error);
}

ae_status ae_sample(const ae_config *config, const ae_model *model, const char *path,
                    const ae_listener *listener, ae_result **result, ae_error *error) {
    return apply(ae_sample_rows, model, (ae_request){config, NULL, path, listener}, result, error);
}

ae_status ae_index_build(const ae_config *config, const ae_model *model, const ae_data *data,
                         const char *path, const ae_listener *listener, ae_result **result, ae_error *error) {
    return apply(ae_index_rows, model, (ae_request){config, data, path, listener}, result, error);
}

ae_status ae_calibrate(const ae_config *config, const ae_model *model, const ae_data *data, const char *path,
                       const ae_listener *listener, ae_result **result, ae_error *error) {
    return apply(ae_calibrate_model, model, (ae_request){config, data, path, listener}, result, error);
}
