/* The page of `aetrain score --report`: the scores, and the top rows with their causes. */
#ifndef AE_REPORT_SCORES_H
#define AE_REPORT_SCORES_H

#include "report/chart.h"
#include "spec/schema.h"

enum { AE_CAUSES = 3, AE_TOP_ROWS = 25 };

typedef struct {
    size_t column; /* the schema's, or SIZE_MAX for none */
    double share;
} ae_cause;

typedef struct {
    size_t row, window_start; /* in a series, the row is the one of that window which is to blame */
    double score;
    ae_cause causes[AE_CAUSES];
    ae_phrase identifier, time, values[AE_CAUSES]; /* empty where there are none */
} ae_top_row;

typedef struct {
    const char *title;
    const ae_schema *schema;
    const float *scores;
    size_t rows, anomalies;
    double threshold;
    const ae_top_row *top;
    size_t top_count;
    bool is_series;
    ae_phrase times[AE_TIME_MARKS]; /* of the rows that ae_row_of_mark gives; empty if there are none */
} ae_score_page;

/* An ae_writer for one of those. */
bool ae_score_page_write(FILE *stream, const void *content, ae_error *error);

#endif
