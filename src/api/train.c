/* ae_train: from a config to a run folder. */
#include <math.h>

#include "api/findings.h"
#include "api/recipe.h"
#include "api/run_folder.h"
#include "api/workbench.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/notify.h"

typedef struct {
    const char *folder;
    const ae_listener *listener;
    double started;
    ae_config *config; /* a copy, in which each "auto" gets resolved */
    ae_workbench bench;
    ae_inputs inputs;
    ae_recipe recipe;
    ae_model model;
    ae_network network;
    ae_history history;
    ae_findings findings;
} training_run;

static bool announce(const training_run *run, ae_error *error) {
    const ae_subset *sets = run->inputs.subsets;
    const ae_architecture *shape = &run->model.shape;
    return ae_say(run->listener, error,
                  "data: %zu training, %zu validation and %zu test rows of %zu columns; scale = %s",
                  sets[AE_TRAINING].count, sets[AE_VALIDATION].count, sets[AE_TEST].count, shape->widths[0],
                  ae_config_text(run->config, AE_KEY_SCALE)) &&
           ae_say(run->listener, error, "network: %s, %s input, %s code, %zu weights",
                  ae_architecture_describe(shape).text, ae_config_text(run->config, AE_KEY_INPUT),
                  ae_config_text(run->config, AE_KEY_CODE), ae_weight_count(shape));
}

static bool note_surprises(const training_run *run, ae_error *error) {
    const ae_architecture *shape = &run->model.shape;
    for (ae_set set = 0; set < AE_SET_COUNT; set++)
        if (run->inputs.files[set] &&
            !ae_note_odd_scale(run->inputs.files[set], &run->model, run->listener, error))
            return false;
    return (shape->widths[1] != shape->widths[0] && ae_code_width(shape) != shape->widths[0]) ||
           ae_say(run->listener, error,
                  "note: network.layers repeats the input's width. It should list neither the input nor the "
                  "decoder.");
}

static bool prepare(training_run *run, ae_error *error) {
    ae_compute *compute = &run->bench.compute;
    return ae_inputs_read(&run->inputs, run->config, error) &&
           ae_recipe_resolve(&run->recipe, run->config, run->inputs.subsets[AE_TRAINING], &run->model,
                             error) &&
           ae_workbench_ready(&run->bench, true, run->listener, error) && announce(run, error) &&
           ae_config_put(run->config, AE_KEY_ENGINE, AE_ALL_LAYERS, ae_compute_engine_name(compute), NULL, 0,
                         error) &&
           ae_config_put(run->config, AE_KEY_PRECISION, AE_ALL_LAYERS, ae_precision_name(compute->precision),
                         NULL, 0, error) &&
           ae_network_create(&run->network, &compute->queue, &run->model.shape, error) &&
           ae_inputs_upload(&run->inputs, &compute->queue, &run->model, error) && note_surprises(run, error);
}

static bool train(training_run *run, ae_error *error) {
    const ae_trainer trainer = {&run->bench.compute, ae_config_whole(run->config, AE_KEY_SEED), run->listener,
                                &run->history};
    return ae_pretrain(&trainer, &run->network, run->inputs.rows, run->recipe.pretrain, error) &&
           ae_finetune(&trainer, &run->network, run->inputs.rows, &run->recipe.finetune, error) &&
           ae_network_export(&run->network, &trainer.compute->queue, &run->model.tensors, error);
}

static json_t *summarise(const training_run *run) {
    const ae_findings *findings = &run->findings;
    json_t *summary = json_object();
    int failures = 0;
    for (ae_set set = 0; set < AE_SET_COUNT; set++) {
        char key[32];
        snprintf(key, sizeof key, "%s_error", ae_set_name(set));
        failures |= json_object_set_new(summary, key, ae_json_number(findings->errors[set]));
        snprintf(key, sizeof key, "pca_%s_error", ae_set_name(set));
        failures |= json_object_set_new(summary, key, ae_json_number(findings->pca_errors[set]));
        snprintf(key, sizeof key, "%s_rows", ae_set_name(set));
        failures |= json_object_set_new(summary, key, json_integer((json_int_t)findings->rows[set]));
    }
    failures |= json_object_update_new(
        summary, json_pack("{ss ss ss ss sf ss}", "network", ae_architecture_describe(&run->model.shape).text,
                           "device", ae_compute_device(&run->bench.compute)->name, "engine",
                           ae_config_text(run->config, AE_KEY_ENGINE), "precision",
                           ae_config_text(run->config, AE_KEY_PRECISION), "seconds", ae_now() - run->started,
                           "version", AE_VERSION));
    if (!failures)
        return summary;
    json_decref(summary);
    return NULL;
}

static bool describe(FILE *stream, const void *summary, ae_error *error) {
    (void)error;
    for (ae_set set = 0; set < AE_SET_COUNT; set++) {
        char key[32];
        snprintf(key, sizeof key, "pca_%s_error", ae_set_name(set));
        const double ours = ae_json_get_number(summary, key + sizeof "pca"),
                     baseline = ae_json_get_number(summary, key);
        if (!isnan(ours))
            fprintf(stream, "%s error %.4g", ae_set_name(set), ours);
        if (!isnan(baseline))
            fprintf(stream, " (PCA: %.4g)", baseline);
        if (!isnan(ours))
            fputc('\n', stream);
    }
    return true;
}

/* A rate that is too high need not blow up: it can also leave every unit saturated. */
static bool warn_if_poor(const training_run *run, ae_error *error) {
    const ae_findings *findings = &run->findings;
    return !run->recipe.finetune.epochs || ae_config_whole(run->config, AE_KEY_CODE) == AE_UNITS_BINARY ||
           !(findings->errors[AE_TRAINING] > 1.5 * findings->pca_errors[AE_TRAINING]) ||
           ae_say(run->listener, error,
                  "note: PCA fits the training rows better. More epochs or another finetune.learning_rate "
                  "may help.");
}

/* Measuring comes first, so that the files of a replaced run all change within a moment. The model is saved
 * even if it fails. */
static bool measure_and_save(training_run *run, ae_error *error) {
    ae_error failure;
    const bool measured = ae_findings_measure(&run->findings, &run->bench.compute, &run->network, &run->model,
                                              &run->inputs, &failure);
    if (!ae_run_folder_save(run->folder, &run->model, run->config, &run->history, error))
        return false;
    if (!measured) {
        ae_run_folder_drop_findings(run->folder);
        *error = failure;
    }
    return measured || ae_fail_within(error, "the model is saved in %s, but has no report: ", run->folder);
}

static bool conclude(training_run *run, ae_result **result, ae_error *error) {
    if (!measure_and_save(run, error))
        return false;
    json_t *summary = summarise(run);
    if (ae_run_folder_save_summary(run->folder, summary, error) &&
        ae_run_folder_save_report(run->folder, &run->model, &run->history, &run->findings, summary, error) &&
        warn_if_poor(run, error) &&
        ae_say(run->listener, error, "done in %.1f s; see %s/" AE_REPORT_FILE, ae_now() - run->started,
               run->folder))
        return ae_result_create(result, summary, describe, error);
    json_decref(summary);
    return false;
}

ae_status ae_train(const ae_config *config, const char *folder, unsigned flags, const ae_listener *listener,
                   ae_result **result, ae_error *error) {
    *result = NULL;
    training_run *run =
        ae_recipe_check(config, error) && ae_run_folder_check(folder, config, flags & AE_TRAIN_FORCE, error)
            ? ae_alloc(1, sizeof *run, error)
            : NULL;
    if (!run)
        return error->status;
    run->folder = folder;
    run->listener = listener;
    run->started = ae_now();
    ae_workbench_start(&run->bench, config);
    const bool ok = (run->config = ae_config_copy(config, error)) && prepare(run, error) &&
                    train(run, error) && conclude(run, result, error);
    ae_findings_clear(&run->findings);
    ae_history_clear(&run->history);
    ae_network_destroy(&run->network);
    ae_bundle_clear(&run->model.tensors);
    ae_inputs_clear(&run->inputs);
    ae_workbench_close(&run->bench, listener);
    ae_config_destroy(run->config);
    free(run);
    return ae_status_of(ok, error);
}
