#include "run/model_settings.h"

#include "analysis/pca.h"
#include "base/memory.h"
#include "data/outliers.h"
#include "run/batches.h"
#include "run/upload.h"
#include "spec/losses.h"

static size_t listed_widths(const ae_config *config, size_t widths[AE_MAX_DEPTH]) {
    ae_error unset;
    return ae_widths_parse(ae_config_text(config, AE_KEY_LAYERS), widths, &unset);
}

ae_units ae_input_units(const ae_config *config) {
    static const ae_units UNITS[] = {[AE_INPUT_AUTO] = AE_UNITS_LOGISTIC,
                                     [AE_INPUT_LOGISTIC] = AE_UNITS_LOGISTIC,
                                     [AE_INPUT_GAUSSIAN] = AE_UNITS_LINEAR,
                                     [AE_INPUT_SOFTMAX] = AE_UNITS_GROUPS,
                                     [AE_INPUT_MULTINOMIAL] = AE_UNITS_MULTINOMIAL,
                                     [AE_INPUT_NEGATIVE_BINOMIAL] = AE_UNITS_NEGATIVE_BINOMIAL};
    return UNITS[ae_config_whole(config, AE_KEY_INPUT)];
}

bool ae_wants_top_k(const ae_config *config) {
    return ae_units_named(ae_config_text(config, AE_KEY_CODE)) == AE_UNITS_TOP_K;
}

ae_architecture ae_shape_of_config(const ae_config *config, size_t features) {
    size_t widths[AE_MAX_DEPTH];
    ae_architecture shape = ae_architecture_mirror(
        features, widths, listed_widths(config, widths),
        (ae_unit_choice){ae_input_units(config), ae_units_named(ae_config_text(config, AE_KEY_HIDDEN)),
                         ae_units_named(ae_config_text(config, AE_KEY_CODE))});
    shape.active = ae_wants_top_k(config) ? ae_config_whole(config, AE_KEY_ACTIVE) : 0;
    shape.learns_variance = ae_config_whole(config, AE_KEY_VARIANCE);
    return shape;
}

/* The scale that the config gives, or else the one that its units call for. It may still be AE_SCALE_AUTO. */
static ae_scale_method scale_for_units(const ae_config *config) {
    const ae_units input = ae_input_units(config);
    const ae_scale_method given = (ae_scale_method)ae_config_whole(config, AE_KEY_SCALE);
    return given != AE_SCALE_AUTO                ? given
           : input == AE_UNITS_MULTINOMIAL       ? AE_SCALE_TF_IDF
           : input == AE_UNITS_NEGATIVE_BINOMIAL ? AE_SCALE_TOTALS
           : ae_wants_top_k(config)              ? AE_SCALE_CENTRE
                                                 : AE_SCALE_AUTO;
}

bool ae_propose_scale_key(ae_config *config, const ae_scaled_data *training, ae_error *error) {
    const ae_view *view = training->subset.view;
    if (scale_for_units(config) != AE_SCALE_AUTO)
        return !ae_config_is_default(config, AE_KEY_SCALE) ||
               ae_config_choose(config, AE_KEY_SCALE, scale_for_units(config), error);
    /* Values within [0, 1] stay as they are for a user who wants logistic units, as a lone RBM's are. */
    const bool logistic = ae_config_whole(config, AE_KEY_INPUT) == AE_INPUT_LOGISTIC ||
                          !ae_config_whole(config, AE_KEY_EPOCHS) ||
                          strcmp(ae_config_text(config, AE_KEY_LOSS), AE_LOSSES[AE_CROSS_ENTROPY].name) == 0;
    return ae_config_choose(config, AE_KEY_SCALE,
                            (logistic ? ae_choose_scale : ae_propose_scale)(view, &training->statistics),
                            error);
}

/* A model file could not hold the kinds of very many columns, and pixels have no use for them. */
static bool measure_kinds(const ae_scaled_data *training, ae_scale_method method, ae_schema *schema,
                          ae_error *error) {
    enum { MOST_COLUMNS = 100000, WIDE = 256 };
    const bool pixels = schema->image.height || method == AE_SCALE_BYTES || ae_count_scaling_of(method) ||
                        (method == AE_SCALE_NONE && !schema->columns[0].name && schema->count >= WIDE);
    return pixels || schema->count > MOST_COLUMNS ||
           ae_measure_kinds(schema, training->subset, &training->statistics, error);
}

/* In a layer of groups, a column with two values is a logistic unit. */
static void scale_bits(ae_model *model) {
    for (const ae_column *column = model->schema.columns;
         column < model->schema.columns + model->schema.count; column++)
        if (column->role == AE_NUMBER && column->kind == AE_TWO_VALUES) {
            const size_t j = column->first_feature;
            model->offset[j] = column->lowest;
            model->scale[j] = 1 / (column->highest - column->lowest);
            if (model->log_unit)
                model->log_unit[j] = 0;
        }
}

/* Counts keep their zeros, and have no other kind of column beside them. */
static bool check_counts(const ae_config *config, const ae_scaled_data *training, ae_scale_method method,
                         ae_error *error) {
    const ae_schema *schema = training->subset.view->schema;
    const bool modelled = ae_are_counts(ae_input_units(config));
    const size_t category = ae_schema_find(schema, AE_CATEGORY);
    const ae_key key = modelled ? AE_KEY_INPUT : AE_KEY_SCALE;
    if (!modelled && !ae_count_scaling_of(method))
        return true;
    if (category != SIZE_MAX)
        ae_error_set(
            error, AE_BAD_INPUT,
            "%s is for counts, and %s is a category; list it in data.ignore, data.label or data.batch",
            ae_config_text(config, key), ae_describe_column(schema->columns[category].name, category).text);
    else if (!ae_count_scaling_of(method) && method != AE_SCALE_NONE && method != AE_SCALE_MAXABS)
        ae_error_set(error, AE_BAD_INPUT, "%s needs data.scale = totals, tfidf, log1p, maxabs or none",
                     ae_config_text(config, key));
    else
        return ae_check_counts(training, modelled, error);
    return ae_config_blame_key(config, key, error);
}

bool ae_fit_input(ae_config *config, const ae_scaled_data *training, ae_model *model, ae_error *error) {
    const ae_view *view = training->subset.view;
    ae_scale_method method = scale_for_units(config);
    method = method == AE_SCALE_AUTO ? ae_choose_scale(view, &training->statistics) : method;
    const bool by_channel = ae_config_whole(config, AE_KEY_SHIFT) || ae_config_whole(config, AE_KEY_FLIP);
    model->counts = ae_count_scaling_of(method);
    if (!check_counts(config, training, method, error) ||
        !ae_model_add_scaling(
            model, model->counts || (!by_channel && ae_tails_take_logs(view->tails, model->schema.features)),
            error) ||
        !ae_scaling_fit(ae_model_scaling(model), training->subset, &training->statistics, method, by_channel,
                        error) ||
        !measure_kinds(training, method, &model->schema, error))
        return false;
    ae_model_total_means(model);
    if (ae_input_units(config) == AE_UNITS_GROUPS)
        scale_bits(model);
    const ae_scaled_range range =
        ae_scaling_range(ae_model_scaling(model), &model->schema, &training->statistics);
    size_t input = ae_config_whole(config, AE_KEY_INPUT);
    if (input == AE_INPUT_AUTO)
        input = !ae_wants_top_k(config) && method != AE_SCALE_STANDARD && method != AE_SCALE_ROBUST &&
                        ae_range_within_unit(range)
                    ? AE_INPUT_LOGISTIC
                    : AE_INPUT_GAUSSIAN;
    if (input == AE_INPUT_LOGISTIC && !ae_range_within_unit(range)) {
        ae_error_set(
            error, AE_BAD_INPUT,
            "logistic input units need values within [0, 1], and the scaled rows run from %g to %g; set "
            "data.scale = minmax or network.input = gaussian",
            range.lowest, range.highest);
        return ae_config_blame_key(config, AE_KEY_INPUT, error);
    }
    return ae_config_choose(config, AE_KEY_SCALE, method, error) &&
           ae_config_choose(config, AE_KEY_INPUT, input, error);
}

bool ae_scales_by_channel(const ae_model *model) {
    const size_t channels = model->schema.image.channels;
    bool alike = !channels || !model->log_unit;
    for (size_t j = channels; channels && j < model->schema.features; j++)
        alike = alike && model->offset[j] == model->offset[j - channels] &&
                model->scale[j] == model->scale[j - channels];
    return alike;
}

/* Gives the rest of a sentence that starts with "needs", or NULL if nothing stands in the way. */
static const char *shortcut_needs(const ae_config *config, const ae_model *model) {
    const ae_architecture *shape = &model->shape;
    if (ae_code_units(shape) != AE_UNITS_LINEAR)
        return "network.code = linear";
    if (shape->input != AE_UNITS_LINEAR && shape->input != AE_UNITS_GROUPS)
        return "network.input = gaussian or softmax";
    if (ae_config_whole(config, AE_KEY_TIED))
        return "network.tied = no";
    if (ae_wants_batches(config))
        return "rows without batches, since PCA would put those into the code";
    if (model->schema.classes.category_count)
        return "a decoder, and a classifier has none";
    return ae_code_width(shape) > AE_MAX_PCA_COMPONENTS ? "a code of at most 512 units" : NULL;
}

static bool choose_shortcut(ae_config *config, ae_model *model, ae_error *error) {
    const size_t wish = ae_config_whole(config, AE_KEY_SHORTCUT);
    const char *needs = shortcut_needs(config, model);
    if (wish == AE_SHORTCUT_YES && needs) {
        ae_error_set(error, AE_BAD_INPUT, "network.shortcut needs %s", needs);
        return ae_config_blame_key(config, AE_KEY_SHORTCUT, error);
    }
    model->shape.shortcut = wish != AE_SHORTCUT_NO && !needs;
    return true;
}

/* With patches, data.image_shape is that of the whole pictures. */
static bool shape_afresh(ae_config *config, const ae_scaled_data *training, ae_model *model,
                         ae_error *error) {
    const ae_image_shape image = model->schema.image;
    if (!ae_fit_input(config, training, model, error))
        return false;
    if (ae_schema_width(&model->schema) > AE_MAX_WIDTH) {
        ae_error_set(error, AE_BAD_INPUT, "a window of %zu rows makes %zu features, and the limit is %d",
                     ae_window(&model->schema), ae_schema_width(&model->schema), AE_MAX_WIDTH);
        return ae_config_blame_key(config, AE_KEY_WINDOW, error);
    }
    model->shape = ae_shape_of_config(config, ae_schema_width(&model->schema));
    model->shape.schema = &model->schema;
    if (!choose_shortcut(config, model, error))
        return false;
    return !image.height || ae_config_whole(config, AE_KEY_PATCH) ||
           ae_config_resolve(config, AE_KEY_IMAGE_SHAPE, error, "%zux%zux%zu", image.height, image.width,
                             image.channels);
}

static bool has_tied_weights(const ae_model *model) {
    const ae_architecture *shape = &model->shape;
    bool tied = !ae_classifies(shape);
    for (size_t i = 0; tied && i < ae_depth(shape); i++) {
        const ae_tensor *up = ae_bundle_find(&model->tensors, "layers.%zu.weight", i),
                        *down = ae_bundle_find(&model->tensors, "layers.%zu.weight", shape->layers - 1 - i);
        const size_t rows = up->shape[0], columns = up->shape[1];
        tied = down->shape[0] == columns && down->shape[1] == rows;
        for (size_t j = 0; tied && j < rows * columns; j++)
            tied =
                ((const float *)up->data)[j] == ((const float *)down->data)[j % columns * rows + j / columns];
    }
    return tied;
}

static bool adopt_shape(ae_config *config, const ae_model *model, ae_error *error) {
    const ae_architecture *shape = &model->shape;
    const size_t depth = ae_depth(shape);
    size_t widths[AE_MAX_DEPTH];
    const char *input = AE_UNITS[shape->input].input_name,
               *hidden = depth > 1 && AE_UNITS[shape->units[0]].for_hidden
                             ? ae_units_name(shape->units[0])
                             : ae_units_name(ae_units_named(ae_config_text(config, AE_KEY_HIDDEN))),
               *code = ae_units_name(ae_code_units(shape));
    const struct {
        ae_key key;
        const char *name;
    } units[] = {{AE_KEY_INPUT, input}, {AE_KEY_HIDDEN, hidden}, {AE_KEY_CODE, code}};
    const bool tied = ae_config_whole(config, AE_KEY_TIED) && has_tied_weights(model);
    ae_key wrong = ae_config_whole(config, AE_KEY_TIED) && !tied ? AE_KEY_TIED : AE_KEY_COUNT;
    for (size_t i = 0; i < AE_COUNT(units); i++)
        if (!ae_config_is_default(config, units[i].key) &&
            strcmp(ae_config_text(config, units[i].key), units[i].name) != 0)
            wrong = units[i].key;
    if (!ae_config_is_default(config, AE_KEY_LAYERS) &&
        (listed_widths(config, widths) != depth ||
         memcmp(widths, shape->widths + 1, depth * sizeof *widths) != 0))
        wrong = AE_KEY_LAYERS;
    if (ae_config_whole(config, AE_KEY_SHORTCUT) == AE_SHORTCUT_YES && !shape->shortcut)
        wrong = AE_KEY_SHORTCUT;
    if (!ae_config_is_default(config, AE_KEY_WINDOW) &&
        ae_config_whole(config, AE_KEY_WINDOW) != ae_window(&model->schema))
        wrong = AE_KEY_WINDOW;
    if (shape->active && !ae_config_is_default(config, AE_KEY_ACTIVE) &&
        ae_config_whole(config, AE_KEY_ACTIVE) != shape->active)
        wrong = AE_KEY_ACTIVE;
    if (wrong != AE_KEY_COUNT) {
        ae_error_set(error, AE_BAD_INPUT,
                     "%s.%s is %s, and the model in network.start is %s, with %s input, %s hidden units "
                     "and a %s code%s",
                     AE_KEYS[wrong].section, AE_KEYS[wrong].name, ae_config_text(config, wrong),
                     ae_architecture_describe(shape).text, input, hidden, code,
                     wrong == AE_KEY_TIED       ? ", and is not tied"
                     : wrong == AE_KEY_SHORTCUT ? ", and has no shortcut"
                     : wrong == AE_KEY_ACTIVE   ? ", with another count of active units"
                     : wrong == AE_KEY_WINDOW   ? ", and has another window"
                                                : "");
        return ae_config_blame_key(config, wrong, error);
    }
    char list[sizeof(ae_architecture_text)];
    for (size_t i = 1, used = 0; i <= depth; i++)
        used +=
            (size_t)snprintf(list + used, sizeof list - used, "%s%zu", i > 1 ? ", " : "", shape->widths[i]);
    bool ok = ae_config_resolve(config, AE_KEY_LAYERS, error, "%s", list) &&
              (!shape->active || ae_config_resolve(config, AE_KEY_ACTIVE, error, "%zu", shape->active));
    for (size_t i = 0; ok && i < AE_COUNT(units); i++)
        ok = ae_config_resolve(config, units[i].key, error, "%s", units[i].name);
    return ok;
}

bool ae_shape_model(ae_config *config, const ae_scaled_data *training, ae_model *model, ae_error *error) {
    const size_t classes = model->schema.classes.category_count;
    if (!(model->shape.layers ? adopt_shape(config, model, error)
                              : shape_afresh(config, training, model, error)))
        return false;
    if (classes)
        ae_architecture_classify(&model->shape, classes);
    return !classes || ae_config_resolve(config, AE_KEY_CLASSIFIER, error, "yes");
}
