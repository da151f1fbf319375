/* A calibration is what training measured for later use: how large errors usually are, and where codes
 * usually lie. */
#ifndef AE_STORE_CALIBRATION_H
#define AE_STORE_CALIBRATION_H

#include <jansson.h>

#include "base/error.h"

enum { AE_QUANTILE_STEPS = 1000 };
#define AE_USUAL_QUANTILE 0.99

/* Zeroed means "none". The errors and the codes are those of the validation rows, or of the training rows if
 * there were none. The scores are those of the rows that masked networks held out. */
typedef struct {
    double *quantiles;             /* of the row errors, at 0, 0.001 and so on to 1 */
    double *code;                  /* each unit's mean, and then each one's standard deviation */
    double *score_quantiles;       /* NULL without masked networks */
    size_t error_rows, score_rows; /* how many each is of, or 0 if that is unknown */
    double share;                  /* the quantile that the scores' threshold goes by, if `has_share` */
    bool has_share;
    bool is_recalibrated; /* the thresholds are from other rows than the run's */
} ae_calibration;

static inline double ae_calibration_share(const ae_calibration *calibration) {
    return calibration->has_share ? calibration->share : AE_USUAL_QUANTILE;
}

/* Makes the first two arrays, zeroed. */
bool ae_calibration_create(ae_calibration *calibration, size_t code_width, ae_error *error);
void ae_calibration_clear(ae_calibration *calibration);

/* These fill in the quantiles. They sort the values, and leave out those that are NaN. */
void ae_calibration_set_errors(ae_calibration *calibration, float *errors, size_t count);
bool ae_calibration_set_scores(ae_calibration *calibration, float *scores, size_t count, ae_error *error);

/* Does the same for AE_QUANTILE_STEPS + 1 quantiles of anything. Returns how many values are known. */
size_t ae_find_quantiles(float *values, size_t count, double *quantiles);

/* Of the errors. */
double ae_calibration_quantile(const ae_calibration *calibration, double share);

/* The score that this share of new, ordinary rows should not be above. Rows that tie with it are below it. */
double ae_score_threshold(const ae_calibration *calibration, double share);

/* A score that is above all such thresholds. */
double ae_score_of_unseen(const ae_calibration *calibration);

/* These convert to and from a model's JSON schema, which need not have a calibration. They return false if
 * that is damaged, or memory ran out. */
bool ae_calibration_to_json(const ae_calibration *calibration, size_t code_width, json_t *object);
bool ae_calibration_from_json(const json_t *object, size_t code_width, ae_calibration *calibration,
                              ae_error *error);

#endif
