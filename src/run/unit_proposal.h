/* The proposals for counts, categories, top-k codes and lone RBMs, which come before the general ones of
 * run/proposal.h. */
#ifndef AE_RUN_UNIT_PROPOSAL_H
#define AE_RUN_UNIT_PROPOSAL_H

#include "data/scaled_data.h"
#include "run/draft.h"

/* Recognises counts and categories, unless a key already says what the rows are. Call it before the scale is
 * chosen. */
bool ae_propose_input(ae_config *config, const ae_scaled_data *rows, const char *comments[AE_KEY_COUNT],
                      ae_error *error);

/* Give a network of one layer that is meant as an RBM a training that makes it a good distribution. Call the
 * first before the scale is chosen, and the second once the input units are. */
bool ae_propose_rbm_scale(ae_config *config, const ae_schema *schema, const char *comments[AE_KEY_COUNT],
                          ae_error *error);
bool ae_propose_lone_rbm(ae_config *config, const ae_schema *schema, size_t rows,
                         const char *comments[AE_KEY_COUNT], ae_error *error);

/* Each does nothing for a config that has other units. */
void ae_draft_counts(ae_draft *draft, size_t rows);
void ae_draft_top_k(ae_draft *draft, size_t rows, size_t features);

#endif
