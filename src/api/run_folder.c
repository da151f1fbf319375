#include "api/run_folder.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "report/metrics.h"

static const char *const OWN_FILES[] = {AE_MODEL_FILE,   AE_CONFIG_FILE, AE_METRICS_FILE,
                                        AE_SUMMARY_FILE, AE_REPORT_FILE, AE_WEIGHTS_FOLDER};

/* Looks at the nearest folder that exists, so that a run that fails leaves none behind. */
static bool check_writable(const char *folder, ae_error *error) {
    ae_path nearest;
    if (!ae_path_resolve(&nearest, folder, NULL, error))
        return false;
    for (char *slash;
         access(nearest.text, F_OK) != 0 && (slash = strrchr(nearest.text, '/')) && nearest.text[1];)
        slash[slash == nearest.text] = '\0';
    if (!ae_is_folder(nearest.text))
        return ae_fail(error, AE_BAD_INPUT, "cannot make the folder %s: %s is a file", folder, nearest.text);
    return access(nearest.text, W_OK) == 0 ||
           ae_fail(error, AE_SYSTEM, "cannot write to %s: %s", nearest.text, strerror(errno));
}

bool ae_run_folder_check(const char *folder, const ae_config *config, bool force, ae_error *error) {
    const char *inputs[] = {config->file.text, ae_config_text(config, AE_KEY_TRAIN),
                            ae_config_text(config, AE_KEY_TEST), ae_config_text(config, AE_KEY_VALIDATION)};
    const char *taken = NULL;
    if (!*folder)
        return ae_fail(error, AE_BAD_INPUT, "the run folder's name is empty");
    for (size_t i = 0; i < AE_COUNT(OWN_FILES); i++) {
        ae_path path;
        if (!ae_path_format(&path, error, "%s/%s", folder, OWN_FILES[i]))
            return false;
        for (size_t j = 0; j < AE_COUNT(inputs); j++)
            if (ae_same_file(path.text, inputs[j]))
                return ae_fail(error, AE_BAD_INPUT,
                               "%s is an input, and the run would overwrite it; choose another folder",
                               path.text);
        if (!taken && access(path.text, F_OK) == 0)
            taken = OWN_FILES[i];
    }
    if (taken && !force)
        return ae_fail(
            error, AE_BAD_INPUT,
            "%s already holds a run (%s); choose another folder with -o, or replace it with --force", folder,
            taken);
    return check_writable(folder, error);
}

static bool save(const char *folder, const char *name, ae_writer *writer, const void *content,
                 ae_error *error) {
    ae_path path;
    return ae_path_format(&path, error, "%s/%s", folder, name) &&
           ae_write_file(path.text, writer, content, error);
}

bool ae_run_folder_save(const char *folder, const ae_model *model, const ae_config *config,
                        const ae_history *history, ae_error *error) {
    ae_path path;
    return ae_make_folder(folder, error) && ae_path_format(&path, error, "%s/" AE_MODEL_FILE, folder) &&
           ae_model_save(model, path.text, error) &&
           ae_path_format(&path, error, "%s/" AE_WEIGHTS_FOLDER, folder) &&
           ae_model_save_raw(model, path.text, error) &&
           save(folder, AE_CONFIG_FILE, ae_config_write, config, error) &&
           save(folder, AE_METRICS_FILE, ae_metrics_write, history, error);
}

void ae_run_folder_drop_findings(const char *folder) {
    ae_path path;
    ae_error ignored;
    if (ae_path_format(&path, &ignored, "%s/" AE_SUMMARY_FILE, folder))
        unlink(path.text);
    if (ae_path_format(&path, &ignored, "%s/" AE_REPORT_FILE, folder))
        unlink(path.text);
}

bool ae_run_folder_save_summary(const char *folder, const json_t *summary, ae_error *error) {
    return save(folder, AE_SUMMARY_FILE, ae_json_write, summary, error);
}

bool ae_run_folder_save_report(const char *folder, const ae_model *model, const ae_history *history,
                               const ae_findings *findings, const json_t *summary, ae_error *error) {
    ae_path whole;
    const ae_page page = {.title = realpath(folder, whole.text) ? basename(whole.text) : folder,
                          .device = ae_json_get_text(summary, "device"),
                          .engine = ae_json_get_text(summary, "engine"),
                          .precision = ae_json_get_text(summary, "precision"),
                          .seconds = ae_json_get_number(summary, "seconds"),
                          .shape = &model->shape,
                          .image = model->image,
                          .filters = ae_bundle_find(&model->tensors, "layers.0.weight")->data,
                          .history = history,
                          .findings = findings};
    return save(folder, AE_REPORT_FILE, ae_page_write, &page, error);
}
