/* The rows on which an upper layer is pretrained: the outputs of the layers below it.
 *
 * They stay on the device if the budget allows. Else a CPU stores them in a temporary file, since computing
 * them again would cost it more than training on them does. A GPU computes them faster than the host could
 * read them, so it derives each block from the data. Their values never depend on the budget. */
#ifndef AE_TRAIN_LAYER_INPUTS_H
#define AE_TRAIN_LAYER_INPUTS_H

#include "model/pass.h"

/* Replaces `inputs`, which are zeroed or are those of the last layer of `below`, with that layer's outputs.
 * The layers and `data` must outlive them unchanged. The caller destroys them even on failure. */
bool ae_layer_inputs_advance(ae_rows *inputs, ae_layer_span below, const ae_rows *data, ae_error *error);

#endif
