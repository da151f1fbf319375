#include "infer/job.h"

#include "analysis/refine.h"
#include "analysis/solver.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/notify.h"
#include "data/label_file.h"
#include "infer/preconditions.h"
#include "run/data_settings.h"
#include "run/series_notes.h"

bool ae_job_open(ae_job *job, ae_predictor *predictor, const ae_request *request, ae_job_options options,
                 ae_error *error) {
    const ae_model *format = options.input_format ? options.input_format : predictor->model;
    const ae_listener *listener = request->listener;
    *job = (ae_job){.config = request->config, .model = predictor->model, .listener = listener};
    ae_predictor_start_device(predictor);
    const bool ok =
        ae_view_from_config(&job->view, request->data, &format->schema, request->config, options.all_text,
                            error) &&
        ae_data_announce(request->data, listener, error) &&
        ae_scaled_data_open(&job->scaled, ae_subset_all(&job->view), error) &&
        (options.quiet_on_gaps ? ae_check_range : ae_check_rows)(&job->scaled, format, "", listener, error) &&
        ae_series_announce(&job->view, listener, error) &&
        (job->compute = ae_predictor_compute(predictor, listener, error)) &&
        (options.without_network || (job->network = ae_predictor_network(predictor, error)));
    job->started = ae_now();
    job->scaled.read_once = true;
    return ok && ae_upload_rows(&job->scaled, format, job->compute, &job->rows, error);
}

void ae_job_close(ae_job *job) {
    ae_rows_destroy(&job->rows);
    ae_scaled_data_close(&job->scaled);
    ae_view_close(&job->view);
}

bool ae_job_open_labels(const ae_job *job, const char *output, ae_job_labels *labels, ae_error *error) {
    if (!ae_config_is_default(job->config, AE_KEY_LABELS) &&
        !((labels->file =
               ae_labels_read(ae_config_text(job->config, AE_KEY_LABELS), job->view.data, error)) &&
          ae_check_output(output, job->model, labels->file, error) &&
          ae_view_open_labels(&labels->view, labels->file, error)))
        return false;
    return ae_list_labels(&job->view, job->config, &labels->view, &labels->texts, error);
}

void ae_job_close_labels(ae_job_labels *labels) {
    ae_texts_clear(&labels->texts);
    ae_view_close(&labels->view);
    ae_data_free(labels->file);
}

typedef struct {
    ae_host_sink sink;
    const ae_progress *progress;
} progress_sink;

static bool take_and_report(void *user, size_t first, size_t count, size_t width, const float *outputs,
                            ae_error *error) {
    const progress_sink *self = user;
    return self->sink.take(self->sink.user, first, count, width, outputs, error) &&
           ae_progress_tell(self->progress, first + count, error);
}

bool ae_job_run(ae_job *job, ae_output_kind kind, ae_host_sink host_sink, ae_tally *tally, ae_error *error) {
    job->progress = (ae_progress){job->listener, "rows", job->rows.count, ae_now()};
    ae_host_sink sink = {take_and_report, &(progress_sink){host_sink, &job->progress}};
    const ae_architecture *shape = &job->model->shape;
    const ae_calibration *calibration = &job->model->calibration;
    const size_t depth = ae_depth(shape);
    const ae_layer_span span = {job->network->layers + (kind == AE_DECODINGS ? depth : 0),
                                kind == AE_CODES || kind == AE_DECODINGS ? depth : shape->layers};
    const bool refines = kind == AE_FILLINGS
                             ? job->scaled.statistics.gaps > 0
                             : kind != AE_DECODINGS && ae_config_whole(job->config, AE_KEY_REFINE);
    const ae_pass_request pass = {
        .refills = refines, .outputs = ae_sink_to_host, .user = &sink, .tally = tally};
    if (!refines)
        return ae_span_run(span, &job->rows, pass, error);
    if (ae_can_refine(shape))
        return ae_refine_each(
            job->network, &job->rows,
            (ae_refinement){
                ae_config_whole(job->config, AE_KEY_REFINE_STEPS), calibration->code,
                calibration->code ? ae_calibration_quantile(calibration, 0.5) / (double)shape->widths[0] : 0,
                kind == AE_CODES, tally},
            ae_sink_to_host, &sink, error);
    if (kind != AE_FILLINGS)
        return ae_fail(error, AE_BAD_INPUT,
                       "only a linear or logistic code of at most %d units, with a decoder that is not one "
                       "of counts, can be refined; leave out --refine",
                       AE_MAX_UNKNOWNS);
    return ae_say(
               job->listener, error,
               "note: the code is not linear or logistic, or has more than %d units, so gaps are filled by "
               "repeated reconstruction.",
               AE_MAX_UNKNOWNS) &&
           ae_span_run(span, &job->rows, pass, error);
}

bool ae_job_run_top_k(ae_job *job, ae_code_sink *sink, void *user, ae_error *error) {
    job->progress = (ae_progress){job->listener, "rows", job->rows.count, ae_now()};
    return ae_span_run(ae_network_encoder(job->network), &job->rows,
                       (ae_pass_request){.codes = sink, .user = user}, error);
}

bool ae_job_refuse_gaps(const ae_job *job, const char *subject, const char *consequence, ae_error *error) {
    const ae_missing_counts *missing = job->scaled.statistics.missing.bytes;
    for (size_t row = 0; missing && row < job->rows.count; row++)
        if (missing[row].gaps)
            return ae_refuse_gap(job->view.data, subject, row, consequence, error);
    return true;
}
