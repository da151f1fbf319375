/* Drawing rows from a stack of RBMs: a chain on the top one, and then one pass down through the others. */
#ifndef AE_APPLY_DRAW_H
#define AE_APPLY_DRAW_H

#include "model/pass.h"
#include "model/rbm.h"

typedef struct {
    size_t count, gibbs_steps; /* each row has a chain of its own, which is annealed for the first half */
    bool means;                /* of the first RBM's visible units, in place of their states */
    uint64_t seed;
    const ae_listener *listener;
    const float *start; /* the means of the top RBM's visible units, where the chains start */
} ae_drawing;

bool ae_draw_rows(const ae_rbm *rbms, size_t depth, ae_compute *compute, ae_drawing how, ae_host_sink sink,
                  ae_error *error);

#endif
