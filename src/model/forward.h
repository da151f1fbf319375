/* The one loop that takes a batch through a span of layers, in training, inference and refining. */
#ifndef AE_MODEL_FORWARD_H
#define AE_MODEL_FORWARD_H

#include "model/layer.h"

/* Zeroed means "none". */
typedef struct {
    double chance;    /* that a hidden unit is left out */
    size_t spared;    /* a layer that keeps all its units, as the last always does */
    ae_stream stream; /* whatever its purpose. Layer N adds N * AE_MAX_LAYERS to its index */
} ae_dropout;

/* It must stay where it is. */
typedef struct {
    /* Set by the caller. */
    ae_layer_span span;
    bool trains; /* so each layer has a delta */
    ae_dropout dropout;
    ae_matrix batches; /* for each row, how much it has of each batch of the data; or no matrix */

    ae_signals of[AE_MAX_LAYERS];
    ae_matrix dropped[AE_MAX_LAYERS];
} ae_forward_pass;

/* Call the first before the workspace is committed, and the others after. */
void ae_forward_reserve(ae_forward_pass *pass, ae_arena *workspace, size_t rows);

/* Whether the first layer can read sparse rows, and nothing else needs them in full. */
bool ae_span_takes_sparse(ae_layer_span span);

/* Gives a layer its input, and adds its shortcut and its batch's offsets if it has them. Returns the layer to
 * run, whose bias then includes that. */
ae_layer ae_forward_enter(ae_forward_pass *pass, size_t index, ae_matrix input, ae_ops *ops);

/* Adds the layers from `first` to before `end`, and returns the matrix that the next would read. */
ae_matrix ae_forward_add(ae_forward_pass *pass, size_t first, size_t end, ae_matrix input, ae_ops *ops);

/* Adds a span that reconstructs several times, each with the last output in the gaps of `input`, which it
 * overwrites. `gappy` has the same rows with NaN for gaps. */
ae_matrix ae_forward_add_refilling(ae_forward_pass *pass, ae_matrix input, ae_matrix gappy, ae_ops *ops);

/* Zeroes the deltas of the units that a layer has left out, if it leaves any out. */
void ae_forward_drop_deltas(const ae_forward_pass *pass, size_t layer, ae_ops *ops);

#endif
