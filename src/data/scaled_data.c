#include "data/scaled_data.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/plural.h"
#include "data/entries.h"

bool ae_view_check_window(const ae_view *view, ae_error *error) {
    return view->data->rows >= ae_window(view->schema) ||
           ae_fail(error, AE_BAD_INPUT, "%s has %zu row%s, and one window takes %zu", view->data->path,
                   AE_COUNTED(view->data->rows), ae_window(view->schema));
}

/* A window reaches into rows that the subset may lack, so this measures all of the file's. */
static bool count_in_windows(ae_scaled_data *scaled, ae_error *error) {
    const ae_view *view = scaled->subset.view;
    ae_column_statistics all;
    bool ok = ae_column_statistics_gather(&all, ae_subset_all(view), error);
    const ae_missing_counts *of_rows = all.missing.bytes;
    ok = ok && (!of_rows || ae_host_buffer_create(&scaled->in_windows, scaled->subset.count * sizeof *of_rows,
                                                  view->data->budget, error));
    for (size_t i = 0; ok && of_rows && i < scaled->subset.count; i++) {
        ae_missing_counts *sum = (ae_missing_counts *)scaled->in_windows.bytes + i;
        const size_t start = ae_window_start(view->schema, ae_subset_number(scaled->subset, i));
        for (size_t row = start; row < start + ae_window(view->schema); row++)
            *sum = (ae_missing_counts){sum->gaps + of_rows[row].gaps, sum->unseen + of_rows[row].unseen};
    }
    ae_column_statistics_clear(&all);
    return ok;
}

bool ae_scaled_data_open(ae_scaled_data *scaled, ae_subset subset, ae_error *error) {
    *scaled = (ae_scaled_data){.subset = subset};
    return !subset.count || (ae_view_check_window(subset.view, error) &&
                             (scaled->constants = ae_alloc(2 * ae_schema_width(subset.view->schema),
                                                           sizeof *scaled->constants, error)) &&
                             ae_column_statistics_gather(&scaled->statistics, subset, error) &&
                             (ae_window(subset.view->schema) == 1 || count_in_windows(scaled, error)));
}

void ae_scaled_data_close(ae_scaled_data *scaled) {
    ae_column_statistics_clear(&scaled->statistics);
    ae_host_buffer_release(&scaled->in_windows);
    free(scaled->constants);
    *scaled = (ae_scaled_data){0};
}

uint32_t ae_view_read_input(const ae_view *view, ae_scaling scaling, size_t row, double *scratch,
                            float *input) {
    const ae_schema *schema = view->schema;
    const size_t start = ae_window_start(schema, row);
    uint32_t unseen = 0;
    for (size_t i = 0; i < ae_window(schema); i++) {
        unseen += ae_subset_row(ae_subset_all(view), start + i, scratch);
        ae_scale_row(scaling, scratch, schema->features, input + i * schema->features);
    }
    return unseen;
}

void ae_view_unscale(const ae_view *view, ae_scaling scaling, size_t row, const float *outputs,
                     double *features) {
    const size_t count = view->schema->features;
    double size = 1;
    if (ae_scales_by_row(scaling)) {
        ae_subset_row(ae_subset_all(view), row, features);
        size = ae_row_size(scaling, features, count);
    }
    ae_unscale_sized_row(scaling, outputs + ae_place_in_window(view->schema, row), count, size, features);
}

static void read_entries(const void *user, const uint32_t *numbers, size_t count, char *staged, size_t pitch,
                         double *row) {
    const ae_scaled_data *scaled = user;
    const bool with_counts = scaled->scaling.gives_shares;
    memset(staged, 0, count * pitch);
    for (size_t i = 0; i < count; i++) {
        float *columns = (float *)(staged + i * pitch), *values = columns + AE_VALUE_PLANE * scaled->plane,
              *counts = with_counts ? columns + AE_COUNT_PLANE * scaled->plane : values;
        const size_t entries = ae_subset_entries(scaled->subset, numbers[i], row, columns, counts);
        double total = 0;
        for (size_t j = 0; j < entries; j++)
            total += counts[j];
        if (with_counts)
            columns[AE_TOTAL_PLANE * scaled->plane] = (float)total;
        ae_scale_entries(scaled->scaling, columns, counts, entries, values);
    }
}

static void read_floats(const void *user, const uint32_t *numbers, size_t count, char *staged, size_t pitch,
                        double *row) {
    const ae_scaled_data *scaled = user;
    for (size_t i = 0; i < count; i++)
        ae_view_read_input(scaled->subset.view, scaled->scaling, ae_subset_number(scaled->subset, numbers[i]),
                           row, (float *)(staged + i * pitch));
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
    if (ae_window(scaled->subset.view->schema) > 1)
        return scaled->in_windows.bytes ? AE_GAPPY_ROWS : AE_FLOAT_ROWS;
    bool sparse = ae_view_is_sparse(scaled->subset.view),
         bytes = scaled->statistics.whole && !scaled->scaling.log_unit;
    for (size_t j = 0; j < features; j++)
        sparse = sparse && scaled->scaling.offset[j] == 0;
    if (sparse || scaled->scaling.gives_shares)
        return scaled->scaling.gives_shares ? AE_COUNT_ROWS : AE_SPARSE_ROWS;
    for (size_t j = 0; j < features; j++)
        bytes = bytes && fabs(scaled->scaling.offset[j] * scaled->scaling.scale[j]) < 100 &&
                scaled->scaling.scale[j] < AE_LARGEST_SCALED / 256;
    return scaled->statistics.gaps ? AE_GAPPY_ROWS : bytes ? AE_BYTE_ROWS : AE_FLOAT_ROWS;
}

ae_row_source ae_scaled_data_source(ae_scaled_data *scaled, ae_scaling scaling) {
    const ae_schema *schema = scaled->subset.view->schema;
    const size_t features = schema->features, width = ae_schema_width(schema);
    scaled->scaling = scaling;
    const ae_row_encoding encoding = encoding_of(scaled, features);
    for (size_t i = 0; i < width; i++) {
        const size_t j = i % features;
        scaled->constants[i] =
            (float)(encoding == AE_BYTE_ROWS ? scaling.offset[j]
                                             : ae_scale_value(scaling, j, scaling.mean[j]));
        scaled->constants[width + i] = (float)scaling.scale[j];
    }
    const bool sparse = encoding == AE_SPARSE_ROWS || encoding == AE_COUNT_ROWS;
    const ae_entry_counts entries = sparse ? ae_count_entries(scaled->subset) : (ae_entry_counts){0};
    scaled->plane = ae_round_up(entries.most, AE_PLANE_ALIGN);
    return (ae_row_source){.count = scaled->subset.count,
                           .columns = width,
                           .encoding = encoding,
                           .constants = scaled->constants,
                           .missing =
                               width > features ? scaled->in_windows.bytes : scaled->statistics.missing.bytes,
                           .cells = schema->cells * ae_window(schema),
                           .reader = sparse                     ? read_entries
                                     : encoding == AE_BYTE_ROWS ? read_bytes
                                                                : read_floats,
                           .user = scaled,
                           .read_once = scaled->read_once,
                           .overlapping = width > features,
                           .plane = scaled->plane,
                           .usual_entries = entries.usual};
}
