#include "run/proposal.h"

#include <math.h>

#include "base/memory.h"
#include "run/draft.h"
#include "run/model_settings.h"
#include "run/unit_proposal.h"

/* The code grows with the root of the width. Hidden layers are as wide as the rows can support, and with many
 * wide rows there are more of them. */
static void propose_layers(ae_draft *draft, ae_data_traits data) {
    const double features = (double)data.features, rows = (double)data.rows;
    const size_t code = (size_t)ae_clamp(round(sqrt(features)), 1, 64) - (data.features == 3);
    size_t first =
        (size_t)exp2(round(log2(ae_clamp(fmin(4 * features, rows / 2), fmax(32, 2 * (double)code), 512))));
    first += first == data.features ? first / 2 : 0;
    draft->comments[AE_KEY_LAYERS] = "the encoder, ending with the code";
    if (!draft->ok || !ae_config_is_default(draft->config, AE_KEY_LAYERS))
        return;
    draft->ok = data.features >= 100 && data.rows >= 5000
                    ? ae_config_resolve(draft->config, AE_KEY_LAYERS, draft->error, "%zu, %zu, %zu", first,
                                        first / 2, code)
                    : ae_config_resolve(draft->config, AE_KEY_LAYERS, draft->error, "%zu, %zu", first, code);
}

bool ae_propose(ae_config *config, ae_data_traits data, const char *comments[AE_KEY_COUNT], ae_error *error) {
    ae_draft draft = {config, comments, error, true};
    const double rows = (double)data.rows, features = (double)data.features;
    const double batch = data.rows < 2000 ? 32 : 100, steps_an_epoch = ceil(rows / batch);
    /* A network that starts as PCA needs fewer steps, and can take longer ones. */
    const bool from_pca = ae_config_whole(config, AE_KEY_SHORTCUT) != AE_SHORTCUT_NO && !data.logistic &&
                          ae_config_is_default(config, AE_KEY_CODE) && !ae_config_whole(config, AE_KEY_TIED);
    const double steps = from_pca ? ae_clamp(50 * steps_an_epoch, 2000, 10000) : 10000,
                 epochs = ae_tidy(ceil(ae_clamp(steps / steps_an_epoch, 3, 1000)));
    ae_draft_counts(&draft, data.rows);
    ae_draft_top_k(&draft, data.rows, data.features);
    ae_draft_number(&draft, AE_KEY_VALIDATION,
                    data.rows < 5 ? 0 : ae_tidy(ae_clamp(10000 / rows, 0.001, data.rows < 2000 ? 0.2 : 0.1)),
                    "the share of rows held out, to choose the best epoch");
    propose_layers(&draft, data);
    ae_draft_number(&draft, AE_KEY_RBM_EPOCHS, ae_tidy(ceil(ae_clamp(steps / 5 / steps_an_epoch, 1, 100))),
                    "for each RBM");
    const bool pretrains = !ae_wants_top_k(config) && !ae_are_counts(ae_input_units(config));
    if (pretrains) {
        ae_draft_number(&draft, AE_KEY_RBM_BATCH_SIZE, batch, "");
        ae_draft_number(&draft, AE_KEY_RBM_WEIGHT_SPREAD,
                        ae_tidy(fmin(0.1, (data.logistic ? 3 : 1) / sqrt(features))), NULL);
    }
    ae_draft_number(&draft, AE_KEY_EPOCHS, epochs, "");
    if (ae_config_number(config, AE_KEY_VALIDATION) != 0)
        ae_draft_number(
            &draft, AE_KEY_PATIENCE,
            ae_tidy(ceil(fmax((pretrains ? epochs : ae_config_number(config, AE_KEY_EPOCHS)) / 4, 5))),
            "stop after this many epochs without a gain");
    const bool searches = ae_config_whole(config, AE_KEY_OPTIMIZER) == AE_OPTIMIZER_CG;
    ae_draft_number(&draft, AE_KEY_BATCH_SIZE, searches ? 1000 : batch, "");
    if (!searches)
        ae_draft_number(&draft, AE_KEY_LEARNING_RATE,
                        ae_tidy(from_pca ? fmin(0.02, 2 / features) : fmin(0.003, 3 / features)), "");
    return draft.ok;
}

/* One value alone has nothing to be compared with, and a window gives it its past. */
bool ae_propose_window(ae_config *config, ae_schema *schema, size_t rows, const char *comments[AE_KEY_COUNT],
                       ae_error *error) {
    enum { LONGEST = 48, WINDOWS_AT_LEAST = 10 };
    ae_draft draft = {config, comments, error, true};
    const bool timed = ae_schema_find(schema, AE_TIME) != SIZE_MAX,
               single = schema->cells == 1 && !schema->image.height && (timed || schema->count == 1);
    if (single || timed)
        ae_draft_number(&draft, AE_KEY_WINDOW,
                        single ? ae_clamp(floor((double)rows / WINDOWS_AT_LEAST), 1, LONGEST) : 1,
                        "rows in one input; to change it, use init --set data.window=N");
    schema->window = ae_config_whole(config, AE_KEY_WINDOW);
    return draft.ok;
}

/* Logistic outputs cannot start as PCA. They catch up with it the sooner, the more the values lie at the ends
 * of their range: then a column's variance is close to the most that its mean allows. Bits always get them.
 */
static bool suits_logistic(const ae_scaled_data *rows) {
    const ae_schema *schema = rows->subset.view->schema;
    const ae_feature_summary *features = rows->statistics.features;
    double highest = 0, variance = 0, most = 0;
    for (size_t j = 0; j < schema->features; j++)
        highest = fmax(highest, features[j].highest);
    for (size_t j = 0; j < schema->features; j++) {
        variance += features[j].deviation * features[j].deviation;
        most += features[j].mean * (highest - features[j].mean);
    }
    return variance >= 0.999 * most ||
           (double)rows->subset.count * pow(variance / most, 2) >= 0.7 * (double)ae_schema_width(schema);
}

bool ae_propose_methods(ae_config *config, const ae_scaled_data *rows, const char *comments[AE_KEY_COUNT],
                        ae_error *error) {
    enum { FEWEST_ROWS = 10, WIDEST = 2048 };
    ae_draft draft = {config, comments, error, true};
    const ae_schema *schema = rows->subset.view->schema;
    const size_t width = ae_schema_width(schema);
    if (ae_config_whole(config, AE_KEY_CLASSIFIER) || !ae_config_whole(config, AE_KEY_EPOCHS) ||
        ae_wants_top_k(config) || ae_are_counts(ae_input_units(config)))
        return true;
    if (!suits_logistic(rows) && ae_config_is_default(config, AE_KEY_LOSS) &&
        ae_config_is_default(config, AE_KEY_CODE))
        ae_draft_word(&draft, AE_KEY_INPUT, "gaussian", comments[AE_KEY_INPUT]);
    ae_draft_word(&draft, AE_KEY_SHORTCUT, "auto",
                  "start as PCA, if the input is gaussian or softmax and the code linear");
    const bool pixels = (schema->image.height > 1 && schema->image.width > 1) ||
                        (ae_config_whole(config, AE_KEY_SCALE) == AE_SCALE_BYTES && width > 256);
    if (ae_view_is_sparse(rows->subset.view) ||
        ae_count_scaling_of((ae_scale_method)ae_config_whole(config, AE_KEY_SCALE)))
        return draft.ok;
    if (!pixels && ae_window(schema) == 1)
        ae_draft_word(&draft, AE_KEY_SPLIT, "distinct", "copies of a row stay on one side");
    if (!pixels)
        ae_draft_word(&draft, AE_KEY_MASKED,
                      rows->subset.count >= FEWEST_ROWS && width <= WIDEST ? "yes" : "no",
                      "masked networks, for anomaly scores and filling gaps");
    return draft.ok;
}
