/* The map from a file's values to the network's input: (x - offset) * scale, for each column. */
#ifndef AE_DATA_SCALING_H
#define AE_DATA_SCALING_H

#include "data/dataset.h"

typedef enum {
    AE_SCALE_AUTO,
    AE_SCALE_BYTES,
    AE_SCALE_MINMAX,
    AE_SCALE_STANDARD,
    AE_SCALE_NONE
} ae_scale_method;

/* A view of two arrays with an element for each column. */
typedef struct {
    double *offset, *scale;
} ae_scaling;

typedef struct {
    ae_scale_method method; /* never AE_SCALE_AUTO */
    double lowest, highest; /* of the rows that it was fitted on, once scaled */
} ae_scaling_fit;

/* Fills in `scaling`. A constant column gets scale 1. */
bool ae_scaling_fit_rows(ae_subset rows, ae_scale_method method, ae_scaling scaling, ae_scaling_fit *fit,
                         ae_error *error);

/* True if the fitted rows suit logistic units. */
bool ae_scaling_within_unit(ae_scaling_fit fit);

/* Scales `count` rows from `first` on into dense floats. Fails on a value too large to compute with. */
bool ae_scale_rows(ae_subset rows, ae_scaling scaling, size_t first, size_t count, float *scaled,
                   ae_error *error);

#endif
