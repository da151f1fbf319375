/* A calibration is what training measured for later use: how large errors usually are, and where codes
 * usually lie. */
#ifndef AE_STORE_CALIBRATION_H
#define AE_STORE_CALIBRATION_H

#include <jansson.h>

#include "base/error.h"

enum { AE_QUANTILE_STEPS = 1000 };
#define AE_USUAL_QUANTILE 0.99

/* Zeroed means "none". Both are of the validation rows, or of the training rows if there were none. */
typedef struct {
    double *quantiles; /* of the row errors, at 0, 0.001 and so on to 1 */
    double *code;      /* each unit's mean, and then each one's standard deviation */
} ae_calibration;

/* Makes both arrays, zeroed. */
bool ae_calibration_create(ae_calibration *calibration, size_t code_width, ae_error *error);
void ae_calibration_clear(ae_calibration *calibration);

/* Fills in the quantiles. It sorts the errors, and leaves out those that are NaN. */
void ae_calibration_set_errors(ae_calibration *calibration, float *errors, size_t count);
double ae_calibration_quantile(const ae_calibration *calibration, double share);

/* These convert to and from a model's JSON schema, which need not have a calibration. They return false if
 * that is damaged, or memory ran out. */
bool ae_calibration_to_json(const ae_calibration *calibration, size_t code_width, json_t *object);
bool ae_calibration_from_json(const json_t *object, size_t code_width, ae_calibration *calibration,
                              ae_error *error);

#endif
