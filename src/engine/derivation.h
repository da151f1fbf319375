/* Computes a block of derived rows on the device, in one launch, from the same rows of their origin. */
#ifndef AE_ENGINE_DERIVATION_H
#define AE_ENGINE_DERIVATION_H

#include "engine/plan.h"
#include "engine/rows.h"

/* Zeroed means "none". */
typedef struct {
    ae_arena workspace;
    ae_matrix inputs[AE_MAX_DEPTH]; /* of each layer, for one batch */
    ae_plan *plan;
    ae_step step;
} ae_derivation;

/* `fetched` holds the block's rows of the origin, or their numbers if the origin is on the device. It and
 * `block` have room for a whole number of the recipe's batches. Close the derivation even if this fails. */
bool ae_derivation_open(ae_derivation *derivation, const ae_row_recipe *recipe, ae_matrix fetched,
                        ae_matrix block, ae_error *error);
void ae_derivation_close(ae_derivation *derivation);

/* Fills the block, and returns when that is done. `callback` may be NULL. */
bool ae_derivation_run(const ae_derivation *derivation, const ae_host_callback *callback, ae_error *error);

#endif
