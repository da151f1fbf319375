/* Proposes a network and its training for data of a given size, as `aetrain init` and ae_fit do. */
#ifndef AE_RUN_PROPOSAL_H
#define AE_RUN_PROPOSAL_H

#include "config/config.h"

typedef struct {
    size_t rows, features;
    bool logistic; /* the input units */
} ae_data_traits;

/* Sets those keys that were never set, and gives each a comment. */
bool ae_propose(ae_config *config, ae_data_traits data, const char *comments[AE_KEY_COUNT], ae_error *error);

#endif
