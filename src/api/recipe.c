#include "api/recipe.h"

#include <math.h>

/* The choices of network.input, finetune.loss and finetune.optimizer, in the key table's order. */
enum { INPUT_AUTO, INPUT_LOGISTIC, INPUT_GAUSSIAN };
enum { LOSS_AUTO, LOSS_CROSS_ENTROPY, LOSS_SQUARED_ERROR };
enum { OPTIMIZER_ADAM, OPTIMIZER_SGD };

static bool blame(const ae_config *config, ae_key key, ae_error *error) {
    return ae_config_blame(ae_config_layer_value(config, key, AE_ALL_LAYERS), error);
}

bool ae_recipe_check(const ae_config *config, ae_error *error) {
    size_t widths[AE_MAX_DEPTH];
    if (!*ae_config_text(config, AE_KEY_LAYERS))
        return ae_fail(error, AE_BAD_INPUT,
                       "network.layers is not set: give the encoder's widths in [network], as "
                       "in layers = 500, 100, 10");
    const size_t depth = ae_widths_parse(ae_config_text(config, AE_KEY_LAYERS), widths, error);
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
        return blame(config, AE_KEY_NESTEROV, error);
    }
    return true;
}

static bool choose(ae_config *config, ae_key key, size_t choice, ae_error *error) {
    return ae_config_put(config, key, AE_ALL_LAYERS, AE_KEYS[key].choices[choice], NULL, 0, error);
}

static bool resolve_units(ae_config *config, ae_scaling_fit fit, ae_error *error) {
    size_t input = ae_config_whole(config, AE_KEY_INPUT), loss = ae_config_whole(config, AE_KEY_LOSS);
    if (input == INPUT_AUTO)
        input =
            fit.method != AE_SCALE_STANDARD && ae_scaling_within_unit(fit) ? INPUT_LOGISTIC : INPUT_GAUSSIAN;
    if (loss == LOSS_AUTO)
        loss = input == INPUT_LOGISTIC ? LOSS_CROSS_ENTROPY : LOSS_SQUARED_ERROR;
    if (input == INPUT_LOGISTIC && !ae_scaling_within_unit(fit)) {
        ae_error_set(
            error, AE_BAD_INPUT,
            "logistic input units need values within [0, 1], and the scaled rows run from %g to %g; set "
            "data.scale = minmax or network.input = gaussian",
            fit.lowest, fit.highest);
        return blame(config, AE_KEY_INPUT, error);
    }
    if (input == INPUT_GAUSSIAN && loss == LOSS_CROSS_ENTROPY) {
        ae_error_set(
            error, AE_BAD_INPUT,
            "cross_entropy needs logistic input units, and these are Gaussian (the scaled rows run from "
            "%g to %g); set finetune.loss = squared_error",
            fit.lowest, fit.highest);
        return blame(config, AE_KEY_LOSS, error);
    }
    return choose(config, AE_KEY_SCALE, fit.method, error) && choose(config, AE_KEY_INPUT, input, error) &&
           choose(config, AE_KEY_LOSS, loss, error);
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
                     (ae_decay)ae_config_whole(config, AE_KEY_DECAY)}};
    return true;
}

bool ae_recipe_resolve(ae_recipe *recipe, ae_config *config, ae_subset training, ae_model *model,
                       ae_error *error) {
    const size_t columns = training.data->columns;
    size_t widths[AE_MAX_DEPTH];
    const size_t depth = ae_widths_parse(ae_config_text(config, AE_KEY_LAYERS), widths, error);
    ae_scaling_fit fit;
    if (!depth || !ae_model_add_scaling(model, columns, error) ||
        !ae_scaling_fit_rows(training, (ae_scale_method)ae_config_whole(config, AE_KEY_SCALE),
                             ae_model_scaling(model), &fit, error) ||
        !resolve_units(config, fit, error))
        return false;
    const bool logistic = ae_config_whole(config, AE_KEY_INPUT) == INPUT_LOGISTIC;
    model->image = training.data->image;
    model->shape =
        ae_architecture_mirror(columns, widths, depth, (ae_units)ae_config_whole(config, AE_KEY_CODE),
                               logistic ? AE_UNITS_LOGISTIC : AE_UNITS_LINEAR);
    for (size_t layer = 0; layer < depth; layer++)
        if (!resolve_pretraining(&recipe->pretrain[layer], config, &model->shape, (int)layer, error))
            return false;
    return resolve_finetuning(&recipe->finetune, config, error);
}
