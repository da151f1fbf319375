/* ae_train: from a config to a run folder. */
#include <math.h>
#include <unistd.h>

#include "api/findings.h"
#include "api/recipe.h"
#include "api/resume.h"
#include "api/run_folder.h"
#include "api/summary.h"
#include "api/workbench.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/notify.h"
#include "store/checkpoint.h"

typedef struct {
    const char *folder;
    const ae_listener *listener;
    double started;    /* earlier by the seconds that a resumed run had taken */
    ae_config *config; /* a copy, in which each "auto" gets resolved */
    ae_folder_lock lock;
    ae_path checkpoint_path;
    ae_checkpoint resumed; /* with no facts if the run is new */
    json_t *facts;
    ae_workbench bench;
    ae_inputs inputs;
    ae_recipe recipe;
    ae_model *model;
    ae_network network;
    ae_history history;
    ae_findings findings;
} training_run;

static bool starts_from_model(const training_run *run) {
    return !ae_config_is_default(run->config, AE_KEY_START);
}

static bool claim_folder(training_run *run, unsigned flags, ae_error *error) {
    if (!ae_run_folder_lock(&run->lock, run->folder, error) ||
        !ae_path_format(&run->checkpoint_path, error, "%s/" AE_CHECKPOINT_FILE, run->folder))
        return false;
    const bool resumes = flags & AE_TRAIN_RESUME && access(run->checkpoint_path.text, F_OK) == 0;
    if (!ae_run_folder_check(run->folder, run->config, resumes || flags & AE_TRAIN_FORCE, error))
        return false;
    return !resumes || ae_checkpoint_load(run->checkpoint_path.text, &run->resumed, error) ||
           ae_fail_within(error, "cannot resume, though --force can start again: ");
}

static bool read_data(training_run *run, ae_error *error) {
    if (!starts_from_model(run))
        run->model = ae_alloc(1, sizeof *run->model, error);
    else if (ae_model_load(ae_config_text(run->config, AE_KEY_START), &run->model, error) != AE_OK)
        return ae_config_blame_key(run->config, AE_KEY_START, error);
    return run->model && ae_inputs_read(&run->inputs, run->config, &run->model->schema, error) &&
           ae_recipe_resolve(&run->recipe, run->config, &run->inputs.feeds[AE_TRAINING], run->model, error) &&
           ((run->facts = ae_run_facts(run->config, &run->inputs, run->model)) || ae_out_of_memory(error));
}

static bool announce(const training_run *run, ae_error *error) {
    const ae_feed *feeds = run->inputs.feeds;
    const ae_architecture *shape = &run->model->shape;
    const bool repeats = shape->widths[1] == shape->widths[0] || ae_code_width(shape) == shape->widths[0];
    return ae_say(run->listener, error,
                  "data: %zu training, %zu validation and %zu test rows of %zu columns; scale = %s",
                  feeds[AE_TRAINING].subset.count, feeds[AE_VALIDATION].subset.count,
                  feeds[AE_TEST].subset.count, run->model->schema.cells,
                  starts_from_model(run) ? "the model's" : ae_config_text(run->config, AE_KEY_SCALE)) &&
           ae_say(run->listener, error, "network: %s, %s input, %s code, %zu weights%s",
                  ae_architecture_describe(shape).text, ae_config_text(run->config, AE_KEY_INPUT),
                  ae_config_text(run->config, AE_KEY_CODE),
                  ae_weight_count(shape) >> ae_config_whole(run->config, AE_KEY_TIED),
                  starts_from_model(run)
                      ? "; the model in network.start decides the columns and scaling, and is not pretrained"
                      : "") &&
           (!repeats || shape->widths[0] == 1 ||
            ae_say(run->listener, error,
                   "note: network.layers repeats the input's width. It should list neither the "
                   "input nor the decoder.")) &&
           (2 * run->model->schema.classes.category_count <= feeds[AE_TRAINING].subset.count ||
            ae_say(run->listener, error,
                   "note: the labels make %zu classes, so most have one row. Are they measurements?",
                   run->model->schema.classes.category_count)) &&
           (!run->recipe.finetune.patience || feeds[AE_VALIDATION].subset.count ||
            ae_say(run->listener, error, "note: finetune.patience has no effect without data.validation."));
}

static bool take_up_checkpoint(training_run *run, unsigned flags, ae_error *error) {
    const ae_position *at = &run->resumed.snapshot.position;
    if (!run->resumed.facts)
        return !(flags & AE_TRAIN_RESUME) ||
               ae_say(run->listener, error,
                      "note: %s has no checkpoint, so the run starts from the beginning.", run->folder);
    run->history = run->resumed.history;
    run->resumed.history = (ae_history){0};
    run->started -= fmax(ae_json_get_number(run->resumed.facts, "seconds"), 0);
    char stage[32];
    snprintf(stage, sizeof stage, "pretrain %d", at->layer);
    return ae_run_facts_compare(
               &(ae_resumption){run->resumed.facts, run->facts, at, run->recipe.finetune.epochs},
               &run->inputs, run->listener, error) &&
           ae_say(run->listener, error, "resuming %s after %zu epochs and %zu rows",
                  at->layer == AE_FINETUNING ? "finetune" : stage, at->epoch, at->row);
}

static bool prepare_device(training_run *run, ae_error *error) {
    ae_compute *compute = &run->bench.compute;
    return ae_workbench_ready(&run->bench, true, run->listener, error) && announce(run, error) &&
           ae_config_resolve(run->config, AE_KEY_ENGINE, error, "%s", ae_compute_engine_name(compute)) &&
           ae_config_resolve(run->config, AE_KEY_PRECISION, error, "%s",
                             ae_precision_name(compute->precision)) &&
           ae_recipe_fits(&run->recipe, &run->model->shape, &run->inputs, compute, error) &&
           ae_network_create(&run->network, &compute->queue, &run->model->shape,
                             ae_config_whole(run->config, AE_KEY_TIED), error) &&
           ae_inputs_upload(&run->inputs, compute, run->model, run->listener, error) &&
           (run->inputs.rows[AE_TRAINING].values.buffer ||
            ae_say(run->listener, error, "the training rows are streamed, to stay within run.memory"));
}

static bool save_checkpoint(ae_snapshot *snapshot, void *user, ae_error *error) {
    training_run *run = user;
    json_object_set_new(run->facts, "seconds", json_real(ae_now() - run->started));
    return ae_checkpoint_save(run->checkpoint_path.text, snapshot, &run->history, run->facts, error) ||
           ae_fail_within(error, "the run has stopped, and what it saved earlier is intact: ");
}

static bool train(training_run *run, ae_error *error) {
    /* A replaced run's checkpoint goes at the first chance, or --resume would take it for this run's. */
    const bool stale = !run->resumed.facts && access(run->checkpoint_path.text, F_OK) == 0;
    ae_keeper keeper = {save_checkpoint, run, ae_config_number(run->config, AE_KEY_CHECKPOINT_SECONDS),
                        stale ? -INFINITY : ae_now()};
    const ae_trainer trainer = {&run->bench.compute,
                                ae_config_whole(run->config, AE_KEY_SEED),
                                run->listener,
                                &run->history,
                                &keeper,
                                run->resumed.facts ? &run->resumed.snapshot : NULL,
                                &run->model->tensors};
    ae_queue *queue = &trainer.compute->queue;
    const bool ready =
        starts_from_model(run)
            ? ae_network_import(&run->network, queue, &run->model->tensors, error)
            : ae_pretrain(&trainer, &run->network, run->inputs.rows, run->recipe.pretrain, error);
    ae_model_drop_layers(run->model);
    return ready && ae_finetune(&trainer, &run->network, run->inputs.rows, &run->recipe.finetune, error) &&
           ae_network_export(&run->network, queue, &run->model->tensors, error) &&
           ae_model_calibrate(run->model, &run->network, &run->inputs, error);
}

/* A rate that is too high need not blow up: it can also leave every unit saturated. */
static bool warn_if_poor(const training_run *run, ae_error *error) {
    const ae_findings *findings = &run->findings;
    const ae_set set = findings->rows[AE_VALIDATION] ? AE_VALIDATION : AE_TRAINING;
    return !run->recipe.finetune.epochs || ae_config_whole(run->config, AE_KEY_CODE) == AE_UNITS_BINARY ||
           !(findings->errors[set] > 1.5 * findings->pca_errors[set]) ||
           ae_say(
               run->listener, error,
               "note: PCA fits these rows better. More epochs or another finetune.learning_rate may help.");
}

/* Measuring comes first, so that the files of a replaced run all change within a moment. The model is saved
 * even if it fails. */
static bool measure_and_save(training_run *run, ae_error *error) {
    ae_error failure;
    const bool measured =
        ae_findings_measure(&run->findings, &run->network, run->model, &run->inputs, &failure);
    if (!ae_run_folder_save(run->folder, run->model, run->config, &run->history, error))
        return ae_fail_within(error, "training is done, and --resume will try again to save it: ");
    if (!measured) {
        ae_run_folder_drop_findings(run->folder);
        *error = failure;
    }
    return measured || ae_fail_within(error, "the model is saved in %s, but has no report: ", run->folder);
}

static bool conclude(training_run *run, ae_result **result, ae_error *error) {
    if (!measure_and_save(run, error))
        return false;
    json_t *summary =
        ae_summary_create(&run->findings, &run->model->shape, &run->bench.compute, ae_now() - run->started);
    if (ae_run_folder_save_summary(run->folder, summary, error) &&
        ae_run_folder_save_report(run->folder, run->model, &run->history, &run->findings, summary, error) &&
        warn_if_poor(run, error) &&
        ae_say(run->listener, error, "done in %.1f s; see %s/" AE_REPORT_FILE, ae_now() - run->started,
               run->folder))
        return ae_result_create(result, summary, ae_summary_describe, error);
    json_decref(summary);
    return false;
}

ae_status ae_train(const ae_config *config, const char *folder, unsigned flags, const ae_listener *listener,
                   ae_result **result, ae_error *error) {
    *result = NULL;
    training_run *run = ae_recipe_check(config, error) ? ae_alloc(1, sizeof *run, error) : NULL;
    if (!run)
        return error->status;
    run->folder = folder;
    run->listener = listener;
    run->started = ae_now();
    ae_workbench_start(&run->bench, config);
    const bool ok = (run->config = ae_config_copy(config, error)) && claim_folder(run, flags, error) &&
                    read_data(run, error) && take_up_checkpoint(run, flags, error) &&
                    prepare_device(run, error) && train(run, error) && conclude(run, result, error);
    ae_findings_clear(&run->findings);
    ae_history_clear(&run->history);
    ae_network_destroy(&run->network);
    ae_inputs_clear(&run->inputs);
    ae_model_destroy(run->model);
    ae_workbench_close(&run->bench, listener);
    ae_checkpoint_clear(&run->resumed);
    json_decref(run->facts);
    ae_config_destroy(run->config);
    ae_run_folder_unlock(&run->lock);
    free(run);
    return ae_status_of(ok, error);
}
