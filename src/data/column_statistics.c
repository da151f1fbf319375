#include "data/column_statistics.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"

/* Sums of the distance from a feature's first value, so that a mean far from zero costs no precision. */
typedef struct {
    double origin, sum, squares, lowest, highest;
    size_t known;
} running_sums;

enum { BYTE_ROWS = 256, BYTE_COLUMNS = 64, FEWEST_FOR_TWO_VALUES = 10 };

static void add_value(running_sums *own, double value) {
    own->sum += value - own->origin;
    own->squares += (value - own->origin) * (value - own->origin);
    own->lowest = value < own->lowest ? value : own->lowest;
    own->highest = value > own->highest ? value : own->highest;
}

static bool is_byte(double value) {
    return value >= 0 && value <= 255 && value == (int)value;
}

/* Returns whether all are finite. */
static bool add_row(running_sums *sums, const double *row, size_t features, bool *whole) {
    bool finite = true, bytes = *whole;
    for (size_t j = 0; j < features; j++) {
        running_sums *own = &sums[j];
        const double value = row[j];
        if (!isfinite(value)) {
            finite = false;
            continue;
        }
        if (!own->known++)
            own->origin = own->lowest = own->highest = value;
        add_value(own, value);
        bytes = bytes && is_byte(value);
    }
    *whole = bytes;
    return finite;
}

/* The same sums for plain bytes, many times faster. Whole numbers add exactly, so the results are the same.
 */
static void add_byte_rows(running_sums *sums, ae_subset rows, size_t first, size_t end, size_t column) {
    const ae_values *values = &rows.view->values;
    const size_t width = ae_min(values->columns - column, BYTE_COLUMNS);
    uint32_t totals[BYTE_COLUMNS] = {0}, squares[BYTE_COLUMNS] = {0};
    unsigned char bytes[BYTE_COLUMNS] = {0}, lowest[BYTE_COLUMNS], highest[BYTE_COLUMNS] = {0};
    memset(lowest, UCHAR_MAX, sizeof lowest);
    for (size_t i = first; i < end; i++) {
        const char *from = values->bytes + ae_subset_number(rows, i) * values->columns + column;
        /* A copy of a constant size is a few vector moves, and any other is slow to start. */
        if (width == BYTE_COLUMNS)
            memcpy(bytes, from, BYTE_COLUMNS);
        for (size_t j = 0; width < BYTE_COLUMNS && j < width; j++)
            bytes[j] = (unsigned char)from[j];
        for (size_t j = 0; j < BYTE_COLUMNS; j++) {
            totals[j] += bytes[j];
            squares[j] += (uint16_t)(bytes[j] * bytes[j]);
            lowest[j] = bytes[j] < lowest[j] ? bytes[j] : lowest[j];
            highest[j] = bytes[j] > highest[j] ? bytes[j] : highest[j];
        }
        for (size_t j = 0; i == 0 && j < width; j++)
            sums[column + j].origin = sums[column + j].lowest = sums[column + j].highest = bytes[j];
    }
    const double count = (double)(end - first);
    for (size_t j = 0; j < width; j++) {
        running_sums *own = &sums[column + j];
        own->known += end - first;
        own->sum += totals[j] - count * own->origin;
        own->squares += squares[j] + own->origin * (count * own->origin - 2.0 * totals[j]);
        own->lowest = fmin(own->lowest, lowest[j]);
        own->highest = fmax(own->highest, highest[j]);
    }
}

/* The same sums from the values that are stored. A feature's zeros are then added all at once. */
static void add_sparse_rows(running_sums *sums, ae_subset rows, bool *whole) {
    for (size_t i = 0; i < rows.count; i++) {
        const ae_sparse_row row = ae_view_sparse_row(rows.view, ae_subset_number(rows, i));
        for (size_t k = 0; k < row.count; k++) {
            running_sums *own = &sums[row.columns[k]];
            if (i == 0)
                own->origin = own->lowest = own->highest = row.values[k];
            own->known++;
            add_value(own, row.values[k]);
            *whole = *whole && is_byte(row.values[k]);
        }
    }
    for (running_sums *own = sums; own < sums + rows.view->schema->features; own++) {
        const double zeros = (double)(rows.count - own->known);
        own->sum -= zeros * own->origin;
        own->squares += zeros * own->origin * own->origin;
        own->lowest = zeros > 0 ? fmin(own->lowest, 0) : own->lowest;
        own->highest = zeros > 0 ? fmax(own->highest, 0) : own->highest;
        own->known = rows.count;
    }
}

static bool note_missing(ae_column_statistics *statistics, ae_subset rows, size_t index, const double *row,
                         uint32_t unseen, ae_error *error) {
    const ae_view *view = rows.view;
    ae_missing_counts missing = {0, unseen};
    for (size_t i = 0; i < view->schema->count; i++) {
        const ae_column *column = &view->schema->columns[i];
        const double value = ae_column_features(column) ? row[column->first_feature] : 0;
        if (isinf(value))
            return ae_fail(error, AE_BAD_INPUT,
                           "%s: row %zu, column %zu (both from 0) is infinite; give a number, or NaN "
                           "for a gap",
                           view->data->path, ae_subset_number(rows, index), view->sources[i]);
        missing.gaps += isnan(value) != 0;
    }
    if (!statistics->missing.bytes &&
        !ae_host_buffer_create(&statistics->missing, rows.count * sizeof missing, view->data->budget, error))
        return false;
    ((ae_missing_counts *)statistics->missing.bytes)[index] = missing;
    statistics->gaps += missing.gaps;
    statistics->unseen += unseen;
    statistics->empty_rows += missing.gaps == view->schema->cells;
    return true;
}

static ae_feature_summary summarise(const running_sums *sums) {
    const double count = (double)ae_max(sums->known, 1), shift = sums->sum / count;
    return (ae_feature_summary){sums->known, sums->lowest, sums->highest, sums->origin + shift,
                                sqrt(fmax(sums->squares / count - shift * shift, 0))};
}

bool ae_column_statistics_gather(ae_column_statistics *statistics, ae_subset rows, ae_error *error) {
    const size_t features = rows.view->schema->features;
    *statistics = (ae_column_statistics){.whole = true};
    running_sums *sums = ae_alloc(features, sizeof *sums, error);
    double *row = sums ? ae_alloc(features, sizeof *row, error) : NULL;
    bool ok = row && (statistics->features = ae_alloc(features, sizeof *statistics->features, error));
    const bool bytes = ae_view_is_bytes(rows.view), sparse = ae_view_is_sparse(rows.view);
    if (ok && sparse)
        add_sparse_rows(sums, rows, &statistics->whole);
    for (size_t i = 0; ok && bytes && i < rows.count; i += BYTE_ROWS)
        for (size_t j = 0; j < features; j += BYTE_COLUMNS)
            add_byte_rows(sums, rows, i, ae_min(i + BYTE_ROWS, rows.count), j);
    for (size_t i = 0; ok && !bytes && !sparse && i < rows.count; i++) {
        const uint32_t unseen = ae_subset_row(rows, i, row);
        if (!add_row(sums, row, features, &statistics->whole) || unseen)
            ok = note_missing(statistics, rows, i, row, unseen, error);
    }
    for (size_t j = 0; ok && j < features; j++)
        statistics->features[j] = summarise(&sums[j]);
    free(sums);
    free(row);
    return ok && (statistics->empty_rows < rows.count ||
                  ae_fail(error, AE_BAD_INPUT, "every cell of %zu rows of %s is empty", rows.count,
                          rows.view->data->path));
}

void ae_column_statistics_clear(ae_column_statistics *statistics) {
    free(statistics->features);
    ae_host_buffer_release(&statistics->missing);
    *statistics = (ae_column_statistics){0};
}

/* What a feature has had: fractions, and values between its lowest and its highest. */
typedef struct {
    bool fractions, between;
    size_t stored; /* in sparse rows */
} sightings;

static void sight(sightings *seen, const ae_feature_summary *feature, double value) {
    seen->fractions = seen->fractions || value > floor(value);
    seen->between |= value > feature->lowest && value < feature->highest;
}

static void sight_sparse_rows(sightings *seen, const ae_feature_summary *features, ae_subset rows) {
    for (size_t i = 0; i < rows.count; i++) {
        const ae_sparse_row row = ae_view_sparse_row(rows.view, ae_subset_number(rows, i));
        for (size_t k = 0; k < row.count; k++) {
            sight(&seen[row.columns[k]], &features[row.columns[k]], row.values[k]);
            seen[row.columns[k]].stored++;
        }
    }
    for (size_t j = 0; j < rows.view->schema->features; j++)
        if (seen[j].stored < rows.count)
            sight(&seen[j], &features[j], 0);
}

bool ae_measure_kinds(ae_schema *schema, ae_subset rows, const ae_column_statistics *statistics,
                      ae_error *error) {
    sightings *seen = ae_alloc(schema->features, sizeof *seen, error);
    double *row = seen ? ae_alloc(schema->features, sizeof *row, error) : NULL;
    const ae_feature_summary *features = statistics->features;
    const bool sparse = ae_view_is_sparse(rows.view);
    if (row && sparse)
        sight_sparse_rows(seen, features, rows);
    for (size_t i = 0; row && !sparse && i < rows.count; i++) {
        ae_subset_row(rows, i, row);
        for (size_t j = 0; j < schema->features; j++)
            sight(&seen[j], &features[j], row[j]);
    }
    for (ae_column *column = schema->columns; row && column < schema->columns + schema->count; column++) {
        const size_t j = column->first_feature;
        if (column->role != AE_NUMBER || !features[j].known)
            continue;
        column->lowest = features[j].lowest;
        column->highest = features[j].highest;
        /* In a few rows any column may have two values, and two that differ by rounding are one. */
        const bool two = !seen[j].between && features[j].known >= FEWEST_FOR_TWO_VALUES &&
                         column->highest - column->lowest > 1e-6 * fabs(column->highest);
        column->kind = two ? AE_TWO_VALUES : seen[j].fractions ? AE_FRACTIONS : AE_WHOLE_NUMBERS;
    }
    const bool ok = row != NULL;
    free(row);
    free(seen);
    return ok;
}
