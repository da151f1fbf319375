/* Proposes a network and its training for data of a given size, as `aetrain init` and ae_fit do. */
#ifndef AE_RUN_PROPOSAL_H
#define AE_RUN_PROPOSAL_H

#include "config/config.h"
#include "data/scaled_data.h"

typedef struct {
    size_t rows, features;
    bool logistic; /* the input units */
} ae_data_traits;

/* Sets those keys that were never set, and gives each a comment. */
bool ae_propose(ae_config *config, ae_data_traits data, const char *comments[AE_KEY_COUNT], ae_error *error);

/* What only `aetrain init` proposes: a window for a single series, before the scaling is fitted; and after
 * that the shortcut, the masked networks and the split. */
bool ae_propose_window(ae_config *config, ae_schema *schema, size_t rows, const char *comments[AE_KEY_COUNT],
                       ae_error *error);
bool ae_propose_methods(ae_config *config, const ae_scaled_data *rows, const char *comments[AE_KEY_COUNT],
                        ae_error *error);

#endif
