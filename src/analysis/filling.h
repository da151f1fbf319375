/* Fills gaps from masked networks, with expected values or with draws. */
#ifndef AE_ANALYSIS_FILLING_H
#define AE_ANALYSIS_FILLING_H

#include "analysis/masked_pass.h"
#include "data/scaled_data.h"

/* Starts zeroed, and must stay where it is. */
typedef struct {
    /* Set by the caller. */
    const ae_masked_shape *shape;
    const ae_view *view;
    ae_scaling scaling;

    size_t batch;
    /* [batch, width], in the file's units. Only the places of the inputs' gaps are set, and a category has
     * its probabilities. */
    double *fillings;

    /* Private. */
    ae_masked_pass pass;
    double *scratch;
    float *past; /* the last window of rows that were drawn in a series, each at its number modulo that */
} ae_filler;

/* `rows` is how many there are to fill. Close it even if this fails. */
bool ae_filler_open(ae_filler *filler, ae_compute *compute, const ae_bundle *tensors, size_t rows,
                    ae_error *error);
void ae_filler_close(ae_filler *filler);

/* Puts the input for a row of the view at a place in the batch, and returns it. An unseen category is a gap.
 */
const float *ae_filler_stage(ae_filler *filler, size_t place, size_t row);

/* Gives each gap the mean over the members of its expected value, which lies within its column's range. */
bool ae_filler_expect(ae_filler *filler, size_t count, ae_error *error);

/* Draws valid values from one member. The gaps of a row are drawn in turn, so that they fit each other.
 * `first_row` is what the random numbers of place 0 are counted by. */
bool ae_filler_draw(ae_filler *filler, size_t count, uint64_t seed, size_t draw, size_t first_row,
                    ae_error *error);

/* Does the same for one row of a series, given the draws of the rows before it. A draw must therefore take
 * all rows in order. Points `fillings` at the row's own. */
bool ae_filler_draw_next(ae_filler *filler, size_t row, uint64_t seed, size_t draw, const double **fillings,
                         ae_error *error);

/* The row whose window has this one in its middle, so that a gap is filled from both sides. */
size_t ae_centring_row(const ae_view *view, size_t row);

#endif
