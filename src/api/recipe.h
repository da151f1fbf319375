/* From a config to the plain options of the model and the trainer. */
#ifndef AE_API_RECIPE_H
#define AE_API_RECIPE_H

#include "api/inputs.h"
#include "train/trainer.h"

typedef struct {
    ae_pretrain_options pretrain[AE_MAX_DEPTH];
    ae_finetune_options finetune;
} ae_recipe;

/* Refuses keys that contradict each other. It needs no data. */
bool ae_recipe_check(const ae_config *config, ae_error *error);

/* Fits the scaling to the training rows, gives the empty `model` its scaling and shape, and replaces each
 * "auto" in the config with what it came to. */
bool ae_recipe_resolve(ae_recipe *recipe, ae_config *config, ae_subset training, ae_model *model,
                       ae_error *error);

#endif
