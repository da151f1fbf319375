/* Deals the rows of a training file into the folds of spec/masked.h, and gives them to masked networks.
 *
 * Copies of a row share a fold, and a common row has none. Windows overlap, so a series is dealt in long
 * stretches. */
#ifndef AE_DATA_FOLDS_H
#define AE_DATA_FOLDS_H

#include "data/copies.h"
#include "data/scaled_data.h"
#include "spec/masked.h"

/* Starts zeroed, and must stay where it is. */
typedef struct {
    /* Set by the caller. */
    const ae_view *view;
    const ae_masked_shape *shape;
    ae_scaling scaling;

    ae_host_buffer marked;  /* an ae_marked_row for each row, sorted */
    ae_host_buffer of_rows; /* a byte for each row: its fold, or AE_NO_FOLD */
} ae_folds;

/* Clear them even if this fails. */
bool ae_folds_deal(ae_folds *folds, ae_error *error);
void ae_folds_clear(ae_folds *folds);

static inline uint8_t ae_fold_of(const ae_folds *folds, size_t row) {
    return ((const uint8_t *)folds->of_rows.bytes)[row];
}

/* The rows as model/masked_step.h takes them. */
ae_row_source ae_folds_source(const ae_folds *folds);

#endif
