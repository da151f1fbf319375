/* The stage that trains the masked networks. */
#include <math.h>

#include "model/masked_step.h"
#include "train/stage.h"

static const float BETA1 = 0.9F, BETA2 = 0.999F;

static void schedule(const void *settings, uint64_t number, uint64_t steps_an_epoch, ae_step *step) {
    const ae_masked_options *options = settings;
    step->rate = (float)ae_scheduled_rate((ae_schedule){options->learning_rate, 0.05, AE_DECAY_LINEAR},
                                          number, options->epochs * steps_an_epoch);
    step->momentum = BETA1;
    ae_step_unbias(step, number, BETA2);
}

static bool randomise(const ae_trainer *trainer, const ae_masked_networks *masked, ae_error *error) {
    ae_ops ops = {0};
    for (uint32_t i = 0; i < masked->shape->members * AE_MASKED_LAYERS; i++) {
        const ae_matrix weights = masked->layers[i / AE_MASKED_LAYERS][i % AE_MASKED_LAYERS].weights;
        if (ae_is_matrix(weights))
            ae_ops_add(&ops, ae_op_normal(weights, (ae_stream){trainer->seed, AE_DRAW_MASKED_WEIGHTS, i},
                                          1 / sqrtf((float)weights.rows)));
    }
    return ae_ops_run_once(trainer->compute, &ops, (ae_step){0}, error);
}

bool ae_train_masked(const ae_trainer *trainer, const ae_masked_networks *masked, const ae_network *network,
                     const ae_rows *rows, const ae_masked_options *options, ae_error *error) {
    const ae_update_rule rule = {AE_ADAM, .weight_decay = 0.01F, BETA2, 1e-8F};
    const ae_stream shuffle = ae_row_order_stream(trainer, AE_MASKED_STAGE);
    const ae_rows sets[AE_SET_COUNT] = {[AE_TRAINING] = *rows};
    ae_training_step step;
    const ae_stage stage = {.trainer = trainer,
                            .layer = AE_MASKED_STAGE,
                            .epochs = options->epochs,
                            .step = &step,
                            .network = network,
                            .parameters = &masked->parameters,
                            .sets = sets,
                            .schedule = schedule,
                            .options = options,
                            .learning_rate = options->learning_rate};
    const bool ok = ae_training_step_open(&step, rows, options->batch_size, &shuffle, error) &&
                    ae_masked_plan_step(masked, &step, (ae_stream){trainer->seed, AE_DRAW_HIDDEN_CELLS, 0},
                                        rule, error) &&
                    randomise(trainer, masked, error) && ae_stage_run(&stage, error);
    ae_training_step_close(&step);
    return ok && ae_masked_export(masked, &trainer->compute->queue, trainer->finished, error);
}
