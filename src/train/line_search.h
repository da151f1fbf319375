/* A search along one direction for a step that meets the strong Wolfe conditions. */
#ifndef AE_TRAIN_LINE_SEARCH_H
#define AE_TRAIN_LINE_SEARCH_H

#include "base/error.h"

/* A step must gain this share of what the first slope promises, and leave at most this share of that slope.
 */
#define AE_WOLFE_GAIN 0.05
#define AE_WOLFE_SLOPE 0.1

typedef struct {
    double step, loss, slope;
} ae_line_point;

/* Fills in the loss and the slope at point->step. They need not be finite. */
typedef bool ae_line_probe(void *user, ae_line_point *point, ae_error *error);

/* `start` is at step 0, with a negative slope. If the tries run out, `found` is the lowest point that was
 * seen, which may be the start. Either way, it is the last point that was probed. */
bool ae_line_search(ae_line_probe *probe, void *user, ae_line_point start, double first_step,
                    ae_line_point *found, ae_error *error);

#endif
