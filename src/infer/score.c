#include "infer/score.h"

#include <math.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/notify.h"
#include "infer/labelled_scores.h"
#include "infer/preconditions.h"
#include "infer/row_writer.h"
#include "run/result.h"

enum { CAUSES = 3 };

typedef struct {
    ae_job job;
    double threshold;
    ae_row_writer writer;
    ae_job_labels labels;
    ae_progress progress;
    float *parts; /* of one row's error, by column */
    size_t anomalies;
    ae_auc auc;
    double area;
    const char *anomalous_label;
} score_job;

static void write_causes(score_job *self) {
    const ae_schema *schema = &self->job.model->schema;
    ae_phrase room;
    double total = 0;
    for (size_t i = 0; i < schema->count; i++)
        total += isnan(self->parts[i]) ? 0 : self->parts[i];
    for (size_t cause = 0; cause < ae_min(CAUSES, schema->cells); cause++) {
        size_t largest = 0;
        for (size_t i = 1; i < schema->count; i++)
            largest = isnan(self->parts[largest]) || self->parts[i] > self->parts[largest] ? i : largest;
        ae_csv_text(&self->writer.line,
                    isnan(self->parts[largest]) ? "" : ae_column_title(schema, largest, &room));
        ae_csv_number(&self->writer.line, self->parts[largest] / total, 3);
        self->parts[largest] = NAN;
    }
}

static bool take_rows(void *user, size_t first, size_t count, const float *errors, const float *parts,
                      ae_error *error) {
    score_job *self = user;
    const size_t columns = self->job.model->schema.count;
    for (size_t i = 0; i < count; i++) {
        const double score = errors[i];
        /* A stored threshold is a row's error with its digits cut, and that row is not above it. */
        const bool anomalous = errors[i] > (float)self->threshold;
        self->anomalies += anomalous;
        ae_row_writer_begin_row(&self->writer);
        ae_row_writer_put_number(&self->writer, score, 7);
        if (self->writer.line.stream) {
            ae_row_writer_put_number(&self->writer, isnan(score) ? score : anomalous, 1);
            ae_row_writer_put_identifiers(&self->writer);
            memcpy(self->parts, parts + i * columns, columns * sizeof *parts);
            write_causes(self);
        }
        ae_row_writer_end_row(&self->writer);
        if (self->labels.texts.count &&
            !ae_auc_add(&self->auc, ae_texts_next(&self->labels.texts), score, error))
            return false;
    }
    return ae_progress_tell(&self->progress, first + count, error);
}

static bool write_scores(FILE *stream, void *state, ae_error *error) {
    static const char *const NAMES[] = {"cause_1", "share_1", "cause_2", "share_2", "cause_3", "share_3"};
    score_job *self = state;
    if (!ae_row_writer_start(&self->writer, &self->job, stream, 1, error))
        return false;
    ae_csv_header header =
        ae_row_writer_begin_header(&self->writer, (const char *[]){"error", "anomaly", NULL});
    for (size_t i = 0; i < 2 * ae_min(CAUSES, self->job.model->schema.cells); i++)
        ae_csv_header_add(&header, AE_OWN_NAME, "", NAMES[i]);
    const ae_job *job = &self->job;
    const ae_pass_request pass = {
        .refills = true, .scores = take_rows, .schema = &job->model->schema, .user = self};
    self->progress = (ae_progress){job->listener, "rows", job->rows.count, ae_now()};
    return ae_row_writer_end_header(&self->writer, &header, error) &&
           ae_span_run(ae_network_layers(job->network), &job->rows, pass, error);
}

static bool choose_threshold(score_job *self, const ae_config *config, const ae_model *model,
                             ae_error *error) {
    self->threshold = ae_config_number(config, AE_KEY_THRESHOLD);
    if (!isnan(self->threshold) && !ae_config_is_default(config, AE_KEY_QUANTILE))
        return ae_fail(error, AE_BAD_INPUT,
                       "--quantile and --threshold both set the threshold; leave one out");
    if (isnan(self->threshold) && model->calibration.quantiles)
        self->threshold =
            ae_calibration_quantile(&model->calibration, ae_config_number(config, AE_KEY_QUANTILE));
    return !isnan(self->threshold) ||
           ae_fail(error, AE_BAD_INPUT, "the model holds no threshold; give one with --threshold");
}

static bool open_labels(score_job *self, const char *path, ae_error *error) {
    const ae_job *job = &self->job;
    const char *named = ae_config_is_default(job->config, AE_KEY_ANOMALOUS)
                            ? NULL
                            : ae_config_text(job->config, AE_KEY_ANOMALOUS);
    return ae_job_open_labels(job, path, &self->labels, error) &&
           ae_auc_open(&self->auc, named, self->labels.texts.count * job->rows.count, job->view.data->budget,
                       error);
}

static json_t *summarise(const score_job *self) {
    return json_pack("{sI sI sf so so?}", "rows", (json_int_t)self->job.rows.count, "anomalies",
                     (json_int_t)self->anomalies, "threshold", self->threshold, "roc_auc",
                     ae_json_number(self->area), "anomalous_label", json_string(self->anomalous_label));
}

static bool describe(FILE *stream, const void *json, ae_error *error) {
    (void)error;
    fprintf(stream, "%.0f of %.0f rows are anomalies, with an error above %.4g\n",
            ae_json_get_number(json, "anomalies"), ae_json_get_number(json, "rows"),
            ae_json_get_number(json, "threshold"));
    if (!isnan(ae_json_get_number(json, "roc_auc")))
        fprintf(stream, "ROC AUC %.4f, for the label '%s'\n", ae_json_get_number(json, "roc_auc"),
                ae_json_get_text(json, "anomalous_label"));
    return true;
}

bool ae_score_rows(ae_predictor *predictor, const ae_request *request, ae_result **result, ae_error *error) {
    const ae_model *model = predictor->model;
    score_job self = {0};
    const bool ok = ae_check_decoder(model, error) &&
                    ae_row_writer_check_path(&self.writer, request->path, model, request->data, error) &&
                    ae_check_unrefined(request->config, "scores and their threshold are", error) &&
                    choose_threshold(&self, request->config, model, error) &&
                    ae_job_open(&self.job, predictor, request, (ae_job_options){0}, error) &&
                    open_labels(&self, request->path, error) &&
                    (self.parts = ae_alloc(model->schema.count, sizeof *self.parts, error)) &&
                    ae_write_output(request->path, write_scores, &self, error) &&
                    ae_auc_measure(&self.auc, request->listener, &self.area, &self.anomalous_label, error) &&
                    ae_result_with_array(result, summarise(&self), describe, &self.writer.array, error);
    ae_row_writer_clear(&self.writer);
    ae_job_close_labels(&self.labels);
    ae_auc_close(&self.auc);
    ae_job_close(&self.job);
    free(self.parts);
    return ok;
}
