/* Robust scaling starts here, with each feature's quantiles. They tell which features are heavy-tailed enough
 * to need a logarithm, and which cells lie so far out that training had better take them for gaps. */
#ifndef AE_DATA_OUTLIERS_H
#define AE_DATA_OUTLIERS_H

#include "data/view.h"

/* Gives an array with an element for each feature, for the caller to free. The rows' view must have no tails.
 */
ae_tails *ae_tails_fit(ae_subset rows, ae_error *error);

bool ae_tails_take_logs(const ae_tails *tails, size_t features);

/* Tells the listener of the cells of a view that its tails turn into gaps, with a note for each column. */
bool ae_outliers_announce(const ae_view *view, const ae_listener *listener, ae_error *error);

#endif
