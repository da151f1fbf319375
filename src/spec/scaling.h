/* The map from a file's values to the network's input, and back. For each feature it is (x - offset) * scale.
 * A feature with a log unit u first becomes sign(x) * log(1 + |x| / u), which is a logarithm for values well
 * above u, and is defined for all. */
#ifndef AE_SPEC_SCALING_H
#define AE_SPEC_SCALING_H

#include <stdbool.h>
#include <stddef.h>

/* A scaled value is cut off here. Its square, summed over columns, still fits a float. */
#define AE_LARGEST_SCALED 1e12

/* Counts take that logarithm with a unit of 1, and so zeros stay zeros. AE_TOTALS first gives each row the
 * usual total. AE_TF_IDF has the inverse document frequencies as its scales, and then gives each row the
 * length 1. */
typedef enum { AE_NO_COUNTS, AE_LOG1P, AE_TOTALS, AE_TF_IDF, AE_COUNT_SCALINGS } ae_count_scaling;

/* As data.scale spells it, or NULL for the first. */
const char *ae_count_scaling_name(ae_count_scaling counts);

/* A view of arrays with an element for each feature. The mean, in the file's units, stands in for gaps. */
typedef struct {
    double *offset, *scale, *mean;
    double *log_unit; /* 0 for a feature without a log, and NULL if all are */
    ae_count_scaling counts;
    double total;      /* of the means */
    bool gives_shares; /* the network's outputs are not scaled values, but each column's share of the row's
                          total */
} ae_scaling;

/* Whether a value's way in or out depends on the rest of its row. */
static inline bool ae_scales_by_row(ae_scaling scaling) {
    return scaling.counts == AE_TOTALS || scaling.counts == AE_TF_IDF || scaling.gives_shares;
}

/* The first step alone, and its inverse. A unit of 0 leaves the value as it is. */
double ae_take_log(double value, double unit);
double ae_undo_log(double value, double unit);

/* These take the steps of one feature alone, and do not cut the result off. */
double ae_scale_value(ae_scaling scaling, size_t feature, double value);

double ae_unscale_value(ae_scaling scaling, size_t feature, double scaled);

void ae_scale_row(ae_scaling scaling, const double *values, size_t count, float *scaled);
/* The same for the values of a row that are not 0, if zeros stay zeros. Their columns count from 1. */
void ae_scale_entries(ae_scaling scaling, const float *columns, const float *values, size_t count,
                      float *scaled);

/* What scaling takes away from a whole row: its total, or under tf-idf its length. */
double ae_row_size(ae_scaling scaling, const double *values, size_t count);

/* Takes the network's outputs to the file's units, for a row of that size; or with the second, of the usual
 * size. Counts are never negative. */
void ae_unscale_sized_row(ae_scaling scaling, const float *scaled, size_t count, double size, double *values);
void ae_unscale_row(ae_scaling scaling, const float *scaled, size_t count, double *values);

#endif
