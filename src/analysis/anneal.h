/* Chains that start in a simple distribution, and are led step by step into an RBM's. In the simple one the
 * weights and hidden biases are 0, and the visible biases give the units chosen means. An RBM that has learnt
 * deviations starts from no biases at all, unless the chains are weighed. */
#ifndef AE_ANALYSIS_ANNEAL_H
#define AE_ANALYSIS_ANNEAL_H

#include "base/notify.h"
#include "engine/plan.h"
#include "model/rbm.h"

/* It must stay where it is. */
typedef struct {
    /* Set by the caller. */
    const ae_rbm *rbm;
    size_t chains;
    size_t rising, resting; /* steps on the way, and then in the RBM's own distribution */
    bool weighs; /* for importance sampling, which needs logistic or Gaussian units and no resting */
    const float *means;
    uint64_t seed;

    ae_matrix hidden;      /* the states */
    ae_matrix log_weights; /* one column */
    double log_partition;  /* of the simple distribution */
    /* Private. */
    ae_matrix visible, visible_input, hidden_input, base, lean, hidden_bias, ones, factors;
    ae_group_signals groups;
    ae_arena arena;
    ae_plan *plan;
} ae_annealer;

/* Close it even if this fails. */
bool ae_annealer_open(ae_annealer *self, ae_compute *compute, ae_error *error);
void ae_annealer_close(ae_annealer *self);

/* Runs chains that are numbered from `first`. Progress counts steps, on top of `done`. */
bool ae_anneal(const ae_annealer *self, size_t first, const ae_progress *progress, size_t done,
               ae_error *error);

#endif
