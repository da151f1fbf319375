/* Fits the scaling of spec/scaling.h to the training rows. */
#ifndef AE_DATA_SCALING_H
#define AE_DATA_SCALING_H

#include "data/column_statistics.h"
#include "spec/scaling.h"

typedef enum {
    AE_SCALE_AUTO,
    AE_SCALE_BYTES,
    AE_SCALE_MINMAX,
    AE_SCALE_STANDARD,
    AE_SCALE_NONE,
    AE_SCALE_ROBUST,
    AE_SCALE_CENTRE,
    AE_SCALE_MAXABS,
    AE_SCALE_LOG1P,
    AE_SCALE_TOTALS,
    AE_SCALE_TF_IDF
} ae_scale_method;

static inline ae_count_scaling ae_count_scaling_of(ae_scale_method method) {
    return method < AE_SCALE_LOG1P ? AE_NO_COUNTS : (ae_count_scaling)(AE_LOG1P + (method - AE_SCALE_LOG1P));
}

/* Gives what AE_SCALE_AUTO comes to. */
ae_scale_method ae_choose_scale(const ae_view *view, const ae_column_statistics *statistics);

/* Gives the method to propose: robust for measurements in any unit, and else the same. */
ae_scale_method ae_propose_scale(const ae_view *view, const ae_column_statistics *statistics);

/* Fills in `scaling` by a method other than AE_SCALE_AUTO. Categories stay 0 or 1. For AE_SCALE_ROBUST the
 * rows' view must have its tails, and the scaling room for log units if those have any; for counts it always
 * needs that room. `by_channel` scales all pixels of a picture's channel alike. */
bool ae_scaling_fit(ae_scaling scaling, ae_subset rows, const ae_column_statistics *statistics,
                    ae_scale_method method, bool by_channel, ae_error *error);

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
