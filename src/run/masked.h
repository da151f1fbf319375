/* The masked networks' part in a run. They learn from all rows of the training file, the validation share
 * too, since each holds out rows of its own. */
#ifndef AE_RUN_MASKED_H
#define AE_RUN_MASKED_H

#include "config/config.h"
#include "data/folds.h"
#include "store/model.h"
#include "train/trainer.h"

/* Zeroed means that the run trains none. */
typedef struct {
    size_t members, units, ramps;
    ae_masked_options training;
} ae_masked_recipe;

/* Replaces each "auto" in [masked] with what it comes to for `rows` rows of the model's schema. */
bool ae_masked_resolve(ae_masked_recipe *recipe, ae_config *config, const ae_model *model, size_t rows,
                       ae_error *error);

/* Gives the model its masked networks, by training them or from the trainer's snapshot. `folds` starts
 * zeroed, and is left for run/score_basis.h. */
bool ae_masked_run(const ae_masked_recipe *recipe, const ae_trainer *trainer, const ae_network *network,
                   const ae_view *view, ae_model *model, ae_folds *folds, ae_error *error);

#endif
