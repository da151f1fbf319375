/* The calls of a public predictor: rows in memory to the caller's buffer, through plans that it keeps. */
#ifndef AE_INFER_PREDICT_H
#define AE_INFER_PREDICT_H

#include "infer/predictor.h"

/* Makes a predictor whose device is open and has the network. Returns NULL on failure. */
ae_predictor *ae_predictor_new(const ae_config *config, const ae_model *model, ae_error *error);
void ae_predictor_free(ae_predictor *predictor);

/* These are as their public namesakes, and need a predictor from ae_predictor_new. */
size_t ae_prediction_columns(const ae_model *model, ae_prediction prediction);
bool ae_predict_array(ae_predictor *predictor, ae_prediction prediction, const ae_array *rows,
                      const ae_buffer *output, ae_error *error);
bool ae_predict_data_set(ae_predictor *predictor, ae_prediction prediction, const ae_data *data,
                         const ae_buffer *output, ae_error *error);
const char *ae_prediction_notes(const ae_predictor *predictor);

#endif
