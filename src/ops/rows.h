/* A data set on the device. Bytes stay bytes, and are scaled as a batch is gathered. */
#ifndef AE_OPS_ROWS_H
#define AE_OPS_ROWS_H

#include "ops/op.h"

/* Zeroed means "no rows". */
typedef struct {
    size_t count, columns;
    ae_matrix values;  /* floats that are ready for the network, or bytes packed four to a word */
    ae_matrix scaling; /* for bytes only: a row of offsets and a row of scales */
} ae_rows;

bool ae_rows_create_floats(ae_rows *rows, ae_queue *queue, size_t count, size_t columns, ae_error *error);

/* The network will see (byte - offset) * scale. */
bool ae_rows_create_bytes(ae_rows *rows, ae_queue *queue, size_t count, size_t columns, const double *offset,
                          const double *scale, ae_error *error);

/* Fills `count` rows from dense floats or bytes, whichever `rows` holds. */
bool ae_rows_write(const ae_rows *rows, ae_queue *queue, size_t first, size_t count, const void *host,
                   ae_error *error);
void ae_rows_destroy(ae_rows *rows);

/* Fetches a step's rows into `batch`. `order` is a row of row numbers, or no matrix for the stored order. */
ae_op ae_op_gather(const ae_rows *rows, ae_matrix order, ae_matrix batch);

#endif
