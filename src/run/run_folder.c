#include "run/run_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/memory.h"
#include "report/metrics.h"
#include "report/units.h"
#include "store/export.h"

static const char *const OWN_FILES[] = {AE_MODEL_FILE,      AE_CONFIG_FILE, AE_METRICS_FILE,
                                        AE_SUMMARY_FILE,    AE_REPORT_FILE, AE_WEIGHTS_FOLDER,
                                        AE_CHECKPOINT_FILE, AE_UNITS_FILE};

bool ae_run_folder_lock(ae_folder_lock *lock, const char *folder, ae_error *error) {
    ae_path weights;
    const bool made = access(folder, F_OK) != 0;
    if (!*folder)
        return ae_fail(error, AE_BAD_INPUT, "the run folder's name is empty");
    if (!ae_path_format(&weights, error, "%s/" AE_WEIGHTS_FOLDER, folder) || !ae_make_folder(folder, error))
        return false;
    const int descriptor = access(folder, W_OK) == 0 ? open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return ae_fail(error, AE_SYSTEM, "cannot write to %s: %s", folder, strerror(errno));
    /* A file system that has no locks is no reason to stop. */
    if (flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
        close(descriptor);
        return ae_fail(error, AE_BAD_INPUT,
                       "%s is in use by another run; wait for it, or choose another folder with -o", folder);
    }
    *lock = (ae_folder_lock){folder, descriptor, made};
    ae_remove_partial_files(folder);
    ae_remove_partial_files(weights.text);
    return true;
}

void ae_run_folder_unlock(ae_folder_lock *lock) {
    if (lock->made)
        rmdir(lock->folder);
    if (lock->folder)
        close(lock->descriptor);
    *lock = (ae_folder_lock){0};
}

static bool is_input(const char *path, const ae_config *config) {
    ae_path model;
    ae_error ignored;
    for (ae_key key = 0; key < AE_KEY_COUNT; key++)
        if (*ae_config_text(config, key) == '/' && ae_same_file(path, ae_config_text(config, key)))
            return true;
    return ae_same_file(path, config->file.text) ||
           (ae_path_format(&model, &ignored, "%s/" AE_MODEL_FILE, ae_config_text(config, AE_KEY_START)) &&
            ae_same_file(path, model.text));
}

bool ae_run_folder_check(const char *folder, const ae_config *config, bool replaces, ae_error *error) {
    const char *taken = NULL;
    for (size_t i = 0; i < AE_COUNT(OWN_FILES); i++) {
        ae_path path;
        if (!ae_path_format(&path, error, "%s/%s", folder, OWN_FILES[i]))
            return false;
        if (is_input(path.text, config))
            return ae_fail(error, AE_BAD_INPUT,
                           "%s is an input, and the run would overwrite it; choose another folder",
                           path.text);
        if (!taken && access(path.text, F_OK) == 0)
            taken = OWN_FILES[i];
    }
    if (!taken || replaces)
        return true;
    return ae_fail(error, AE_BAD_INPUT,
                   "%s already holds a run (%s); %schoose another folder with -o, or replace it with --force",
                   folder, taken,
                   strcmp(taken, AE_CHECKPOINT_FILE) == 0 ? "continue it with --resume, " : "");
}

bool ae_is_file_of_run(const char *path, const char *model_path) {
    ae_path own;
    ae_error ignored;
    if (strcmp(basename(model_path), AE_MODEL_FILE) != 0 || ae_is_folder(path))
        return false;
    for (size_t i = 0; i < AE_COUNT(OWN_FILES); i++)
        if (ae_path_resolve(&own, OWN_FILES[i], model_path, &ignored) && ae_same_file(path, own.text))
            return true;
    return false;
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
    return ae_path_format(&path, error, "%s/" AE_MODEL_FILE, folder) &&
           ae_model_write(model, path.text, error) &&
           ae_path_format(&path, error, "%s/" AE_WEIGHTS_FOLDER, folder) &&
           ae_export_arrays(model, AE_BOTH_PARTS, false, path.text, error) &&
           save(folder, AE_CONFIG_FILE, ae_config_write, config, error) &&
           save(folder, AE_METRICS_FILE, ae_metrics_write, history, error);
}

void ae_run_folder_drop_evaluation(const char *folder) {
    ae_path path;
    ae_error ignored;
    if (ae_path_format(&path, &ignored, "%s/" AE_SUMMARY_FILE, folder))
        unlink(path.text);
    if (ae_path_format(&path, &ignored, "%s/" AE_UNITS_FILE, folder))
        unlink(path.text);
    if (ae_path_format(&path, &ignored, "%s/" AE_REPORT_FILE, folder))
        unlink(path.text);
}

bool ae_run_folder_save_summary(const char *folder, const json_t *summary, ae_error *error) {
    return save(folder, AE_SUMMARY_FILE, ae_json_write, summary, error);
}

bool ae_run_folder_save_report(const char *folder, const ae_model *model, const ae_history *history,
                               const ae_evaluation *evaluation, const json_t *summary, ae_error *error) {
    ae_path whole;
    const ae_page page = {.title = realpath(folder, whole.text) ? basename(whole.text) : folder,
                          .device = ae_json_get_text(summary, "device"),
                          .engine = ae_json_get_text(summary, "engine"),
                          .precision = ae_json_get_text(summary, "precision"),
                          .seconds = ae_json_get_number(summary, "seconds"),
                          .shape = &model->shape,
                          .schema = &model->schema,
                          .scaling = ae_model_scaling(model),
                          .filters = ae_bundle_find(&model->tensors, "layers.0.weight")->data,
                          .history = history,
                          .evaluation = evaluation,
                          .notes = json_object_get(summary, "notes")};
    return (!evaluation->units || save(folder, AE_UNITS_FILE, ae_units_write, &page, error)) &&
           save(folder, AE_REPORT_FILE, ae_page_write, &page, error);
}
