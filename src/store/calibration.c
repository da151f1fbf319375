#include "store/calibration.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"

bool ae_calibration_create(ae_calibration *calibration, size_t code_width, ae_error *error) {
    ae_calibration_clear(calibration);
    return (calibration->quantiles = ae_alloc(AE_QUANTILE_STEPS + 1, sizeof(double), error)) &&
           (calibration->code = ae_alloc(2 * code_width, sizeof(double), error));
}

void ae_calibration_clear(ae_calibration *calibration) {
    free(calibration->quantiles);
    free(calibration->code);
    free(calibration->score_quantiles);
    memset(calibration, 0, sizeof *calibration);
}

static int ascending(const void *a, const void *b) {
    const float first = *(const float *)a, second = *(const float *)b;
    return (first > second) - (first < second);
}

size_t ae_find_quantiles(float *values, size_t count, double *quantiles) {
    size_t known = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i]))
            values[known++] = fminf(values[i], FLT_MAX);
    qsort(values, known, sizeof *values, ascending);
    for (size_t step = 0; known && step <= AE_QUANTILE_STEPS; step++) {
        const double place = (double)(step * (known - 1)) / AE_QUANTILE_STEPS;
        const size_t below = (size_t)place;
        quantiles[step] =
            values[below] + (place - (double)below) * (values[ae_min(below + 1, known - 1)] - values[below]);
    }
    return known;
}

void ae_calibration_set_errors(ae_calibration *calibration, float *errors, size_t count) {
    calibration->error_rows = ae_find_quantiles(errors, count, calibration->quantiles);
}

static bool make_room_for_scores(ae_calibration *calibration, ae_error *error) {
    free(calibration->score_quantiles);
    return (calibration->score_quantiles = ae_alloc(AE_QUANTILE_STEPS + 1, sizeof(double), error));
}

bool ae_calibration_set_scores(ae_calibration *calibration, float *scores, size_t count, ae_error *error) {
    if (!make_room_for_scores(calibration, error))
        return false;
    calibration->score_rows = ae_find_quantiles(scores, count, calibration->score_quantiles);
    return true;
}

static double interpolate(const double *quantiles, double share) {
    const double place = share * AE_QUANTILE_STEPS,
                 *below = quantiles + ae_min((size_t)place, AE_QUANTILE_STEPS - 1);
    return below[0] + (place - (double)(below - quantiles)) * (below[1] - below[0]);
}

double ae_calibration_quantile(const ae_calibration *calibration, double share) {
    return interpolate(calibration->quantiles, share);
}

/* A new row is as likely to fall into any of the n + 1 spaces that n scores leave. The margin covers the
 * rounding by which devices differ. */
double ae_score_threshold(const ae_calibration *calibration, double share) {
    const double MARGIN = 2e-4, rows = fmax((double)calibration->score_rows, 2),
                 score = interpolate(calibration->score_quantiles,
                                     fmin(fmax((share * (rows + 1) - 1) / (rows - 1), 0), 1));
    return (float)(score + MARGIN * (1 + fabs(score)));
}

double ae_score_of_unseen(const ae_calibration *calibration) {
    return 1.01 * fmax(calibration->score_quantiles[AE_QUANTILE_STEPS], 0) + 1;
}

static bool add_list(json_t *object, const char *key, const double *values, size_t count) {
    json_t *list = json_array();
    bool ok = json_object_set_new(object, key, list) == 0;
    for (size_t i = 0; ok && i < count; i++)
        ok = json_array_append_new(list, json_real(values[i])) == 0;
    return ok;
}

static bool add_count(json_t *object, const char *key, size_t count) {
    return !count || json_object_set_new(object, key, json_integer((json_int_t)count)) == 0;
}

static bool add_scores(const ae_calibration *calibration, json_t *object) {
    return !calibration->score_quantiles ||
           (json_object_set_new(
                object, "score_threshold",
                json_real(ae_score_threshold(calibration, ae_calibration_share(calibration)))) == 0 &&
            (!calibration->has_share ||
             json_object_set_new(object, "score_quantile", json_real(calibration->share)) == 0) &&
            add_count(object, "score_rows", calibration->score_rows) &&
            add_list(object, "score_quantiles", calibration->score_quantiles, AE_QUANTILE_STEPS + 1));
}

bool ae_calibration_to_json(const ae_calibration *calibration, size_t code_width, json_t *object) {
    return !calibration->code ||
           (json_object_set_new(object, "threshold",
                                json_real(ae_calibration_quantile(calibration, AE_USUAL_QUANTILE))) == 0 &&
            add_list(object, "code_mean", calibration->code, code_width) &&
            add_list(object, "code_deviation", calibration->code + code_width, code_width) &&
            add_list(object, "error_quantiles", calibration->quantiles, AE_QUANTILE_STEPS + 1) &&
            add_count(object, "error_rows", calibration->error_rows) && add_scores(calibration, object) &&
            (!calibration->is_recalibrated || json_object_set_new(object, "recalibrated", json_true()) == 0));
}

static bool read_list(const json_t *object, const char *key, double *values, size_t count) {
    const json_t *list = json_object_get(object, key);
    for (size_t i = 0; i < count; i++)
        values[i] = json_number_value(json_array_get(list, i));
    return json_array_size(list) == count;
}

bool ae_calibration_from_json(const json_t *object, size_t code_width, ae_calibration *calibration,
                              ae_error *error) {
    if (!json_object_get(object, "threshold"))
        return true;
    const bool ok =
        ae_calibration_create(calibration, code_width, error) &&
        read_list(object, "code_mean", calibration->code, code_width) &&
        read_list(object, "code_deviation", calibration->code + code_width, code_width) &&
        read_list(object, "error_quantiles", calibration->quantiles, AE_QUANTILE_STEPS + 1) &&
        (!json_object_get(object, "score_quantiles") ||
         (make_room_for_scores(calibration, error) &&
          read_list(object, "score_quantiles", calibration->score_quantiles, AE_QUANTILE_STEPS + 1)));
    calibration->error_rows = (size_t)json_integer_value(json_object_get(object, "error_rows"));
    calibration->score_rows = (size_t)json_integer_value(json_object_get(object, "score_rows"));
    calibration->has_share = json_is_number(json_object_get(object, "score_quantile"));
    calibration->share = json_number_value(json_object_get(object, "score_quantile"));
    calibration->is_recalibrated = json_is_true(json_object_get(object, "recalibrated"));
    return ok && calibration->share >= 0 && calibration->share <= 1;
}
