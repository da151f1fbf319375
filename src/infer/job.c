#include "infer/job.h"

#include "analysis/refine.h"
#include "analysis/solver.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/notify.h"
#include "data/label_file.h"
#include "run/data_settings.h"
#include "run/run_folder.h"

bool ae_job_open(ae_job *job, const ae_config *config, const ae_model *model, const ae_model *reader,
                 const ae_data *data, const ae_listener *listener, ae_error *error) {
    *job = (ae_job){.config = config, .model = model, .listener = listener};
    ae_queue *queue = &job->session.compute.queue;
    ae_device_session_start(&job->session, config);
    const bool ok = ae_view_open(&job->view, data, &reader->schema, error) &&
                    ae_data_announce(data, listener, error) &&
                    ae_scaled_data_open(&job->scaled_data, ae_subset_all(&job->view), error) &&
                    ae_scaled_data_check(&job->scaled_data, reader, "", listener, error) &&
                    ae_device_session_ready(&job->session, false, listener, error) &&
                    ae_network_create(&job->network, queue, &model->shape, false, error) &&
                    ae_network_import(&job->network, queue, &model->tensors, error);
    job->started = ae_now();
    job->scaled_data.read_once = true;
    return ok && ae_scaled_data_rows(&job->scaled_data, reader, &job->session.compute, &job->rows, error);
}

void ae_job_close(ae_job *job) {
    ae_rows_destroy(&job->rows);
    ae_scaled_data_close(&job->scaled_data);
    ae_view_close(&job->view);
    ae_network_destroy(&job->network);
    ae_device_session_close(&job->session, job->listener);
}

bool ae_job_open_labels(const ae_job *job, const char *output, ae_job_labels *labels, ae_error *error) {
    if (!ae_config_is_default(job->config, AE_KEY_LABELS) &&
        !((labels->file =
               ae_labels_read(ae_config_text(job->config, AE_KEY_LABELS), job->view.data, error)) &&
          ae_check_output(output, job->model, labels->file, error)))
        return false;
    return ae_open_labels(&job->view, job->config, labels->file, &labels->texts, error);
}

void ae_job_close_labels(ae_job_labels *labels) {
    ae_texts_close(&labels->texts);
    ae_data_free(labels->file);
}

typedef struct {
    ae_host_sink sink;
    ae_progress progress;
} watched_sink;

static bool take_and_tell(void *user, size_t first, size_t count, size_t width, const float *outputs,
                          ae_error *error) {
    const watched_sink *self = user;
    return self->sink.take(self->sink.user, first, count, width, outputs, error) &&
           ae_progress_tell(&self->progress, first + count, error);
}

bool ae_job_run(ae_job *job, ae_product product, ae_host_sink taker, ae_error *error) {
    ae_host_sink sink = {take_and_tell,
                         &(watched_sink){taker, {job->listener, "rows", job->rows.count, ae_now()}}};
    const ae_architecture *shape = &job->model->shape;
    const ae_calibration *usual = &job->model->calibration;
    const size_t depth = ae_depth(shape);
    const ae_layer_span span = {job->network.layers + (product == AE_DECODINGS ? depth : 0),
                                product == AE_CODES || product == AE_DECODINGS ? depth : shape->layers};
    if (product == AE_REFILLED)
        return ae_span_each_refilled(span, &job->rows, ae_sink_to_host, &sink, error);
    const bool refines = product == AE_FILLINGS
                             ? job->scaled_data.statistics.gaps > 0
                             : product != AE_DECODINGS && ae_config_whole(job->config, AE_KEY_REFINE);
    if (!refines)
        return ae_span_each(span, &job->rows, ae_sink_to_host, &sink, error);
    if (ae_can_refine(shape))
        return ae_refine_each(
            &job->network, &job->rows,
            (ae_refinement){ae_config_whole(job->config, AE_KEY_REFINE_STEPS), usual->code,
                            usual->code ? ae_calibration_quantile(usual, 0.5) / (double)shape->widths[0] : 0,
                            product == AE_CODES},
            ae_sink_to_host, &sink, error);
    if (product != AE_FILLINGS)
        return ae_fail(error, AE_BAD_INPUT,
                       "only a linear or logistic code of at most %d units, with a decoder, can be refined; "
                       "leave out --refine",
                       AE_MAX_UNKNOWNS);
    return ae_say(
               job->listener, error,
               "note: the code is not linear or logistic, or has more than %d units, so gaps are filled by "
               "repeated reconstruction.",
               AE_MAX_UNKNOWNS) &&
           ae_span_each_refilled(span, &job->rows, ae_sink_to_host, &sink, error);
}

static bool is_in_image_folder(const char *path, const ae_image_folder *image_folder) {
    ae_path picture;
    ae_error ignored;
    for (size_t i = 0; i < image_folder->count; i++)
        if (strcmp(basename(path), basename(image_folder->names[i])) == 0 &&
            ae_path_format(&picture, &ignored, "%s/%s", image_folder->path, image_folder->names[i]) &&
            ae_same_file(path, picture.text))
            return true;
    return false;
}

bool ae_job_refuse_gaps(const ae_job *job, const char *subject, const char *consequence, ae_error *error) {
    const ae_missing_counts *missing = job->scaled_data.statistics.missing.bytes;
    for (size_t row = 0; missing && row < job->rows.count; row++)
        if (missing[row].gaps)
            return ae_fail(error, AE_BAD_INPUT, "%s: %s %zu (from 0) has a gap, and %s", job->view.data->path,
                           subject, row, consequence);
    return true;
}

bool ae_check_unrefined(const ae_config *config, const char *subject, ae_error *error) {
    return !ae_config_whole(config, AE_KEY_REFINE) ||
           ae_fail(error, AE_BAD_INPUT, "%s of unrefined codes; leave out apply.refine", subject);
}

bool ae_check_decoder(const ae_model *model, ae_error *error) {
    return !ae_classifies(&model->shape) ||
           ae_fail(error, AE_BAD_INPUT,
                   "%s is a classifier, and has no decoder; it can classify, encode and index",
                   ae_model_name(model));
}

bool ae_check_output(const char *path, const ae_model *model, const ae_data *data, ae_error *error) {
    if (path && model->path && ae_is_file_of_run(path, model->path))
        return ae_fail(error, AE_BAD_INPUT,
                       "%s is an input, as part of the model's run; choose another output", path);
    return !path ||
           !((data && (ae_same_file(path, data->path) || is_in_image_folder(path, &data->image_folder))) ||
             (model->path && ae_same_file(path, model->path))) ||
           ae_fail(error, AE_BAD_INPUT, "%s is an input, and would be overwritten; choose another output",
                   path);
}
