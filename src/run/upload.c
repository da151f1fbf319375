#include "run/upload.h"

#include <math.h>

#include "base/notify.h"
#include "base/plural.h"

static const double DIMMEST =
    0.07; /* rows for logistic units that stay below it were probably scaled twice */

static bool note_missing(const ae_scaled_data *scaled, const char *which, const ae_listener *listener,
                         ae_error *error) {
    const ae_column_statistics *statistics = &scaled->statistics;
    const ae_view *view = scaled->subset.view;
    const char *encoding = view->data->table.encoding;
    return (!statistics->gaps || ae_say(listener, error,
                                        "note: %zu of the %zu cells in the %srows of %s %s empty. Such a "
                                        "cell starts as the training mean, and counts in no error.",
                                        statistics->gaps, scaled->subset.count * view->schema->cells, which,
                                        view->data->path, statistics->gaps == 1 ? "is" : "are")) &&
           (!statistics->empty_rows || ae_say(listener, error,
                                              "note: no cell is known in %zu of those rows. Such a row has "
                                              "no error, and the code of the means.",
                                              statistics->empty_rows)) &&
           (!statistics->unseen || ae_say(listener, error,
                                          "note: the %srows of %s have %zu cell%s with a category that "
                                          "training did not see. Such a cell counts as an error.%s%s%s",
                                          which, view->data->path, AE_COUNTED(statistics->unseen),
                                          encoding ? " The file was read as " : "", encoding ? encoding : "",
                                          encoding ? "; data.encoding names another encoding." : ""));
}

bool ae_range_is_usual(const ae_model *model, ae_scaled_range range) {
    if ((model->counts || ae_are_counts(model->shape.input)) && range.lowest < 0)
        return false;
    if (model->shape.input != AE_UNITS_LOGISTIC)
        return fabs(range.lowest) < AE_LARGEST_SCALED / 2 && fabs(range.highest) < AE_LARGEST_SCALED / 2;
    return ae_range_within_unit(range) && range.highest > DIMMEST;
}

static double furthest_of(ae_scaled_range range) {
    return -range.lowest > range.highest - 1 ? range.lowest : range.highest;
}

static ae_phrase furthest_column(const ae_view *view, ae_scaled_range range) {
    return ae_describe_column(view->schema->columns[range.column].name, view->sources[range.column]);
}

static bool has_a_count(const ae_scaled_data *scaled) {
    for (size_t j = 0; j < scaled->subset.view->schema->features; j++)
        if (scaled->statistics.features[j].highest > 0)
            return true;
    return false;
}

bool ae_check_training_range(const ae_scaled_data *scaled, const ae_model *model, const char *which,
                             ae_error *error) {
    if (!scaled->subset.count)
        return true;
    const ae_view *view = scaled->subset.view;
    const ae_scaled_range range =
        ae_scaling_range(ae_model_scaling(model), &model->schema, &scaled->statistics);
    if (ae_are_counts(model->shape.input) && !has_a_count(scaled))
        return ae_fail(error, AE_BAD_INPUT, "the %srows of %s have no count above 0", which,
                       view->data->path);
    return fabs(furthest_of(range)) <= AE_LARGEST_SCALED ||
           ae_fail(error, AE_BAD_INPUT,
                   "%s: %s reaches %g once scaled, and the limit in training is %g. Set data.scale = robust, "
                   "or list the cell in data.missing",
                   view->data->path, furthest_column(view, range).text, furthest_of(range),
                   AE_LARGEST_SCALED);
}

bool ae_check_counts(const ae_scaled_data *scaled, bool modelled, ae_error *error) {
    const ae_view *view = scaled->subset.view;
    for (size_t i = 0; i < view->schema->count; i++) {
        const ae_column *column = &view->schema->columns[i];
        const ae_feature_summary *own =
            column->role == AE_NUMBER ? &scaled->statistics.features[column->first_feature] : NULL;
        if (own && own->known && own->lowest < 0)
            return ae_fail(error, AE_BAD_INPUT, "%s: %s reaches %g, and counts are never negative",
                           view->data->path, ae_describe_column(column->name, view->sources[i]).text,
                           own->lowest);
        if (own && modelled && own->known < scaled->subset.count)
            return ae_fail(error, AE_BAD_INPUT,
                           "%s: %s has a gap, and counts can have none. Write 0 where nothing was counted",
                           view->data->path, ae_describe_column(column->name, view->sources[i]).text);
    }
    return true;
}

bool ae_check_rows(const ae_scaled_data *scaled, const ae_model *model, const char *which,
                   const ae_listener *listener, ae_error *error) {
    const bool refuses_gaps = ae_are_counts(model->shape.input);
    return !scaled->subset.count || ((refuses_gaps || note_missing(scaled, which, listener, error)) &&
                                     ae_check_range(scaled, model, which, listener, error));
}

bool ae_check_range(const ae_scaled_data *scaled, const ae_model *model, const char *which,
                    const ae_listener *listener, ae_error *error) {
    if (!scaled->subset.count)
        return true;
    const ae_view *view = scaled->subset.view;
    const ae_scaled_range range =
        ae_scaling_range(ae_model_scaling(model), &model->schema, &scaled->statistics);
    const ae_phrase column = furthest_column(view, range);
    const double furthest = furthest_of(range);
    const bool modelled = ae_are_counts(model->shape.input);
    if ((modelled || model->counts) && !ae_check_counts(scaled, modelled, error))
        return false;
    if (fabs(furthest) > AE_LARGEST_SCALED)
        return ae_say(listener, error,
                      "note: once scaled, %s in the %srows of %s reaches %.3g. Such a cell counts as %g.",
                      column.text, which, view->data->path, furthest, copysign(AE_LARGEST_SCALED, furthest));
    if (model->shape.input != AE_UNITS_LOGISTIC)
        return true;
    if (!ae_range_within_unit(range))
        return ae_say(listener, error,
                      "note: once scaled, %s in the %srows of %s reaches %.3g, and the model expects 0 to 1. "
                      "Nothing is clipped.",
                      column.text, which, view->data->path, furthest);
    return range.highest == 0 || range.highest > DIMMEST ||
           ae_say(listener, error,
                  "note: once scaled, the %srows of %s reach only %.3g, and the model expects 0 to 1. Check "
                  "the file's units and data.scale.",
                  which, view->data->path, range.highest);
}

bool ae_upload_rows(ae_scaled_data *scaled, const ae_model *model, ae_compute *compute, ae_rows *rows,
                    ae_error *error) {
    *rows = (ae_rows){0};
    return !scaled->subset.count ||
           ae_rows_open(rows, compute, ae_scaled_data_source(scaled, ae_model_scaling(model)), error);
}
