/* The masked networks of spec/masked.h on the device, and their way forward. */
#ifndef AE_MODEL_MASKED_H
#define AE_MODEL_MASKED_H

#include "model/layer.h"
#include "spec/masked.h"

/* It must stay where it is. A layer that is left out stays zeroed. */
typedef struct {
    const ae_masked_shape *shape;
    ae_arena parameters, tables;
    ae_layer layers[AE_MAX_MEMBERS][AE_MASKED_LAYERS];
    ae_matrix features, ramps; /* the shape's */
} ae_masked_networks;

/* All parameters start at zero. The shape must outlive them. Destroy them even if this fails. */
bool ae_masked_create(ae_masked_networks *networks, ae_queue *queue, const ae_masked_shape *shape,
                      ae_error *error);
void ae_masked_destroy(ae_masked_networks *networks);

bool ae_masked_export(const ae_masked_networks *networks, ae_queue *queue, ae_bundle *tensors,
                      ae_error *error);
bool ae_masked_import(const ae_masked_networks *networks, ae_queue *queue, const ae_bundle *tensors,
                      ae_error *error);

/* An empty list of ops. All plans that start from one share a program. */
ae_ops ae_masked_ops(void);

/* Makes the input units from rows that have NaN for hidden cells. */
ae_op ae_op_masked_inputs(const ae_masked_networks *networks, ae_matrix rows, ae_matrix inputs);

/* Runs one layer of a member. `outputs` has a matrix for each of its layers. */
void ae_masked_forward(const ae_masked_networks *networks, size_t member, ae_masked_layer layer,
                       ae_matrix inputs, const ae_matrix *outputs, ae_ops *ops);

/* What that layer reads. */
static inline ae_matrix ae_masked_below(ae_masked_layer layer, ae_matrix inputs, const ae_matrix *outputs) {
    return layer == AE_FIRST_HIDDEN ? inputs
                                    : outputs[layer == AE_SECOND_HIDDEN ? AE_FIRST_HIDDEN : AE_SECOND_HIDDEN];
}

#endif
