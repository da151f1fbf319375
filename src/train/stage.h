/* The epoch loop that pretraining and fine-tuning share. */
#ifndef AE_TRAIN_STAGE_H
#define AE_TRAIN_STAGE_H

#include "model/pass.h"
#include "train/conjugate.h"
#include "train/trainer.h"

typedef struct {
    const ae_trainer *trainer;
    int layer;                           /* as in ae_position */
    size_t epochs, patience, test_every; /* see ae_finetune_options */
    bool start_counts;                   /* likewise */
    bool is_last;                        /* of the run, and so ends with a snapshot */
    ae_training_step *step;
    ae_conjugate *conjugate; /* which moves the parameters after each step, unless it is NULL */
    const ae_arena *parameters;
    const ae_network *network; /* whose parameters those are in fine-tuning */
    ae_layer_span measured;    /* what held-out rows go through */
    const ae_rows *sets;
    /* For an RBM, or NULL: called at each epoch's end, before those rows go through. It may set the
     * pseudo-likelihood. */
    bool (*review)(const void *user, double *pseudo_likelihood, ae_error *error);
    const void *user;
    bool keeps_likeliest; /* epoch, by that figure */
    /* Fills in the rate and the momentum of step `number`, where an epoch has `steps_an_epoch`. */
    void (*schedule)(const void *options, uint64_t number, uint64_t steps_an_epoch, ae_step *step);
    const void *options;
    double learning_rate; /* as configured, for the advice if training diverges */
} ae_stage;

static inline ae_stream ae_row_order_stream(const ae_trainer *trainer, int layer) {
    return (ae_stream){trainer->seed, AE_DRAW_ROW_ORDER, (uint32_t)layer};
}

/* Fills in Adam's corrections for a step that has its momentum. */
void ae_step_unbias(ae_step *step, uint64_t number, float beta2);

/* Goes on from the trainer's snapshot if that is of this stage. */
bool ae_stage_run(const ae_stage *stage, ae_error *error);

#endif
