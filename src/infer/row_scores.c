#include "infer/row_scores.h"

#include "analysis/anomaly.h"
#include "base/clock.h"
#include "base/memory.h"

typedef struct {
    const ae_job *job;
    ae_scoring how;
    ae_scorer scorer;
    ae_progress progress;
    float *causes;
} scoring_run;

static bool run_scorer(scoring_run *self, size_t first, size_t count, ae_error *error) {
    for (size_t place = 0; place < count; place++)
        ae_scorer_stage(&self->scorer, place, &self->job->view, first + place);
    return ae_scorer_run(&self->scorer, count, error);
}

/* An unseen category outweighs all else. */
static size_t find_culprit(const scoring_run *self, size_t row, size_t place) {
    const ae_schema *schema = &self->job->model->schema;
    const ae_missing_counts *missing = self->job->scaled.statistics.missing.bytes;
    const size_t start = ae_window_start(schema, row);
    for (size_t other = start; missing && other < start + ae_window(schema); other++)
        if (missing[other].unseen)
            return other;
    return start + ae_scorer_worst_step(&self->scorer, place);
}

static bool take_rows(void *user, size_t first, size_t count, const float *errors, const float *parts,
                      ae_error *error) {
    scoring_run *self = user;
    const size_t columns = self->job->model->schema.count, batch = self->scorer.batch;
    for (size_t i = 0; i < count; i++) {
        ae_row_score row = {first + i, errors[i], errors[i], self->causes, SIZE_MAX};
        if (self->how.by_error) {
            memcpy(self->causes, parts + i * columns, columns * sizeof *parts);
        } else {
            if (i % batch == 0 && !run_scorer(self, first + i, ae_min(batch, count - i), error))
                return false;
            row.score =
                (float)ae_scorer_score(&self->scorer, i % batch, self->how.unseen_score, self->causes);
            row.culprit = find_culprit(self, row.row, i % batch);
        }
        if (!self->how.sink(self->how.user, row, error))
            return false;
    }
    return ae_progress_tell(&self->progress, first + count, error);
}

bool ae_score_each(const ae_job *job, ae_scoring how, ae_error *error) {
    const ae_model *model = job->model;
    scoring_run self = {job,
                        how,
                        {&model->masked, &model->basis, &model->schema, .scaling = ae_model_scaling(model)},
                        .progress = {job->listener, "rows", job->rows.count, ae_now()}};
    const bool ok =
        (self.causes = ae_alloc(model->schema.count, sizeof *self.causes, error)) &&
        (how.by_error ||
         ae_scorer_open(&self.scorer, job->compute, &model->tensors, job->rows.count, error)) &&
        ae_span_run(
            ae_network_layers(job->network), &job->rows,
            (ae_pass_request){.refills = true, .scores = take_rows, .schema = &model->schema, .user = &self},
            error);
    ae_scorer_close(&self.scorer);
    free(self.causes);
    return ok;
}
