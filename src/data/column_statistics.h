/* Measures some rows in one pass and in double precision: each feature's range and moments, and how many
 * cells each row lacks. */
#ifndef AE_DATA_COLUMN_STATISTICS_H
#define AE_DATA_COLUMN_STATISTICS_H

#include "data/view.h"

/* Describes a feature's known values. All fields are 0 if it has none. */
typedef struct {
    size_t known;
    double lowest, highest, mean, deviation;
} ae_feature_summary;

/* Zeroed means "no rows". */
typedef struct {
    ae_feature_summary *features;
    bool whole; /* every known value is a whole number from 0 to 255 */
    size_t gaps, unseen, empty_rows;
    ae_host_buffer missing; /* an ae_missing_counts for each row, unless no row has any */
} ae_column_statistics;

/* Fails on an infinite value. Clear it even then. */
bool ae_column_statistics_gather(ae_column_statistics *statistics, ae_subset rows, ae_error *error);
void ae_column_statistics_clear(ae_column_statistics *statistics);

/* Gives the schema's columns of numbers their kinds and ranges in these rows, which the statistics describe.
 */
bool ae_measure_kinds(ae_schema *schema, ae_subset rows, const ae_column_statistics *statistics,
                      ae_error *error);

#endif
