#include "run/recipe.h"

#include <math.h>

#include "base/memory.h"
#include "run/conflicts.h"
#include "run/model_settings.h"

bool ae_recipe_check(const ae_config *config, ae_error *error) {
    if (ae_config_is_default(config, AE_KEY_LAYERS) && ae_config_is_default(config, AE_KEY_START))
        return ae_fail(error, AE_BAD_INPUT,
                       "network.layers is not set: give the encoder's widths in [network], as "
                       "in layers = 500, 100, 10");
    return ae_check_conflicts(config, error);
}

/* Units with a likelihood of their own have no choice. */
static bool resolve_loss(ae_config *config, const ae_architecture *shape, ae_error *error) {
    const ae_units output = shape->units[shape->layers - 1];
    const ae_loss usual = ae_are_counts(output)       ? ae_loss_named(ae_units_name(output))
                          : output == AE_UNITS_LINEAR ? AE_SQUARED_ERROR
                                                      : AE_CROSS_ENTROPY;
    if (ae_config_is_default(config, AE_KEY_LOSS))
        return ae_config_resolve(config, AE_KEY_LOSS, error, "%s", AE_LOSSES[usual].name);
    const ae_loss loss = ae_loss_named(ae_config_text(config, AE_KEY_LOSS));
    if (loss == usual || (output == AE_UNITS_LOGISTIC && loss == AE_SQUARED_ERROR))
        return true;
    if (output == AE_UNITS_LINEAR && loss == AE_CROSS_ENTROPY)
        ae_error_set(error, AE_BAD_INPUT,
                     "cross_entropy needs logistic input units, and these are Gaussian; set finetune.loss = "
                     "squared_error");
    else
        ae_error_set(error, AE_BAD_INPUT,
                     "%s does not go with %s input units; leave finetune.loss out, or change network.input",
                     AE_LOSSES[loss].name, AE_UNITS[shape->input].input_name);
    return ae_config_blame_key(config, AE_KEY_LOSS, error);
}

static bool default_to(ae_config *config, ae_key key, int layer, const char *text, ae_error *error) {
    return strcmp(ae_config_layer_value(config, key, layer)->text, "auto") != 0 ||
           ae_config_put(config, key, layer, text, NULL, 0, error);
}

static bool resolve_pretraining(ae_pretrain_options *options, ae_config *config, const ae_architecture *shape,
                                int layer, ae_error *error) {
#define NUMBER(key) ae_config_layer_value(config, AE_KEY_RBM_##key, layer)->number
    const ae_pretrain_method method = (ae_pretrain_method)NUMBER(METHOD);
    const bool discrete = !layer && shape->input == AE_UNITS_GROUPS && !ae_count_measurements(shape->schema);
    const ae_activation below =
                            discrete ? AE_LOGISTIC : ae_activation_of(ae_units_below(shape, (size_t)layer)),
                        above = ae_activation_of(shape->units[layer]);
    /* Persistent chains cannot follow weights that move as fast as those of contrastive divergence do. */
    const bool persists = method == AE_BY_PCD || method == AE_BY_TEMPERING;
    const char *rate = below == AE_LINEAR || above == AE_LINEAR || method == AE_BY_AUTOENCODER ? "0.001"
                       : below == AE_LOGISTIC && above == AE_LOGISTIC ? (persists ? "0.03" : "0.1")
                                                                      : (persists ? "0.003" : "0.01");
    if (!default_to(config, AE_KEY_RBM_LEARNING_RATE, layer, rate, error) ||
        !default_to(config, AE_KEY_RBM_DECAY, layer, persists ? "linear" : "none", error) ||
        !default_to(config, AE_KEY_RBM_MOMENTUM, layer, persists ? "0.5" : "0.9", error))
        return false;
    *options = (ae_pretrain_options){
        .method = method,
        .epochs = (size_t)NUMBER(EPOCHS),
        .batch_size = (size_t)NUMBER(BATCH_SIZE),
        .gibbs_steps = (size_t)NUMBER(GIBBS_STEPS),
        .temperatures = (size_t)NUMBER(TEMPERATURES),
        .schedule = {NUMBER(LEARNING_RATE), 0, (ae_decay)NUMBER(DECAY)},
        .weight_cost = NUMBER(WEIGHT_COST),
        .initial_spread = NUMBER(WEIGHT_SPREAD),
        .initial_momentum = NUMBER(INITIAL_MOMENTUM),
        .momentum = NUMBER(MOMENTUM),
        .initial_epochs = (size_t)NUMBER(INITIAL_EPOCHS),
        .sparsity = {above == AE_LOGISTIC ? NUMBER(SPARSITY_TARGET) : 0, NUMBER(SPARSITY_COST)},
        .noise = {NUMBER(MASK_NOISE), NUMBER(GAUSSIAN_NOISE)},
        .biases_from_data =
            ae_config_whole(config, AE_KEY_BIASES) == AE_BIASES_DATA && !ae_are_counts(shape->input),
        .reviews = NUMBER(KEEP) || (ae_depth(shape) == 1 && !ae_config_whole(config, AE_KEY_EPOCHS)),
        .keeps_best = NUMBER(KEEP)};
#undef NUMBER
    return true;
}

static bool resolve_finetuning(ae_finetune_options *options, ae_config *config, ae_image_shape image,
                               ae_error *error) {
#define NUMBER(key) ae_config_number(config, AE_KEY_##key)
    const size_t optimizer = (size_t)NUMBER(OPTIMIZER);
    if (!default_to(config, AE_KEY_WEIGHT_DECAY, AE_ALL_LAYERS, optimizer == AE_OPTIMIZER_ADAM ? "0.03" : "0",
                    error))
        return false;
    *options =
        (ae_finetune_options){.epochs = (size_t)NUMBER(EPOCHS),
                              .batch_size = (size_t)NUMBER(BATCH_SIZE),
                              .loss = ae_loss_named(ae_config_text(config, AE_KEY_LOSS)),
                              .regularisers = {.augmentation = {(size_t)NUMBER(SHIFT), NUMBER(SHIFT_SHARE),
                                                                (unsigned)NUMBER(FLIP), image},
                                               .noise = {NUMBER(MASK_NOISE), NUMBER(GAUSSIAN_NOISE)},
                                               .dropout = NUMBER(DROPOUT),
                                               .sparsity = {NUMBER(SPARSITY_TARGET), NUMBER(SPARSITY_COST)}},
                              .rule = {optimizer == AE_OPTIMIZER_ADAM ? AE_ADAM

                                       : NUMBER(NESTEROV) ? AE_NESTEROV
                                                          : AE_MOMENTUM,
                                       (float)NUMBER(WEIGHT_DECAY), (float)NUMBER(BETA2),
                                       (float)NUMBER(EPSILON), (float)NUMBER(CLIP)},
                              .conjugate_gradient = optimizer == AE_OPTIMIZER_CG,
                              .line_searches = (size_t)NUMBER(LINE_SEARCHES),
                              .momentum = NUMBER(MOMENTUM),
                              .schedule = {NUMBER(LEARNING_RATE), NUMBER(WARMUP), (ae_decay)NUMBER(DECAY)},
                              .patience = (size_t)NUMBER(PATIENCE),
                              .test_every = (size_t)NUMBER(TEST_EVERY)};
#undef NUMBER
    return true;
}

/* The root mean square of the scaled features' deviations, as far as scaling is linear. */
static double usual_deviation(const ae_scaled_data *training, const ae_model *model) {
    double sum = 0;
    for (size_t j = 0; j < model->schema.features; j++) {
        const ae_feature_summary *own = &training->statistics.features[j];
        sum += pow(ae_scale_value(ae_model_scaling(model), j, own->mean + own->deviation) -
                       ae_scale_value(ae_model_scaling(model), j, own->mean),
                   2);
    }
    return sqrt(sum / (double)model->schema.features);
}

static bool skip_pretraining(ae_config *config, const ae_architecture *shape, ae_error *error) {
    return ae_can_be_pretrained(shape) || !ae_config_is_default(config, AE_KEY_RBM_EPOCHS) ||
           ae_config_resolve(config, AE_KEY_RBM_EPOCHS, error, "0");
}

bool ae_recipe_resolve(ae_recipe *recipe, ae_config *config, const ae_scaled_data *training, ae_model *model,
                       ae_error *error) {
    if (!ae_shape_model(config, training, model, error) || !ae_check_augmentation(config, model, error) ||
        !skip_pretraining(config, &model->shape, error) || !ae_check_conflicts(config, error) ||
        !ae_check_units(config, model, error))
        return false;
    for (size_t layer = 0; layer < ae_depth(&model->shape); layer++)
        if (!resolve_pretraining(&recipe->pretrain[layer], config, &model->shape, (int)layer, error))
            return false;
    const bool ok =
        ae_masked_resolve(&recipe->masked, config, model, training->subset.view->data->rows, error) &&
        resolve_loss(config, &model->shape, error) &&
        resolve_finetuning(&recipe->finetune, config, model->schema.image, error);
    if (model->shape.active)
        recipe->finetune.regularisers.revival =
            ae_config_number(config, AE_KEY_REVIVAL) * usual_deviation(training, model);
    return ok;
}

/* Fine-tuning needs the most. A GPU keeps backups and rounded copies, and a CPU the copy for a checkpoint. */
bool ae_recipe_fits(const ae_recipe *recipe, const ae_architecture *shape, const ae_inputs *inputs,
                    const ae_compute *compute, ae_error *error) {
    const ae_device_info *device = ae_compute_device(compute);
    const size_t batch = ae_min(recipe->finetune.batch_size, inputs->scaled[AE_TRAINING].subset.count),
                 moments = recipe->finetune.conjugate_gradient       ? 3
                           : recipe->finetune.rule.method == AE_ADAM ? 2
                                                                     : 1,
                 weights = ae_weight_count(shape) * sizeof(float);
    size_t signals = 0;
    for (size_t i = 0; i <= shape->layers; i++)
        signals += 2 * batch * shape->widths[i] * sizeof(float);
    const size_t needed = (2 * (1 + moments) + 2) * weights + signals,
                 largest = ae_max(moments * weights, signals);
    const bool whole = needed > device->memory;
    return (!whole && largest <= device->largest_buffer) ||
           ae_fail(error, AE_DEVICE,
                   "training %s needs %zu bytes%s, and %s has %llu available. Make network.layers "
                   "narrower%s",
                   ae_architecture_describe(shape).text, whole ? needed : largest,
                   whole ? "" : " in one buffer", device->name,
                   (unsigned long long)(whole ? device->memory : device->largest_buffer),
                   signals > weights ? ", or finetune.batch_size smaller" : "");
}
