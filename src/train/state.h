/* Moving a stage's device state to and from a snapshot's tensors, which are dense and so suit any device. */
#ifndef AE_TRAIN_STATE_H
#define AE_TRAIN_STATE_H

#include "base/tensor.h"
#include "engine/batch_loader.h"

/* Each row of `copies` is laid out as the arena is. Its member M of row R is the tensor "NAME.R.M". */
typedef struct {
    const char *name;
    const ae_arena *layout;
    ae_matrix copies;
    const ae_batch_loader *shared; /* if the members have a row for each of this rank's in a batch; or NULL */
} ae_state_part;

static inline ae_state_part ae_arena_state(const char *name, const ae_arena *arena) {
    return (ae_state_part){name, arena, ae_arena_flat(arena), NULL};
}

bool ae_state_save(ae_queue *queue, ae_state_part part, ae_bundle *tensors, ae_error *error);
bool ae_state_restore(ae_queue *queue, ae_state_part part, const ae_bundle *tensors, ae_error *error);

#endif
