/* What `init` found and chose, as JSON and in words. */
#ifndef AE_RUN_INIT_SUMMARY_H
#define AE_RUN_INIT_SUMMARY_H

#include "config/config.h"
#include "data/scaled_data.h"
#include "run/result.h"
#include "store/model.h"

/* The model has a schema and a scaling. `choices` and `findings` are as ae_propose_columns leaves them. Gives
 * NULL if memory ran out. */
json_t *ae_init_summary_create(const ae_config *config, const ae_model *model, const ae_scaled_data *rows,
                               json_t *choices, const json_t *findings);

/* An ae_writer for that JSON. */
bool ae_init_summary_describe(FILE *stream, const void *json, ae_error *error);

#endif
