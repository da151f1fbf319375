#include "run/conflicts.h"

#include "base/memory.h"
#include "run/model_settings.h"
#include "train/trainer.h"

/* A key, whether it can apply, and the rest of the sentence that says what it needs. */
typedef struct {
    ae_key key;
    bool applies;
    const char *needs;
} rule;

/* A key at its default counts as unset, since a run's config.ini has them all. "auto" reads as the number 0,
 * which is what it comes to where its key cannot apply. */
static bool is_set(const ae_value *value, ae_key key) {
    const ae_key_info *info = &AE_KEYS[key];
    if (strcmp(value->text, info->fallback) == 0)
        return false;
    return (info->kind != AE_VALUE_INTEGER && info->kind != AE_VALUE_REAL) ||
           value->number != strtod(info->fallback, NULL);
}

static bool refuse(const ae_value *value, rule broken, ae_error *error) {
    const ae_key_info *info = &AE_KEYS[broken.key];
    ae_error_set(error, AE_BAD_INPUT, "%s.%s needs %s", info->section, info->name, broken.needs);
    return ae_config_blame(value, error);
}

static bool obey(const ae_config *config, const rule *rules, size_t count, ae_error *error) {
    for (const rule *one = rules; one < rules + count; one++)
        if (!one->applies && is_set(&config->values[0][one->key], one->key))
            return refuse(&config->values[0][one->key], *one, error);
    return true;
}

/* `shape` has no layers if network.start is to give them. */
static bool check_general(const ae_config *config, const ae_architecture *shape, ae_error *error) {
    static const char STEPS[] = "finetune.optimizer = adam or sgd",
                      DECODER[] = "a decoder, and a classifier has none";
    const size_t optimizer = ae_config_whole(config, AE_KEY_OPTIMIZER);
    const ae_units code = ae_units_named(ae_config_text(config, AE_KEY_CODE));
    const ae_loss loss = ae_loss_named(ae_config_text(config, AE_KEY_LOSS));
    const bool cg = optimizer == AE_OPTIMIZER_CG, classifies = ae_config_whole(config, AE_KEY_CLASSIFIER),
               patches = ae_config_whole(config, AE_KEY_PATCH), unknown = !shape->layers;
    const rule rules[] = {
        {AE_KEY_NESTEROV, optimizer == AE_OPTIMIZER_SGD, "finetune.optimizer = sgd"},
        {AE_KEY_BETA2, optimizer == AE_OPTIMIZER_ADAM, "finetune.optimizer = adam"},
        {AE_KEY_EPSILON, optimizer == AE_OPTIMIZER_ADAM, "finetune.optimizer = adam"},
        {AE_KEY_LINE_SEARCHES, cg, "finetune.optimizer = cg"},
        {AE_KEY_LEARNING_RATE, !cg, STEPS},
        {AE_KEY_WARMUP, !cg, STEPS},
        {AE_KEY_DECAY, !cg, STEPS},
        {AE_KEY_MOMENTUM, !cg, STEPS},
        {AE_KEY_CLIP, !cg, STEPS},
        {AE_KEY_WEIGHT_DECAY, !cg, "finetune.optimizer = adam or sgd; for cg, set it to 0"},
        {AE_KEY_SPARSITY_TARGET, unknown || ae_activation_of(code) == AE_LOGISTIC,
         "network.code = logistic or binary"},
        {AE_KEY_SPARSITY_COST, ae_config_number(config, AE_KEY_SPARSITY_TARGET) > 0,
         "a finetune.sparsity_target"},
        {AE_KEY_DROPOUT, unknown || classifies || ae_depth(shape) > 1,
         "a layer besides the code; finetune.mask_noise drops inputs"},
        {AE_KEY_HIDDEN, unknown || ae_depth(shape) > 1,
         "a layer besides the code, whose units are set by network.code"},
        {AE_KEY_ACTIVE, unknown || shape->active, "network.code = topk"},
        {AE_KEY_REVIVAL, unknown || shape->active, "network.code = topk"},
        {AE_KEY_BATCH, !classifies, DECODER},
        {AE_KEY_TRAIN_BATCHES, !classifies, DECODER},
        {AE_KEY_TRAIN_BATCHES, ae_config_is_default(config, AE_KEY_BATCH), "data.batch to be left out"},
        {AE_KEY_SHIFT_SHARE, ae_config_whole(config, AE_KEY_SHIFT), "a finetune.shift"},
        {AE_KEY_TIED, !classifies, DECODER},
        {AE_KEY_LOSS, !classifies || loss == AE_CROSS_ENTROPY, "to be cross_entropy for a classifier"},
        {AE_KEY_PATCHES, patches, "a size in data.patch"},
        {AE_KEY_CLASSIFIER, !patches, "whole pictures; set data.patch = 0"},
        {AE_KEY_TRAIN_LABELS, !patches, "whole pictures; set data.patch = 0"},
        {AE_KEY_VALIDATION_LABELS, !patches, "whole pictures; set data.patch = 0"},
        {AE_KEY_TEST_LABELS, !patches, "whole pictures; set data.patch = 0"}};
    return obey(config, rules, AE_COUNT(rules), error);
}

static double layer_number(const ae_config *config, ae_key key, size_t layer) {
    return ae_config_layer_value(config, key, (int)layer)->number;
}

static bool check_sampling(const ae_config *config, const ae_architecture *shape, size_t layer,
                           ae_error *error) {
    const ae_units sides[] = {ae_units_below(shape, layer), shape->units[layer]};
    for (size_t i = 0; i < AE_COUNT(sides); i++)
        if (AE_ACTIVATIONS[ae_activation_of(sides[i])].sampling == AE_NO_STATE) {
            ae_error_set(
                error, AE_BAD_INPUT,
                "an RBM cannot have %s units; set pretrain.method = autoencoder, or pretrain.epochs = 0",
                ae_units_name(sides[i]));
            return ae_config_blame_key(config, ae_code_units(shape) == sides[i] ? AE_KEY_CODE : AE_KEY_HIDDEN,
                                       error);
        }
    return true;
}

static bool check_method(const ae_config *config, const ae_architecture *shape, size_t layer,
                         ae_error *error) {
    enum { MOST_SWEEPS = 200 };
    const ae_value *value = ae_config_layer_value(config, AE_KEY_RBM_METHOD, (int)layer);
    const ae_pretrain_method method = (ae_pretrain_method)value->number;
    const bool groups = ae_units_below(shape, layer) == AE_UNITS_GROUPS;
    const ae_activation below = groups ? AE_LOGISTIC : ae_activation_of(ae_units_below(shape, layer)),
                        above = ae_activation_of(shape->units[layer]);
    if (!ae_can_be_pretrained(shape))
        return ae_config_is_default(config, AE_KEY_RBM_EPOCHS) &&
                       !config->values[1 + layer][AE_KEY_RBM_EPOCHS].text
                   ? true
                   : refuse(
                         ae_config_layer_value(config, AE_KEY_RBM_EPOCHS, (int)layer),
                         (rule){AE_KEY_RBM_EPOCHS, false, "to be 0, since no RBM has counts or a topk code"},
                         error);
    if (method != AE_BY_AUTOENCODER && !check_sampling(config, shape, layer, error))
        return false;
    if (method == AE_BY_PCD && below != AE_LOGISTIC && (below == AE_RECTIFIED || above == AE_RECTIFIED)) {
        ae_error_set(error, AE_BAD_INPUT,
                     "persistent chains run away on relu units unless the visible ones are logistic, and "
                     "those of RBM %zu "
                     "are not; give [pretrain.%zu] another method",
                     layer, layer);
        return ae_config_blame(value, error);
    }
    if (method != AE_BY_TEMPERING)
        return true;
    if (below == AE_RECTIFIED || above != AE_LOGISTIC)
        ae_error_set(error, AE_BAD_INPUT,
                     "parallel tempering needs logistic hidden units and no relu visible ones, and RBM %zu "
                     "has others; give "
                     "[pretrain.%zu] another method",
                     layer, layer);
    else if (layer_number(config, AE_KEY_RBM_TEMPERATURES, layer) *
                 layer_number(config, AE_KEY_RBM_GIBBS_STEPS, layer) >
             MOST_SWEEPS)
        ae_error_set(error, AE_BAD_INPUT,
                     "pretrain.temperatures times pretrain.gibbs_steps is past the limit of %d", MOST_SWEEPS);
    else
        return true;
    return ae_config_blame(value, error);
}

enum { LAYER_RULES = 7 };

static rule layer_rule(const ae_config *config, const ae_architecture *shape, size_t layer, size_t which) {
    const ae_pretrain_method method = (ae_pretrain_method)layer_number(config, AE_KEY_RBM_METHOD, layer);
    return (rule[LAYER_RULES]){
        {AE_KEY_RBM_GIBBS_STEPS, method != AE_BY_AUTOENCODER, "pretrain.method = cd, pcd or pt"},
        {AE_KEY_RBM_KEEP,
         method != AE_BY_AUTOENCODER && !ae_config_is_default(config, AE_KEY_VALIDATION) &&
             ae_units_below(shape, layer) != AE_UNITS_LINEAR &&
             ae_units_below(shape, layer) != AE_UNITS_RELU && shape->units[layer] != AE_UNITS_RELU,
         "data.validation, and an RBM with logistic or softmax visible units and no relu ones"},
        {AE_KEY_RBM_TEMPERATURES, method == AE_BY_TEMPERING, "pretrain.method = pt"},
        {AE_KEY_RBM_MASK_NOISE, method == AE_BY_AUTOENCODER, "pretrain.method = autoencoder"},
        {AE_KEY_RBM_GAUSSIAN_NOISE, method == AE_BY_AUTOENCODER, "pretrain.method = autoencoder"},
        {AE_KEY_RBM_SPARSITY_TARGET, ae_activation_of(shape->units[layer]) == AE_LOGISTIC,
         "logistic hidden units"},
        {AE_KEY_RBM_SPARSITY_COST, layer_number(config, AE_KEY_RBM_SPARSITY_TARGET, layer) > 0,
         "a pretrain.sparsity_target"}}[which];
}

/* A key of [pretrain] must suit some layer, and one of [pretrain.N] that layer. */
static bool check_layer_rule(const ae_config *config, const ae_architecture *shape, size_t which,
                             ae_error *error) {
    rule general = layer_rule(config, shape, 0, which);
    for (size_t layer = 0; layer < ae_depth(shape); layer++) {
        const rule own = layer_rule(config, shape, layer, which);
        const ae_value *value = &config->values[1 + layer][own.key];
        if (value->text && !own.applies && is_set(value, own.key))
            return refuse(value, own, error);
        general.applies |= own.applies;
    }
    return obey(config, &general, 1, error);
}

static bool check_pretraining(const ae_config *config, const ae_architecture *shape, ae_error *error) {
    const size_t depth = ae_depth(shape);
    for (size_t layer = depth; layer < AE_MAX_DEPTH; layer++)
        for (const ae_value *value = config->values[1 + layer];
             value < config->values[1 + layer] + AE_KEY_COUNT; value++)
            if (value->text) {
                ae_error_set(error, AE_BAD_INPUT,
                             "[pretrain.%zu] names no layer: they count from 0, and the last is %zu", layer,
                             depth - 1);
                return ae_config_blame(value, error);
            }
    bool ok = true;
    if (!ae_config_is_default(config, AE_KEY_START))
        return true;
    for (size_t layer = 0; ok && layer < depth; layer++)
        ok = layer_number(config, AE_KEY_RBM_EPOCHS, layer) == 0 || check_method(config, shape, layer, error);
    for (size_t which = 0; ok && which < LAYER_RULES; which++)
        ok = check_layer_rule(config, shape, which, error);
    return ok;
}

bool ae_check_conflicts(const ae_config *config, ae_error *error) {
    const ae_architecture shape = ae_shape_of_config(config, 1);
    return check_general(config, &shape, error) &&
           (!shape.layers || check_pretraining(config, &shape, error));
}

bool ae_check_top_k_layer(const ae_config *config, const ae_architecture *shape, ae_error *error) {
    const bool fits = shape->active <= ae_code_width(shape);
    const rule rules[] = {{AE_KEY_CODE, ae_depth(shape) == 1, "to be the only layer, if it is topk"},
                          {AE_KEY_ACTIVE, fits, "to be at most the units of network.layers"},
                          {AE_KEY_CODE, fits, "at least as many units as network.active, if it is topk"}};
    return obey(config, rules, AE_COUNT(rules), error);
}

static bool check_top_k(const ae_config *config, const ae_architecture *shape, ae_error *error) {
    static const char OTHER[] = "another code than topk";
    const rule rules[] = {{AE_KEY_INPUT, shape->input == AE_UNITS_LINEAR, "to be gaussian for a topk code"},
                          {AE_KEY_TIED, false, OTHER},
                          {AE_KEY_CLASSIFIER, false, OTHER},
                          {AE_KEY_BATCH, false, OTHER},
                          {AE_KEY_TRAIN_BATCHES, false, OTHER}};
    return ae_check_top_k_layer(config, shape, error) && obey(config, rules, AE_COUNT(rules), error);
}

bool ae_check_units(const ae_config *config, const ae_model *model, ae_error *error) {
    static const char WHOLE_ROWS[] = "rows that are neither scaled nor modelled by their totals";
    const ae_architecture *shape = &model->shape;
    const ae_units output = shape->units[shape->layers - 1];
    const ae_value *method = ae_config_layer_value(config, AE_KEY_RBM_METHOD, 0);
    const bool by_row = ae_scales_by_row(ae_model_scaling(model)) || ae_are_counts(shape->input),
               gaussians = shape->input == AE_UNITS_LINEAR ||
                           (shape->input == AE_UNITS_GROUPS && ae_count_measurements(&model->schema)),
               cg = ae_config_whole(config, AE_KEY_OPTIMIZER) == AE_OPTIMIZER_CG;
    const rule rules[] = {
        {AE_KEY_OPTIMIZER, !cg || (!shape->active && output != AE_UNITS_GROUPS && !ae_are_counts(output)),
         "to be adam or sgd for counts, softmax input or a topk code"},
        {AE_KEY_CLASSIFIER, !ae_are_counts(shape->input),
         "other input units; data.scale can still be that of counts"},
        {AE_KEY_MASKED, !by_row, WHOLE_ROWS},
        {AE_KEY_WINDOW, !by_row, WHOLE_ROWS},
        {AE_KEY_SHIFT, !by_row, WHOLE_ROWS},
        {AE_KEY_FLIP, !by_row, WHOLE_ROWS},
        {AE_KEY_VARIANCE,
         gaussians && shape->layers == 2 && !ae_classifies(shape) && !ae_config_whole(config, AE_KEY_TIED) &&
             ae_activation_of(ae_code_units(shape)) == AE_LOGISTIC && method->number != AE_BY_AUTOENCODER,
         "one untied layer, which is an RBM with Gaussian visible units and a logistic or binary code"}};
    return obey(config, rules, AE_COUNT(rules), error) &&
           (!shape->active || check_top_k(config, shape, error));
}

/* A model that a run starts from has its own scaling. */
bool ae_check_augmentation(const ae_config *config, const ae_model *model, ae_error *error) {
    static const char ALIKE[] =
        "pixels that are scaled alike, and those of the model in network.start are not";
    const ae_image_shape image = model->schema.image;
    static const char PICTURES[] = "pictures; if these rows are, give their data.image_shape";
    const rule rules[] = {{AE_KEY_FLIP, image.height, PICTURES},
                          {AE_KEY_SHIFT, image.height, PICTURES},
                          {AE_KEY_FLIP, ae_scales_by_channel(model), ALIKE},
                          {AE_KEY_SHIFT, ae_scales_by_channel(model), ALIKE},
                          {AE_KEY_SHIFT,
                           ae_config_whole(config, AE_KEY_SHIFT) < ae_min(image.height, image.width),
                           "to be less than the pictures' height and width"}};
    return obey(config, rules, AE_COUNT(rules), error);
}
