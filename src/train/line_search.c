#include "train/line_search.h"

#include <math.h>

/* Where the cubic through both points has its minimum, as a multiple of the way from one to the other. NaN if
 * it has none. */
static double cubic_minimum(ae_line_point from, ae_line_point to) {
    const double span = to.step - from.step, first = from.slope * span, last = to.slope * span,
                 rise = to.loss - from.loss;
    const double square = 3 * rise - 2 * first - last, cube = first + last - 2 * rise;
    const double root = sqrt(square * square - 3 * cube * first);
    /* Each form is the one that does not cancel. */
    return !isfinite(root) ? NAN : square > 0 ? -first / (square + root) : (root - square) / (3 * cube);
}

static double extrapolate(ae_line_point from, ae_line_point to) {
    const double share = cubic_minimum(from, to);
    return from.step + (share > 1 ? fmin(fmax(share, 2), 5) : 5) * (to.step - from.step);
}

/* Up a steep wall a cubic retreats too slowly, so there a parabola has its say. */
static double interpolate(ae_line_point from, ae_line_point to) {
    const double span = to.step - from.step, first = from.slope * span, rise = to.loss - from.loss;
    const double cubic = cubic_minimum(from, to), parabola = -first / (2 * (rise - first));
    const double share = rise > 0 && parabola < cubic ? (cubic + parabola) / 2 : cubic;
    return from.step + (isnan(share) ? 0.1 : fmin(fmax(share, 0.1), 0.9)) * span;
}

/* `best` is the lowest point that gains enough. Once `bound` is known, an acceptable step lies between them.
 */
bool ae_line_search(ae_line_probe *probe, void *user, ae_line_point start, double first_step,
                    ae_line_point *found, ae_error *error) {
    enum { MOST_TRIES = 20 };
    ae_line_point best = start, bound = {NAN, NAN, NAN};
    double step = first_step;
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        *found = (ae_line_point){.step = step};
        if (!probe(user, found, error))
            return false;
        const ae_line_point earlier = best;
        const bool gains = isfinite(found->loss + found->slope) && found->loss < best.loss &&
                           found->loss <= start.loss + AE_WOLFE_GAIN * step * start.slope;
        if (gains && fabs(found->slope) <= -AE_WOLFE_SLOPE * start.slope)
            return true;
        if (!gains || found->slope * (step - best.step) > 0)
            bound = gains ? best : *found;
        best = gains ? *found : best;
        step = isnan(bound.step) ? extrapolate(earlier, best) : interpolate(best, bound);
    }
    const bool there = found->step == best.step;
    *found = best;
    return there || probe(user, found, error);
}
