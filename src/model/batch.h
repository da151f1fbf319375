/* A step's rows on the device: gathered, perhaps augmented and made noisy, and with their targets. */
#ifndef AE_MODEL_BATCH_H
#define AE_MODEL_BATCH_H

#include "engine/batch_loader.h"
#include "model/layer.h"
#include "ops/sparse.h"

/* Random changes to pictures, which the target follows. Zeroed means "none". */
typedef struct {
    size_t shift;   /* the most pixels each way */
    double share;   /* of the pictures that are shifted */
    unsigned flips; /* bits, numbered by ae_picture_draw */
    ae_image_shape image;
} ae_augmentation;

/* Noise in the input, which the target lacks. Zeroed means "none". */
typedef struct {
    double mask;     /* the chance that a value becomes 0 */
    double gaussian; /* a standard deviation */
} ae_noise;

typedef struct {
    /* Set by the caller, or left zeroed. */
    bool training;
    size_t classes; /* if the target is the rows' classes */
    bool takes_sparse, needs_no_target;
    ae_matrix
        batch_shares; /* if the rows' classes are batches of the data: what stands in for a missing one */
    ae_augmentation augmentation;
    ae_noise noise;
    ae_stream stream; /* for both, whatever its purpose */

    /* Each has a row for each of the batch's. Those that would hold the same values are the same matrix. */
    ae_matrix data;   /* the model's input */
    ae_matrix target; /* the classes; or the rows without noise, and with NaN for gaps */
    /* The data again. On a GPU the first layer has a small batch to itself, so that the next one can be
     * gathered while this one is still needed for the updates. */
    ae_matrix first_input;
    ae_sparse_matrix sparse; /* in place of those two, if the rows are sparse and the caller takes that */
    ae_matrix totals;        /* of rows of counts, whose target is the counts */
    ae_matrix batches;       /* one-hot, if they were asked for */
    /* Private. */
    ae_matrix draws, augmented_data, augmented_target, noisy;
} ae_batch;

/* Call the first before the workspace is committed, and the second after. */
void ae_batch_reserve(ae_batch *batch, ae_arena *workspace, const ae_batch_loader *loader);
void ae_batch_gather(ae_batch *batch, ae_batch_loader *loader, ae_ops *ops);

#endif
