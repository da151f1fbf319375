/* Finds the rows that are copies of each other, so that none is held out while its copy is trained on. */
#ifndef AE_DATA_COPIES_H
#define AE_DATA_COPIES_H

#include <stdint.h>

#include "base/host_buffer.h"
#include "data/sparse.h"

/* A hash of some values. All NaNs are alike, and so are both zeros. */
uint64_t ae_fingerprint(const float *values, size_t count);

/* It can be compared only with those of other sparse rows. */
uint64_t ae_sparse_fingerprint(ae_sparse_row row);

typedef struct {
    uint64_t fingerprint;
    uint32_t row;
    /* The row has so many copies that new rows are sure to have more. Such a row is the usual case and no
     * accident, so holding out all its copies would make it look strange. */
    bool is_common;
} ae_marked_row;

/* Takes rows with their fingerprints and numbers. Sorts them by both, and finds the common ones. */
void ae_sort_copies(ae_marked_row *rows, size_t count);

/* The end of the run of copies that starts at `first`. */
size_t ae_end_of_copies(const ae_marked_row *rows, size_t count, size_t first);

#endif
