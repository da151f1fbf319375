/* The order in which an epoch visits its rows. It depends on the seed and the data's shape alone.
 *
 * Up to 2^26 values are shuffled freely. Larger data is cut into chunks of neighbouring rows, about a
 * thousand random chunks make a window, and each window is shuffled. So a disk reads whole chunks, and yet a
 * batch draws on all parts of a sorted file. */
#ifndef AE_DATA_ROW_ORDER_H
#define AE_DATA_ROW_ORDER_H

#include "base/error.h"
#include "base/random.h"

typedef struct {
    ae_stream stream;
    size_t rows, chunk_rows, window_rows;
    uint32_t *chunks, *places; /* the shuffles of the epoch's whole chunks, and of one window's rows */
    size_t epoch, window;      /* those that they belong to */
} ae_row_order;

/* Destroy it even if this fails. */
bool ae_row_order_create(ae_row_order *order, ae_stream stream, size_t rows, size_t columns, ae_error *error);
void ae_row_order_destroy(ae_row_order *order);

/* The rows at `count` places from `first` on. */
void ae_row_order_fill(ae_row_order *order, size_t epoch, size_t first, size_t count, uint32_t *numbers);

#endif
