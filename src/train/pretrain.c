#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "model/contrastive_divergence.h"
#include "model/energy.h"
#include "train/layer_inputs.h"
#include "train/stage.h"
#include "train/state.h"

static const float BETA2 = 0.999F;

static void schedule(const void *settings, uint64_t number, uint64_t steps_an_epoch, ae_step *step) {
    const ae_pretrain_options *options = settings;
    const bool initial = number / steps_an_epoch < options->initial_epochs;
    step->rate = (float)ae_scheduled_rate(options->schedule, number, options->epochs * steps_an_epoch);
    step->momentum = (float)(initial ? options->initial_momentum : options->momentum);
    ae_step_unbias(step, number, BETA2);
}

/* Weights that no RBM will train get Glorot's spread, which keeps the signal alive through many layers. */
static bool randomise(const ae_trainer *trainer, const ae_rbm *rbm, uint32_t layer,
                      const ae_pretrain_options *options, ae_error *error) {
    const double gain = AE_ACTIVATIONS[rbm->hidden].gain;
    const double glorot = gain * sqrt(2 / (double)(rbm->weights.rows + rbm->weights.columns));
    ae_ops ops = {0};
    ae_ops_add(&ops, ae_op_normal(rbm->weights, (ae_stream){trainer->seed, AE_DRAW_WEIGHTS, layer},
                                  (float)(options->epochs ? options->initial_spread : glorot)));
    return ae_ops_run_once(trainer->compute, &ops, (ae_step){0}, error);
}

/* Returns a new array. */
static float *measure_means(const ae_rows *rows, ae_error *error) {
    ae_queue *queue = &rows->compute->queue;
    ae_batch_loader loader;
    ae_arena arena = {0};
    ae_matrix batch, sums;
    float *means = NULL;
    bool ok = ae_loader_open(&loader, rows, ae_inference_batch(rows, rows->columns), NULL, error);
    ae_arena_add(&arena, &batch, loader.batch, rows->columns);
    ae_arena_add(&arena, &sums, 1, rows->columns);
    ok = ok && ae_arena_commit(&arena, queue, "a batch's rows", error) &&
         ae_loader_sum(&loader, batch, sums, error) &&
         (means = ae_alloc(rows->columns, sizeof *means, error)) && ae_matrix_read(queue, sums, means, error);
    for (size_t i = 0; ok && i < rows->columns; i++)
        means[i] /= (float)rows->count;
    ae_arena_release(&arena);
    ae_loader_close(&loader);
    if (!ok)
        free(means);
    return ok ? means : NULL;
}

static bool start_biases(const ae_trainer *trainer, const ae_rbm *rbm, const float *means, ae_error *error) {
    const size_t count = rbm->visible_bias.columns;
    float *biases = ae_alloc(count, sizeof *biases, error);
    if (biases)
        ae_rbm_biases_for(rbm, means, biases);
    const bool ok = biases && ae_matrix_write(&trainer->compute->queue, rbm->visible_bias, biases, error);
    free(biases);
    return ok;
}

/* Chains on the finished RBM start from the means of its rows. */
static bool keep_rbm(const ae_trainer *trainer, const ae_rbm *rbm, uint32_t layer, const float *means,
                     ae_error *error) {
    const size_t count = rbm->visible_bias.columns;
    float *kept = ae_rbm_export(rbm, &trainer->compute->queue, layer, trainer->finished, error)
                      ? ae_bundle_add(trainer->finished, (ae_tensor){AE_F32, 1, {count}, NULL}, error,
                                      "rbms.%u.visible_mean", layer)
                      : NULL;
    float *deviations = kept ? ae_rbm_read_deviations(rbm, &trainer->compute->queue, error) : NULL;
    for (size_t i = 0; deviations && i < count; i++)
        kept[i] = means[i] / deviations[i];
    const bool ok = deviations != NULL;
    free(deviations);
    return ok;
}

/* An autoencoder has the parameters of an RBM, and so tied weights. Its gradients have no set scale, so it
 * takes Adam. */
static bool plan_step(const ae_trainer *trainer, const ae_rbm *rbm, uint32_t layer,
                      const ae_pretrain_options *options, ae_training_step *step, ae_error *error) {
    const ae_update_rule rule = {options->method == AE_BY_AUTOENCODER ? AE_ADAM : AE_MOMENTUM,
                                 (float)options->weight_cost, BETA2, 1e-8F, 0};
    const ae_stream stream = {trainer->seed, AE_DRAW_HIDDEN_STATES, layer};
    const ae_layer layers[] = {ae_rbm_up(rbm), ae_rbm_down(rbm)};
    const ae_objective objective = {{layers, 2},
                                    1,
                                    &rbm->parameters,
                                    rbm->visible == AE_LOGISTIC ? AE_CROSS_ENTROPY : AE_SQUARED_ERROR,
                                    {.noise = options->noise, .sparsity = options->sparsity},
                                    stream};
    const ae_contrast contrast = {options->gibbs_steps,
                                  options->method == AE_BY_TEMPERING ? options->temperatures
                                  : options->method == AE_BY_PCD     ? 1
                                                                     : 0,
                                  options->sparsity, stream};
    return options->method == AE_BY_AUTOENCODER ? ae_backprop_plan_step(&objective, step, rule, error)
                                                : ae_contrast_plan_step(rbm, step, contrast, rule, error);
}

typedef struct {
    ae_compute *compute;
    ae_network *network;
    const ae_rbm *rbm;
    const ae_rows *validation;
    bool measures;
} review;

/* Held-out rows go through the network if the RBM learns deviations, which only unrolling puts into layers.
 * All ranks take the first one's figure. */
static bool review_epoch(const void *user, double *pseudo_likelihood, ae_error *error) {
    const review *self = user;
    ae_compute *compute = self->compute;
    if (ae_is_matrix(self->rbm->spreads) &&
        !ae_network_unroll(self->network, &compute->queue, 0, self->rbm, error))
        return false;
    if (!self->measures)
        return true;
    *pseudo_likelihood = 0;
    return (compute->communicator.rank ||
            ae_rbm_pseudo_likelihood(self->rbm, self->validation, pseudo_likelihood, error)) &&
           ae_communicator_add(&compute->communicator, pseudo_likelihood, 1, AE_F64, error);
}

/* Held-out rows are reconstructed as the unrolled layers would, without sampling. */
static bool train_layer(const ae_trainer *trainer, ae_network *network, const ae_rbm *rbm, uint32_t layer,
                        const ae_rows *sets, const ae_pretrain_options *options, bool is_last,
                        ae_error *error) {
    const bool samples = options->method != AE_BY_AUTOENCODER, unrolls = ae_is_matrix(rbm->spreads);
    ae_layer round_trip[] = {unrolls ? network->layers[0] : ae_rbm_up(rbm),
                             unrolls ? network->layers[1] : ae_rbm_down(rbm)};
    round_trip[0].state = network->layers[layer].state;
    round_trip[0].shortcut = round_trip[1].shortcut = round_trip[1].batch_weights = AE_NO_MATRIX;
    const review reviewed = {trainer->compute, network, rbm, &sets[AE_VALIDATION],
                             options->reviews && samples && sets[AE_VALIDATION].count &&
                                 ae_has_pseudo_likelihood(rbm)};
    const ae_stream shuffle = ae_row_order_stream(trainer, (int)layer);
    ae_training_step step;
    const ae_stage stage = {.trainer = trainer,
                            .layer = (int)layer,
                            .epochs = options->epochs,
                            .is_last = is_last,
                            .step = &step,
                            .network = network,
                            .parameters = &rbm->parameters,
                            .measured = {round_trip, 2},
                            .sets = sets,
                            .review = review_epoch,
                            .user = &reviewed,
                            .keeps_likeliest = options->keeps_best && reviewed.measures,
                            .schedule = schedule,
                            .options = options,
                            .learning_rate = options->schedule.peak};
    float *means = NULL;
    /* The step is planned first, so that its program compiles while another process builds the fp32 one. */
    bool ok = ae_training_step_open(&step, &sets[AE_TRAINING], options->batch_size, &shuffle, error) &&
              plan_step(trainer, rbm, layer, options, &step, error) &&
              randomise(trainer, rbm, layer, options, error) &&
              (means = measure_means(&sets[AE_TRAINING], error)) &&
              (!options->biases_from_data || start_biases(trainer, rbm, means, error)) &&
              ae_stage_run(&stage, error);
    ae_training_step_close(&step);
    ok = ok && (!samples || !trainer->finished || keep_rbm(trainer, rbm, layer, means, error));
    free(means);
    return ok;
}

/* Of the layers that are not trained, only the first has rows to start its biases from. */
static bool skip_layer(const ae_trainer *trainer, const ae_rbm *rbm, uint32_t layer, const ae_rows *sets,
                       const ae_pretrain_options *options, ae_error *error) {
    float *means = NULL;
    const bool ok =
        randomise(trainer, rbm, layer, options, error) &&
        (layer || !options->biases_from_data ||
         ((means = measure_means(&sets[AE_TRAINING], error)) && start_biases(trainer, rbm, means, error)));
    free(means);
    return ok;
}

static bool add_layer(const ae_trainer *trainer, ae_network *network, uint32_t index, const ae_rows *inputs,
                      const ae_pretrain_options *options, bool is_last, ae_error *error) {
    ae_queue *queue = &trainer->compute->queue;
    ae_rbm rbm;
    const bool ok =
        ae_rbm_create(&rbm, queue, &network->shape, index, error) &&
        (options->epochs ? train_layer(trainer, network, &rbm, index, inputs, options, is_last, error)
                         : skip_layer(trainer, &rbm, index, inputs, options, error)) &&
        ae_network_unroll(network, queue, index, &rbm, error);
    ae_rbm_destroy(&rbm);
    return ok;
}

size_t ae_pretrained_depth(const ae_pretrain_options *options, size_t depth) {
    while (depth && !options[depth - 1].epochs)
        depth--;
    return depth;
}

bool ae_pretrain(const ae_trainer *trainer, ae_network *network, const ae_rows sets[AE_SET_COUNT],
                 const ae_pretrain_options *options, ae_error *error) {
    const ae_snapshot *resumed = trainer->resumed;
    if (resumed && trainer->finished && !ae_bundle_copy(&resumed->tensors, "rbms.", trainer->finished, error))
        return false;
    if (resumed && resumed->position.layer == AE_FINETUNING)
        return true;
    const size_t depth = ae_depth(&network->shape), done = resumed ? (size_t)resumed->position.layer : 0;
    const size_t trained_depth = ae_pretrained_depth(options, depth);

    ae_rows hidden[AE_SET_COUNT] = {{0}};
    bool ok = !resumed ||
              ae_state_restore(&trainer->compute->queue, ae_arena_state("network", &network->parameters),
                               &resumed->tensors, error);
    for (uint32_t i = 0; ok && i < depth; i++) {
        const ae_rows *inputs = i ? hidden : sets;
        ok = i < done || add_layer(trainer, network, i, inputs, &options[i],
                                   trainer->pretrains_last && i + 1 == trained_depth, error);
        for (ae_set set = 0; ok && i + 1 < trained_depth && set < AE_SET_COUNT; set++)
            ok = ae_layer_inputs_advance(&hidden[set], (ae_layer_span){network->layers, i + 1}, &sets[set],
                                         error);
    }
    for (ae_set set = 0; set < AE_SET_COUNT; set++)
        ae_rows_destroy(&hidden[set]);
    return ok;
}
