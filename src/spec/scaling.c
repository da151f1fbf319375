#include "spec/scaling.h"

#include <float.h>
#include <math.h>

double ae_take_log(double value, double unit) {
    return unit > 0 ? copysign(log1p(fabs(value) / unit), value) : value;
}

double ae_undo_log(double value, double unit) {
    return unit > 0 && !isnan(value) ? copysign(fmin(expm1(fabs(value)) * unit, DBL_MAX), value) : value;
}

double ae_scale_value(ae_scaling scaling, size_t feature, double value) {
    return (ae_take_log(value, scaling.log_unit ? scaling.log_unit[feature] : 0) - scaling.offset[feature]) *
           scaling.scale[feature];
}

double ae_unscale_value(ae_scaling scaling, size_t feature, double scaled) {
    return ae_undo_log(scaled / scaling.scale[feature] + scaling.offset[feature],
                       scaling.log_unit ? scaling.log_unit[feature] : 0);
}

/* Unlike fmin and fmax, this keeps a NaN. */
static float cut_off(double value) {
    const double below = value > AE_LARGEST_SCALED ? AE_LARGEST_SCALED : value;
    return (float)(below < -AE_LARGEST_SCALED ? -AE_LARGEST_SCALED : below);
}

void ae_scale_row(ae_scaling scaling, const double *values, size_t count, float *scaled) {
    if (scaling.log_unit)
        for (size_t j = 0; j < count; j++)
            scaled[j] = cut_off(ae_scale_value(scaling, j, values[j]));
    else
        for (size_t j = 0; j < count; j++)
            scaled[j] = cut_off((values[j] - scaling.offset[j]) * scaling.scale[j]);
}

void ae_unscale_row(ae_scaling scaling, const float *scaled, size_t count, double *values) {
    for (size_t j = 0; j < count; j++)
        values[j] = scaled[j] / scaling.scale[j] + scaling.offset[j];
    for (size_t j = 0; scaling.log_unit && j < count; j++)
        values[j] = ae_undo_log(values[j], scaling.log_unit[j]);
}
