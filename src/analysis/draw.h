/* Drawing rows from a stack of RBMs: a chain on the top one, and then one pass down through the others. */
#ifndef AE_ANALYSIS_DRAW_H
#define AE_ANALYSIS_DRAW_H

#include "engine/compute.h"
#include "model/rbm.h"

typedef struct {
    size_t count, gibbs_steps; /* each row has a chain of its own, which is annealed for the first half */
    uint64_t seed;
    const ae_listener *listener;
    const float *start; /* the means of the top RBM's visible units, where the chains start */
} ae_drawing;

/* Is given the first RBM's visible states, and the means that they were drawn with, batch by batch. */
typedef struct {
    bool (*take)(void *user, size_t first, size_t count, const float *states, const float *means,
                 ae_error *error);
    void *user;
} ae_draw_sink;

bool ae_draw_rows(const ae_rbm *rbms, size_t depth, ae_compute *compute, ae_drawing how, ae_draw_sink sink,
                  ae_error *error);

#endif
