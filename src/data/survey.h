/* One pass over some rows, in double precision: each feature's range and moments, and each row's flaws. */
#ifndef AE_DATA_SURVEY_H
#define AE_DATA_SURVEY_H

#include "data/view.h"

/* Of the known values. All are 0 if there are none. */
typedef struct {
    size_t known;
    double lowest, highest, mean, deviation;
} ae_feature_summary;

/* Zeroed means "no rows". */
typedef struct {
    ae_feature_summary *features;
    bool whole; /* every known value is a whole number from 0 to 255 */
    size_t gaps, unseen, empty_rows;
    ae_slab flaws; /* an ae_flaws for each row, unless no row has any */
} ae_survey;

/* Fails on an infinite value. Clear it even then. */
bool ae_survey_rows(ae_survey *survey, ae_subset rows, ae_error *error);
void ae_survey_clear(ae_survey *survey);

#endif
