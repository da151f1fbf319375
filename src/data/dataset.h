/* Data sets in host memory, in the type that their file uses, and selections of their rows. */
#ifndef AE_DATA_DATASET_H
#define AE_DATA_DATASET_H

#include <stdint.h>

#include "base/architecture.h"
#include "base/tensor.h"

struct ae_data {
    char *path;
    ae_tensor values;
    size_t rows, columns;
    ae_image_shape image;
};

/* Every value is finite. */
ae_data *ae_data_read(const char *path, ae_error *error);

/* Zeroed means "no rows". */
typedef struct {
    const ae_data *data;
    const uint32_t *numbers; /* the chosen rows, or NULL for the first `count` */
    size_t count;
} ae_subset;

static inline ae_subset ae_subset_all(const ae_data *data) {
    return (ae_subset){data, NULL, data ? data->rows : 0};
}

/* The row's number in its file. */
static inline size_t ae_subset_number(ae_subset subset, size_t index) {
    return subset.numbers ? subset.numbers[index] : index;
}

void ae_subset_row(ae_subset subset, size_t index, double *values);

/* Holds out a share of the rows, at least one, chosen by `seed`. Both parts keep the file's order. Returns
 * the array that they point into, for the caller to free. */
uint32_t *ae_data_split(const ae_data *data, double share, uint64_t seed, ae_subset *kept,
                        ae_subset *held_out, ae_error *error);

#endif
