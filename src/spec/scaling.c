#include "spec/scaling.h"

#include <float.h>
#include <math.h>

const char *ae_count_scaling_name(ae_count_scaling counts) {
    static const char *const NAMES[AE_COUNT_SCALINGS] = {NULL, "log1p", "totals", "tfidf"};
    return NAMES[counts];
}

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

/* A value's part in its row's total, or in its squared length. A gap counts as the mean. */
static double part_of(ae_scaling scaling, bool of_length, size_t feature, double value) {
    value = isnan(value) ? scaling.mean[feature] : value;
    const double scaled = of_length && value != 0 ? ae_scale_value(scaling, feature, value) : 0;
    return of_length ? scaled * scaled : fabs(value);
}

static double size_of(ae_scaling scaling, bool of_length, const double *values, size_t count) {
    double sum = 0;
    for (size_t j = 0; j < count; j++)
        sum += part_of(scaling, of_length, j, values[j]);
    return of_length ? sqrt(sum) : sum;
}

static float scale_count(ae_scaling scaling, size_t feature, double value, double size) {
    if (value == 0 || size == 0)
        return (float)value;
    return cut_off(scaling.counts == AE_TOTALS
                       ? ae_scale_value(scaling, feature, value * scaling.total / size)
                       : ae_scale_value(scaling, feature, value) / size);
}

void ae_scale_row(ae_scaling scaling, const double *values, size_t count, float *scaled) {
    if (scaling.counts > AE_LOG1P) {
        const double size = size_of(scaling, scaling.counts == AE_TF_IDF, values, count);
        for (size_t j = 0; j < count; j++)
            scaled[j] = scale_count(scaling, j, values[j], size);
    } else if (scaling.log_unit) {
        for (size_t j = 0; j < count; j++)
            scaled[j] = cut_off(ae_scale_value(scaling, j, values[j]));
    } else {
        for (size_t j = 0; j < count; j++)
            scaled[j] = cut_off((values[j] - scaling.offset[j]) * scaling.scale[j]);
    }
}

void ae_scale_entries(ae_scaling scaling, const float *columns, const float *values, size_t count,
                      float *scaled) {
    const bool of_length = scaling.counts == AE_TF_IDF;
    double sum = scaling.counts <= AE_LOG1P;
    for (size_t i = 0; scaling.counts > AE_LOG1P && i < count; i++)
        sum += part_of(scaling, of_length, (size_t)columns[i] - 1, values[i]);
    const double size = of_length ? sqrt(sum) : sum;
    /* Most counts are small, and by totals each has the same logarithm in every column. */
    float known[16] = {0};
    for (size_t i = 0; i < count; i++) {
        const bool small = scaling.counts == AE_TOTALS && values[i] > 0 && values[i] < 16 &&
                           values[i] == (float)(int)values[i];
        float *own = small ? &known[(int)values[i]] : &(float){0};
        if (*own == 0)
            *own = scale_count(scaling, (size_t)columns[i] - 1, values[i], size);
        scaled[i] = *own;
    }
}

double ae_row_size(ae_scaling scaling, const double *values, size_t count) {
    return size_of(scaling, scaling.counts == AE_TF_IDF && !scaling.gives_shares, values, count);
}

static double unscale_count(ae_scaling scaling, size_t feature, double scaled, double size) {
    if (scaling.gives_shares)
        return scaled * size;
    scaled = scaled < 0 ? 0 : scaled;
    return scaling.counts == AE_TOTALS
               ? ae_unscale_value(scaling, feature, scaled) * (size / fmax(scaling.total, DBL_MIN))
               : ae_unscale_value(scaling, feature, scaled * (scaling.counts == AE_TF_IDF ? size : 1));
}

void ae_unscale_sized_row(ae_scaling scaling, const float *scaled, size_t count, double size,
                          double *values) {
    if (scaling.counts || scaling.gives_shares) {
        for (size_t j = 0; j < count; j++)
            values[j] = unscale_count(scaling, j, scaled[j], size);
        return;
    }
    for (size_t j = 0; j < count; j++)
        values[j] = scaled[j] / scaling.scale[j] + scaling.offset[j];
    for (size_t j = 0; scaling.log_unit && j < count; j++)
        values[j] = ae_undo_log(values[j], scaling.log_unit[j]);
}

/* The scales of tf-idf make the training rows' mean length 1. */
void ae_unscale_row(ae_scaling scaling, const float *scaled, size_t count, double *values) {
    const bool of_length = scaling.counts == AE_TF_IDF && !scaling.gives_shares;
    ae_unscale_sized_row(scaling, scaled, count, of_length ? 1 : scaling.total, values);
}
