/* A step's rows: gathered, perhaps moved and made noisy, and at last compared with a chain's output. */
#ifndef AE_MODEL_BATCH_H
#define AE_MODEL_BATCH_H

#include "engine/batch_loader.h"
#include "model/layer.h"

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

/* The matrices have a row for each of the batch's. The first three are one unless there is a reason. */
typedef struct {
    /* Set by the caller, or left zeroed. */
    bool training;
    size_t classes; /* if the target is the rows' classes */
    ae_augmentation augmentation;
    ae_noise noise;
    ae_stream stream; /* for both, whatever its purpose */

    ae_matrix data;
    /* On a GPU the first layer has a small batch to itself, so that the next one can be gathered while this
     * one is still needed for the updates. */
    ae_matrix first_input;
    ae_matrix target; /* with NaN for gaps */
    /* Private. */
    ae_matrix draws, augmented_data, augmented_target, noisy, wrong, zeros;
} ae_batch;

/* Call the first before the workspace is committed, and the others after. */
void ae_batch_reserve(ae_batch *batch, ae_arena *workspace, const ae_batch_loader *loader);
void ae_batch_gather(ae_batch *batch, ae_batch_loader *loader, ae_ops *ops);

/* Fills in the batch loader's errors: squared distances, or 1 for each wrong class. */
void ae_batch_measure(const ae_batch *batch, const ae_batch_loader *loader, ae_matrix output, ae_ops *ops);

#endif
