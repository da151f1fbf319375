/* ae_score: each row's error, whether it is an anomaly, and why. */
#include <math.h>

#include "api/ledger.h"
#include "api/result.h"
#include "apply/ranking.h"
#include "base/locale.h"
#include "base/memory.h"
#include "base/notify.h"

enum { CAUSES = 3 };

typedef struct {
    ae_job job;
    double threshold;
    ae_ledger ledger;
    ae_job_labels labels;
    double *given, *parts;
    size_t anomalies;
    /* The rows that have an error and a label, while there are at most two classes. */
    ae_slab scored;
    size_t scored_count, class_count, class_sizes[2];
    ae_phrase classes[2];
} scoring;

static void note_label(scoring *self, const char *label, double score) {
    if (isnan(score) || ae_cell_is_gap(label) || self->class_count > 2)
        return;
    size_t which = 0;
    while (which < self->class_count &&
           strncasecmp(label, self->classes[which].text, sizeof(ae_phrase) - 1) != 0)
        which++;
    self->class_count += which == self->class_count;
    if (which == 2)
        return;
    if (!self->class_sizes[which]++)
        snprintf(self->classes[which].text, sizeof(ae_phrase), "%s", label);
    ((ae_scored *)self->scored.bytes)[self->scored_count++] = (ae_scored){(float)score, (unsigned)which};
}

static void write_causes(scoring *self) {
    const ae_schema *schema = &self->job.model->schema;
    double total = 0;
    for (size_t i = 0; i < schema->count; i++)
        total += isnan(self->parts[i]) ? 0 : self->parts[i];
    for (size_t cause = 0; cause < ae_min(CAUSES, schema->cells); cause++) {
        size_t largest = 0;
        for (size_t i = 1; i < schema->count; i++)
            largest = isnan(self->parts[largest]) || self->parts[i] > self->parts[largest] ? i : largest;
        if (isnan(self->parts[largest]))
            ae_csv_text(&self->ledger.line, "");
        else
            ae_csv_name(&self->ledger.line, schema, largest);
        ae_csv_number(&self->ledger.line, self->parts[largest] / total, 3);
        self->parts[largest] = NAN;
    }
}

static bool take_rows(void *user, size_t first, size_t count, size_t width, const float *outputs,
                      ae_error *error) {
    (void)error;
    scoring *self = user;
    const ae_model *model = self->job.model;
    for (size_t row = first; row < first + count; row++, outputs += width) {
        ae_subset_row(self->job.feed.subset, row, self->given);
        const double score =
            ae_row_error(&model->schema, self->given, outputs, model->offset, model->scale, self->parts);
        self->anomalies += score > self->threshold;
        ae_ledger_row(&self->ledger);
        ae_ledger_number(&self->ledger, score, 7);
        if (self->ledger.line.stream) {
            ae_ledger_number(&self->ledger, isnan(score) ? score : score > self->threshold, 1);
            ae_ledger_identifiers(&self->ledger);
            write_causes(self);
        }
        ae_ledger_end(&self->ledger);
        if (self->labels.texts.count)
            note_label(self, ae_texts_next(&self->labels.texts), score);
    }
    return true;
}

static bool write_scores(FILE *stream, void *state, ae_error *error) {
    static const char *const NAMES[] = {"cause_1", "share_1", "cause_2", "share_2", "cause_3", "share_3"};
    scoring *self = state;
    if (!ae_ledger_start(&self->ledger, &self->job, stream, 1, error))
        return false;
    ae_ledger_head(&self->ledger, (const char *[]){"error", "anomaly", NULL});
    for (size_t i = 0; i < 2 * ae_min(CAUSES, self->job.model->schema.cells); i++)
        ae_ledger_text(&self->ledger, NAMES[i]);
    ae_ledger_end(&self->ledger);
    return ae_job_run(&self->job, AE_RECONSTRUCTIONS, (ae_host_sink){take_rows, self}, error);
}

static bool choose_threshold(scoring *self, const ae_config *config, const ae_model *model, ae_error *error) {
    self->threshold = ae_config_number(config, AE_KEY_THRESHOLD);
    if (isnan(self->threshold) && model->calibration.quantiles)
        self->threshold =
            ae_calibration_quantile(&model->calibration, ae_config_number(config, AE_KEY_QUANTILE));
    if (ae_config_whole(config, AE_KEY_REFINE))
        return ae_fail(error, AE_BAD_INPUT,
                       "scores are of unrefined codes, as the threshold is; leave out --refine");
    return !isnan(self->threshold) ||
           ae_fail(error, AE_BAD_INPUT, "the model holds no threshold; give one with --threshold");
}

/* Of 0 and 1, or no and yes, the second; of any other two, the rarer. */
static unsigned anomalous_class(const scoring *self) {
    static const char *const NORMAL[] = {"0", "0.0", "false", "no", "normal", "good"};
    for (size_t i = 0; i < 2 * AE_COUNT(NORMAL); i++)
        if (strcasecmp(self->classes[i % 2].text, NORMAL[i / 2]) == 0)
            return i % 2 == 0;
    return self->class_sizes[1] <= self->class_sizes[0];
}

static json_t *summarise(const scoring *self) {
    const bool ranks = self->class_count == 2;
    const unsigned positive = anomalous_class(self);
    return json_pack(
        "{sI sI sf so so*}", "rows", (json_int_t)self->job.rows.count, "anomalies",
        (json_int_t)self->anomalies, "threshold", self->threshold, "roc_auc",
        ae_json_number(ranks ? ae_roc_auc(self->scored.bytes, self->scored_count, positive) : NAN),
        "anomalous_label", ranks ? json_string(self->classes[positive].text) : NULL);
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

ae_status ae_score(const ae_config *config, const ae_model *model, const ae_data *data, const char *path,
                   const ae_listener *listener, ae_result **result, ae_error *error) {
    AE_USE_PLAIN_LOCALE;
    scoring state = {0}, *self = &state;
    *result = NULL;
    const bool ok =
        ae_check_decoder(model, error) && ae_ledger_check(&self->ledger, path, model, data, error) &&
        choose_threshold(self, config, model, error) &&
        ae_job_open(&self->job, config, model, model, data, listener, error) &&
        ae_job_open_labels(&self->job, path, &self->labels, error) &&
        ae_slab_create(&self->scored, self->labels.texts.count * data->rows * sizeof(ae_scored), data->budget,
                       error) &&
        (self->given = ae_alloc(model->schema.features, sizeof(double), error)) &&
        (self->parts = ae_alloc(model->schema.count, sizeof(double), error)) &&
        ae_produce(path, write_scores, self, error) &&
        (self->class_count <= 2 ||
         ae_say(listener, error, "note: the labels have more than two values, so there is no ROC AUC.")) &&
        ae_result_with_array(result, summarise(self), describe, &self->ledger.array, error);
    ae_ledger_clear(&self->ledger);
    ae_job_close_labels(&self->labels);
    ae_slab_release(&self->scored);
    ae_job_close(&self->job);
    free(self->given);
    free(self->parts);
    return ae_status_of(ok, error);
}
