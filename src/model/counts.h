/* The losses of counts, and their error. A count layer gives each column a share, and the row's own total
 * makes that a mean. A row's error is the Kullback-Leibler divergence of those shares from the row's own, in
 * nats. */
#ifndef AE_MODEL_COUNTS_H
#define AE_MODEL_COUNTS_H

#include "model/batch.h"
#include "model/layer.h"

typedef struct {
    /* Set by the caller, who then needs no target in the batch and calls ae_counts_add_loss. It suits a CPU,
     * where passes over whole batches of wide rows miss the cache. */
    bool row_by_row;
    ae_matrix residuals, zeros; /* the error is the squared distance between these */
    ae_matrix size_gradients;   /* at the layer's log sizes, in rows that add up */
    ae_matrix dots;             /* private */
} ae_count_comparison;

void ae_counts_reserve(ae_count_comparison *comparison, const ae_layer *layer, bool trains,
                       ae_arena *workspace, size_t rows);

/* Follows the layer's forward pass. In training it also fills in the layer's delta. */
void ae_counts_compare(const ae_count_comparison *comparison, const ae_layer *layer,
                       const ae_signals *signals, const ae_batch *batch, ae_ops *ops);

/* In place of both the forward pass and the comparison. */
void ae_counts_add_loss(const ae_count_comparison *comparison, const ae_layer *layer,
                        const ae_signals *signals, const ae_batch_loader *loader, ae_ops *ops);

#endif
