/* Better codes than the encoder's: those for which the decoder comes nearest to a row's known values. */
#ifndef AE_ANALYSIS_REFINE_H
#define AE_ANALYSIS_REFINE_H

#include "model/network.h"
#include "model/pass.h"

typedef struct {
    size_t steps;
    /* Where codes usually lie, as means and then deviations, or NULL; and the usual squared error of one
     * feature. They keep a row with few known values from straying. */
    const double *code_moments;
    double noise;
    bool gives_codes; /* and else reconstructions */
    ae_tally *tally;  /* is added the errors of the refined rows, unless it is NULL */
} ae_refinement;

/* False for binary codes, and for those too large for the solver. */
bool ae_can_refine(const ae_architecture *shape);

bool ae_refine_each(const ae_network *network, const ae_rows *rows, ae_refinement how, ae_output_sink *sink,
                    void *user, ae_error *error);

#endif
