#include "run/scaled_data.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/notify.h"

bool ae_scaled_data_open(ae_scaled_data *scaled, ae_subset subset, ae_error *error) {
    *scaled = (ae_scaled_data){.subset = subset};
    return !subset.count ||
           ((scaled->row = ae_alloc(subset.view->schema->features, sizeof *scaled->row, error)) &&
            ae_column_statistics_gather(&scaled->statistics, subset, error));
}

void ae_scaled_data_close(ae_scaled_data *scaled) {
    ae_column_statistics_clear(&scaled->statistics);
    free(scaled->row);
    *scaled = (ae_scaled_data){0};
}

static bool note_missing(const ae_scaled_data *scaled, const char *which, const ae_listener *listener,
                         ae_error *error) {
    const ae_column_statistics *statistics = &scaled->statistics;
    const ae_view *view = scaled->subset.view;
    return (!statistics->gaps ||
            ae_say(listener, error,
                   "note: %zu of the %zu cells in the %srows of %s are empty. They start as the training "
                   "mean, and count in no error.",
                   statistics->gaps, scaled->subset.count * view->schema->cells, which, view->data->path)) &&
           (!statistics->empty_rows ||
            ae_say(
                listener, error,
                "note: %zu of those rows have no known cell: they have no error, and the code of the means.",
                statistics->empty_rows)) &&
           (!statistics->unseen ||
            ae_say(listener, error,
                   "note: %zu cells in the %srows of %s hold a category that training did not see. They "
                   "count as errors.",
                   statistics->unseen, which, view->data->path));
}

bool ae_scaled_data_check(const ae_scaled_data *scaled, const ae_model *model, const char *which,
                          const ae_listener *listener, ae_error *error) {
    const double LARGEST = 1e12; /* its square, summed over columns, still fits a float */
    if (!scaled->subset.count)
        return true;
    const ae_view *view = scaled->subset.view;
    const ae_scaled_range range =
        ae_scaling_range(ae_model_scaling(model), &model->schema, &scaled->statistics);
    const ae_phrase column =
        ae_describe_column(model->schema.columns[range.column].name, view->sources[range.column]);
    const double furthest = -range.lowest > range.highest - 1 ? range.lowest : range.highest;
    if (fabs(furthest) > LARGEST)
        return ae_fail(error, AE_BAD_INPUT, "%s: %s reaches %g once scaled, and the limit is %g",
                       view->data->path, column.text, furthest, LARGEST);
    if (!note_missing(scaled, which, listener, error))
        return false;
    if (model->shape.input != AE_UNITS_LOGISTIC)
        return true;
    if (!ae_range_within_unit(range))
        return ae_say(listener, error,
                      "note: once scaled, %s in the %srows of %s reaches %.3g, and the model expects 0 to 1. "
                      "Nothing is clipped.",
                      column.text, which, view->data->path, furthest);
    return range.highest == 0 || range.highest > 0.07 ||
           ae_say(listener, error,
                  "note: once scaled, the %srows of %s reach only %.3g, and the model expects 0 to 1. Check "
                  "the file's units and data.scale.",
                  which, view->data->path, range.highest);
}

static void read_floats(const void *source, const uint32_t *numbers, size_t count, char *staged,
                        size_t pitch) {
    const ae_scaled_data *scaled = source;
    const size_t features = scaled->subset.view->schema->features;
    const double *row = scaled->row, *offset = scaled->scaling.offset, *scale = scaled->scaling.scale;
    for (size_t i = 0; i < count; i++) {
        float *floats = (float *)(staged + i * pitch);
        ae_subset_row(scaled->subset, numbers[i], scaled->row);
        for (size_t j = 0; j < features; j++)
            floats[j] = (float)((row[j] - offset[j]) * scale[j]);
    }
}

static void read_bytes(const void *source, const uint32_t *numbers, size_t count, char *staged,
                       size_t pitch) {
    const ae_scaled_data *scaled = source;
    const ae_view *view = scaled->subset.view;
    const size_t features = view->schema->features;
    const double *row = scaled->row;
    for (size_t i = 0; i < count; i++) {
        unsigned char *bytes = (unsigned char *)staged + i * pitch;
        if (view->plain && view->values.type == AE_U8) {
            memcpy(bytes, view->values.bytes + ae_subset_number(scaled->subset, numbers[i]) * features,
                   features);
            continue;
        }
        ae_subset_row(scaled->subset, numbers[i], scaled->row);
        for (size_t j = 0; j < features; j++)
            bytes[j] = (unsigned char)row[j];
    }
}

/* The kind goes by the values, so that the type in which a file holds them changes no result. The device
 * scales bytes in fp32, which is too coarse for an offset that is far larger than the spread. */
static ae_rows_kind kind_of(const ae_scaled_data *scaled, size_t features) {
    bool bytes = scaled->statistics.whole;
    for (size_t j = 0; j < features; j++)
        bytes = bytes && fabs(scaled->scaling.offset[j] * scaled->scaling.scale[j]) < 100 &&
                scaled->scaling.scale[j] < 1e30;
    return scaled->statistics.gaps ? AE_GAPPY_ROWS : bytes ? AE_BYTE_ROWS : AE_FLOAT_ROWS;
}

bool ae_scaled_data_rows(ae_scaled_data *scaled, const ae_model *model, ae_compute *compute, ae_rows *rows,
                         ae_error *error) {
    const size_t features = model->schema.features;
    *rows = (ae_rows){0};
    if (!scaled->subset.count)
        return true;
    scaled->scaling = ae_model_scaling(model);
    const ae_rows_kind kind = kind_of(scaled, features);
    *rows = (ae_rows){.count = scaled->subset.count,
                      .columns = features,
                      .kind = kind,
                      .missing = scaled->statistics.missing.bytes,
                      .cells = model->schema.cells,
                      .reader = kind == AE_BYTE_ROWS ? read_bytes : read_floats,
                      .source = scaled,
                      .read_once = scaled->read_once};
    float *constants = ae_alloc(2 * features, sizeof *constants, error);
    for (size_t j = 0; constants && j < features; j++) {
        constants[j] = (float)(kind == AE_BYTE_ROWS ? model->offset[j]
                                                    : (model->mean[j] - model->offset[j]) * model->scale[j]);
        constants[features + j] = (float)model->scale[j];
    }
    const bool ok = constants && ae_rows_open(rows, compute, constants, error);
    free(constants);
    return ok;
}
