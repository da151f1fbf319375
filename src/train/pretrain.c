#include <math.h>

#include "train/stage.h"

static void schedule(const void *settings, uint64_t number, uint64_t steps_an_epoch, ae_step *step) {
    const ae_pretrain_options *options = settings;
    const bool initial = number / steps_an_epoch < options->initial_epochs;
    step->rate = (float)options->learning_rate;
    step->momentum = (float)(initial ? options->initial_momentum : options->momentum);
}

/* Weights that no RBM will train get Glorot's spread, which keeps the signal alive through many layers. */
static bool randomise(const ae_trainer *trainer, const ae_rbm *rbm, uint32_t layer,
                      const ae_pretrain_options *options, ae_error *error) {
    const double gain = rbm->hidden == AE_LOGISTIC ? 4 : 1;
    const double glorot = gain * sqrt(2 / (double)(rbm->weights.rows + rbm->weights.columns));
    ae_ops ops = {0};
    ae_ops_add(&ops, ae_op_normal(rbm->weights, (ae_stream){trainer->seed, AE_DRAW_WEIGHTS, layer},
                                  (float)(options->epochs ? options->initial_spread : glorot)));
    return ae_ops_run_once(trainer->compute, &ops, (ae_step){0}, error);
}

static bool train_rbm(const ae_trainer *trainer, const ae_rbm *rbm, uint32_t layer, const ae_rows *sets,
                      const ae_pretrain_options *options, ae_error *error) {
    const ae_layer round_trip[] = {ae_rbm_up(rbm, (ae_stream){trainer->seed, AE_DRAW_EVALUATION, layer}),
                                   ae_rbm_down(rbm)};
    const ae_update_rule rule = {.rule = AE_MOMENTUM, .weight_decay = (float)options->weight_cost};
    const ae_stream states = {trainer->seed, AE_DRAW_HIDDEN_STATES, layer};
    ae_training_step step;
    const ae_stage stage = {.trainer = trainer,
                            .layer = (int)layer,
                            .epochs = options->epochs,
                            .step = &step,
                            .parameters = &rbm->parameters,
                            .reconstruction = {round_trip, 2},
                            .sets = sets,
                            .schedule = schedule,
                            .options = options,
                            .learning_rate = options->learning_rate};
    const bool ok =
        ae_training_step_open(&step, trainer->compute, &sets[AE_TRAINING], options->batch_size, error) &&
        ae_rbm_plan_step(rbm, &step, options->gibbs_steps, states, rule, error) &&
        ae_stage_run(&stage, error);
    ae_training_step_close(&step);
    return ok;
}

/* Replaces each of `outputs` with a layer's activations for the same set of `inputs`, which may be them. */
static bool climb(ae_compute *compute, const ae_layer *layer, const ae_rows *inputs, ae_rows *outputs,
                  ae_error *error) {
    bool ok = true;
    for (ae_set set = 0; ok && set < AE_SET_COUNT; set++) {
        ae_rows hidden;
        ok = ae_chain_apply(compute, (ae_chain){layer, 1}, &inputs[set], &hidden, error);
        ae_rows_destroy(&outputs[set]);
        outputs[set] = hidden;
    }
    return ok;
}

bool ae_pretrain(const ae_trainer *trainer, ae_network *network, const ae_rows sets[AE_SET_COUNT],
                 const ae_pretrain_options *options, ae_error *error) {
    const ae_architecture *shape = &network->shape;
    ae_queue *queue = &trainer->compute->queue;
    size_t trained_depth = 0;
    for (size_t i = 0; i < shape->layers / 2; i++)
        trained_depth = options[i].epochs ? i + 1 : trained_depth;

    ae_rows hidden[AE_SET_COUNT] = {{0}};
    bool ok = true;
    for (uint32_t i = 0; ok && i < shape->layers / 2; i++) {
        const ae_rows *inputs = i ? hidden : sets;
        const ae_layer *encoder = &network->layers[i], *decoder = &network->layers[shape->layers - 1 - i];
        ae_rbm rbm;
        ok = ae_rbm_create(&rbm, queue, shape->widths[i], decoder->activation, shape->widths[i + 1],
                           encoder->activation, error) &&
             randomise(trainer, &rbm, i, &options[i], error) &&
             (!options[i].epochs || train_rbm(trainer, &rbm, i, inputs, &options[i], error)) &&
             ae_network_unroll(network, queue, i, &rbm, error) &&
             (i + 1 >= trained_depth || climb(trainer->compute, encoder, inputs, hidden, error));
        ae_rbm_destroy(&rbm);
    }
    for (ae_set set = 0; set < AE_SET_COUNT; set++)
        ae_rows_destroy(&hidden[set]);
    return ok;
}
