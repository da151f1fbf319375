#include "infer/staged_rows.h"

#include <math.h>

#include "base/memory.h"

static size_t pitch_of(const ae_model *format) {
    return ae_round_up(ae_schema_width(&format->schema), AE_ROW_ALIGN);
}

bool ae_staged_rows_open(ae_staged_rows *staged, const ae_model *format, size_t most_rows, ae_error *error) {
    const size_t features = format->schema.features;
    ae_column_statistics *statistics = &staged->whole.statistics;
    staged->format = format;
    const bool ok =
        (staged->means = ae_alloc(ae_schema_width(&format->schema), sizeof *staged->means, error)) &&
        (staged->values = ae_alloc(most_rows * pitch_of(format), sizeof *staged->values, error)) &&
        (staged->missing = ae_alloc(most_rows, sizeof *staged->missing, error)) &&
        (staged->row = ae_alloc(features, sizeof *staged->row, error)) &&
        (statistics->features = ae_alloc(features, sizeof *statistics->features, error));
    for (size_t j = 0; ok && j < ae_schema_width(&format->schema); j++)
        staged->means[j] =
            (float)ae_scale_value(ae_model_scaling(format), j % features, format->mean[j % features]);
    return ok;
}

void ae_staged_rows_close(ae_staged_rows *staged) {
    free(staged->means);
    free(staged->values);
    free(staged->missing);
    free(staged->row);
    ae_scaled_data_close(&staged->whole);
    *staged = (ae_staged_rows){0};
}

void ae_staged_rows_begin(ae_staged_rows *staged, const ae_view *view) {
    ae_column_statistics *statistics = &staged->whole.statistics;
    *statistics = (ae_column_statistics){.features = statistics->features};
    staged->whole.subset = ae_subset_all(view);
    staged->lowest = INFINITY;
    staged->highest = -INFINITY;
}

/* Each lane has a range of its own, so that no comparison waits for the one before. Returns whether any value
 * is NaN. */
static bool widen_range(ae_staged_rows *staged, const float *values, size_t count) {
    enum { LANES = 8 };
    float lowest[LANES], highest[LANES];
    int unknown[LANES] = {0}, any = 0;
    for (size_t lane = 0; lane < LANES; lane++) {
        lowest[lane] = staged->lowest;
        highest[lane] = staged->highest;
    }
    size_t j = 0;
    for (; j + LANES <= count; j += LANES)
        for (size_t lane = 0; lane < LANES; lane++) {
            const float value = values[j + lane];
            lowest[lane] = value < lowest[lane] ? value : lowest[lane];
            highest[lane] = value > highest[lane] ? value : highest[lane];
            unknown[lane] |= isnan(value) != 0;
        }
    for (; j < count; j++) {
        lowest[0] = values[j] < lowest[0] ? values[j] : lowest[0];
        highest[0] = values[j] > highest[0] ? values[j] : highest[0];
        any |= isnan(values[j]) != 0;
    }
    for (size_t lane = 0; lane < LANES; lane++) {
        staged->lowest = lowest[lane] < staged->lowest ? lowest[lane] : staged->lowest;
        staged->highest = highest[lane] > staged->highest ? highest[lane] : staged->highest;
        any |= unknown[lane];
    }
    return any;
}

static uint32_t count_gaps(const ae_schema *schema, const float *row) {
    uint32_t gaps = 0;
    for (const ae_column *column = schema->columns; column < schema->columns + schema->count; column++)
        gaps += ae_column_features(column) && isnan(row[column->first_feature]);
    return gaps;
}

/* The notes count a row's own cells, and not those of the rest of its window. */
static void tally_row(ae_staged_rows *staged, size_t row, const float *values, ae_missing_counts missing) {
    const ae_schema *schema = &staged->format->schema;
    ae_column_statistics *statistics = &staged->whole.statistics;
    if (ae_window(schema) > 1 && (missing.gaps || missing.unseen))
        missing = (ae_missing_counts){count_gaps(schema, values + ae_place_in_window(schema, row)),
                                      ae_subset_row(staged->whole.subset, row, staged->row)};
    statistics->gaps += missing.gaps;
    statistics->unseen += missing.unseen;
    statistics->empty_rows += missing.gaps == schema->cells;
}

void ae_staged_rows_take(ae_staged_rows *staged, size_t first, size_t count) {
    const ae_model *format = staged->format;
    const size_t width = ae_schema_width(&format->schema);
    staged->gaps = 0;
    for (size_t i = 0; i < count; i++) {
        float *values = staged->values + i * pitch_of(format);
        ae_missing_counts missing = {.unseen = ae_view_read_input(staged->whole.subset.view,
                                                                  ae_model_scaling(format), first + i,
                                                                  staged->row, values)};
        const bool has_gaps = widen_range(staged, values, width);
        for (size_t j = 0; has_gaps && j < width; j += format->schema.features)
            missing.gaps += count_gaps(&format->schema, values + j);
        staged->missing[i] = missing;
        staged->gaps += missing.gaps;
        tally_row(staged, first + i, values, missing);
    }
}

/* Finds each feature's range, which only a message needs. */
static void measure_features(ae_staged_rows *staged) {
    const size_t features = staged->format->schema.features;
    ae_feature_summary *summaries = staged->whole.statistics.features;
    for (size_t j = 0; j < features; j++)
        summaries[j] = (ae_feature_summary){.lowest = INFINITY, .highest = -INFINITY};
    for (size_t i = 0; i < staged->whole.subset.count; i++) {
        ae_subset_row(staged->whole.subset, i, staged->row);
        for (size_t j = 0; j < features; j++) {
            const double value = staged->row[j];
            summaries[j].known += !isnan(value);
            summaries[j].lowest = value < summaries[j].lowest ? value : summaries[j].lowest;
            summaries[j].highest = value > summaries[j].highest ? value : summaries[j].highest;
        }
    }
}

/* The full statistics refuse infinite values, and rows that are all empty. */
static bool check_statistics(ae_subset rows, ae_error *error) {
    ae_column_statistics statistics;
    const bool ok = ae_column_statistics_gather(&statistics, rows, error);
    ae_column_statistics_clear(&statistics);
    return ok;
}

bool ae_staged_rows_check(ae_staged_rows *staged, const ae_listener *listener, ae_error *error) {
    const ae_column_statistics *statistics = &staged->whole.statistics;
    const ae_subset rows = staged->whole.subset;
    if (!statistics->gaps && !statistics->unseen &&
        ae_range_is_usual(staged->format, (ae_scaled_range){staged->lowest, staged->highest, 0}))
        return true;
    if (fmaxf(fabsf(staged->lowest), fabsf(staged->highest)) >= (float)AE_LARGEST_SCALED &&
        !check_statistics(rows, error))
        return false;
    measure_features(staged);
    return ae_check_rows(&staged->whole, staged->format, "", listener, error);
}
