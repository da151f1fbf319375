/* Finds the near and the far neighbour of spec/masked.h, among the training rows that a model keeps. The
 * distance is Euclidean, over the features that the input knows. */
#ifndef AE_ANALYSIS_NEIGHBOURS_H
#define AE_ANALYSIS_NEIGHBOURS_H

#include "engine/plan.h"

/* Starts zeroed, and must stay where it is. */
typedef struct {
    size_t count, width;
    const float *rows;    /* [count, width], with no gaps */
    const uint8_t *folds; /* of each */

    /* Private. */
    ae_compute *compute;
    ae_arena arena;
    ae_matrix queries, table, products;
    ae_plan *plan;
    float *host_queries, *host_products;
} ae_neighbours;

/* Set the public fields first. Close it even if this fails. */
bool ae_neighbours_open(ae_neighbours *neighbours, ae_compute *compute, size_t batch, ae_error *error);
void ae_neighbours_close(ae_neighbours *neighbours);

/* Compares a batch of inputs with all the rows. */
bool ae_neighbours_measure(ae_neighbours *neighbours, const float *inputs, size_t count, ae_error *error);

/* Gives the row that is nearest but `rank` - 1 to one of those inputs, among the first `candidates`. The rows
 * of the input's own fold do not count. With too few it gives the furthest, and with none NULL. */
const float *ae_neighbour(const ae_neighbours *neighbours, size_t input, unsigned fold, size_t candidates,
                          size_t rank);

#endif
