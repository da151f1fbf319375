/* All that training needs in order to go on: the trainer takes it, and the store keeps it. */
#ifndef AE_SPEC_SNAPSHOT_H
#define AE_SPEC_SNAPSHOT_H

#include "base/tensor.h"
#include "spec/history.h"

/* The errors of the rows that have one. */
typedef struct {
    double sum;
    size_t rows;
} ae_tally;

typedef struct {
    int layer;         /* the RBM, AE_FINETUNING or AE_MASKED_STAGE */
    size_t epoch, row; /* how many are done, of the stage and of this epoch */
    ae_tally tally;    /* of those rows */
    double seconds;    /* that they took */
    size_t best_epoch; /* of fine-tuning, by validation error, from 1; or 0 */
    double best_error; /* with no best epoch, that of the start if it counts; or 0 */
} ae_position;

typedef struct {
    ae_position position;
    ae_bundle tensors;
} ae_snapshot;

#endif
