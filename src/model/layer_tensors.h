/* Moves a layer's parameters to and from float32 tensors: NAME.weight, [outputs, inputs], NAME.bias, and
 * NAME.shortcut and NAME.log_size if it has them. */
#ifndef AE_MODEL_LAYER_TENSORS_H
#define AE_MODEL_LAYER_TENSORS_H

#include "base/tensor.h"
#include "model/layer.h"

bool ae_layer_export(const ae_layer *layer, ae_queue *queue, const char *name, ae_bundle *tensors,
                     ae_error *error);

/* The tensors must have the layer's shape. If there are none, the layer stays as it is. */
bool ae_layer_import(const ae_layer *layer, ae_queue *queue, const char *name, const ae_bundle *tensors,
                     ae_error *error);

#endif
