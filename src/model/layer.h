/* One layer of weights as a view, and the operations that run it. */
#ifndef AE_MODEL_LAYER_H
#define AE_MODEL_LAYER_H

#include "ops/op.h"
#include "spec/architecture.h"

typedef struct {
    ae_matrix weights; /* [inputs, outputs], or the reverse if `transposed` */
    ae_matrix bias;    /* [1, outputs] */
    bool transposed;
    ae_activation activation;
    ae_second state;  /* what the next layer sees, if not the activation itself: a rounding or a sample */
    ae_stream stream; /* for a sample */
    bool softmax;     /* its outputs are the logits of classes */
} ae_layer;

typedef struct {
    const ae_layer *layers;
    size_t count;
} ae_layer_span;

/* 0 unless it ends with softmax units. */
static inline size_t ae_span_classes(ae_layer_span span) {
    return span.count && span.layers[span.count - 1].softmax ? span.layers[span.count - 1].bias.columns : 0;
}

ae_activation ae_activation_of(ae_units units);

/* `state` is written only if the layer has one and the matrix is given. */
ae_op ae_op_forward(const ae_layer *layer, ae_matrix input, ae_matrix activation, ae_matrix state);

/* Stops short of the activation. */
ae_op ae_op_net_input(const ae_layer *layer, ae_matrix input, ae_matrix sums);

/* The same op, on all its rows whatever the step's count. */
static inline ae_op ae_op_unbatched(ae_op op) {
    op.batched = false;
    return op;
}

static inline ae_op ae_op_batched(ae_op op) {
    op.batched = true;
    return op;
}

/* `out` gets the probabilities, less `targets` if that is a matrix. `totals` is scratch, with one column. */
void ae_ops_add_softmax(ae_ops *ops, ae_matrix logits, ae_matrix totals, ae_matrix targets, ae_matrix out);

#endif
