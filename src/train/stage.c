#include "train/stage.h"

#include <math.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/notify.h"

typedef struct {
    const ae_stage *stage;
    ae_step *steps;
    size_t step_count;
    uint32_t *order;
    size_t shuffled_for; /* the epoch, from 0, that `order` belongs to */
    ae_error_pass held_out[AE_SET_COUNT];
    ae_event event;
    double started;
} stage_run;

static void shuffle(stage_run *run, size_t epoch) {
    const ae_stage *stage = run->stage;
    const ae_stream stream = {stage->trainer->seed, AE_DRAW_ROW_ORDER, (uint32_t)stage->layer};
    if (run->shuffled_for != epoch)
        ae_random_permutation(stream, epoch, (uint32_t)stage->step->rows->count, run->order);
    run->shuffled_for = epoch;
}

static bool report_progress(size_t steps_done, void *user, ae_error *error) {
    stage_run *run = user;
    /* The next epoch is shuffled while the device works: on a GPU, that is a tenth of an epoch's time. */
    shuffle(run, (size_t)run->event.epoch);
    if (!steps_done)
        return true;
    run->event.kind = AE_EVENT_PROGRESS;
    run->event.rows_done = steps_done * run->stage->step->batch;
    run->event.seconds = ae_now() - run->started;
    return ae_notify(run->stage->trainer->listener, &run->event, error);
}

static bool train_epoch(stage_run *run, size_t epoch, ae_error *error) {
    const ae_stage *stage = run->stage;
    const ae_training_step *step = stage->step;
    shuffle(run, epoch);
    for (size_t i = 0; i < run->step_count; i++) {
        const uint64_t number = epoch * run->step_count + i;
        run->steps[i].counter[0] = (ae_word)number;
        run->steps[i].counter[1] = (ae_word)(number >> 32);
        stage->schedule(stage->options, number, run->step_count, &run->steps[i]);
    }
    return ae_matrix_write(&step->compute->queue, step->order, run->order, error) &&
           ae_plan_run(step->plan, run->steps, run->step_count, &(ae_progress){report_progress, run}, error);
}

/* Saturated logistic units keep the error finite while the weights run away, so both are watched. */
static bool check_health(const ae_stage *stage, const ae_epoch *epoch, ae_error *error) {
    const double LARGEST_SANE_RMS = 1e3;
    double squares;
    if (!ae_compute_sum(stage->step->compute, ae_arena_flat(stage->parameters), true, &squares, error))
        return false;
    if (isfinite(epoch->errors[AE_TRAINING]) &&
        sqrt(squares / (double)stage->parameters->words) < LARGEST_SANE_RMS)
        return true;
    if (stage->layer == AE_FINETUNING)
        return ae_fail(error, AE_DIVERGED,
                       "fine-tuning diverged in epoch %d, and nothing was saved. Lower "
                       "finetune.learning_rate, which is %g, or check data.scale",
                       epoch->epoch, stage->learning_rate);
    return ae_fail(error, AE_DIVERGED,
                   "pretraining of layer %d diverged in epoch %d, and nothing was saved. Lower "
                   "pretrain.%d.learning_rate, which is %g, or check data.scale",
                   stage->layer, epoch->epoch, stage->layer, stage->learning_rate);
}

static bool run_epoch(stage_run *run, size_t index, ae_error *error) {
    const ae_stage *stage = run->stage;
    const size_t rows = stage->step->rows->count;
    ae_epoch epoch = {.layer = stage->layer, .epoch = (int)index + 1};
    run->started = ae_now();
    run->event = (ae_event){.stage = ae_stage_name(stage->layer),
                            .layer = stage->layer,
                            .epoch = epoch.epoch,
                            .epochs = (int)stage->epochs,
                            .rows = rows,
                            .train_error = NAN,
                            .validation_error = NAN,
                            .test_error = NAN};
    double *errors = epoch.errors;
    if (!train_epoch(run, index, error) ||
        !ae_compute_sum(stage->step->compute, stage->step->errors, false, &errors[AE_TRAINING], error))
        return false;
    errors[AE_TRAINING] /= (double)rows;
    if (!check_health(stage, &epoch, error) ||
        !ae_error_pass_run(&run->held_out[AE_VALIDATION], &errors[AE_VALIDATION], error) ||
        !ae_error_pass_run(&run->held_out[AE_TEST], &errors[AE_TEST], error))
        return false;

    ae_event *event = &run->event;
    event->kind = AE_EVENT_EPOCH;
    event->rows_done = rows;
    event->train_error = errors[AE_TRAINING];
    event->validation_error = errors[AE_VALIDATION];
    event->test_error = errors[AE_TEST];
    event->learning_rate = epoch.learning_rate = run->steps[run->step_count - 1].rate;
    event->seconds = epoch.seconds = ae_now() - run->started;
    return ae_history_add(stage->trainer->history, epoch, error) &&
           ae_notify(stage->trainer->listener, event, error);
}

bool ae_stage_run(const ae_stage *stage, ae_error *error) {
    const size_t rows = stage->step->rows->count;
    stage_run run = {.stage = stage, .shuffled_for = SIZE_MAX};
    bool ok = (run.steps = ae_steps_cover(rows, stage->step->batch, &run.step_count, error)) &&
              (run.order = ae_alloc(rows, sizeof *run.order, error));
    for (ae_set set = AE_VALIDATION; ok && set < AE_SET_COUNT; set++)
        ok = ae_error_pass_open(&run.held_out[set], stage->step->compute, stage->reconstruction,
                                &stage->sets[set], error);
    for (size_t epoch = 0; ok && epoch < stage->epochs; epoch++)
        ok = run_epoch(&run, epoch, error);
    for (ae_set set = AE_VALIDATION; set < AE_SET_COUNT; set++)
        ae_error_pass_close(&run.held_out[set]);
    free(run.steps);
    free(run.order);
    return ok;
}
