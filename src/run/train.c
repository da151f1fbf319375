#include "run/train.h"

#include <math.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/notify.h"
#include "base/worker.h"
#include "run/evaluation.h"
#include "run/resume.h"
#include "run/run_folder.h"
#include "run/summary.h"
#include "run/training.h"
#include "store/checkpoint.h"

typedef struct {
    ae_training training;
    const char *folder;
    double started; /* earlier by the seconds that a resumed run had taken */
    ae_folder_lock lock;
    ae_path checkpoint_path;
    ae_checkpoint resumed; /* with no facts if the run is new */
    ae_evaluation evaluation;
    /* The last checkpoint and the model are written while the device goes on to measure. */
    struct {
        ae_worker worker;
        ae_snapshot snapshot;
        bool failed;
        ae_error error;
    } writer;
} folder_run;

static bool claim_folder(folder_run *run, unsigned flags, ae_error *error) {
    const bool writes = !run->training.communicator.rank;
    if ((writes && !ae_run_folder_lock(&run->lock, run->folder, error)) ||
        !ae_path_format(&run->checkpoint_path, error, "%s/" AE_CHECKPOINT_FILE, run->folder))
        return false;
    const bool resumes = flags & AE_TRAIN_RESUME && access(run->checkpoint_path.text, F_OK) == 0;
    if (writes &&
        !ae_run_folder_check(run->folder, run->training.config, resumes || flags & AE_TRAIN_FORCE, error))
        return false;
    if (resumes && !ae_checkpoint_load(run->checkpoint_path.text, &run->resumed, error))
        return ae_fail_within(error, "cannot resume, though --force can start again: ");
    return !resumes || ae_run_facts_upgrade(run->resumed.facts, run->training.config, error);
}

static bool note_lost_calibration(const folder_run *run, ae_error *error) {
    ae_error ignored;
    ae_model *saved = run->resumed.facts ? ae_model_read(run->folder, &ignored) : NULL;
    const bool lost = saved && saved->calibration.is_recalibrated;
    ae_model_free(saved);
    return !lost || ae_say(run->training.listener, error,
                           "note: the model in %s was calibrated, and the run replaces those thresholds with "
                           "its own. Use `aetrain calibrate` again afterwards.",
                           run->folder);
}

static bool resume_from_checkpoint(folder_run *run, unsigned flags, ae_error *error) {
    ae_training *training = &run->training;
    const ae_position *at = &run->resumed.snapshot.position;
    if (!run->resumed.facts)
        return !(flags & AE_TRAIN_RESUME) ||
               ae_say(training->listener, error,
                      "note: %s has no checkpoint, so the run starts from the beginning.", run->folder);
    training->history = run->resumed.history;
    run->resumed.history = (ae_history){0};
    run->started -= fmax(ae_json_get_number(run->resumed.facts, "seconds"), 0);
    char stage[32];
    snprintf(stage, sizeof stage, "pretrain %d", at->layer);
    return ae_run_facts_compare(
               &(ae_resumption){run->resumed.facts, training->facts, at,
                                at->layer == AE_MASKED_STAGE ? training->recipe.masked.training.epochs
                                : at->layer == AE_FINETUNING ? training->recipe.finetune.epochs
                                                             : training->recipe.pretrain[at->layer].epochs},
               &training->inputs, training->listener, error) &&
           ae_say(training->listener, error, "resuming %s after %zu epochs and %zu rows",
                  at->layer < 0 ? ae_stage_name(at->layer) : stage, at->epoch, at->row);
}

static bool wait_for_writer(folder_run *run, ae_error *error) {
    ae_worker_wait(&run->writer.worker);
    if (run->writer.failed)
        *error = run->writer.error;
    return !run->writer.failed;
}

static void write_checkpoint(void *user) {
    folder_run *run = user;
    ae_error *error = &run->writer.error;
    run->writer.failed =
        !(ae_checkpoint_save(run->checkpoint_path.text, &run->writer.snapshot, &run->training.history,
                             run->training.facts, error) ||
          ae_fail_within(error, "the run has stopped, and what it saved earlier is intact: "));
    ae_bundle_clear(&run->writer.snapshot.tensors);
}

/* The history and the facts are final by the last snapshot, so nothing has to wait for that one. */
static bool save_checkpoint(ae_snapshot *snapshot, bool is_last, void *user, ae_error *error) {
    folder_run *run = user;
    if (!wait_for_writer(run, error))
        return false;
    json_object_set_new(run->training.facts, "seconds", json_real(ae_now() - run->started));
    run->writer.snapshot = *snapshot;
    snapshot->tensors = (ae_bundle){0};
    ae_worker_start(&run->writer.worker, write_checkpoint, run);
    return is_last || wait_for_writer(run, error);
}

static bool train(folder_run *run, ae_error *error) {
    /* A replaced run's checkpoint goes at the first chance, or --resume would take it for this run's. */
    const bool stale = !run->resumed.facts && access(run->checkpoint_path.text, F_OK) == 0;
    ae_checkpointer checkpointer = {save_checkpoint, run,
                                    ae_config_number(run->training.config, AE_KEY_CHECKPOINT_SECONDS),
                                    stale ? -INFINITY : ae_now()};
    return ae_training_run(&run->training, &checkpointer, run->resumed.facts ? &run->resumed.snapshot : NULL,
                           error);
}

/* A rate that is too high need not blow up: it can also leave every unit saturated. */
static bool warn_if_poor(const ae_training *training, const ae_evaluation *evaluation, ae_error *error) {
    const ae_set set = evaluation->rows[AE_VALIDATION] ? AE_VALIDATION : AE_TRAINING;
    const ae_architecture *shape = &training->model->shape;
    return !training->recipe.finetune.epochs || ae_code_units(shape) == AE_UNITS_BINARY ||
           shape->active >= shape->widths[0] ||
           !(evaluation->errors[set] > 1.5 * evaluation->pca_errors[set]) ||
           ae_say(training->listener, error, "note: PCA fits these rows better. More epochs%s may help%s.",
                  training->recipe.finetune.conjugate_gradient ? "" : " or another finetune.learning_rate",
                  shape->active ? "" : ", or a lower pretrain.learning_rate if a layer's error rose");
}

/* The summary and the report of a replaced run go with its model. */
static void write_model(void *user) {
    folder_run *run = user;
    const ae_training *training = &run->training;
    ae_error *error = &run->writer.error;
    run->writer.failed =
        !(ae_run_folder_save(run->folder, training->model, training->config, &training->history, error) ||
          ae_fail_within(error, "training is done, and --resume will try again to save it: "));
    if (!run->writer.failed)
        ae_run_folder_drop_evaluation(run->folder);
}

/* The model is saved even if measuring fails. */
static bool measure_and_save(folder_run *run, ae_error *error) {
    ae_training *training = &run->training;
    if (!ae_training_calibrate(training, &run->evaluation, error) || !wait_for_writer(run, error))
        return false;
    ae_worker_start(&run->writer.worker, write_model, run);
    const bool measured = ae_evaluation_measure(&run->evaluation, &training->network, training->model,
                                                &training->inputs, error);
    return wait_for_writer(run, error) &&
           (measured || ae_fail_within(error, "the model is saved in %s, but has no report: ", run->folder));
}

static bool finish_run(folder_run *run, ae_result **result, ae_error *error) {
    const ae_training *training = &run->training;
    if (training->communicator.rank)
        return ae_result_create(result, json_object(), ae_summary_describe, error);
    if (!measure_and_save(run, error) || !warn_if_poor(training, &run->evaluation, error))
        return false;
    json_t *summary = ae_summary_create(&run->evaluation, &training->model->shape, &training->device.compute,
                                        ae_now() - run->started);
    json_object_set(summary, "notes", training->notes);
    if (ae_run_folder_save_summary(run->folder, summary, error) &&
        ae_run_folder_save_report(run->folder, training->model, &training->history, &run->evaluation, summary,
                                  error) &&
        ae_say(training->listener, error, "done in %.1f s; see %s/" AE_REPORT_FILE, ae_now() - run->started,
               run->folder))
        return ae_result_create(result, summary, ae_summary_describe, error);
    json_decref(summary);
    return false;
}

bool ae_train_in_folder(const ae_config *config, const char *folder, unsigned flags,
                        const ae_listener *listener, ae_result **result, ae_error *error) {
    folder_run *run = ae_recipe_check(config, error) ? ae_alloc(1, sizeof *run, error) : NULL;
    if (!run)
        return false;
    run->folder = folder;
    run->started = ae_now();
    const bool ok = ae_training_open(&run->training, config, listener, error) &&
                    claim_folder(run, flags, error) && ae_training_read(&run->training, error) &&
                    ae_training_resolve(&run->training, true, error) &&
                    resume_from_checkpoint(run, flags, error) && note_lost_calibration(run, error) &&
                    train(run, error) && finish_run(run, result, error);
    ae_worker_close(&run->writer.worker);
    ae_evaluation_clear(&run->evaluation);
    ae_training_close(&run->training);
    ae_checkpoint_clear(&run->resumed);
    ae_run_folder_unlock(&run->lock);
    free(run);
    return ok;
}
