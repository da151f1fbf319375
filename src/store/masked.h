/* Finds the masked networks among a model's tensors, and checks them. */
#ifndef AE_STORE_MASKED_H
#define AE_STORE_MASKED_H

#include "spec/masked.h"

/* Leaves the shape zeroed if there are none. Fails if any tensor is missing or has the wrong shape. Clear the
 * shape even then. */
bool ae_masked_from_tensors(const ae_bundle *tensors, const ae_schema *schema, ae_masked_shape *shape,
                            ae_score_basis *basis, ae_error *error);

/* Adds the tensors of a basis that has its two counts, zeroed, and points it at them. */
bool ae_score_basis_add(ae_score_basis *basis, const ae_schema *schema, ae_bundle *tensors, ae_error *error);

bool ae_has_masked_layers(const ae_bundle *tensors, const ae_masked_shape *shape);

#endif
