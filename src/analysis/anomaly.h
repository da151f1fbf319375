/* Anomaly scores from masked networks. A score is the mean of the terms of spec/masked.h, each scaled so that
 * it is 0 for the median held-out row and 1 for one that nine in ten are below.
 *
 * A row that training has seen is judged by the member that held it out, and against the neighbours of the
 * other folds. Any other row is judged by all members together. */
#ifndef AE_ANALYSIS_ANOMALY_H
#define AE_ANALYSIS_ANOMALY_H

#include "analysis/masked_pass.h"
#include "analysis/neighbours.h"
#include "data/scaled_data.h"

/* Starts zeroed, and must stay where it is. */
typedef struct {
    /* Set by the caller. */
    const ae_masked_shape *shape;
    const ae_score_basis *basis;
    const ae_schema *schema;
    ae_scaling scaling;

    size_t batch;
    uint8_t *folds; /* of the batch's rows, which a caller may overwrite once they are staged */

    /* Private. */
    ae_masked_pass pass;
    ae_neighbours neighbours;
    float *inputs;
    bool *unseen;  /* [batch, columns] */
    double *parts; /* [batch, terms, columns], with NaN for a column that has no known cell */
    double *steps; /* [batch, terms, window]: the same terms, shared among the rows of a window */
    double *scratch;
} ae_scorer;

/* `rows` is how many there are to score. Close it even if this fails. */
bool ae_scorer_open(ae_scorer *scorer, ae_compute *compute, const ae_bundle *tensors, size_t rows,
                    ae_error *error);
void ae_scorer_close(ae_scorer *scorer);

/* Puts a row of the view at a place in the batch. */
void ae_scorer_stage(ae_scorer *scorer, size_t place, const ae_view *view, size_t row);

/* Measures the first `count` places. The functions below then describe one. */
bool ae_scorer_run(ae_scorer *scorer, size_t count, ae_error *error);

/* Each column's part of a term, before it is scaled; and their sum, which is NaN if no cell is known. */
const double *ae_scorer_parts(const ae_scorer *scorer, size_t place, ae_score_term term);
double ae_scorer_term(const ae_scorer *scorer, size_t place, ae_score_term term);

double ae_combine_terms(const ae_score_basis *basis, const float terms[AE_SCORE_TERMS]);

/* Gives the score. A row with an unseen category gets at least `unseen_score`, unless that is NaN. `causes`
 * is NULL, or gets each column's part: none is below 0, an unseen category's is the largest, and a gap's is
 * NaN. */
double ae_scorer_score(const ae_scorer *scorer, size_t place, double unseen_score, float *causes);

/* Which row of the window adds most to the score, counted from its first. */
size_t ae_scorer_worst_step(const ae_scorer *scorer, size_t place);

#endif
