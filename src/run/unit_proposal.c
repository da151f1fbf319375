#include "run/unit_proposal.h"

#include "base/memory.h"
#include "config/value.h"
#include "data/entries.h"
#include "run/conflicts.h"
#include "run/model_settings.h"
#include "train/trainer.h"

typedef struct {
    size_t rows, entries;
    double total;
    bool other_values; /* than counts */
    bool repeats;      /* a count is above 1 */
} count_survey;

static void survey_row(void *user, const float *columns, const float *values, size_t count) {
    (void)columns;
    count_survey *survey = user;
    survey->rows++;
    survey->entries += count;
    for (size_t i = 0; i < count; i++) {
        survey->total += values[i];
        survey->other_values |= !(values[i] > 0 && values[i] == floorf(values[i]));
        survey->repeats |= values[i] > 1;
    }
}

/* A dense file must also be wide and mostly zeros, and no pixels. */
static bool may_hold_counts(const ae_scaled_data *rows) {
    enum { WIDE = 200 };
    const ae_view *view = rows->subset.view;
    bool may = !rows->statistics.gaps && ae_window(view->schema) == 1 &&
               ae_schema_find(view->schema, AE_CATEGORY) == SIZE_MAX &&
               (ae_view_is_sparse(view) || (view->schema->features >= WIDE && !view->schema->image.height &&
                                            ae_choose_scale(view, &rows->statistics) != AE_SCALE_BYTES));
    for (size_t j = 0; may && j < view->schema->features; j++)
        may = rows->statistics.features[j].lowest >= 0;
    return may;
}

/* Short rows, as documents are, say too little about each column's dispersion. */
static bool propose_counts(ae_draft *draft, const ae_scaled_data *rows) {
    enum { SURVEYED = 2000, LONG_ROW = 300 };
    count_survey survey = {0};
    draft->ok = ae_visit_entries(rows->subset, ae_divide_up(rows->subset.count, SURVEYED), survey_row,
                                 &survey, draft->error);
    const bool sparse = ae_view_is_sparse(rows->subset.view) ||
                        2 * survey.entries <= survey.rows * rows->subset.view->schema->features;
    if (survey.other_values || !survey.repeats || !sparse)
        return false;
    ae_draft_word(draft, AE_KEY_INPUT,
                  survey.total < LONG_ROW * (double)survey.rows ? "multinomial" : "negative_binomial", "");
    return true;
}

static bool is_given(const ae_config *config, ae_key key) {
    return !ae_config_is_default(config, key);
}

bool ae_propose_input(ae_config *config, const ae_scaled_data *rows, const char *comments[AE_KEY_COUNT],
                      ae_error *error) {
    ae_draft draft = {config, comments, error, true};
    const ae_scale_method scale = (ae_scale_method)ae_config_whole(config, AE_KEY_SCALE);
    if (is_given(config, AE_KEY_INPUT) || is_given(config, AE_KEY_LOSS) || ae_wants_top_k(config) ||
        ae_config_whole(config, AE_KEY_OPTIMIZER) == AE_OPTIMIZER_CG ||
        ae_config_whole(config, AE_KEY_CLASSIFIER))
        return true;
    const bool wants_rbm =
        !ae_config_whole(config, AE_KEY_EPOCHS) || is_given(config, AE_KEY_RBM_METHOD) ||
        (config->values[0][AE_KEY_RBM_EPOCHS].given && ae_config_whole(config, AE_KEY_RBM_EPOCHS));
    if (!wants_rbm && !ae_config_whole(config, AE_KEY_MASKED) &&
        ae_config_whole(config, AE_KEY_SHORTCUT) != AE_SHORTCUT_YES &&
        (scale == AE_SCALE_AUTO || ae_count_scaling_of(scale)) && may_hold_counts(rows) &&
        propose_counts(&draft, rows))
        return draft.ok;
    if (ae_schema_find(rows->subset.view->schema, AE_CATEGORY) != SIZE_MAX)
        ae_draft_word(&draft, AE_KEY_INPUT, "softmax", "");
    return draft.ok;
}

static double epochs_for(double steps, size_t rows, double batch, double least, double most) {
    return ae_tidy(ceil(ae_clamp(steps / ceil((double)rows / batch), least, most)));
}

/* Whether the one layer is meant as an RBM in its own right. With no code given, it is if there is no
 * fine-tuning or all columns are categories. A given code must be logistic, and then it is unless the layer
 * is fine-tuned on logistic input. */
static bool is_lone_rbm(const ae_config *config, const ae_schema *schema, ae_units input) {
    const ae_architecture shape = ae_shape_of_config(config, 1);
    const bool untuned = !ae_config_whole(config, AE_KEY_EPOCHS),
               categories = input == AE_UNITS_GROUPS && !ae_count_measurements(schema);
    if (ae_depth(&shape) != 1 || !ae_can_be_pretrained(&shape) ||
        ae_config_whole(config, AE_KEY_CLASSIFIER) || ae_config_whole(config, AE_KEY_TIED) ||
        ae_config_whole(config, AE_KEY_RBM_METHOD) == AE_BY_AUTOENCODER)
        return false;
    if (!config->values[0][AE_KEY_CODE].given)
        return untuned || categories;
    return ae_activation_of(ae_code_units(&shape)) == AE_LOGISTIC && (untuned || input != AE_UNITS_LOGISTIC);
}

/* A deviation is learnt fastest if it starts as the data's own. */
bool ae_propose_rbm_scale(ae_config *config, const ae_schema *schema, const char *comments[AE_KEY_COUNT],
                          ae_error *error) {
    const ae_units input = ae_input_units(config);
    ae_draft draft = {config, comments, error, true};
    if (input == AE_UNITS_LINEAR && is_lone_rbm(config, schema, input))
        ae_draft_word(&draft, AE_KEY_SCALE, "standard", "");
    return draft.ok;
}

/* Narrow Gaussians leave deep valleys between the modes, which chains cross only with tempering. */
bool ae_propose_lone_rbm(ae_config *config, const ae_schema *schema, size_t rows,
                         const char *comments[AE_KEY_COUNT], ae_error *error) {
    const ae_units input = ae_input_units(config);
    if (!is_lone_rbm(config, schema, input))
        return true;
    ae_draft draft = {config, comments, error, true};
    const bool gaussians =
                   input == AE_UNITS_LINEAR || (input == AE_UNITS_GROUPS && ae_count_measurements(schema)),
               validates = rows >= 5 && (!config->values[0][AE_KEY_VALIDATION].given ||
                                         is_given(config, AE_KEY_VALIDATION));
    const double weights = (double)ae_schema_width(schema) * (double)ae_shape_of_config(config, 1).widths[1],
                 steps = ae_clamp((gaussians ? 4e8 : 1e9) / weights, 2000, gaussians ? 10000 : 15000);
    ae_draft_word(&draft, AE_KEY_CODE, "logistic", comments[AE_KEY_CODE]);
    ae_draft_word(&draft, AE_KEY_RBM_METHOD, gaussians ? "pt" : "pcd", "cd, pcd or pt");
    if (!gaussians)
        ae_draft_number(&draft, AE_KEY_RBM_GIBBS_STEPS, 3, "");
    ae_draft_number(&draft, AE_KEY_RBM_BATCH_SIZE, 100, "");
    ae_draft_number(&draft, AE_KEY_RBM_EPOCHS, epochs_for(steps, rows, 100, 3, 2000), "");
    ae_draft_number(&draft, AE_KEY_RBM_LEARNING_RATE, gaussians ? 0.02 : 0.05, "");
    if (gaussians)
        ae_draft_word(&draft, AE_KEY_VARIANCE, "learnt", "of each number");
    else if (validates)
        ae_draft_word(&draft, AE_KEY_RBM_KEEP, "best",
                      "the epoch with the highest validation pseudo-likelihood");
    return draft.ok;
}

void ae_draft_counts(ae_draft *draft, size_t rows) {
    const ae_units input = ae_input_units(draft->config);
    if (!ae_are_counts(input))
        return;
    ae_draft_word(draft, AE_KEY_LAYERS,
                  input == AE_UNITS_MULTINOMIAL && rows >= 5000 ? "512, 256, 32" : "128, 16", "");
    const ae_architecture shape = ae_shape_of_config(draft->config, 1);
    if (ae_depth(&shape) > 1)
        ae_draft_word(draft, AE_KEY_HIDDEN, "tanh", "");
    ae_draft_number(draft, AE_KEY_RBM_EPOCHS, 0, "");
    ae_draft_number(draft, AE_KEY_BATCH_SIZE, 100, "");
    ae_draft_number(draft, AE_KEY_EPOCHS, epochs_for(4000, rows, 100, 1, 400), "");
    ae_draft_number(draft, AE_KEY_LEARNING_RATE, ae_tidy(ae_clamp(1 / (double)shape.widths[1], 0.001, 0.004)),
                    "");
    ae_draft_number(draft, AE_KEY_MASK_NOISE, 0.5, "the share of the counts that the encoder does not see");
}

void ae_draft_top_k(ae_draft *draft, size_t rows, size_t features) {
    if (!ae_wants_top_k(draft->config))
        return;
    const double batch = exp2(round(log2(ae_clamp((double)rows / 256, 64, 4096))));
    const double least =
        is_given(draft->config, AE_KEY_ACTIVE) ? 8 * ae_config_number(draft->config, AE_KEY_ACTIVE) : 0;
    ae_draft_number(draft, AE_KEY_LAYERS,
                    exp2(round(log2(fmax(fmin(16 * (double)features, (double)rows / 32), fmax(least, 16))))),
                    "");
    ae_draft_number(
        draft, AE_KEY_ACTIVE,
        ae_clamp(floor(fmin((double)features, (double)ae_shape_of_config(draft->config, 1).widths[1]) / 4), 1,
                 32),
        "units of the code that may be above 0");
    ae_draft_number(draft, AE_KEY_RBM_EPOCHS, 0, "");
    ae_draft_number(draft, AE_KEY_BATCH_SIZE, batch, "");
    ae_draft_number(draft, AE_KEY_EPOCHS, epochs_for(2500, rows, batch, 1, 200), "");
    ae_draft_number(draft, AE_KEY_LEARNING_RATE, ae_tidy(fmin(0.01, 0.06 / sqrt((double)features))), "");
    ae_draft_number(draft, AE_KEY_WEIGHT_DECAY, 0, NULL);
    const ae_architecture shape = ae_shape_of_config(draft->config, 1);
    draft->ok = draft->ok && ae_check_top_k_layer(draft->config, &shape, draft->error);
}
