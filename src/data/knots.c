#include "data/knots.h"

#include "base/memory.h"

static size_t common_divisor(size_t a, size_t b) {
    while (b) {
        const size_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* Steps of the golden ratio fall in line with no period. */
size_t ae_spread_row(size_t place, size_t rows) {
    size_t step = (size_t)(0.6180339887 * (double)rows);
    while (common_divisor(step, rows) != 1)
        step++;
    return place * step % rows;
}

static int ascending(const void *a, const void *b) {
    const float first = *(const float *)a, second = *(const float *)b;
    return (first > second) - (first < second);
}

/* Knots that went by quantiles alone would crowd on a frequent value, and leave a long tail bare. So they are
 * evenly spaced in a blend of the rank, the rank among different values, and the value itself. */
static void place_knots(const float *sorted, size_t known, size_t count, float *knots) {
    size_t distinct = 1, placed = 1;
    for (size_t i = 1; i < known; i++)
        distinct += sorted[i] != sorted[i - 1];
    knots[0] = sorted[0];
    for (size_t i = 1, seen = 0; i < known && placed + 1 < count; i++) {
        if (sorted[i] == sorted[i - 1])
            continue;
        const double blend = ((double)i / (double)known + (double)++seen / (double)distinct +
                              ((double)sorted[i] - sorted[0]) / ((double)sorted[known - 1] - sorted[0])) /
                             3;
        if (distinct <= count || blend * (double)(count - 1) >= (double)placed)
            knots[placed++] = sorted[i];
    }
    while (placed < count)
        knots[placed++] = sorted[known - 1];
}

bool ae_choose_knots(const ae_view *view, ae_scaling scaling, size_t count, float *knots, ae_error *error) {
    enum { MOST_ROWS = 20000, MOST_VALUES = 1 << 21 };
    const size_t features = view->schema->features,
                 rows = ae_min(ae_min(view->data->rows, MOST_ROWS), ae_divide_up(MOST_VALUES, features));
    double *row = ae_alloc(features, sizeof *row, error);
    size_t *known = row ? ae_alloc(features, sizeof *known, error) : NULL;
    float *values = known ? ae_alloc(features * rows, sizeof *values, error) : NULL;
    for (size_t i = 0; values && i < rows; i++) {
        ae_subset_row(ae_subset_all(view), ae_spread_row(i, view->data->rows), row);
        for (size_t j = 0; j < features; j++)
            if (!isnan(row[j]))
                values[j * rows + known[j]++] = (float)ae_scale_value(scaling, j, row[j]);
    }
    for (size_t j = 0; values && j < features; j++) {
        qsort(values + j * rows, known[j], sizeof *values, ascending);
        place_knots(values + j * rows, ae_max(known[j], 1), count, knots + j * count);
    }
    const bool ok = values != NULL;
    free(values);
    free(known);
    free(row);
    return ok;
}
