#include "train/stage.h"

#include <float.h>
#include <math.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/notify.h"
#include "train/state.h"

typedef struct {
    const ae_stage *stage;
    ae_queue *queue;
    ae_position at;
    ae_pass held_out[AE_SET_COUNT];
    ae_matrix best; /* a copy of the parameters, if the stage keeps its best epoch */
} stage_run;

enum { PARTS = 5 };

static void list_state(const stage_run *run, ae_state_part parts[PARTS]) {
    const ae_stage *stage = run->stage;
    parts[0] = ae_arena_state("network", &stage->network->parameters);
    parts[1] = (ae_state_part){"optimizer", stage->parameters, stage->step->optimizer.moments, NULL};
    parts[2] = ae_arena_state(stage->layer == AE_MASKED_STAGE ? "members" : "rbm", stage->parameters);
    parts[4] = (ae_state_part){"best", stage->parameters, run->best, NULL};
    if (stage->layer == AE_FINETUNING) {
        parts[2] = parts[4];
        parts[4].copies = AE_NO_MATRIX;
    }
    const ae_arena *chains = &stage->step->chains;
    parts[3] = stage->conjugate
                   ? ae_arena_state("search", &stage->conjugate->memory)
                   : (ae_state_part){"chains", chains, ae_arena_flat(chains), &stage->step->loader};
}

static bool resume(stage_run *run, ae_error *error) {
    const ae_snapshot *snapshot = run->stage->trainer->resumed;
    const ae_batch_loader *loader = &run->stage->step->loader;
    if (!snapshot || snapshot->position.layer != run->stage->layer)
        return true;
    run->at = snapshot->position;
    bool ok = (run->at.row < loader->rows->count && run->at.row % loader->whole_batch == 0) ||
              ae_fail(error, AE_BAD_INPUT, "the checkpoint's position does not fit these rows");
    ae_state_part parts[PARTS];
    list_state(run, parts);
    for (size_t i = 0; ok && i < PARTS; i++)
        ok = ae_state_restore(run->queue, parts[i], &snapshot->tensors, error);
    return ok;
}

/* Saturated logistic units keep the error finite while the weights run away, so both are watched. */
static bool check_health(const stage_run *run, ae_error *error) {
    const double LARGEST_SANE_RMS = 1e3;
    const ae_stage *stage = run->stage;
    double squares;
    if (!ae_compute_squares(stage->trainer->compute, ae_arena_flat(stage->parameters), &squares, error))
        return false;
    if (isfinite(run->at.tally.sum) && sqrt(squares / (double)stage->parameters->words) < LARGEST_SANE_RMS)
        return true;
    if (stage->conjugate)
        return ae_fail(
            error, AE_DIVERGED,
            "fine-tuning diverged in epoch %zu, and no model was saved. Raise finetune.batch_size, or "
            "check data.scale",
            run->at.epoch + 1);
    if (stage->layer < 0)
        return ae_fail(error, AE_DIVERGED,
                       "%s diverged in epoch %zu, and no model was saved. Lower "
                       "%s.learning_rate, which is %g, or check data.scale",
                       stage->layer == AE_FINETUNING ? "fine-tuning" : "the masked networks",
                       run->at.epoch + 1, ae_stage_name(stage->layer), stage->learning_rate);
    return ae_fail(error, AE_DIVERGED,
                   "pretraining of layer %d diverged in epoch %zu, and no model was saved. Lower "
                   "pretrain.%d.learning_rate, which is %g, or check data.scale",
                   stage->layer, run->at.epoch + 1, stage->layer, stage->learning_rate);
}

static bool keep_snapshot(const stage_run *run, bool is_last, ae_error *error) {
    ae_checkpointer *checkpointer = run->stage->trainer->checkpointer;
    if (!checkpointer)
        return true;
    ae_snapshot snapshot = {.position = run->at};
    ae_state_part parts[PARTS];
    list_state(run, parts);
    const ae_trainer *trainer = run->stage->trainer;
    /* The other ranks only hand in their shares of what is spread over all. */
    const bool keeps = trainer->compute->communicator.rank == 0;
    bool ok = check_health(run, error) &&
              (!keeps || !trainer->finished ||
               (ae_bundle_copy(trainer->finished, "rbms.", &snapshot.tensors, error) &&
                ae_bundle_copy(trainer->finished, "masked.", &snapshot.tensors, error)));
    for (size_t i = 0; ok && i < PARTS; i++)
        ok = !(keeps || parts[i].shared) || ae_state_save(run->queue, parts[i], &snapshot.tensors, error);
    ok = ok && (!keeps || checkpointer->keep(&snapshot, is_last, checkpointer->user, error));
    ae_bundle_clear(&snapshot.tensors);
    checkpointer->last_time = ae_now();
    return ok;
}

static bool train_block(stage_run *run, ae_error *error) {
    const ae_stage *stage = run->stage;
    ae_batch_loader *loader = &stage->step->loader;
    ae_loader_aim(loader, stage->step->plan, run->at.epoch, run->at.row);
    for (ae_step *step = loader->steps; step < loader->steps + loader->step_count; step++)
        stage->schedule(stage->options, (uint64_t)step->counter[1] << 32 | step->counter[0],
                        ae_loader_steps_an_epoch(loader), step);
    run->at.row += loader->block.count;
    const ae_communicator *communicator = &loader->compute->communicator;
    ae_tally *tally = &run->at.tally;
    *tally = communicator->rank ? (ae_tally){0} : *tally;
    /* Checkpoints and the best epoch are restored outside the epochs, but a line search moves the weights. */
    if (!stage->conjugate)
        ae_plan_keep_operands(stage->step->plan);
    return ae_loader_run(loader, stage->step->plan, error) &&
           ae_row_errors_tally(&stage->step->errors, loader, tally, NULL, 0, error) &&
           ae_tally_share(tally, communicator, error) &&
           (!stage->conjugate || ae_conjugate_descend(stage->conjugate, error));
}

static bool ends_after(const stage_run *run, size_t epochs) {
    const size_t patience = run->stage->patience, best = run->at.best_epoch;
    return epochs >= run->stage->epochs || (patience && best && epochs - best >= patience);
}

static bool has_best(const ae_position *at) {
    return at->best_epoch || at->best_error > 0;
}

static bool keep_if_best(stage_run *run, double validation_error, ae_error *error) {
    ae_position *at = &run->at;
    if (!run->best.buffer || !isfinite(validation_error) ||
        (has_best(at) && validation_error >= at->best_error))
        return true;
    at->best_epoch = at->epoch + 1;
    at->best_error = validation_error;
    return ae_matrix_copy(run->queue, ae_arena_flat(run->stage->parameters), run->best, error);
}

static bool keep_start(stage_run *run, ae_error *error) {
    ae_position *at = &run->at;
    if (!run->stage->start_counts || !run->best.buffer || at->epoch || at->row)
        return true;
    const bool ok = ae_error_pass_run(&run->held_out[AE_VALIDATION], &at->best_error, error) &&
                    ae_matrix_copy(run->queue, ae_arena_flat(run->stage->parameters), run->best, error);
    at->best_error = isfinite(at->best_error) ? fmax(at->best_error, DBL_MIN) : 0;
    return ok;
}

static bool measure_epoch(stage_run *run, ae_epoch *epoch, ae_error *error) {
    const ae_stage *stage = run->stage;
    double *errors = epoch->errors;
    const size_t epochs = run->at.epoch + 1;
    errors[AE_TRAINING] = run->at.tally.sum / (double)run->at.tally.rows;
    if (!check_health(run, error) ||
        (stage->review && !stage->review(stage->user, &epoch->pseudo_likelihood, error)) ||
        !ae_error_pass_run(&run->held_out[AE_VALIDATION], &errors[AE_VALIDATION], error) ||
        !keep_if_best(run, stage->keeps_likeliest ? -epoch->pseudo_likelihood : errors[AE_VALIDATION], error))
        return false;
    const bool tests = epochs % ae_max(run->stage->test_every, 1) == 0 || ends_after(run, epochs);
    return !tests || ae_error_pass_run(&run->held_out[AE_TEST], &errors[AE_TEST], error);
}

/* Runs one block, and ends the epoch if that was its last. Describes it in `event`. */
static bool advance(stage_run *run, ae_event *event, ae_error *error) {
    const ae_stage *stage = run->stage;
    const ae_batch_loader *loader = &stage->step->loader;
    ae_position *at = &run->at;
    const double started = ae_now() - at->seconds;
    ae_epoch epoch = {stage->layer, (int)at->epoch + 1, {NAN, NAN, NAN}, 0, 0, NAN};
    if (!train_block(run, error))
        return false;
    const bool ends = at->row == loader->rows->count;
    if (ends && !measure_epoch(run, &epoch, error))
        return false;
    epoch.learning_rate = loader->steps[loader->step_count - 1].rate;
    epoch.seconds = at->seconds = ae_now() - started;
    *event = (ae_event){.kind = ends ? AE_EVENT_EPOCH : AE_EVENT_PROGRESS,
                        .stage = ae_stage_name(stage->layer),
                        .layer = stage->layer < 0 ? -1 : stage->layer,
                        .epoch = epoch.epoch,
                        .epochs = (int)stage->epochs,
                        .rows_done = at->row,
                        .rows = loader->rows->count,
                        .train_error = epoch.errors[AE_TRAINING],
                        .validation_error = epoch.errors[AE_VALIDATION],
                        .test_error = epoch.errors[AE_TEST],
                        .learning_rate = epoch.learning_rate,
                        .seconds = epoch.seconds,
                        .pseudo_likelihood = epoch.pseudo_likelihood};
    if (ends)
        *at = (ae_position){at->layer, at->epoch + 1, .best_epoch = at->best_epoch,
                            .best_error = at->best_error};
    return !ends || ae_history_add(stage->trainer->history, epoch, error);
}

/* The ranks meet after each block, so their blocks must be alike. Any of them can stop the run. */
static bool train(stage_run *run, ae_error *error) {
    const ae_trainer *trainer = run->stage->trainer;
    const ae_communicator *communicator = &trainer->compute->communicator;
    ae_training_step *step = run->stage->step;
    step->loader.most_steps = ae_min(step->loader.most_steps, ae_plan_steps_a_launch(step->plan));
    if (!ae_communicator_least(communicator, &step->loader.most_steps, error))
        return false;
    while (!ends_after(run, run->at.epoch)) {
        enum { STOP, SAVE };
        ae_event event;
        if (!advance(run, &event, error))
            return false;
        double votes[2] = {[STOP] = !ae_notify(trainer->listener, &event, error)};
        votes[SAVE] = trainer->checkpointer &&
                      ae_now() - trainer->checkpointer->last_time >= trainer->checkpointer->seconds;
        if (!ae_communicator_add(communicator, votes, AE_COUNT(votes), AE_F64, error) ||
            (votes[STOP] + votes[SAVE] > 0 && !keep_snapshot(run, false, error)))
            return false;
        if (votes[STOP] > 0)
            return ae_cancel(error);
    }
    return true;
}

static bool restore_best(const stage_run *run, ae_error *error) {
    const ae_position *at = &run->at;
    if (!run->best.buffer || !has_best(at) || at->best_epoch == at->epoch)
        return true;
    if (!ae_matrix_copy(run->queue, run->best, ae_arena_flat(run->stage->parameters), error))
        return false;
    if (!at->best_epoch)
        return ae_say(run->stage->trainer->listener, error,
                      "note: no epoch beat the start from PCA on the validation rows, so the autoencoder "
                      "stays as it started.");
    return ae_say(run->stage->trainer->listener, error, "%skeeping epoch %zu of %zu, whose validation %s",
                  at->epoch < run->stage->epochs ? "stopping early, by finetune.patience, and " : "",
                  at->best_epoch, at->epoch,
                  run->stage->keeps_likeliest ? "pseudo-likelihood was highest" : "error was lowest");
}

bool ae_stage_run(const ae_stage *stage, ae_error *error) {
    const bool keeps_best = stage->layer == AE_FINETUNING || stage->keeps_likeliest;
    stage_run run = {.stage = stage, .queue = &stage->trainer->compute->queue, .at = {.layer = stage->layer}};
    bool ok = !keeps_best || !stage->sets[AE_VALIDATION].count ||
              ae_matrix_create(&run.best, run.queue, 1, stage->parameters->words, "the best weights", error);
    for (ae_set set = AE_VALIDATION; ok && set < AE_SET_COUNT; set++)
        ok = ae_error_pass_open(&run.held_out[set], stage->measured, &stage->sets[set], error);
    ok = ok && resume(&run, error) && keep_start(&run, error) && train(&run, error) &&
         (!stage->is_last || keep_snapshot(&run, true, error)) && restore_best(&run, error);
    for (ae_set set = AE_VALIDATION; set < AE_SET_COUNT; set++)
        ae_pass_close(&run.held_out[set]);
    ae_matrix_destroy(&run.best);
    return ok;
}
