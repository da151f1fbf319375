#include "api/feed.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/notify.h"

bool ae_feed_open(ae_feed *feed, ae_subset subset, ae_error *error) {
    *feed = (ae_feed){.subset = subset};
    return !subset.count ||
           ((feed->row = ae_alloc(subset.view->schema->features, sizeof *feed->row, error)) &&
            ae_survey_rows(&feed->survey, subset, error));
}

void ae_feed_close(ae_feed *feed) {
    ae_survey_clear(&feed->survey);
    free(feed->row);
    *feed = (ae_feed){0};
}

static bool note_flaws(const ae_feed *feed, const char *which, const ae_listener *listener, ae_error *error) {
    const ae_survey *survey = &feed->survey;
    const ae_view *view = feed->subset.view;
    return (!survey->gaps ||
            ae_say(listener, error,
                   "note: %zu of the %zu cells in the %srows of %s are empty. They start as the training "
                   "mean, and count in no error.",
                   survey->gaps, feed->subset.count * view->schema->cells, which, view->data->path)) &&
           (!survey->empty_rows ||
            ae_say(
                listener, error,
                "note: %zu of those rows have no known cell: they have no error, and the code of the means.",
                survey->empty_rows)) &&
           (!survey->unseen ||
            ae_say(listener, error,
                   "note: %zu cells in the %srows of %s hold a category that training did not see. They "
                   "count as errors.",
                   survey->unseen, which, view->data->path));
}

bool ae_feed_check(const ae_feed *feed, const ae_model *model, const char *which, const ae_listener *listener,
                   ae_error *error) {
    const double LARGEST = 1e12; /* its square, summed over columns, still fits a float */
    if (!feed->subset.count)
        return true;
    const ae_view *view = feed->subset.view;
    const ae_scaled_range range = ae_scaling_range(ae_model_scaling(model), &model->schema, &feed->survey);
    const ae_phrase column =
        ae_describe_column(model->schema.columns[range.column].name, view->sources[range.column]);
    const double furthest = -range.lowest > range.highest - 1 ? range.lowest : range.highest;
    if (fabs(furthest) > LARGEST)
        return ae_fail(error, AE_BAD_INPUT, "%s: %s reaches %g once scaled, and the limit is %g",
                       view->data->path, column.text, furthest, LARGEST);
    if (!note_flaws(feed, which, listener, error))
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
    const ae_feed *feed = source;
    const size_t features = feed->subset.view->schema->features;
    const double *row = feed->row, *offset = feed->scaling.offset, *scale = feed->scaling.scale;
    for (size_t i = 0; i < count; i++) {
        float *scaled = (float *)(staged + i * pitch);
        ae_subset_row(feed->subset, numbers[i], feed->row);
        for (size_t j = 0; j < features; j++)
            scaled[j] = (float)((row[j] - offset[j]) * scale[j]);
    }
}

static void read_bytes(const void *source, const uint32_t *numbers, size_t count, char *staged,
                       size_t pitch) {
    const ae_feed *feed = source;
    const ae_view *view = feed->subset.view;
    const size_t features = view->schema->features;
    const double *row = feed->row;
    for (size_t i = 0; i < count; i++) {
        unsigned char *bytes = (unsigned char *)staged + i * pitch;
        if (view->plain && view->values.type == AE_U8) {
            memcpy(bytes, view->values.bytes + ae_subset_number(feed->subset, numbers[i]) * features,
                   features);
            continue;
        }
        ae_subset_row(feed->subset, numbers[i], feed->row);
        for (size_t j = 0; j < features; j++)
            bytes[j] = (unsigned char)row[j];
    }
}

/* It goes by the values, so that the type in which a file holds them changes no result. The device scales
 * bytes in fp32, which is too coarse for an offset that is far larger than the spread. */
static ae_rows_kind kind_of(const ae_feed *feed, size_t features) {
    bool bytes = feed->survey.whole;
    for (size_t j = 0; j < features; j++)
        bytes = bytes && fabs(feed->scaling.offset[j] * feed->scaling.scale[j]) < 100 &&
                feed->scaling.scale[j] < 1e30;
    return feed->survey.gaps ? AE_GAPPY_ROWS : bytes ? AE_BYTE_ROWS : AE_FLOAT_ROWS;
}

bool ae_feed_rows(ae_feed *feed, const ae_model *model, ae_compute *compute, ae_rows *rows, ae_error *error) {
    const size_t features = model->schema.features;
    *rows = (ae_rows){0};
    if (!feed->subset.count)
        return true;
    feed->scaling = ae_model_scaling(model);
    const ae_rows_kind kind = kind_of(feed, features);
    *rows = (ae_rows){.count = feed->subset.count,
                      .columns = features,
                      .kind = kind,
                      .flaws = feed->survey.flaws.bytes,
                      .cells = model->schema.cells,
                      .reader = kind == AE_BYTE_ROWS ? read_bytes : read_floats,
                      .source = feed,
                      .read_once = feed->read_once};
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
