/* Markov chains on an RBM that go on from step to step: Gibbs sampling, alone or with parallel tempering. */
#ifndef AE_MODEL_SAMPLER_H
#define AE_MODEL_SAMPLER_H

#include "model/rbm.h"

/* The chains at one temperature, a row each. */
typedef struct {
    ae_matrix hidden; /* all that the next step needs */
    ae_matrix visible;
    ae_matrix visible_input, hidden_input; /* net inputs if tempered, and else means */
    ae_matrix negative_energy, accepted; /* one column each; the second says whether to swap with the next */
    ae_group_signals groups;
} ae_rung;

typedef struct {
    /* Set by the caller. Temperature t multiplies the energy by 1 - t / temperatures. */
    const ae_rbm *rbm;
    size_t gibbs_steps, temperatures;
    ae_stream stream; /* each draw adds AE_MAX_DEPTH to its index */

    ae_rung rungs[AE_MAX_TEMPERATURES];
    ae_matrix hidden_means; /* given the first rung's visible states */
} ae_sampler;

/* The hidden states go in `chains`. Commit both arenas before the next call. */
void ae_sampler_reserve(ae_sampler *sampler, size_t count, ae_arena *chains, ae_arena *workspace);

/* Adds one step, after which the first rung's visible states are the samples. */
void ae_sampler_advance(ae_sampler *sampler, ae_ops *ops);

#endif
