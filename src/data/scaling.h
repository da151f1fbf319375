/* The map from a file's values to the network's input: (x - offset) * scale, for each feature. */
#ifndef AE_DATA_SCALING_H
#define AE_DATA_SCALING_H

#include "data/column_statistics.h"

typedef enum {
    AE_SCALE_AUTO,
    AE_SCALE_BYTES,
    AE_SCALE_MINMAX,
    AE_SCALE_STANDARD,
    AE_SCALE_NONE
} ae_scale_method;

/* A view of arrays with an element for each feature. The mean, in the file's units, stands in for gaps. */
typedef struct {
    double *offset, *scale, *mean;
} ae_scaling;

/* Fills in `scaling`, and returns the method, which is never AE_SCALE_AUTO. Categories stay 0 or 1, and a
 * constant column gets scale 1. `by_channel` scales all pixels of a picture's channel alike. */
ae_scale_method ae_scaling_fit(ae_scaling scaling, const ae_view *view,
                               const ae_column_statistics *statistics, ae_scale_method method,
                               bool by_channel);

/* The range that rows span once they are scaled. */
typedef struct {
    double lowest, highest;
    size_t column; /* the schema's column that strays furthest from [0, 1] */
} ae_scaled_range;

ae_scaled_range ae_scaling_range(ae_scaling scaling, const ae_schema *schema,
                                 const ae_column_statistics *statistics);

/* True if the rows suit logistic units. */
bool ae_range_within_unit(ae_scaled_range range);

#endif
