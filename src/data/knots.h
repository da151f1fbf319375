/* Chooses where the ramps of spec/masked.h begin and end. */
#ifndef AE_DATA_KNOTS_H
#define AE_DATA_KNOTS_H

#include "data/view.h"
#include "spec/scaling.h"

/* Fills in [features, count] scaled values from a sample of the rows. A feature with fewer different values
 * repeats its last. */
bool ae_choose_knots(const ae_view *view, ae_scaling scaling, size_t count, float *knots, ae_error *error);

/* The row at `place` of an order that visits all `rows`, and whose every start is spread evenly over them. */
size_t ae_spread_row(size_t place, size_t rows);

#endif
