/* Scales a predictor's rows for the device, batch by batch, and checks them on the way without allocating.
 * The rules and the messages are those of data/column_statistics.h and run/upload.h. */
#ifndef AE_INFER_STAGED_ROWS_H
#define AE_INFER_STAGED_ROWS_H

#include "run/upload.h"

/* Starts zeroed. */
typedef struct {
    const ae_model *format; /* whose schema and scaling the rows have */
    float *means;           /* scaled */
    /* The batch. */
    float *values;              /* scaled, and padded to AE_ROW_ALIGN floats */
    ae_missing_counts *missing; /* for each row */
    size_t gaps;
    /* Private. */
    ae_scaled_data whole;  /* all rows of the call, with what ae_check_rows reads of their statistics */
    float lowest, highest; /* of their scaled values */
    double *row;
} ae_staged_rows;

/* Makes room for batches of `most_rows`. Close it even if this fails. */
bool ae_staged_rows_open(ae_staged_rows *staged, const ae_model *format, size_t most_rows, ae_error *error);
void ae_staged_rows_close(ae_staged_rows *staged);

/* Starts a call. The view must last until its end. */
void ae_staged_rows_begin(ae_staged_rows *staged, const ae_view *view);

/* Makes these rows the batch. */
void ae_staged_rows_take(ae_staged_rows *staged, size_t first, size_t count);

/* Once all rows have been taken: fails if they cannot be used, and else tells the listener its notes. */
bool ae_staged_rows_check(ae_staged_rows *staged, const ae_listener *listener, ae_error *error);

#endif
