/* Settings that cannot go together. */
#ifndef AE_RUN_CONFLICTS_H
#define AE_RUN_CONFLICTS_H

#include "config/config.h"
#include "store/model.h"

/* Refuses a key that cannot apply to the chosen units, method or optimiser. It needs no data, and finds more
 * once each "auto" has been resolved. */
bool ae_check_conflicts(const ae_config *config, ae_error *error);

/* Refuses shifts and flips that the rows cannot take. */
bool ae_check_augmentation(const ae_config *config, const ae_model *model, ae_error *error);

/* Likewise for the keys that some input units, scalings and codes cannot have. */
bool ae_check_units(const ae_config *config, const ae_model *model, ae_error *error);

/* The part of that which is about the size of a top-k code. */
bool ae_check_top_k_layer(const ae_config *config, const ae_architecture *shape, ae_error *error);

#endif
