/* Takes a job's rows through a model, for their errors, scores and causes. */
#ifndef AE_INFER_ROW_SCORES_H
#define AE_INFER_ROW_SCORES_H

#include "infer/job.h"

typedef struct {
    size_t row;
    double error, score; /* NaN if no cell is known */
    float *causes;       /* each of the schema's columns' part, or NaN; the sink may change them */
    size_t culprit; /* the row of the window that adds most to the score, or SIZE_MAX if that is unknown */
} ae_row_score;

typedef bool ae_row_score_sink(void *user, ae_row_score row, ae_error *error);

typedef struct {
    bool by_error;       /* the score is the error, even if the model has masked networks */
    double unseen_score; /* as ae_scorer_score takes it */
    ae_row_score_sink *sink;
    void *user;
} ae_scoring;

bool ae_score_each(const ae_job *job, ae_scoring how, ae_error *error);

#endif
