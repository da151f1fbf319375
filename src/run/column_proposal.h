/* Fills in the keys that say what a data set's columns are: their roles, their markers, and a picture's
 * shape. */
#ifndef AE_RUN_COLUMN_PROPOSAL_H
#define AE_RUN_COLUMN_PROPOSAL_H

#include "config/config.h"
#include "data/dataset.h"

typedef struct {
    ae_config *config;
    const ae_data *data;
    bool labelled;  /* the labels come from elsewhere */
    bool in_memory; /* so an array without names keeps every column, and no rows become pictures */
    const ae_listener *listener;
    /* For each column that was given a role, this array gets its "name", "position", "role" and "reason". */
    json_t *choices;
    /* If this is not NULL, it gets for each column its "gaps", and the "gap_words" that spell them. */
    json_t *findings;
} ae_column_proposal;

/* Adds to what the config has, but a key that was set to nothing stays so. */
bool ae_propose_columns(const ae_column_proposal *proposal, ae_error *error);

#endif
