/* What a checkpoint records about its run, so that it is never continued as another. */
#ifndef AE_API_RESUME_H
#define AE_API_RESUME_H

#include "api/inputs.h"

/* The resolved settings, and checksums of the data. NULL if memory ran out. */
json_t *ae_run_facts(const ae_config *config, const ae_inputs *inputs, const ae_model *model);

/* Refuses a change to the data, the network or the order of the steps. Tells the listener of any other. */
bool ae_run_facts_compare(const json_t *before, const json_t *now, const ae_inputs *inputs,
                          const ae_listener *listener, ae_error *error);

#endif
