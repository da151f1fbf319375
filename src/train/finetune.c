#include <math.h>

#include "model/top_k_step.h"
#include "train/stage.h"

double ae_scheduled_rate(ae_schedule schedule, uint64_t step, uint64_t steps) {
    const double rising = floor(schedule.warmup * (double)steps);
    if ((double)step < rising)
        return schedule.peak * (double)(step + 1) / rising;
    const double done = ((double)step - rising) / ((double)steps - rising);
    return schedule.peak * (schedule.decay == AE_DECAY_LINEAR   ? 1 - done
                            : schedule.decay == AE_DECAY_COSINE ? (1 + cos(M_PI * done)) / 2
                                                                : 1);
}

void ae_step_unbias(ae_step *step, uint64_t number, float beta2) {
    step->unbias1 = (float)(1 / (1 - pow(step->momentum, (double)(number + 1))));
    step->unbias2 = (float)(1 / (1 - pow(beta2, (double)(number + 1))));
}

static void schedule(const void *settings, uint64_t number, uint64_t steps_an_epoch, ae_step *step) {
    const ae_finetune_options *options = settings;
    step->rate = (float)ae_scheduled_rate(options->schedule, number, options->epochs * steps_an_epoch);
    step->momentum = (float)options->momentum;
    ae_step_unbias(step, number, options->rule.beta2);
}

bool ae_finetune(const ae_trainer *trainer, ae_network *network, const ae_rows sets[AE_SET_COUNT],
                 const ae_finetune_options *options, ae_error *error) {
    /* Unless pretraining has, even a stage of no epochs leaves a snapshot. */
    if (!options->epochs && (!trainer->checkpointer || trainer->pretrains_last))
        return true;
    const ae_stream shuffle = ae_row_order_stream(trainer, AE_FINETUNING);
    const bool searches = options->conjugate_gradient;
    const ae_update_rule rule = searches ? (ae_update_rule){.method = AE_KEEP_GRADIENT} : options->rule;
    const ae_objective objective = {
        ae_network_layers(network), ae_depth(&network->shape),
        &network->parameters,       options->loss,
        options->regularisers,      {.seed = trainer->seed, .index = AE_MAX_DEPTH}};
    ae_training_step step;
    ae_conjugate conjugate = {0};
    const ae_stage stage = {.trainer = trainer,
                            .layer = AE_FINETUNING,
                            .epochs = options->epochs,
                            .patience = options->patience,
                            .test_every = options->test_every,
                            .start_counts = options->start_counts,
                            .is_last = true,
                            .step = &step,
                            .conjugate = searches ? &conjugate : NULL,
                            .network = network,
                            .parameters = &network->parameters,
                            .measured = objective.span,
                            .sets = sets,
                            .schedule = schedule,
                            .options = options,
                            .learning_rate = options->schedule.peak};
    const bool ok = ae_training_step_open(&step, &sets[AE_TRAINING], options->batch_size, &shuffle, error) &&
                    (network->shape.active ? ae_top_k_plan_step : ae_backprop_plan_step)(&objective, &step,
                                                                                         rule, error) &&
                    (!searches || ae_conjugate_open(&conjugate, &step, &network->parameters,
                                                    options->line_searches, error)) &&
                    ae_stage_run(&stage, error);
    ae_conjugate_close(&conjugate);
    ae_training_step_close(&step);
    return ok;
}
