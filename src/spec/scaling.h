/* The map from a file's values to the network's input, and back. For each feature it is (x - offset) * scale.
 * A feature with a log unit u first becomes sign(x) * log(1 + |x| / u), which is a logarithm for values well
 * above u, and is defined for all. */
#ifndef AE_SPEC_SCALING_H
#define AE_SPEC_SCALING_H

#include <stddef.h>

/* A scaled value is cut off here. Its square, summed over columns, still fits a float. */
#define AE_LARGEST_SCALED 1e12

/* A view of arrays with an element for each feature. The mean, in the file's units, stands in for gaps. */
typedef struct {
    double *offset, *scale, *mean;
    double *log_unit; /* 0 for a feature without a log, and NULL if all are */
} ae_scaling;

/* The first step alone, and its inverse. A unit of 0 leaves the value as it is. */
double ae_take_log(double value, double unit);
double ae_undo_log(double value, double unit);

/* This does not cut the result off. */
double ae_scale_value(ae_scaling scaling, size_t feature, double value);

double ae_unscale_value(ae_scaling scaling, size_t feature, double scaled);

void ae_scale_row(ae_scaling scaling, const double *values, size_t count, float *scaled);
void ae_unscale_row(ae_scaling scaling, const float *scaled, size_t count, double *values);

#endif
