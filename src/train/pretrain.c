#include <math.h>

#include "train/stage.h"
#include "train/state.h"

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

static bool train_rbm(const ae_trainer *trainer, const ae_network *network, const ae_rbm *rbm, uint32_t layer,
                      const ae_rows *sets, const ae_pretrain_options *options, ae_error *error) {
    const ae_layer round_trip[] = {ae_rbm_up(rbm, (ae_stream){trainer->seed, AE_DRAW_EVALUATION, layer}),
                                   ae_rbm_down(rbm)};
    const ae_update_rule rule = {.rule = AE_MOMENTUM, .weight_decay = (float)options->weight_cost};
    const ae_stream states = {trainer->seed, AE_DRAW_HIDDEN_STATES, layer};
    const ae_stream shuffle = ae_row_order_stream(trainer, (int)layer);
    ae_training_step step;
    const ae_stage stage = {.trainer = trainer,
                            .layer = (int)layer,
                            .epochs = options->epochs,
                            .step = &step,
                            .network = network,
                            .parameters = &rbm->parameters,
                            .reconstruction = {round_trip, 2},
                            .sets = sets,
                            .schedule = schedule,
                            .options = options,
                            .learning_rate = options->learning_rate};
    const bool ok = ae_training_step_open(&step, &sets[AE_TRAINING], options->batch_size, &shuffle, error) &&
                    ae_rbm_plan_step(rbm, &step, options->gibbs_steps, states, rule, error) &&
                    ae_stage_run(&stage, error);
    ae_training_step_close(&step);
    return ok;
}

/* Replaces each of `outputs` with a layer's activations for the same set of `inputs`, which may be them. */
static bool climb(const ae_layer *layer, const ae_rows *inputs, ae_rows *outputs, ae_error *error) {
    bool ok = true;
    for (ae_set set = 0; ok && set < AE_SET_COUNT; set++) {
        ae_rows hidden;
        ok = ae_chain_apply((ae_chain){layer, 1}, &inputs[set], &hidden, error);
        ae_rows_destroy(&outputs[set]);
        outputs[set] = hidden;
    }
    return ok;
}

static bool add_rbm(const ae_trainer *trainer, ae_network *network, uint32_t index, const ae_rows *inputs,
                    const ae_pretrain_options *options, ae_error *error) {
    const ae_architecture *shape = &network->shape;
    const ae_layer *encoder = &network->layers[index], *decoder = &network->layers[shape->layers - 1 - index];
    ae_queue *queue = &trainer->compute->queue;
    ae_rbm rbm;
    const bool ok = ae_rbm_create(&rbm, queue, shape->widths[index], decoder->activation,
                                  shape->widths[index + 1], encoder->activation, error) &&
                    randomise(trainer, &rbm, index, options, error) &&
                    (!options->epochs || train_rbm(trainer, network, &rbm, index, inputs, options, error)) &&
                    ae_network_unroll(network, queue, index, &rbm, error);
    ae_rbm_destroy(&rbm);
    return ok;
}

bool ae_pretrain(const ae_trainer *trainer, ae_network *network, const ae_rows sets[AE_SET_COUNT],
                 const ae_pretrain_options *options, ae_error *error) {
    const ae_snapshot *resumed = trainer->resumed;
    if (resumed && resumed->position.layer == AE_FINETUNING)
        return true;
    const size_t depth = network->shape.layers / 2, done = resumed ? (size_t)resumed->position.layer : 0;
    size_t trained_depth = 0;
    for (size_t i = 0; i < depth; i++)
        trained_depth = options[i].epochs ? i + 1 : trained_depth;

    ae_rows hidden[AE_SET_COUNT] = {{0}};
    bool ok = !resumed ||
              ae_state_restore(&trainer->compute->queue, ae_arena_state("network", &network->parameters),
                               &resumed->tensors, error);
    for (uint32_t i = 0; ok && i < depth; i++) {
        const ae_rows *inputs = i ? hidden : sets;
        ok = (i < done || add_rbm(trainer, network, i, inputs, &options[i], error)) &&
             (i + 1 >= trained_depth || climb(&network->layers[i], inputs, hidden, error));
    }
    for (ae_set set = 0; set < AE_SET_COUNT; set++)
        ae_rows_destroy(&hidden[set]);
    return ok;
}
