#include "api/recipe.h"

#include <math.h>

#include "base/memory.h"

/* The choices of network.input, finetune.loss and finetune.optimizer, in the key table's order. */
enum { INPUT_AUTO, INPUT_LOGISTIC, INPUT_GAUSSIAN };
enum { LOSS_AUTO, LOSS_CROSS_ENTROPY, LOSS_SQUARED_ERROR };
enum { OPTIMIZER_ADAM, OPTIMIZER_SGD };

bool ae_recipe_check(const ae_config *config, ae_error *error) {
    size_t widths[AE_MAX_DEPTH];
    const bool sized = *ae_config_text(config, AE_KEY_LAYERS);
    if (!sized && !*ae_config_text(config, AE_KEY_START))
        return ae_fail(error, AE_BAD_INPUT,
                       "network.layers is not set: give the encoder's widths in [network], as "
                       "in layers = 500, 100, 10");
    const size_t depth =
        sized ? ae_widths_parse(ae_config_text(config, AE_KEY_LAYERS), widths, error) : AE_MAX_DEPTH;
    for (size_t layer = depth; layer < AE_MAX_DEPTH; layer++)
        for (const ae_value *value = config->values[1 + layer];
             value < config->values[1 + layer] + AE_KEY_COUNT; value++)
            if (value->text) {
                ae_error_set(error, AE_BAD_INPUT,
                             "[pretrain.%zu] names no layer: they count from 0, and the last is %zu", layer,
                             depth - 1);
                return ae_config_blame(value, error);
            }
    if (ae_config_whole(config, AE_KEY_NESTEROV) &&
        ae_config_whole(config, AE_KEY_OPTIMIZER) != OPTIMIZER_SGD) {
        ae_error_set(error, AE_BAD_INPUT, "finetune.nesterov needs finetune.optimizer = sgd");
        return ae_config_blame_key(config, AE_KEY_NESTEROV, error);
    }
    return true;
}

static bool choose(ae_config *config, ae_key key, size_t choice, ae_error *error) {
    return ae_config_put(config, key, AE_ALL_LAYERS, AE_KEYS[key].choices[choice], NULL, 0, error);
}

bool ae_recipe_fit_input(ae_config *config, const ae_feed *training, ae_model *model, ae_error *error) {
    if (!ae_model_add_scaling(model, error))
        return false;
    const ae_scaling scaling = ae_model_scaling(model);
    const ae_scale_method method = ae_scaling_fit(scaling, training->subset.view, &training->survey,
                                                  (ae_scale_method)ae_config_whole(config, AE_KEY_SCALE));
    const ae_scaled_range range = ae_scaling_range(scaling, &model->schema, &training->survey);
    size_t input = ae_config_whole(config, AE_KEY_INPUT);
    if (input == INPUT_AUTO)
        input = method != AE_SCALE_STANDARD && ae_range_within_unit(range) ? INPUT_LOGISTIC : INPUT_GAUSSIAN;
    if (input == INPUT_LOGISTIC && !ae_range_within_unit(range)) {
        ae_error_set(
            error, AE_BAD_INPUT,
            "logistic input units need values within [0, 1], and the scaled rows run from %g to %g; set "
            "data.scale = minmax or network.input = gaussian",
            range.lowest, range.highest);
        return ae_config_blame_key(config, AE_KEY_INPUT, error);
    }
    return choose(config, AE_KEY_SCALE, method, error) && choose(config, AE_KEY_INPUT, input, error);
}

static bool resolve_loss(ae_config *config, ae_error *error) {
    const bool logistic = ae_config_whole(config, AE_KEY_INPUT) == INPUT_LOGISTIC;
    if (ae_config_whole(config, AE_KEY_LOSS) == LOSS_AUTO)
        return choose(config, AE_KEY_LOSS, logistic ? LOSS_CROSS_ENTROPY : LOSS_SQUARED_ERROR, error);
    if (logistic || ae_config_whole(config, AE_KEY_LOSS) != LOSS_CROSS_ENTROPY)
        return true;
    ae_error_set(error, AE_BAD_INPUT,
                 "cross_entropy needs logistic input units, and these are Gaussian; set finetune.loss = "
                 "squared_error");
    return ae_config_blame_key(config, AE_KEY_LOSS, error);
}

static bool default_to(ae_config *config, ae_key key, int layer, const char *text, ae_error *error) {
    return !isnan(ae_config_layer_value(config, key, layer)->number) ||
           ae_config_put(config, key, layer, text, NULL, 0, error);
}

static bool resolve_pretraining(ae_pretrain_options *options, ae_config *config, const ae_architecture *shape,
                                int layer, ae_error *error) {
    const bool linear = shape->units[layer] == AE_UNITS_LINEAR ||
                        shape->units[shape->layers - 1 - (size_t)layer] == AE_UNITS_LINEAR;
    if (!default_to(config, AE_KEY_RBM_LEARNING_RATE, layer, linear ? "0.001" : "0.1", error))
        return false;
#define NUMBER(key) ae_config_layer_value(config, key, layer)->number
    *options = (ae_pretrain_options){.epochs = (size_t)NUMBER(AE_KEY_RBM_EPOCHS),
                                     .batch_size = (size_t)NUMBER(AE_KEY_RBM_BATCH_SIZE),
                                     .gibbs_steps = (size_t)NUMBER(AE_KEY_RBM_GIBBS_STEPS),
                                     .learning_rate = NUMBER(AE_KEY_RBM_LEARNING_RATE),
                                     .weight_cost = NUMBER(AE_KEY_RBM_WEIGHT_COST),
                                     .initial_spread = NUMBER(AE_KEY_RBM_WEIGHT_SPREAD),
                                     .initial_momentum = NUMBER(AE_KEY_RBM_INITIAL_MOMENTUM),
                                     .momentum = NUMBER(AE_KEY_RBM_MOMENTUM),
                                     .initial_epochs = (size_t)NUMBER(AE_KEY_RBM_INITIAL_EPOCHS)};
#undef NUMBER
    return true;
}

static bool resolve_finetuning(ae_finetune_options *options, ae_config *config, ae_error *error) {
    const bool adam = ae_config_whole(config, AE_KEY_OPTIMIZER) == OPTIMIZER_ADAM;
    if (!default_to(config, AE_KEY_WEIGHT_DECAY, AE_ALL_LAYERS, adam ? "0.03" : "0", error))
        return false;
    *options = (ae_finetune_options){
        .epochs = ae_config_whole(config, AE_KEY_EPOCHS),
        .batch_size = ae_config_whole(config, AE_KEY_BATCH_SIZE),
        .loss =
            ae_config_whole(config, AE_KEY_LOSS) == LOSS_CROSS_ENTROPY ? AE_CROSS_ENTROPY : AE_SQUARED_ERROR,
        .rule = {adam                                       ? AE_ADAM
                 : ae_config_whole(config, AE_KEY_NESTEROV) ? AE_NESTEROV
                                                            : AE_MOMENTUM,
                 (float)ae_config_number(config, AE_KEY_WEIGHT_DECAY),
                 (float)ae_config_number(config, AE_KEY_BETA2),
                 (float)ae_config_number(config, AE_KEY_EPSILON)},
        .momentum = ae_config_number(config, AE_KEY_MOMENTUM),
        .schedule = {ae_config_number(config, AE_KEY_LEARNING_RATE), ae_config_number(config, AE_KEY_WARMUP),
                     (ae_decay)ae_config_whole(config, AE_KEY_DECAY)},
        .patience = ae_config_whole(config, AE_KEY_PATIENCE)};
    return true;
}

static bool shape_model(ae_config *config, const ae_feed *training, ae_model *model, ae_error *error) {
    size_t widths[AE_MAX_DEPTH];
    const size_t depth = ae_widths_parse(ae_config_text(config, AE_KEY_LAYERS), widths, error);
    const ae_image_shape image = model->schema.image;
    if (!depth || !ae_recipe_fit_input(config, training, model, error))
        return false;
    const bool logistic = ae_config_whole(config, AE_KEY_INPUT) == INPUT_LOGISTIC;
    model->shape = ae_architecture_mirror(model->schema.features, widths, depth,
                                          (ae_units)ae_config_whole(config, AE_KEY_CODE),
                                          logistic ? AE_UNITS_LOGISTIC : AE_UNITS_LINEAR);
    return !image.height || ae_config_resolve(config, AE_KEY_IMAGE_SHAPE, error, "%zux%zux%zu", image.height,
                                              image.width, image.channels);
}

static bool adopt_shape(ae_config *config, const ae_architecture *shape, ae_error *error) {
    const size_t depth = shape->layers / 2, code = shape->units[depth - 1];
    const size_t input = shape->units[shape->layers - 1] == AE_UNITS_LINEAR ? INPUT_GAUSSIAN : INPUT_LOGISTIC;
    size_t widths[AE_MAX_DEPTH];
    ae_key wrong = AE_KEY_COUNT;
    if (!ae_config_is_default(config, AE_KEY_INPUT) && ae_config_whole(config, AE_KEY_INPUT) != input)
        wrong = AE_KEY_INPUT;
    if (!ae_config_is_default(config, AE_KEY_CODE) && ae_config_whole(config, AE_KEY_CODE) != code)
        wrong = AE_KEY_CODE;
    if (!ae_config_is_default(config, AE_KEY_LAYERS) &&
        (ae_widths_parse(ae_config_text(config, AE_KEY_LAYERS), widths, error) != depth ||
         memcmp(widths, shape->widths + 1, depth * sizeof *widths) != 0))
        wrong = AE_KEY_LAYERS;
    if (wrong == AE_KEY_COUNT)
        return choose(config, AE_KEY_CODE, code, error) && choose(config, AE_KEY_INPUT, input, error);
    ae_error_set(error, AE_BAD_INPUT,
                 "network.%s is %s, and the model in network.start is %s, with %s input and a %s code",
                 AE_KEYS[wrong].name, ae_config_text(config, wrong), ae_architecture_describe(shape).text,
                 AE_KEYS[AE_KEY_INPUT].choices[input], AE_KEYS[AE_KEY_CODE].choices[code]);
    return ae_config_blame_key(config, wrong, error);
}

bool ae_recipe_resolve(ae_recipe *recipe, ae_config *config, const ae_feed *training, ae_model *model,
                       ae_error *error) {
    if (!(model->shape.layers ? adopt_shape(config, &model->shape, error)
                              : shape_model(config, training, model, error)))
        return false;
    for (size_t layer = 0; layer < model->shape.layers / 2; layer++)
        if (!resolve_pretraining(&recipe->pretrain[layer], config, &model->shape, (int)layer, error))
            return false;
    return resolve_loss(config, error) && resolve_finetuning(&recipe->finetune, config, error);
}

/* Fine-tuning needs the most. A GPU keeps backups and rounded copies, and a CPU the copy for a checkpoint. */
bool ae_recipe_fits(const ae_recipe *recipe, const ae_architecture *shape, const ae_inputs *inputs,
                    const ae_compute *compute, ae_error *error) {
    const ae_device_info *device = ae_compute_device(compute);
    const size_t batch = ae_min(recipe->finetune.batch_size, inputs->feeds[AE_TRAINING].subset.count),
                 moments = recipe->finetune.rule.rule == AE_ADAM ? 2 : 1,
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
