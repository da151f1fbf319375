#include "data/dataset.h"

#include <math.h>

#include "base/memory.h"
#include "base/random.h"
#include "formats/idx.h"

static ae_image_shape image_shape(const ae_tensor *values) {
    const size_t *shape = values->shape;
    if (values->rank == 3 || (values->rank == 4 && (shape[3] == 1 || shape[3] == 3)))
        return (ae_image_shape){shape[1], shape[2], values->rank == 4 ? shape[3] : 1};
    return (ae_image_shape){0};
}

static bool check_finite(const ae_data *data, ae_error *error) {
    for (size_t i = 0; data->values.type >= AE_F32 && i < data->rows * data->columns; i++) {
        double value;
        ae_tensor_doubles(&data->values, i, 1, &value);
        if (!isfinite(value))
            return ae_fail(error, AE_BAD_INPUT,
                           "%s: row %zu, column %zu (from 0) is %s, and values must be finite", data->path,
                           i / data->columns, i % data->columns, isnan(value) ? "NaN" : "infinite");
    }
    return true;
}

ae_data *ae_data_read(const char *path, ae_error *error) {
    ae_data *data = ae_alloc(1, sizeof *data, error);
    if (data && (data->path = ae_format(error, "%s", path)) && ae_idx_read(path, &data->values, error)) {
        data->rows = data->values.shape[0];
        data->columns = ae_tensor_count(&data->values) / data->rows;
        data->image = image_shape(&data->values);
        if (check_finite(data, error))
            return data;
    }
    ae_data_destroy(data);
    return NULL;
}

ae_status ae_data_open(const char *path, ae_data **data, ae_error *error) {
    return ae_status_of((*data = ae_data_read(path, error)), error);
}

void ae_data_destroy(ae_data *data) {
    if (data) {
        free(data->path);
        free(data->values.data);
    }
    free(data);
}

void ae_subset_row(ae_subset subset, size_t index, double *values) {
    const size_t columns = subset.data->columns;
    ae_tensor_doubles(&subset.data->values, ae_subset_number(subset, index) * columns, columns, values);
}

static int ascending(const void *a, const void *b) {
    const uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

uint32_t *ae_data_split(const ae_data *data, double share, uint64_t seed, ae_subset *kept,
                        ae_subset *held_out, ae_error *error) {
    const size_t held = ae_max((size_t)llround(share * (double)data->rows), 1);
    if (held >= data->rows) {
        ae_error_set(error, AE_BAD_INPUT,
                     "a validation share of %g leaves none of the %zu rows of %s to train on", share,
                     data->rows, data->path);
        return NULL;
    }
    uint32_t *numbers = ae_alloc(data->rows, sizeof *numbers, error);
    if (!numbers)
        return NULL;
    ae_random_permutation((ae_stream){seed, AE_DRAW_SPLIT, 0}, 0, (uint32_t)data->rows, numbers);
    qsort(numbers, held, sizeof *numbers, ascending);
    qsort(numbers + held, data->rows - held, sizeof *numbers, ascending);
    *held_out = (ae_subset){data, numbers, held};
    *kept = (ae_subset){data, numbers + held, data->rows - held};
    return numbers;
}
