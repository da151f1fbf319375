#include "run/proposal.h"

#include <math.h>

#include "base/memory.h"

typedef struct {
    ae_config *config;
    const char **comments;
    ae_error *error;
    bool ok;
} proposal;

static void propose(proposal *draft, ae_key key, double value, const char *comment) {
    draft->comments[key] = comment;
    if (draft->ok && !draft->config->values[0][key].given)
        draft->ok = ae_config_resolve(draft->config, key, draft->error, "%.10g", value);
}

static double clamp(double value, double low, double high) {
    return fmin(fmax(value, low), high);
}

/* To two digits, or to one below 1, as a person would write it. */
static double tidy(double value) {
    const double unit = pow(10, floor(log10(value)) - (value >= 10));
    return round(value / unit) * unit;
}

/* The code grows with the root of the width. Hidden layers are as wide as the rows can support, and with many
 * wide rows there are more of them. */
static void propose_layers(proposal *draft, ae_data_traits data) {
    const double features = (double)data.features, rows = (double)data.rows;
    const size_t code = (size_t)clamp(round(sqrt(features)), 1, 64) - (data.features == 3);
    size_t first =
        (size_t)exp2(round(log2(clamp(fmin(4 * features, rows / 2), fmax(32, 2 * (double)code), 512))));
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
    proposal draft = {config, comments, error, true};
    const double rows = (double)data.rows, features = (double)data.features;
    const double batch = data.rows < 2000 ? 32 : 100, steps_an_epoch = ceil(rows / batch);
    const double epochs = tidy(ceil(clamp(10000 / steps_an_epoch, 3, 1000)));
    propose(&draft, AE_KEY_VALIDATION,
            data.rows < 5 ? 0 : tidy(clamp(10000 / rows, 0.001, data.rows < 2000 ? 0.2 : 0.1)),
            "the share of rows held out, to choose the best epoch");
    propose_layers(&draft, data);
    propose(&draft, AE_KEY_RBM_EPOCHS, tidy(ceil(clamp(2000 / steps_an_epoch, 1, 100))), "for each RBM");
    propose(&draft, AE_KEY_RBM_BATCH_SIZE, batch, "");
    propose(&draft, AE_KEY_RBM_WEIGHT_SPREAD, tidy(fmin(0.1, (data.logistic ? 3 : 1) / sqrt(features))),
            NULL);
    propose(&draft, AE_KEY_EPOCHS, epochs, "");
    if (ae_config_number(config, AE_KEY_VALIDATION) != 0)
        propose(&draft, AE_KEY_PATIENCE, tidy(ceil(fmax(epochs / 4, 5))),
                "stop after this many epochs without a gain");
    const bool searches = ae_config_whole(config, AE_KEY_OPTIMIZER) == AE_OPTIMIZER_CG;
    propose(&draft, AE_KEY_BATCH_SIZE, searches ? 1000 : batch, "");
    if (!searches)
        propose(&draft, AE_KEY_LEARNING_RATE, tidy(fmin(0.003, 3 / features)), "");
    return draft.ok;
}
