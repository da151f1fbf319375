#include "data/survey.h"

#include <math.h>

#include "base/memory.h"

/* Sums of the distance from a feature's first value, so that a mean far from zero costs no precision. */
typedef struct {
    double origin, sum, squares, lowest, highest;
    size_t known;
} running_sums;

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
        own->sum += value - own->origin;
        own->squares += (value - own->origin) * (value - own->origin);
        own->lowest = value < own->lowest ? value : own->lowest;
        own->highest = value > own->highest ? value : own->highest;
        bytes = bytes && value >= 0 && value <= 255 && value == (int)value;
    }
    *whole = bytes;
    return finite;
}

static bool note_flaws(ae_survey *survey, ae_subset rows, size_t index, const double *row, uint32_t unseen,
                       ae_error *error) {
    const ae_view *view = rows.view;
    ae_flaws flaws = {0, unseen};
    for (size_t i = 0; i < view->schema->count; i++) {
        const ae_column *column = &view->schema->columns[i];
        const double value = ae_column_features(column) ? row[column->first_feature] : 0;
        if (isinf(value))
            return ae_fail(error, AE_BAD_INPUT,
                           "%s: row %zu, column %zu (both from 0) is infinite; give a number, or NaN "
                           "for a gap",
                           view->data->path, ae_subset_number(rows, index), view->sources[i]);
        flaws.gaps += isnan(value) != 0;
    }
    if (!survey->flaws.bytes &&
        !ae_slab_create(&survey->flaws, rows.count * sizeof flaws, view->data->budget, error))
        return false;
    ((ae_flaws *)survey->flaws.bytes)[index] = flaws;
    survey->gaps += flaws.gaps;
    survey->unseen += unseen;
    survey->empty_rows += flaws.gaps == view->schema->cells;
    return true;
}

static ae_feature_summary summarise(const running_sums *sums) {
    const double count = (double)ae_max(sums->known, 1), shift = sums->sum / count;
    return (ae_feature_summary){sums->known, sums->lowest, sums->highest, sums->origin + shift,
                                sqrt(fmax(sums->squares / count - shift * shift, 0))};
}

bool ae_survey_rows(ae_survey *survey, ae_subset rows, ae_error *error) {
    const size_t features = rows.view->schema->features;
    *survey = (ae_survey){.whole = true};
    running_sums *sums = ae_alloc(features, sizeof *sums, error);
    double *row = sums ? ae_alloc(features, sizeof *row, error) : NULL;
    bool ok = row && (survey->features = ae_alloc(features, sizeof *survey->features, error));
    for (size_t i = 0; ok && i < rows.count; i++) {
        const uint32_t unseen = ae_subset_row(rows, i, row);
        if (!add_row(sums, row, features, &survey->whole) || unseen)
            ok = note_flaws(survey, rows, i, row, unseen, error);
    }
    for (size_t j = 0; ok && j < features; j++)
        survey->features[j] = summarise(&sums[j]);
    free(sums);
    free(row);
    return ok && (survey->empty_rows < rows.count ||
                  ae_fail(error, AE_BAD_INPUT, "every cell of %zu rows of %s is empty", rows.count,
                          rows.view->data->path));
}

void ae_survey_clear(ae_survey *survey) {
    free(survey->features);
    ae_slab_release(&survey->flaws);
    *survey = (ae_survey){0};
}
