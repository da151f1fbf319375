#include "data/scaling.h"

#include <math.h>

static ae_scale_method choose_method(const ae_view *view, const ae_column_statistics *statistics) {
    enum { WIDE = 64 };
    double lowest = 0, highest = 0;
    size_t bright = 0;
    for (size_t j = 0; j < view->schema->features; j++) {
        lowest = fmin(lowest, statistics->features[j].lowest);
        highest = fmax(highest, statistics->features[j].highest);
        bright += statistics->features[j].highest >= 128;
    }
    if (lowest >= 0 && highest <= 1)
        return AE_SCALE_NONE;
    /* Pictures are also saved as wide tables, and as floats. */
    const bool pixels = view->data->pixels || (statistics->whole && 2 * bright > view->schema->cells &&
                                               view->plain && view->schema->cells >= WIDE);
    return pixels ? AE_SCALE_BYTES : AE_SCALE_STANDARD;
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

ae_scale_method ae_scaling_fit(ae_scaling scaling, const ae_view *view,
                               const ae_column_statistics *statistics, ae_scale_method method,
                               bool by_channel) {
    const ae_schema *schema = view->schema;
    const size_t channels = by_channel ? schema->image.channels : 0;
    ae_feature_summary pooled[3];
    for (size_t channel = 0; channel < channels; channel++)
        pooled[channel] = pool(statistics, schema->image, channel);
    method = method == AE_SCALE_AUTO ? choose_method(view, statistics) : method;
    for (const ae_column *column = schema->columns; column < schema->columns + schema->count; column++)
        for (size_t j = column->first_feature; j < column->first_feature + ae_column_features(column); j++) {
            const ae_feature_summary *feature = channels ? &pooled[j % channels] : &statistics->features[j];
            const ae_scale_method own = column->role == AE_CATEGORY ? AE_SCALE_NONE : method;
            const double spread = own == AE_SCALE_BYTES      ? 255
                                  : own == AE_SCALE_MINMAX   ? feature->highest - feature->lowest
                                  : own == AE_SCALE_STANDARD ? feature->deviation
                                                             : 1;
            scaling.offset[j] = own == AE_SCALE_MINMAX     ? feature->lowest
                                : own == AE_SCALE_STANDARD ? feature->mean
                                                           : 0;
            scaling.scale[j] = isnormal(spread) ? 1 / spread : 1;
            scaling.mean[j] = statistics->features[j].mean;
        }
    return method;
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
            const double offset = isnan(scaling.offset[j]) ? INFINITY : scaling.offset[j];
            const double low = (statistics->features[j].lowest - offset) * scaling.scale[j],
                         high = (statistics->features[j].highest - offset) * scaling.scale[j];
            range.lowest = fmin(range.lowest, low);
            range.highest = fmax(range.highest, high);
            range.column = fmax(-low, high - 1) > furthest ? i : range.column;
            furthest = fmax(furthest, fmax(-low, high - 1));
        }
    }
    return range;
}

bool ae_range_within_unit(ae_scaled_range range) {
    return range.lowest >= 0 && range.highest <= 1 + 1e-9;
}
