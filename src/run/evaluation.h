/* Measures a finished network and the PCA baseline, for the summary and the report. */
#ifndef AE_RUN_EVALUATION_H
#define AE_RUN_EVALUATION_H

#include "model/network.h"
#include "report/contents.h"
#include "run/inputs.h"

/* `evaluation` starts zeroed, or as calibrating has left it. Clear it even if this fails. */
bool ae_evaluation_measure(ae_evaluation *evaluation, const ae_network *network, const ae_model *model,
                           const ae_inputs *inputs, ae_error *error);
void ae_evaluation_clear(ae_evaluation *evaluation);

/* Stores the quantiles of the row errors and the moments of the codes in the model, unless it is a
 * classifier. If that measures a set's error too, `evaluation` gets it, unless it is NULL. */
bool ae_model_calibrate(ae_model *model, const ae_network *network, const ae_inputs *inputs,
                        ae_evaluation *evaluation, ae_error *error);

#endif
