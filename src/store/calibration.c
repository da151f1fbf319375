#include "store/calibration.h"

#include <float.h>
#include <math.h>

#include "base/memory.h"

bool ae_calibration_create(ae_calibration *calibration, size_t code_width, ae_error *error) {
    ae_calibration_clear(calibration);
    return (calibration->quantiles = ae_alloc(AE_QUANTILE_STEPS + 1, sizeof(double), error)) &&
           (calibration->code = ae_alloc(2 * code_width, sizeof(double), error));
}

void ae_calibration_clear(ae_calibration *calibration) {
    free(calibration->quantiles);
    free(calibration->code);
    *calibration = (ae_calibration){0};
}

static int ascending(const void *a, const void *b) {
    const float first = *(const float *)a, second = *(const float *)b;
    return (first > second) - (first < second);
}

void ae_calibration_set_errors(ae_calibration *calibration, float *errors, size_t count) {
    size_t known = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(errors[i]))
            errors[known++] = fminf(errors[i], FLT_MAX);
    qsort(errors, known, sizeof *errors, ascending);
    for (size_t step = 0; known && step <= AE_QUANTILE_STEPS; step++) {
        const double place = (double)(step * (known - 1)) / AE_QUANTILE_STEPS;
        const size_t below = (size_t)place;
        calibration->quantiles[step] =
            errors[below] + (place - (double)below) * (errors[ae_min(below + 1, known - 1)] - errors[below]);
    }
}

double ae_calibration_quantile(const ae_calibration *calibration, double share) {
    const double place = share * AE_QUANTILE_STEPS,
                 *below = calibration->quantiles + ae_min((size_t)place, AE_QUANTILE_STEPS - 1);
    return below[0] + (place - (double)(below - calibration->quantiles)) * (below[1] - below[0]);
}

static bool add_list(json_t *object, const char *key, const double *values, size_t count) {
    json_t *list = json_array();
    bool ok = json_object_set_new(object, key, list) == 0;
    for (size_t i = 0; ok && i < count; i++)
        ok = json_array_append_new(list, json_real(values[i])) == 0;
    return ok;
}

bool ae_calibration_to_json(const ae_calibration *calibration, size_t code_width, json_t *object) {
    return !calibration->code ||
           (json_object_set_new(object, "threshold",
                                json_real(ae_calibration_quantile(calibration, AE_USUAL_QUANTILE))) == 0 &&
            add_list(object, "code_mean", calibration->code, code_width) &&
            add_list(object, "code_deviation", calibration->code + code_width, code_width) &&
            add_list(object, "error_quantiles", calibration->quantiles, AE_QUANTILE_STEPS + 1));
}

static bool read_list(const json_t *object, const char *key, double *values, size_t count) {
    const json_t *list = json_object_get(object, key);
    for (size_t i = 0; i < count; i++)
        values[i] = json_number_value(json_array_get(list, i));
    return json_array_size(list) == count;
}

bool ae_calibration_from_json(const json_t *object, size_t code_width, ae_calibration *calibration,
                              ae_error *error) {
    return !json_object_get(object, "threshold") ||
           (ae_calibration_create(calibration, code_width, error) &&
            read_list(object, "code_mean", calibration->code, code_width) &&
            read_list(object, "code_deviation", calibration->code + code_width, code_width) &&
            read_list(object, "error_quantiles", calibration->quantiles, AE_QUANTILE_STEPS + 1));
}
