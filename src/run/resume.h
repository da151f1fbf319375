/* Records facts about a run in its checkpoint, and compares them on resuming, so that one run is never
 * continued as another. */
#ifndef AE_RUN_RESUME_H
#define AE_RUN_RESUME_H

#include "run/inputs.h"
#include "spec/snapshot.h"

/* Gives the resolved settings, and checksums of the data. Returns NULL if memory ran out. */
json_t *ae_run_facts(const ae_config *config, const ae_inputs *inputs, const ae_model *model);

typedef struct {
    const json_t *before, *now; /* facts */
    const ae_position *position;
    size_t epochs; /* that the position's stage has now */
} ae_resumption;

/* Refuses a change to the data, its scaling, the network, the order of the steps or a stage that is over.
 * Tells the listener of any other. */
bool ae_run_facts_compare(const ae_resumption *change, const ae_inputs *inputs, const ae_listener *listener,
                          ae_error *error);

/* A checkpoint that is older than some keys was written as if they had their defaults, and with biases that
 * start at zero. This gives its facts those defaults, and the config those biases. */
bool ae_run_facts_upgrade(json_t *facts, ae_config *config, ae_error *error);

#endif
