/* Pretraining and fine-tuning. The trainer opens no file and prints nothing: it tells a listener, and
 * records a history. */
#ifndef AE_TRAIN_TRAINER_H
#define AE_TRAIN_TRAINER_H

#include "base/history.h"
#include "model/network.h"

typedef struct {
    ae_compute *compute;
    uint64_t seed;
    const ae_listener *listener;
    ae_history *history;
} ae_trainer;

typedef struct {
    size_t epochs, batch_size, gibbs_steps;
    double learning_rate, weight_cost, initial_spread;
    double initial_momentum, momentum;
    size_t initial_epochs; /* those that use the initial momentum */
} ae_pretrain_options;

typedef enum { AE_DECAY_LINEAR, AE_DECAY_COSINE, AE_DECAY_NONE } ae_decay;

typedef struct {
    double peak;
    double warmup; /* the share of the steps over which the rate rises */
    ae_decay decay;
} ae_schedule;

typedef struct {
    size_t epochs, batch_size;
    ae_loss loss;
    ae_update_rule rule;
    double momentum; /* Adam's beta1 */
    ae_schedule schedule;
} ae_finetune_options;

/* Trains an RBM for each encoder layer, bottom up, and unrolls them into the network. `options` has an
 * entry for each of those layers. An RBM with no epochs leaves its layers with random weights. */
bool ae_pretrain(const ae_trainer *trainer, ae_network *network, const ae_rows sets[AE_SET_COUNT],
                 const ae_pretrain_options *options, ae_error *error);

bool ae_finetune(const ae_trainer *trainer, ae_network *network, const ae_rows sets[AE_SET_COUNT],
                 const ae_finetune_options *options, ae_error *error);

/* The rate at step `step` of `steps`, counted from 0. It is never 0, so no step is wasted. */
double ae_scheduled_rate(ae_schedule schedule, uint64_t step, uint64_t steps);

#endif
