/* From a config to the plain options of the model and the trainer. */
#ifndef AE_RUN_RECIPE_H
#define AE_RUN_RECIPE_H

#include "run/inputs.h"
#include "run/masked.h"
#include "train/trainer.h"

typedef struct {
    ae_masked_recipe masked;
    ae_pretrain_options pretrain[AE_MAX_DEPTH];
    ae_finetune_options finetune;
} ae_recipe;

/* Refuses what is wrong whatever the data. */
bool ae_recipe_check(const ae_config *config, ae_error *error);

/* Shapes the model, as ae_shape_model does, and replaces each "auto" in the config with what it came to. */
bool ae_recipe_resolve(ae_recipe *recipe, ae_config *config, const ae_scaled_data *training, ae_model *model,
                       ae_error *error);

/* Fails, before anything large is allocated, if the device has no room to train the network. */
bool ae_recipe_fits(const ae_recipe *recipe, const ae_architecture *shape, const ae_inputs *inputs,
                    const ae_compute *compute, ae_error *error);

#endif
