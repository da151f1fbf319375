/* Measuring where a network's codes lie. */
#ifndef AE_ANALYSIS_CALIBRATE_H
#define AE_ANALYSIS_CALIBRATE_H

#include "model/pass.h"

/* Fills `moments`, which starts zeroed, with the mean of each of a span's outputs, and then the standard
 * deviations. */
bool ae_span_moments(ae_layer_span span, const ae_rows *rows, double *moments, ae_error *error);

#endif
