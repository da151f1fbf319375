/* A config that is being proposed. A key that has been set keeps its value, so the first proposal for each
 * counts. */
#ifndef AE_RUN_DRAFT_H
#define AE_RUN_DRAFT_H

#include <math.h>

#include "config/config.h"

typedef struct {
    ae_config *config;
    const char **comments;
    ae_error *error;
    bool ok;
} ae_draft;

static inline void ae_draft_word(ae_draft *draft, ae_key key, const char *word, const char *comment) {
    draft->comments[key] = comment;
    if (draft->ok && !draft->config->values[0][key].given)
        draft->ok = ae_config_resolve(draft->config, key, draft->error, "%s", word);
}

static inline void ae_draft_number(ae_draft *draft, ae_key key, double value, const char *comment) {
    draft->comments[key] = comment;
    if (draft->ok && !draft->config->values[0][key].given)
        draft->ok = ae_config_resolve(draft->config, key, draft->error, "%.10g", value);
}

static inline double ae_clamp(double value, double low, double high) {
    return fmin(fmax(value, low), high);
}

/* To two digits, or to one below 1, as a person would write it. */
static inline double ae_tidy(double value) {
    const double unit = pow(10, floor(log10(value)) - (value >= 10));
    return round(value / unit) * unit;
}

#endif
