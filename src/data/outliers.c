#include "data/outliers.h"

#include <string.h>

#include "base/memory.h"
#include "base/notify.h"
#include "base/plural.h"
#include "spec/scaling.h"

/* Values in ascending order. */
typedef struct {
    double *values;
    size_t count;
} sample;

static int ascending(const void *a, const void *b) {
    const double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

/* These leave out that share of the values at one end, and at least one. There must be three or more. */
static size_t trimmed(sample all, double share) {
    return (size_t)ceil(share * (double)all.count);
}

static double low_end(sample all, double share) {
    return all.values[trimmed(all, share)];
}

static double high_end(sample all, double share) {
    return all.values[all.count - 1 - trimmed(all, share)];
}

static size_t count_distinct(sample all) {
    size_t count = all.count > 0;
    for (size_t i = 1; i < all.count; i++)
        count += all.values[i] != all.values[i - 1];
    return count;
}

/* A feature is heavy-tailed if its positive values reach much further above their median than below it, as a
 * log-normal's do from a spread of 0.85. The unit lies below nearly all of them. Beside zeros it lies closer,
 * which for counts gives log(1 + x). */
static double choose_log_unit(sample all) {
    enum { FEWEST = 20, FEWEST_DISTINCT = 10 };
    sample positive = all;
    for (; positive.count && *positive.values <= 0; positive.count--)
        positive.values++;
    if (positive.count < FEWEST || low_end(all, 0.01) < 0 || count_distinct(positive) < FEWEST_DISTINCT)
        return 0;
    const double low = low_end(positive, 0.05), median = positive.values[positive.count / 2],
                 high = high_end(positive, 0.05);
    if (high - median <= 4 * (median - low) || high <= 3 * median)
        return 0;
    return low_end(all, 0.01) == 0 ? low : low_end(positive, 0.01) / 10;
}

/* Takes out the commonest value if it makes up a tenth, as zeros often do, so that quantiles describe the
 * rest. Returns it, or NaN. */
static double remove_mode(sample *all) {
    size_t start = 0, longest = 0;
    for (size_t first = 0, end = 0; first < all->count; first = end) {
        while (end < all->count && all->values[end] == all->values[first])
            end++;
        if (end - first > longest) {
            start = first;
            longest = end - first;
        }
    }
    if (longest < 2 || 10 * longest < all->count)
        return NAN;
    const double mode = all->values[start];
    all->count -= longest;
    memmove(all->values + start, all->values + start + longest, (all->count - start) * sizeof *all->values);
    return mode;
}

/* For normal values the first fence lies 16 deviations out, and holds against 1% of outliers on each side.
 * The second lies 32 out, and holds against 10%. The third is for so few values that their quantiles say
 * little. */
static void set_fences(ae_tails *tails, sample all) {
    static const struct {
        double share, widths;
        size_t fewest;
    } FENCES[] = {{0.01, 3, 20}, {0.1, 12, 20}, {0.1, 100, 5}};
    for (size_t i = 0; i < all.count; i++)
        all.values[i] = ae_take_log(all.values[i], tails->log_unit);
    const double mode = remove_mode(&all);
    for (size_t i = 0; i < AE_COUNT(FENCES); i++) {
        if (all.count < FENCES[i].fewest)
            continue;
        const double low = fmin(low_end(all, FENCES[i].share), mode),
                     high = fmax(high_end(all, FENCES[i].share), mode),
                     margin = FENCES[i].widths * (high - low);
        if (margin > 0) {
            tails->lowest = fmax(tails->lowest, ae_undo_log(low - margin, tails->log_unit));
            tails->highest = fmin(tails->highest, ae_undo_log(high + margin, tails->log_unit));
        }
    }
}

static ae_tails fit_feature(sample all) {
    size_t known = 0;
    for (size_t i = 0; i < all.count; i++)
        if (isfinite(all.values[i]))
            all.values[known++] = all.values[i];
    all.count = known;
    qsort(all.values, all.count, sizeof *all.values, ascending);
    ae_tails tails = {-INFINITY, INFINITY, choose_log_unit(all), count_distinct(all) <= 3};
    set_fences(&tails, all);
    return tails;
}

/* One row from each stretch, at a place that varies, so that no period in the rows shows. */
static size_t sampled_row(size_t index, size_t count, size_t rows) {
    const size_t first = index * rows / count, end = (index + 1) * rows / count;
    return first + (index * 0x9E3779B97F4A7C15 >> 33) % (end - first);
}

ae_tails *ae_tails_fit(ae_subset rows, ae_error *error) {
    enum { MOST_VALUES = 1 << 21, FEWEST_ROWS = 64, MOST_ROWS = 20000 };
    const ae_schema *schema = rows.view->schema;
    const size_t count =
        ae_min(rows.count, ae_min(ae_max(MOST_VALUES / schema->cells, FEWEST_ROWS), MOST_ROWS));
    double *row = ae_alloc(schema->features, sizeof *row, error),
           *values = row ? ae_alloc(schema->cells * count, sizeof *values, error) : NULL;
    ae_tails *tails = values ? ae_alloc(schema->features, sizeof *tails, error) : NULL;
    for (size_t i = 0; tails && i < count; i++) {
        ae_subset_row(rows, sampled_row(i, count, rows.count), row);
        for (size_t j = 0, number = 0; j < schema->count; j++)
            if (schema->columns[j].role == AE_NUMBER)
                values[number++ * count + i] = row[schema->columns[j].first_feature];
    }
    for (size_t j = 0; tails && j < schema->features; j++)
        tails[j] = (ae_tails){.lowest = -INFINITY, .highest = INFINITY};
    for (size_t j = 0, number = 0; tails && j < schema->count; j++)
        if (schema->columns[j].role == AE_NUMBER)
            tails[schema->columns[j].first_feature] = fit_feature((sample){values + number++ * count, count});
    free(values);
    free(row);
    return tails;
}

bool ae_tails_take_logs(const ae_tails *tails, size_t features) {
    for (size_t j = 0; tails && j < features; j++)
        if (tails[j].log_unit > 0)
            return true;
    return false;
}

/* ---- Notes ---- */

typedef struct {
    size_t count, row; /* the row is that of the furthest */
    double value, distance;
} outliers;

/* A table's profile knows the lines of its extreme values. */
static ae_phrase place_of(const ae_view *view, size_t source, const outliers *found) {
    ae_phrase place;
    snprintf(place.text, sizeof place.text, ", row %zu (from 0)", found->row);
    if (view->data->kind != AE_DATA_TABLE)
        return place;
    const ae_number_profile *numbers =
        ae_column_numbers(&view->data->table.profile->columns[source], view->decimal);
    for (size_t i = 0; i < 2 * AE_EXTREMES; i++) {
        const ae_extreme *extreme = &(i % 2 ? numbers->lowest : numbers->highest)[i / 2];
        if (extreme->count && extreme->value == found->value)
            snprintf(place.text, sizeof place.text, ":%zu", extreme->line);
    }
    return place;
}

static bool tell(const ae_view *view, const outliers *of_features, const ae_listener *listener,
                 ae_error *error) {
    enum { MOST_NOTES = 10 };
    size_t columns = 0, untold = 0;
    for (size_t i = 0; i < view->schema->count; i++) {
        const ae_column *column = &view->schema->columns[i];
        const outliers *found = column->role == AE_NUMBER ? &of_features[column->first_feature] : NULL;
        if (!found || !found->count)
            continue;
        char others[64] = "";
        if (found->count > 1)
            snprintf(others, sizeof others, ", like %zu more there", found->count - 1);
        if (columns++ >= MOST_NOTES)
            untold += found->count;
        else if (!ae_say(
                     listener, error,
                     "note: %s%s: %.10g in %s is far from the other values%s. Training takes it for a gap.",
                     view->data->path, place_of(view, view->sources[i], found).text, found->value,
                     ae_describe_column(column->name, view->sources[i]).text, others))
            return false;
    }
    return !untold || ae_say(listener, error, "note: the same holds for %zu cell%s in %zu more column%s.",
                             AE_COUNTED(untold), AE_COUNTED(columns - MOST_NOTES));
}

bool ae_outliers_announce(const ae_view *view, const ae_listener *listener, ae_error *error) {
    if (!view->tails || !listener)
        return true;
    const size_t features = view->schema->features;
    ae_view whole = *view;
    whole.tails = NULL;
    outliers *found = ae_alloc(features, sizeof *found, error);
    double *row = found ? ae_alloc(features, sizeof *row, error) : NULL;
    for (size_t i = 0; row && i < view->data->rows; i++) {
        ae_subset_row(ae_subset_all(&whole), i, row);
        for (size_t j = 0; j < features; j++) {
            if (!ae_is_outlier(&view->tails[j], row[j]))
                continue;
            const double distance = fmax(view->tails[j].lowest - row[j], row[j] - view->tails[j].highest);
            if (distance > found[j].distance)
                found[j] = (outliers){found[j].count, i, row[j], distance};
            found[j].count++;
        }
    }
    const bool ok = row && tell(view, found, listener, error);
    free(row);
    free(found);
    return ok;
}
