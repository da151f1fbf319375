/* The steps from rows to a trained model, which ae_train and ae_fit share. */
#ifndef AE_RUN_TRAINING_H
#define AE_RUN_TRAINING_H

#include "engine/precompile.h"
#include "report/contents.h"
#include "run/device_session.h"
#include "run/recipe.h"

typedef struct {
    const ae_listener *listener;
    ae_communicator communicator;
    ae_listener own_listener;
    const ae_listener *callers_listener; /* which the own one passes events on to */
    bool stop_wanted;
    json_t *notes;     /* those that the listener has been told */
    ae_config *config; /* a copy, in which each "auto" gets resolved */
    ae_device_session device;
    ae_precompiler precompiler;
    ae_inputs inputs;
    ae_recipe recipe;
    ae_model *model;
    json_t *facts;  /* as ae_run_facts gives them, if they were asked for or there are other ranks */
    ae_folds folds; /* of the masked networks, if there are any */
    ae_network network;
    ae_history history;
} ae_training;

/* Whether it fine-tunes the model in network.start. */
static inline bool ae_training_continues(const ae_training *run) {
    return !ae_config_is_default(run->config, AE_KEY_START);
}

/* Call these in order. They start opening the device, read the rows, resolve each "auto" in the config, and
 * train. Close the training even if the first fails. */
bool ae_training_open(ae_training *run, const ae_config *config, const ae_listener *listener,
                      ae_error *error);
bool ae_training_read(ae_training *run, ae_error *error);
bool ae_training_resolve(ae_training *run, bool with_facts, ae_error *error);
bool ae_training_run(ae_training *run, ae_checkpointer *checkpointer, const ae_snapshot *resumed,
                     ae_error *error);
/* Then gives the model its thresholds; see ae_model_calibrate. */
bool ae_training_calibrate(ae_training *run, ae_evaluation *evaluation, ae_error *error);

void ae_training_close(ae_training *run);

#endif
