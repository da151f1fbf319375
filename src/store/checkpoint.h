/* Writes and reads checkpoint.safetensors. docs/run-folder.md describes the format. */
#ifndef AE_STORE_CHECKPOINT_H
#define AE_STORE_CHECKPOINT_H

#include <jansson.h>

#include "spec/snapshot.h"

/* Starts zeroed. */
typedef struct {
    ae_snapshot snapshot;
    ae_history history;
    json_t *facts; /* an object, about the run that wrote it */
} ae_checkpoint;

/* Adds the history to the snapshot's tensors. */
bool ae_checkpoint_save(const char *path, ae_snapshot *snapshot, const ae_history *history, json_t *facts,
                        ae_error *error);

/* Clear it even if this fails. */
bool ae_checkpoint_load(const char *path, ae_checkpoint *checkpoint, ae_error *error);
void ae_checkpoint_clear(ae_checkpoint *checkpoint);

#endif
