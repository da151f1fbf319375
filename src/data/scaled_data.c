#include "data/scaled_data.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

bool ae_scaled_data_open(ae_scaled_data *scaled, ae_subset subset, ae_error *error) {
    *scaled = (ae_scaled_data){.subset = subset};
    return !subset.count || ((scaled->constants = ae_alloc(2 * subset.view->schema->features,
                                                           sizeof *scaled->constants, error)) &&
                             ae_column_statistics_gather(&scaled->statistics, subset, error));
}

void ae_scaled_data_close(ae_scaled_data *scaled) {
    ae_column_statistics_clear(&scaled->statistics);
    free(scaled->constants);
    *scaled = (ae_scaled_data){0};
}

static void read_floats(const void *user, const uint32_t *numbers, size_t count, char *staged, size_t pitch,
                        double *row) {
    const ae_scaled_data *scaled = user;
    const size_t features = scaled->subset.view->schema->features;
    for (size_t i = 0; i < count; i++) {
        float *floats = (float *)(staged + i * pitch);
        ae_subset_row(scaled->subset, numbers[i], row);
        ae_scale_row(scaled->scaling, row, features, floats);
    }
}

static void read_bytes(const void *user, const uint32_t *numbers, size_t count, char *staged, size_t pitch,
                       double *row) {
    const ae_scaled_data *scaled = user;
    const ae_view *view = scaled->subset.view;
    const size_t features = view->schema->features;
    for (size_t i = 0; i < count; i++) {
        unsigned char *bytes = (unsigned char *)staged + i * pitch;
        if (ae_view_is_bytes(view)) {
            memcpy(bytes, view->values.bytes + ae_subset_number(scaled->subset, numbers[i]) * features,
                   features);
            continue;
        }
        ae_subset_row(scaled->subset, numbers[i], row);
        for (size_t j = 0; j < features; j++)
            bytes[j] = (unsigned char)row[j];
    }
}

/* The encoding goes by the values, so that the type in which a file holds them changes no result. The device
 * scales bytes in fp32, which is too coarse for an offset that is far larger than the spread. */
static ae_row_encoding encoding_of(const ae_scaled_data *scaled, size_t features) {
    bool bytes = scaled->statistics.whole && !scaled->scaling.log_unit;
    for (size_t j = 0; j < features; j++)
        bytes = bytes && fabs(scaled->scaling.offset[j] * scaled->scaling.scale[j]) < 100 &&
                scaled->scaling.scale[j] < AE_LARGEST_SCALED / 256;
    return scaled->statistics.gaps ? AE_GAPPY_ROWS : bytes ? AE_BYTE_ROWS : AE_FLOAT_ROWS;
}

ae_row_source ae_scaled_data_source(ae_scaled_data *scaled, ae_scaling scaling) {
    const ae_schema *schema = scaled->subset.view->schema;
    const size_t features = schema->features;
    scaled->scaling = scaling;
    const ae_row_encoding encoding = encoding_of(scaled, features);
    for (size_t j = 0; j < features; j++) {
        scaled->constants[j] =
            (float)(encoding == AE_BYTE_ROWS ? scaling.offset[j]
                                             : ae_scale_value(scaling, j, scaling.mean[j]));
        scaled->constants[features + j] = (float)scaling.scale[j];
    }
    return (ae_row_source){.count = scaled->subset.count,
                           .columns = features,
                           .encoding = encoding,
                           .constants = scaled->constants,
                           .missing = scaled->statistics.missing.bytes,
                           .cells = schema->cells,
                           .reader = encoding == AE_BYTE_ROWS ? read_bytes : read_floats,
                           .user = scaled,
                           .read_once = scaled->read_once};
}
