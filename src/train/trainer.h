/* Pretraining and fine-tuning. The trainer opens no file and prints nothing: it tells a listener,
 * records a history, and hands snapshots to a checkpointer. */
#ifndef AE_TRAIN_TRAINER_H
#define AE_TRAIN_TRAINER_H

#include "model/backprop.h"
#include "model/masked.h"
#include "model/network.h"
#include "spec/snapshot.h"

/* Gets a snapshot every so many seconds, when the listener cancels, and at the end. It may add tensors, or
 * take them over. Of several ranks, only the first gets any. */
typedef struct {
    bool (*keep)(ae_snapshot *snapshot, bool is_last, void *user, ae_error *error);
    void *user;
    double seconds;
    double last_time;
} ae_checkpointer;

typedef struct {
    ae_compute *compute;
    uint64_t seed;
    const ae_listener *listener;
    ae_history *history;
    ae_checkpointer *checkpointer; /* or NULL */
    const ae_snapshot *resumed;    /* or NULL. The history must be the one that goes with it */
    ae_bundle *finished; /* gets the tensors of the masked networks and of each RBM, which later snapshots
                            hold too; or NULL */
    bool pretrains_last; /* no fine-tuning follows, so the last snapshot is of the top layer that trains */
} ae_trainer;

typedef enum { AE_DECAY_LINEAR, AE_DECAY_COSINE, AE_DECAY_NONE } ae_decay;

typedef struct {
    double peak;
    double warmup; /* the share of the steps over which the rate rises */
    ae_decay decay;
} ae_schedule;

typedef enum { AE_BY_CD, AE_BY_PCD, AE_BY_TEMPERING, AE_BY_AUTOENCODER } ae_pretrain_method;

typedef struct {
    ae_pretrain_method method;
    size_t epochs, batch_size, gibbs_steps, temperatures;
    ae_schedule schedule;
    double weight_cost, initial_spread;
    double initial_momentum, momentum;
    size_t initial_epochs; /* those that use the initial momentum */
    ae_sparsity sparsity;
    ae_noise noise;        /* for an autoencoder */
    bool biases_from_data; /* the visible ones; else they start at zero */
    bool reviews;          /* each epoch measures the pseudo-likelihood of the validation rows */
    bool keeps_best;       /* by that figure */
} ae_pretrain_options;

typedef struct {
    size_t epochs, batch_size;
    ae_loss loss;
    ae_regularisers regularisers;
    ae_update_rule rule;
    bool conjugate_gradient; /* in place of that rule */
    size_t line_searches;    /* of conjugate gradient, for each batch */
    double momentum;         /* Adam's beta1 */
    ae_schedule schedule;
    size_t patience;   /* epochs without a lower validation error that end the stage; 0 for no such end */
    size_t test_every; /* epochs from one measurement of the test rows to the next; 0 is as 1 */
    bool start_counts; /* the network as it starts is kept if no epoch does better on the validation rows */
} ae_finetune_options;

typedef struct {
    size_t epochs, batch_size;
    double learning_rate;
} ae_masked_options;

/* Trains masked networks on rows as model/masked_step.h describes them. Their snapshots hold `network` too.
 */
bool ae_train_masked(const ae_trainer *trainer, const ae_masked_networks *masked, const ae_network *network,
                     const ae_rows *rows, const ae_masked_options *options, ae_error *error);

/* The layers up to the top one that has any epochs. */
size_t ae_pretrained_depth(const ae_pretrain_options *options, size_t depth);

/* Trains an RBM or a small autoencoder for each encoder layer, bottom up, and unrolls them into the network.
 * `options` has an entry for each of those layers. One with no epochs leaves random weights. */
bool ae_pretrain(const ae_trainer *trainer, ae_network *network, const ae_rows sets[AE_SET_COUNT],
                 const ae_pretrain_options *options, ae_error *error);

/* Neither counts nor a top-k code is pretrained. The first gives the output of an unrolled network the shares
 * of these mean counts. The second starts a whole network, for rows with these scaled means. */
bool ae_start_counts(const ae_trainer *trainer, const ae_network *network, const double *means,
                     ae_error *error);
bool ae_start_top_k(const ae_trainer *trainer, const ae_network *network, const float *means,
                    ae_error *error);

/* With validation rows, it leaves the network as it was after the epoch that did best on them. */
bool ae_finetune(const ae_trainer *trainer, ae_network *network, const ae_rows sets[AE_SET_COUNT],
                 const ae_finetune_options *options, ae_error *error);

/* The rate at step `step` of `steps`, counted from 0. It is never 0, so no step is wasted. */
double ae_scheduled_rate(ae_schedule schedule, uint64_t step, uint64_t steps);

#endif
