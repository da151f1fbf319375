/* The public functions of a predictor that the caller keeps. */
#include "base/locale.h"
#include "infer/predict.h"

ae_status ae_predictor_create(const ae_config *config, const ae_model *model, ae_predictor **predictor,
                              ae_error *error) {
    AE_USE_PLAIN_LOCALE;
    *predictor = ae_predictor_new(config, model, error);
    return ae_status_of(*predictor != NULL, error);
}

void ae_predictor_destroy(ae_predictor *predictor) {
    ae_predictor_free(predictor);
}

size_t ae_predictor_columns(const ae_predictor *predictor, ae_prediction prediction) {
    return ae_prediction_columns(predictor->model, prediction);
}

ae_status ae_predict(ae_predictor *predictor, ae_prediction prediction, const ae_array *rows,
                     const ae_buffer *output, ae_error *error) {
    AE_USE_PLAIN_LOCALE;
    return ae_status_of(ae_predict_array(predictor, prediction, rows, output, error), error);
}

ae_status ae_predict_data(ae_predictor *predictor, ae_prediction prediction, const ae_data *data,
                          const ae_buffer *output, ae_error *error) {
    AE_USE_PLAIN_LOCALE;
    return ae_status_of(ae_predict_data_set(predictor, prediction, data, output, error), error);
}

const char *ae_predictor_notes(const ae_predictor *predictor) {
    return ae_prediction_notes(predictor);
}
