#include "data/scaling.h"

#include <float.h>
#include <math.h>

#include "base/memory.h"
#include "data/entries.h"

enum { WIDE = 64 };

ae_scale_method ae_choose_scale(const ae_view *view, const ae_column_statistics *statistics) {
    double lowest = 0, highest = 0;
    size_t bright = 0;
    for (size_t j = 0; j < view->schema->features; j++) {
        lowest = fmin(lowest, statistics->features[j].lowest);
        highest = fmax(highest, statistics->features[j].highest);
        bright += statistics->features[j].highest >= 128;
    }
    if (lowest >= 0 && highest <= 1)
        return AE_SCALE_NONE;
    if (ae_view_is_sparse(view))
        return AE_SCALE_MAXABS;
    /* Pictures are also saved as wide tables, and as floats. */
    const bool pixels = view->data->pixels || (statistics->whole && 2 * bright > view->schema->cells &&
                                               view->plain && view->schema->cells >= WIDE);
    return pixels ? AE_SCALE_BYTES : AE_SCALE_STANDARD;
}

/* Values within [0, 1] are left as they are only if they are bits, look like pixels, or fill that range
 * already. */
ae_scale_method ae_propose_scale(const ae_view *view, const ae_column_statistics *statistics) {
    const ae_schema *schema = view->schema;
    const ae_scale_method usual = ae_choose_scale(view, statistics);
    size_t numbers = 0, bright = 0, spread = 0;
    double highest = 0;
    for (const ae_column *column = schema->columns; column < schema->columns + schema->count; column++) {
        const ae_feature_summary *feature =
            column->role == AE_NUMBER ? &statistics->features[column->first_feature] : NULL;
        numbers += feature != NULL;
        bright += feature && feature->highest >= 0.5;
        spread += feature && feature->deviation >= 0.2;
        highest = feature ? fmax(highest, feature->highest) : highest;
    }
    /* A camera with 10 to 14 bits fills little of a 16-bit file's range. */
    if (usual == AE_SCALE_BYTES && !statistics->whole && highest < 64)
        return AE_SCALE_MINMAX;
    const bool suits = statistics->whole || spread == numbers || (numbers >= WIDE && 2 * bright > numbers);
    return schema->image.height || usual == AE_SCALE_BYTES || ae_view_is_sparse(view) ||
                   (usual == AE_SCALE_NONE && suits)
               ? usual
               : AE_SCALE_ROBUST;
}

static ae_feature_summary pool(const ae_column_statistics *statistics, ae_image_shape image, size_t channel) {
    ae_feature_summary all = {.lowest = INFINITY, .highest = -INFINITY};
    double squares = 0;
    for (size_t j = channel; j < ae_image_values(image); j += image.channels) {
        const ae_feature_summary *one = &statistics->features[j];
        if (!one->known)
            continue;
        const double gap = one->mean - all.mean,
                     share = (double)one->known / (double)(all.known + one->known);
        squares +=
            (double)one->known * one->deviation * one->deviation + (double)all.known * share * gap * gap;
        all = (ae_feature_summary){all.known + one->known, fmin(all.lowest, one->lowest),
                                   fmax(all.highest, one->highest), all.mean + share * gap,
                                   sqrt(squares / (double)(all.known + one->known))};
    }
    return all.known ? all : (ae_feature_summary){0};
}

/* What is left of 0.1 + 0.2 - 0.3 is tiny, and has only a few bits. */
static bool is_cancellation(double value) {
    return fabs(value) < 1e-12 && ldexp(value, 62) == floor(ldexp(value, 62));
}

/* Whether the values differ only by rounding. That of floats could be a real spread in doubles, so it counts
 * only among a few values that are not whole. */
static bool is_constant(const ae_feature_summary *feature, const ae_tails *tails) {
    const double range = feature->highest - feature->lowest,
                 size = fmax(fabs(feature->lowest), fabs(feature->highest));
    const bool whole =
        feature->lowest == floor(feature->lowest) && feature->highest == floor(feature->highest);
    if (whole || range <= 64 * DBL_EPSILON * size)
        return !whole || range == 0;
    return tails && ((tails->few_values && range <= 4 * FLT_EPSILON * size) ||
                     (is_cancellation(feature->lowest) && is_cancellation(feature->highest)));
}

static void fit_feature(ae_scaling scaling, size_t j, const ae_feature_summary *feature,
                        ae_scale_method method, const ae_tails *tails) {
    const bool centres = method == AE_SCALE_STANDARD || method == AE_SCALE_ROBUST;
    double spread = centres                     ? feature->deviation
                    : method == AE_SCALE_MINMAX ? feature->highest - feature->lowest
                                                : 1;
    /* A change in a constant is measured against the constant, so that its unit does not matter either. */
    if (is_constant(feature, tails))
        spread = method == AE_SCALE_ROBUST && !is_cancellation(feature->highest) ? fabs(feature->mean) : 1;
    if (method == AE_SCALE_MAXABS)
        spread = fmax(fabs(feature->lowest), fabs(feature->highest));
    scaling.offset[j] = centres || method == AE_SCALE_CENTRE ? feature->mean
                        : method == AE_SCALE_MINMAX          ? feature->lowest
                                                             : 0;
    scaling.scale[j] = method == AE_SCALE_BYTES ? 1.0 / 255 : isnormal(spread) ? 1 / spread : 1;
}

/* Standardises the features that have a log unit by the moments of their logs, with Welford's updates. */
static bool fit_logs(ae_scaling scaling, ae_subset rows, ae_error *error) {
    const size_t features = rows.view->schema->features;
    struct {
        double count, mean, squares;
    } *moments = ae_alloc(features, sizeof *moments, error);
    double *row = moments ? ae_alloc(features, sizeof *row, error) : NULL;
    for (size_t i = 0; row && i < rows.count; i++) {
        ae_subset_row(rows, i, row);
        for (size_t j = 0; j < features; j++) {
            if (scaling.log_unit[j] == 0 || isnan(row[j]))
                continue;
            const double value = ae_take_log(row[j], scaling.log_unit[j]), distance = value - moments[j].mean;
            moments[j].mean += distance / ++moments[j].count;
            moments[j].squares += distance * (value - moments[j].mean);
        }
    }
    for (size_t j = 0; row && j < features; j++)
        if (scaling.log_unit[j] > 0) {
            scaling.offset[j] = moments[j].mean;
            scaling.scale[j] = moments[j].squares > 0 ? sqrt(moments[j].count / moments[j].squares) : 1;
            scaling.mean[j] = ae_undo_log(moments[j].mean, scaling.log_unit[j]);
        }
    const bool ok = row != NULL;
    free(row);
    free(moments);
    return ok;
}

typedef struct {
    ae_scaling scaling;
    double lengths;
} tf_idf;

static void count_documents(void *user, const float *columns, const float *values, size_t count) {
    const tf_idf *fit = user;
    for (size_t i = 0; i < count; i++)
        fit->scaling.scale[(size_t)columns[i] - 1] += !isnan(values[i]);
}

static void add_length(void *user, const float *columns, const float *values, size_t count) {
    tf_idf *fit = user;
    double squares = 0;
    for (size_t i = 0; i < count; i++)
        squares +=
            isnan(values[i]) ? 0 : pow(ae_scale_value(fit->scaling, (size_t)columns[i] - 1, values[i]), 2);
    fit->lengths += sqrt(squares);
}

/* The scales start as 1, which smooths the frequencies. */
static bool fit_tf_idf(ae_scaling scaling, ae_subset rows, ae_error *error) {
    const size_t features = rows.view->schema->features;
    tf_idf fit = {scaling, 0};
    bool ok = ae_visit_entries(rows, 1, count_documents, &fit, error);
    for (size_t j = 0; j < features; j++)
        scaling.scale[j] = 1 + log((1 + (double)rows.count) / scaling.scale[j]);
    ok = ok && ae_visit_entries(rows, 1, add_length, &fit, error);
    for (size_t j = 0; fit.lengths > 0 && j < features; j++)
        scaling.scale[j] *= (double)rows.count / fit.lengths;
    return ok;
}

bool ae_scaling_fit(ae_scaling scaling, ae_subset rows, const ae_column_statistics *statistics,
                    ae_scale_method method, bool by_channel, ae_error *error) {
    const ae_schema *schema = rows.view->schema;
    const ae_tails *tails = rows.view->tails;
    const size_t channels = by_channel ? schema->image.channels : 0;
    ae_feature_summary pooled[3];
    for (size_t channel = 0; channel < channels; channel++)
        pooled[channel] = pool(statistics, schema->image, channel);
    for (const ae_column *column = schema->columns; column < schema->columns + schema->count; column++)
        for (size_t j = column->first_feature; j < column->first_feature + ae_column_features(column); j++) {
            fit_feature(scaling, j, channels ? &pooled[j % channels] : &statistics->features[j],
                        column->role == AE_CATEGORY ? AE_SCALE_NONE : method, tails ? &tails[j] : NULL);
            scaling.mean[j] = statistics->features[j].mean;
            if (scaling.log_unit)
                scaling.log_unit[j] = tails ? tails[j].log_unit : 1;
        }
    if (ae_count_scaling_of(method))
        return method != AE_SCALE_TF_IDF || fit_tf_idf(scaling, rows, error);
    return !scaling.log_unit || fit_logs(scaling, rows, error);
}

ae_scaled_range ae_scaling_range(ae_scaling scaling, const ae_schema *schema,
                                 const ae_column_statistics *statistics) {
    ae_scaled_range range = {INFINITY, -INFINITY, 0};
    double furthest = 0;
    for (size_t i = 0; i < schema->count; i++) {
        const ae_column *column = &schema->columns[i];
        for (size_t j = column->first_feature; j < column->first_feature + ae_column_features(column); j++) {
            if (!statistics->features[j].known)
                continue;
            /* A mean that overflowed must not hide in fmin and fmax. */
            const bool lost = isnan(scaling.offset[j]);
            const double low = lost ? -INFINITY : ae_scale_value(scaling, j, statistics->features[j].lowest),
                         high =
                             lost ? -INFINITY : ae_scale_value(scaling, j, statistics->features[j].highest);
            range.lowest = fmin(range.lowest, low);
            range.highest = fmax(range.highest, high);
            range.column = fmax(-low, high - 1) > furthest ? i : range.column;
            furthest = fmax(furthest, fmax(-low, high - 1));
        }
    }
    if (scaling.counts == AE_TF_IDF && range.highest > 0)
        range.highest = 1;
    return range;
}

bool ae_range_within_unit(ae_scaled_range range) {
    return range.lowest >= 0 && range.highest <= 1 + 1e-9;
}
