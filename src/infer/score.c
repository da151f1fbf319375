#include "infer/score.h"

#include <math.h>

#include "base/memory.h"
#include "base/notify.h"
#include "base/plural.h"
#include "infer/labelled_scores.h"
#include "infer/preconditions.h"
#include "infer/row_scores.h"
#include "infer/row_writer.h"
#include "infer/score_report.h"
#include "run/result.h"
#include "run/score_basis.h"

typedef struct {
    ae_job job;
    bool by_error, with_details;
    double threshold, quantile; /* the second is NaN if the threshold was given */
    ae_row_writer writer;
    ae_job_labels labels;
    ae_score_report report;
    size_t anomalies;
    size_t *first_causes; /* of how many anomalies each column is that */
    ae_auc auc;
    double area;
    const char *anomalous_label;
} score_job;

static double total_of(const float *causes, size_t count) {
    double total = 0;
    for (size_t i = 0; i < count; i++)
        total += isnan(causes[i]) ? 0 : causes[i];
    return total;
}

/* Takes the largest out of the row's parts. */
static void rank_causes(float *parts, size_t count, ae_cause causes[AE_CAUSES]) {
    const double total = total_of(parts, count);
    for (size_t rank = 0; rank < AE_CAUSES; rank++) {
        size_t largest = 0;
        for (size_t i = 1; i < count; i++)
            largest = isnan(parts[largest]) || parts[i] > parts[largest] ? i : largest;
        causes[rank] =
            (ae_cause){isnan(parts[largest]) || total == 0 ? SIZE_MAX : largest, parts[largest] / total};
        parts[largest] = NAN;
    }
}

static void put_details(score_job *self, ae_row_score row, double flag) {
    const size_t columns = self->job.model->schema.count;
    const double total = total_of(row.causes, columns);
    ae_row_writer_put_number(&self->writer, row.score, 0);
    ae_row_writer_put_number(&self->writer, flag, 0);
    for (size_t i = 0; i < columns; i++)
        ae_row_writer_put_number(&self->writer, total > 0 ? row.causes[i] / total : row.causes[i], 0);
}

static void write_cells(score_job *self, ae_row_score row, double flag, const ae_cause *causes) {
    const ae_schema *schema = &self->job.model->schema;
    ae_phrase room;
    ae_row_writer_put_number(&self->writer, flag, 1);
    ae_row_writer_put_identifiers(&self->writer);
    for (const ae_cause *cause = causes; cause < causes + ae_min(AE_CAUSES, schema->cells); cause++) {
        ae_csv_text(&self->writer.line,
                    cause->column == SIZE_MAX ? "" : ae_column_title(schema, cause->column, &room));
        ae_csv_number(&self->writer.line, cause->share, 3);
    }
    ae_row_writer_put_number(&self->writer, row.score, 7);
}

static bool take_row(void *user, ae_row_score row, ae_error *error) {
    score_job *self = user;
    /* A stored threshold is a row's error with its digits cut, and that row is not above it. */
    const bool anomalous = (float)row.score > (float)self->threshold;
    const double flag = isnan(row.score) ? row.score : anomalous;
    ae_cause causes[AE_CAUSES];
    ae_row_writer_begin_row(&self->writer);
    ae_row_writer_put_number(&self->writer, row.error, 7);
    if (self->with_details)
        put_details(self, row, flag);
    rank_causes(row.causes, self->job.model->schema.count, causes);
    if (self->writer.line.stream)
        write_cells(self, row, flag, causes);
    ae_row_writer_end_row(&self->writer);
    ae_score_report_add(&self->report, row, causes);
    self->anomalies += anomalous;
    if (anomalous && causes->column != SIZE_MAX)
        self->first_causes[causes->column]++;
    return !self->labels.texts.count ||
           ae_auc_add(&self->auc, ae_texts_next(&self->labels.texts), row.score, error);
}

/* The report is written within the scores' own writing, so that a failure leaves neither. */
static bool write_scores(FILE *stream, void *state, ae_error *error) {
    static const char *const NAMES[] = {"cause_1", "share_1", "cause_2", "share_2", "cause_3", "share_3"};
    score_job *self = state;
    const ae_model *model = self->job.model;
    if (!ae_row_writer_start(&self->writer, &self->job, stream,
                             self->with_details ? 3 + model->schema.count : 1, error))
        return false;
    ae_csv_header header =
        ae_row_writer_begin_header(&self->writer, (const char *[]){"error", "anomaly", NULL});
    for (size_t i = 0; i < 2 * ae_min(AE_CAUSES, model->schema.cells); i++)
        ae_csv_header_add(&header, AE_OWN_NAME, "", NAMES[i]);
    ae_csv_header_add(&header, AE_OWN_NAME, "", "score");
    const ae_scoring how = {self->by_error, self->by_error ? NAN : ae_score_of_unseen(&model->calibration),
                            take_row, self};
    return ae_row_writer_end_header(&self->writer, &header, error) && ae_score_each(&self->job, how, error) &&
           ae_score_report_write(&self->report, self->threshold, self->anomalies, error);
}

static bool choose_threshold(score_job *self, const ae_request *request, const ae_calibration *calibration,
                             ae_error *error) {
    const ae_config *config = request->config;
    self->threshold = ae_config_number(config, AE_KEY_THRESHOLD);
    self->quantile = NAN;
    if (!isnan(self->threshold))
        return ae_config_is_default(config, AE_KEY_QUANTILE) ||
               ae_fail(error, AE_BAD_INPUT,
                       "--quantile and --threshold both set the threshold; leave one out");
    if (!calibration->quantiles)
        return ae_fail(error, AE_BAD_INPUT, "the model holds no threshold; give one with --threshold");
    self->quantile = self->by_error || config->values[0][AE_KEY_QUANTILE].given
                         ? ae_config_number(config, AE_KEY_QUANTILE)
                         : ae_calibration_share(calibration);
    self->threshold = self->by_error ? ae_calibration_quantile(calibration, self->quantile)
                                     : ae_score_threshold(calibration, self->quantile);
    const bool flags_rows = request->path || self->with_details;
    return !flags_rows || ae_note_few_rows(self->by_error ? calibration->error_rows : calibration->score_rows,
                                           self->quantile, request->listener, error);
}

/* Five times the share that the quantile allows is no chance, unless the rows are few. In a series, one event
 * flags a window of rows. */
static bool note_drift(const score_job *self, ae_error *error) {
    const ae_schema *schema = &self->job.model->schema;
    const double rows = (double)self->job.rows.count, allowed = fmax(1 - self->quantile, 0.001),
                 window = (double)ae_window(schema),
                 few_events = fmin(5 * window, fmax(rows / 2, 2 * window + 3));
    if (isnan(self->quantile) || (double)self->anomalies < 5 * allowed * rows + few_events)
        return true;
    size_t moved = 0;
    for (size_t i = 1; i < schema->count; i++)
        moved = self->first_causes[i] > self->first_causes[moved] ? i : moved;
    return ae_say(self->job.listener, error,
                  "note: %.3g%% of the rows are flagged, where the quantile allows %.3g%%. The first cause "
                  "of %zu of those %zu is %s. If these rows are ordinary, the data has moved: train again, "
                  "or use `aetrain calibrate`.",
                  100 * (double)self->anomalies / rows, 100 * (1 - self->quantile), self->first_causes[moved],
                  self->anomalies, ae_describe_column(schema->columns[moved].name, moved).text);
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
    return json_pack("{sI sI sf so so? ss}", "rows", (json_int_t)self->job.rows.count, "anomalies",
                     (json_int_t)self->anomalies, "threshold", self->threshold, "roc_auc",
                     ae_json_number(self->area), "anomalous_label", json_string(self->anomalous_label),
                     "score", self->by_error ? "error" : "masked");
}

static bool describe(FILE *stream, const void *json, ae_error *error) {
    (void)error;
    const double anomalies = ae_json_get_number(json, "anomalies");
    fprintf(stream, "%.0f of %.0f row%s %s, with %s above %.4g\n", anomalies,
            AE_COUNTED(ae_json_get_number(json, "rows")), anomalies == 1 ? "is an anomaly" : "are anomalies",
            strcmp(ae_json_get_text(json, "score"), "error") == 0 ? "an error" : "a score",
            ae_json_get_number(json, "threshold"));
    if (!isnan(ae_json_get_number(json, "roc_auc")))
        fprintf(stream, "ROC AUC %.4f, for the label '%s'\n", ae_json_get_number(json, "roc_auc"),
                ae_json_get_text(json, "anomalous_label"));
    return true;
}

bool ae_score_rows(ae_predictor *predictor, const ae_request *request, ae_result **result, ae_error *error) {
    const ae_model *model = predictor->model;
    score_job self = {.with_details = !request->path && ae_config_whole(request->config, AE_KEY_DETAILS)};
    /* An array of errors alone comes with their own threshold. */
    self.by_error = !model->masked.members || (!request->path && !self.with_details);
    const bool ok = ae_check_decoder(model, error) &&
                    ae_row_writer_check_path(&self.writer, request->path, model, request->data, error) &&
                    ae_check_unrefined(request->config, "scores and their threshold are", error) &&
                    ae_score_report_check(model, request, error) &&
                    choose_threshold(&self, request, &model->calibration, error) &&
                    ae_job_open(&self.job, predictor, request, (ae_job_options){0}, error) &&
                    open_labels(&self, request->path, error) &&
                    (self.first_causes = ae_alloc(model->schema.count, sizeof *self.first_causes, error)) &&
                    ae_score_report_open(&self.report, &self.job, error) &&
                    ae_write_output(request->path, write_scores, &self, error) && note_drift(&self, error) &&
                    ae_auc_measure(&self.auc, request->listener, &self.area, &self.anomalous_label, error) &&
                    ae_result_with_array(result, summarise(&self), describe, &self.writer.array, error);
    ae_row_writer_clear(&self.writer);
    ae_job_close_labels(&self.labels);
    ae_auc_close(&self.auc);
    ae_score_report_close(&self.report);
    ae_job_close(&self.job);
    free(self.first_causes);
    return ok;
}
