/* Measuring where a network's codes lie. */
#ifndef AE_APPLY_CALIBRATE_H
#define AE_APPLY_CALIBRATE_H

#include "model/pass.h"

/* Fills `moments`, which starts zeroed, with the mean of each of a chain's outputs, and then the standard
 * deviations. */
bool ae_chain_moments(ae_chain chain, const ae_rows *rows, double *moments, ae_error *error);

#endif
