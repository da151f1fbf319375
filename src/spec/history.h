/* The record of a run's epochs, which the trainer fills and the report reads. */
#ifndef AE_SPEC_HISTORY_H
#define AE_SPEC_HISTORY_H

#include "base/error.h"

/* The sets of rows that a run has. Any but the first may be empty. */
typedef enum { AE_TRAINING, AE_VALIDATION, AE_TEST, AE_SET_COUNT } ae_set;

/* In place of an RBM's number. The masked networks are trained first, and fine-tuning comes last. */
enum { AE_FINETUNING = -1, AE_MASKED_STAGE = -2 };

typedef struct {
    int layer, epoch;
    double errors[AE_SET_COUNT]; /* NaN for an empty set */
    double learning_rate, seconds;
    double pseudo_likelihood; /* the log of an RBM's on the validation rows, or NaN */
} ae_epoch;

/* Starts zeroed. */
typedef struct {
    ae_epoch *epochs;
    size_t count;
} ae_history;

bool ae_history_add(ae_history *history, ae_epoch epoch, ae_error *error);
void ae_history_clear(ae_history *history);

const char *ae_stage_name(int layer);

/* As in a key, and as in a sentence. */
const char *ae_set_name(ae_set set);

static inline const char *ae_set_word(ae_set set) {
    return set == AE_TRAINING ? "training" : ae_set_name(set);
}

#endif
