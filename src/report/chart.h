/* Draws charts as inline SVG, coloured by report.css. */
#ifndef AE_REPORT_CHART_H
#define AE_REPORT_CHART_H

#include <stdio.h>

#include "spec/history.h"
#include "spec/schema.h"

/* The errors of one stage's epochs. `baseline` is a level to mark as PCA's, or NaN. */
void ae_chart_curves(FILE *stream, const ae_epoch *epochs, size_t count, double baseline);

void ae_chart_histogram(FILE *stream, const float *errors, size_t count);

/* The scores to draw. Higher ones are drawn at the highest. */
typedef struct {
    double lowest, highest, threshold;
} ae_score_range;

enum { AE_TIME_MARKS = 5 };

static inline size_t ae_row_of_mark(size_t mark, size_t rows) {
    return mark * (rows - 1) / (AE_TIME_MARKS - 1);
}

/* A histogram, and the scores in the order of their rows. `times` has the text of each mark, or "" for its
 * row's number.
 */
void ae_chart_scores(FILE *stream, const float *scores, size_t count, ae_score_range range);
void ae_chart_series(FILE *stream, const float *scores, size_t count, ae_score_range range,
                     const ae_phrase *times);

/* `groups` has a colour's number for each point. */
void ae_chart_points(FILE *stream, float (*points)[2], const unsigned char *groups, size_t count);

#endif
