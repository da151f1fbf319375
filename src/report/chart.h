/* Draws charts as inline SVG, coloured by report.css. */
#ifndef AE_REPORT_CHART_H
#define AE_REPORT_CHART_H

#include <stdio.h>

#include "spec/history.h"

/* The errors of one stage's epochs. `baseline` is a level to mark as PCA's, or NaN. */
void ae_chart_curves(FILE *stream, const ae_epoch *epochs, size_t count, double baseline);

void ae_chart_histogram(FILE *stream, const float *errors, size_t count);

/* `groups` has a colour's number for each point. */
void ae_chart_points(FILE *stream, float (*points)[2], const unsigned char *groups, size_t count);

#endif
