/* One layer as a view of its parameters, and what each kind of layer must be able to do. */
#ifndef AE_MODEL_LAYER_H
#define AE_MODEL_LAYER_H

#include "model/groups.h"
#include "ops/epilogues.h"
#include "ops/sparse.h"
#include "spec/architecture.h"

/* All kinds weigh their input alike, and differ in what follows. */
typedef enum {
    AE_DENSE_LAYER,
    AE_SOFTMAX_LAYER, /* whose activations are the logits of classes */
    AE_GROUP_LAYER,   /* see model/groups.h */
    AE_COUNT_LAYER,   /* which gives each column's share of a row's counts */
    AE_TOP_K_LAYER,   /* which keeps each row's largest net inputs above 0 */
    AE_LAYER_KIND_COUNT
} ae_layer_kind;

typedef struct {
    ae_layer_kind kind;
    ae_matrix weights; /* [inputs, outputs], or the reverse if `transposed` */
    ae_matrix bias;    /* [1, outputs] */
    bool transposed;
    bool tied; /* the weights are an earlier layer's */
    ae_activation activation;
    ae_unit_state state; /* what the next layer sees, if not the activation itself: a rounding or a sample */
    ae_stream stream;    /* for a sample */
    /* If this is a matrix, it weighs the input of the layer that lies `skipped` before this one. */
    ae_matrix shortcut;
    size_t skipped;
    ae_matrix batch_weights; /* if this is a matrix, it has a row of offsets to the bias for each batch of the
                                data */
    ae_matrix batch_shares;  /* one row: how much of the training rows each batch has */

    const ae_groups *groups;
    ae_matrix log_sizes; /* for negative binomial counts: the log of each column's inverse dispersion */
    size_t active;       /* the k of top-k */
    ae_matrix idleness;  /* of each such unit; see AE_REVIVE */
} ae_layer;

static inline size_t ae_layer_width(const ae_layer *layer) {
    return layer->bias.columns;
}

/* Consecutive layers, each of which reads the one before. */
typedef struct {
    const ae_layer *layers;
    size_t count;
} ae_layer_span;

/* The layer that is told the rows' batches, or NULL. */
static inline const ae_layer *ae_span_batch_layer(ae_layer_span span) {
    for (size_t i = 0; i < span.count; i++)
        if (ae_is_matrix(span.layers[i].batch_weights))
            return &span.layers[i];
    return NULL;
}

/* 0 unless it ends with a softmax layer. */
static inline size_t ae_span_classes(ae_layer_span span) {
    return span.count && span.layers[span.count - 1].kind == AE_SOFTMAX_LAYER
               ? ae_layer_width(&span.layers[span.count - 1])
               : 0;
}

/* What passes through a layer. Each matrix has a row for each of the batch's. */
typedef struct {
    ae_matrix input, activation;
    ae_matrix state;               /* what the layer passes on, if not its activation */
    ae_matrix totals;              /* one column, for a softmax */
    ae_matrix direct;              /* the bias, and what a shortcut adds to it */
    ae_matrix delta;               /* in training: the loss's gradient at the net input */
    ae_sparse_matrix sparse_input; /* in place of the input, unless it is zeroed */
    ae_group_signals groups;
    ae_matrix maxima;       /* of a top-k layer's chunks */
    ae_sparse_matrix code;  /* what that layer keeps */
    bool keeps_code_sparse; /* because nothing reads it in full */
} ae_signals;

typedef struct {
    /* Adds what the forward pass writes to a workspace. */
    void (*reserve)(const ae_layer *layer, ae_signals *signals, ae_arena *workspace, size_t rows);
    /* The net input less the bias, which is linear in `input`. */
    ae_source (*weighted_sum)(const ae_layer *layer, ae_matrix input);
    /* Returns the matrix that the next layer reads. */
    ae_matrix (*forward)(const ae_layer *layer, const ae_signals *signals, ae_ops *ops);
    /* Fills in the delta, from the loss's gradient at that matrix. */
    void (*backward)(const ae_layer *layer, const ae_signals *signals, ae_source from_above, ae_ops *ops);
    /* The loss's gradient at the layer's input, and at its weights. */
    ae_source (*input_gradient)(const ae_layer *layer, const ae_signals *signals);
    ae_source (*weight_gradient)(const ae_layer *layer, const ae_signals *signals);
} ae_layer_methods;

const ae_layer_methods *ae_methods_of(const ae_layer *layer);

/* The layer's activations. The second also writes its states, and the third stops at its net inputs. */
ae_op ae_op_forward(const ae_layer *layer, ae_matrix input, ae_matrix activation);
ae_op ae_op_forward_with_states(const ae_layer *layer, ae_matrix input, ae_matrix activation,
                                ae_matrix states);
ae_op ae_op_net_input(const ae_layer *layer, ae_matrix input, ae_matrix sums);

/* What a top-k layer does before it writes its code in full. */
void ae_top_k_reserve(const ae_layer *layer, ae_signals *signals, ae_arena *workspace, size_t rows);
void ae_top_k_select(const ae_layer *layer, const ae_signals *signals, ae_ops *ops);

/* `out` gets the softmax of a layer's activations, less `targets` if that is a matrix. */
void ae_ops_add_softmax(ae_ops *ops, const ae_signals *signals, ae_matrix targets, ae_matrix out);

#endif
