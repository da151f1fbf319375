#include "api/job.h"

#include "apply/refine.h"
#include "apply/solver.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/notify.h"

bool ae_job_open(ae_job *job, const ae_config *config, const ae_model *model, const ae_model *reader,
                 const ae_data *data, const ae_listener *listener, ae_error *error) {
    *job = (ae_job){.config = config, .model = model, .listener = listener};
    ae_queue *queue = &job->bench.compute.queue;
    ae_workbench_start(&job->bench, config);
    const bool ok = ae_view_open(&job->view, data, &reader->schema, error) &&
                    ae_data_announce(data, listener, error) &&
                    ae_feed_open(&job->feed, ae_subset_all(&job->view), error) &&
                    ae_feed_check(&job->feed, reader, "", listener, error) &&
                    ae_workbench_ready(&job->bench, false, listener, error) &&
                    ae_network_create(&job->network, queue, &model->shape, error) &&
                    ae_network_import(&job->network, queue, &model->tensors, error);
    job->started = ae_now();
    return ok && ae_feed_rows(&job->feed, reader, &job->bench.compute, &job->rows, error);
}

void ae_job_close(ae_job *job) {
    ae_rows_destroy(&job->rows);
    ae_feed_close(&job->feed);
    ae_view_close(&job->view);
    ae_network_destroy(&job->network);
    ae_workbench_close(&job->bench, job->listener);
}

bool ae_job_list_columns(const ae_job *job, ae_role role, ae_texts *texts, ae_error *error) {
    const ae_view *view = &job->view;
    if (view->data->kind == AE_DATA_PICTURES)
        return ae_texts_add(texts, role == AE_LABEL ? AE_SUBFOLDERS : AE_FILE_NAMES, error);
    const bool named = !ae_config_is_default(job->config, role == AE_LABEL ? AE_KEY_LABEL : AE_KEY_ID);
    ae_schema own = {0};
    const ae_schema *schema = named ? &own : view->schema;
    bool ok = !named || ae_schema_from_config(&own, view->data, job->config, error);
    for (size_t i = 0; ok && i < schema->count; i++) {
        const size_t source = named ? i : view->sources[i];
        ok = schema->columns[i].role != role || source == SIZE_MAX || ae_texts_add(texts, source, error);
    }
    ae_schema_clear(&own);
    return ok;
}

bool ae_job_open_labels(const ae_job *job, const char *output, ae_job_labels *labels, ae_error *error) {
    const ae_data *data = job->view.data;
    bool ok;
    if (ae_config_is_default(job->config, AE_KEY_LABELS)) {
        ok = ae_job_list_columns(job, AE_LABEL, &labels->texts, error);
    } else {
        data = labels->file = ae_labels_read(ae_config_text(job->config, AE_KEY_LABELS), data, error);
        ok = data && ae_check_output(output, job->model, data, error) &&
             ae_texts_add(&labels->texts, data->columns - 1, error);
    }
    labels->texts.count = ae_min(labels->texts.count, 1);
    return ok && ae_texts_open(&labels->texts, data, error);
}

void ae_job_close_labels(ae_job_labels *labels) {
    ae_texts_close(&labels->texts);
    ae_data_destroy(labels->file);
}

bool ae_job_run(ae_job *job, ae_product product, ae_host_sink sink, ae_error *error) {
    enum { REFILLS = 5 };
    const ae_architecture *shape = &job->model->shape;
    const ae_calibration *usual = &job->model->calibration;
    const size_t depth = shape->layers / 2;
    const ae_chain chain = {job->network.layers + (product == AE_DECODINGS ? depth : 0),
                            product == AE_CODES || product == AE_DECODINGS ? depth : 2 * depth};
    const bool refines = product == AE_FILLINGS
                             ? job->feed.survey.gaps > 0
                             : product != AE_DECODINGS && ae_config_whole(job->config, AE_KEY_REFINE);
    if (!refines)
        return ae_chain_each(chain, &job->rows, ae_sink_to_host, &sink, error);
    if (ae_can_refine(shape))
        return ae_refine_each(
            &job->network, &job->rows,
            (ae_refinement){ae_config_whole(job->config, AE_KEY_REFINE_STEPS), usual->code,
                            usual->code ? ae_calibration_quantile(usual, 0.5) / (double)shape->widths[0] : 0,
                            product == AE_CODES},
            ae_sink_to_host, &sink, error);
    if (product != AE_FILLINGS)
        return ae_fail(error, AE_BAD_INPUT,
                       "only a code of at most %d real numbers can be refined; leave out --refine",
                       AE_MAX_UNKNOWNS);
    return ae_say(job->listener, error,
                  "note: the code is binary or has more than %d units, so gaps are filled by "
                  "repeated reconstruction.",
                  AE_MAX_UNKNOWNS) &&
           ae_chain_each_refilled(chain, &job->rows, REFILLS, ae_sink_to_host, &sink, error);
}

static bool is_in_album(const char *path, const ae_album *album) {
    ae_path picture;
    ae_error ignored;
    for (size_t i = 0; i < album->count; i++)
        if (strcmp(basename(path), basename(album->names[i])) == 0 &&
            ae_path_format(&picture, &ignored, "%s/%s", album->path, album->names[i]) &&
            ae_same_file(path, picture.text))
            return true;
    return false;
}

bool ae_check_output(const char *path, const ae_model *model, const ae_data *data, ae_error *error) {
    return !(ae_same_file(path, data->path) || is_in_album(path, &data->album) ||
             (model->path && ae_same_file(path, model->path))) ||
           ae_fail(error, AE_BAD_INPUT, "%s is an input, and would be overwritten; choose another output",
                   path);
}
