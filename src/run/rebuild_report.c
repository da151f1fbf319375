#include "run/rebuild_report.h"

#include "report/metrics.h"
#include "run/device_session.h"
#include "run/evaluation.h"
#include "run/run_folder.h"

typedef struct {
    ae_config *config;
    ae_model *model;
    ae_history history;
    json_t *summary;
    ae_inputs inputs;
    ae_folder_lock lock;
} stored_run;

static bool check_history(const stored_run *run, const char *path, ae_error *error) {
    for (size_t i = 0; i < run->history.count; i++)
        if (run->history.epochs[i].layer >= (int)ae_depth(&run->model->shape))
            return ae_fail(error, AE_BAD_INPUT, "%s names a layer that the model lacks", path);
    return true;
}

static bool read_run(stored_run *run, const char *folder, ae_error *error) {
    ae_path path;
    if (!ae_is_folder(folder))
        return ae_fail(error, AE_BAD_INPUT, "%s is not a run folder", folder);
    return ae_run_folder_lock(&run->lock, folder, error) && (run->model = ae_model_read(folder, error)) &&
           (run->config = ae_config_new(error)) &&
           ae_path_format(&path, error, "%s/" AE_CONFIG_FILE, folder) &&
           ae_config_read(run->config, path.text, error) &&
           ae_path_format(&path, error, "%s/" AE_METRICS_FILE, folder) &&
           ae_metrics_read(path.text, &run->history, error) && check_history(run, path.text, error) &&
           ae_path_format(&path, error, "%s/" AE_SUMMARY_FILE, folder) &&
           (run->summary = ae_json_read(path.text, error)) &&
           ae_inputs_read(&run->inputs, run->config, &run->model->schema, error);
}

static bool describe(FILE *stream, const void *json, ae_error *error) {
    (void)json;
    (void)error;
    fputs("wrote " AE_REPORT_FILE "\n", stream);
    return true;
}

bool ae_rebuild_report(const ae_config *config, const char *folder, const ae_listener *listener,
                       ae_result **result, ae_error *error) {
    stored_run run = {0};
    ae_network network = {0};
    ae_evaluation evaluation = {0};
    ae_device_session device;
    ae_queue *queue = &device.compute.queue;
    ae_device_session_start(&device, config);
    const bool ok =
        read_run(&run, folder, error) && ae_device_session_ready(&device, false, listener, error) &&
        ae_network_create(&network, queue, &run.model->shape, false, error) &&
        ae_network_import(&network, queue, &run.model->tensors, error) &&
        ae_inputs_upload(&run.inputs, &device.compute, run.model, NULL, error) &&
        ae_evaluation_measure(&evaluation, &network, run.model, &run.inputs, error) &&
        ae_run_folder_save_report(folder, run.model, &run.history, &evaluation, run.summary, error) &&
        ae_result_create(result, json_incref(run.summary), describe, error);
    ae_evaluation_clear(&evaluation);
    ae_network_destroy(&network);
    ae_inputs_clear(&run.inputs);
    ae_device_session_close(&device, listener);
    json_decref(run.summary);
    ae_history_clear(&run.history);
    ae_model_free(run.model);
    ae_config_free(run.config);
    ae_run_folder_unlock(&run.lock);
    return ok;
}
