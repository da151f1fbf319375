/* Gathers what `score --report` shows while the rows are scored. Without apply.report, all of this does
 * nothing. */
#ifndef AE_INFER_SCORE_REPORT_H
#define AE_INFER_SCORE_REPORT_H

#include "infer/row_scores.h"
#include "report/scores.h"

/* Starts zeroed. */
typedef struct {
    const ae_job *job; /* NULL if there is to be no report */
    ae_host_buffer scores;
    ae_top_row top[AE_TOP_ROWS + 1];
    size_t top_count;
} ae_score_report;

/* Refuses a name that is no page's, or is that of an input. */
bool ae_score_report_check(const ae_model *model, const ae_request *request, ae_error *error);

/* Close it even if this fails. */
bool ae_score_report_open(ae_score_report *report, const ae_job *job, ae_error *error);
void ae_score_report_close(ae_score_report *report);

/* The rows must come in their order. */
void ae_score_report_add(ae_score_report *report, ae_row_score row, const ae_cause causes[AE_CAUSES]);
bool ae_score_report_write(ae_score_report *report, double threshold, size_t anomalies, ae_error *error);

#endif
