#include "run/score_basis.h"

#include <string.h>

#include "analysis/anomaly.h"
#include "analysis/filling.h"
#include "base/memory.h"
#include "base/notify.h"
#include "data/knots.h"
#include "store/masked.h"

/* Goes through the different rows that have a fold, and returns their count. Unless `basis` is NULL, it
 * stores them. */
static size_t list_seen(const ae_folds *folds, const ae_score_basis *basis) {
    const ae_marked_row *marked = folds->marked.bytes;
    const size_t rows = folds->view->data->rows;
    size_t count = 0;
    for (size_t first = 0; first < rows; first = ae_end_of_copies(marked, rows, first)) {
        if (marked[first].is_common)
            continue;
        if (basis) {
            basis->fingerprints[count] = (uint32_t)(marked[first].fingerprint >> 32);
            basis->folds[count] = ae_fold_of(folds, marked[first].row);
        }
        count++;
    }
    return count;
}

static bool keep_neighbours(const ae_model *model, const ae_folds *folds, ae_compute *compute,
                            ae_error *error) {
    const ae_score_basis *basis = &model->basis;
    const size_t width = model->masked.width, features = model->schema.features;
    ae_filler filler = {&model->masked, folds->view, .scaling = folds->scaling};
    bool ok = ae_filler_open(&filler, compute, &model->tensors, basis->neighbour_count, error);
    for (size_t first = 0; ok && first < basis->neighbour_count; first += filler.batch) {
        const size_t count = ae_min(filler.batch, basis->neighbour_count - first);
        float *kept = basis->neighbours + first * width;
        for (size_t i = 0; i < count; i++) {
            const size_t row = ae_spread_row(first + i, folds->view->data->rows);
            basis->neighbour_folds[first + i] = ae_fold_of(folds, row);
            memcpy(kept + i * width, ae_filler_stage(&filler, i, row), width * sizeof *kept);
        }
        ok = ae_filler_expect(&filler, count, error);
        for (size_t j = 0; ok && j < count * width; j++)
            kept[j] = isnan(kept[j]) ? (float)ae_scale_value(folds->scaling, j % features, filler.fillings[j])
                                     : kept[j];
    }
    ae_filler_close(&filler);
    return ok;
}

/* The rows that get an honest score, fold by fold, so that a batch mostly needs one member alone. */
typedef struct {
    const ae_folds *folds;
    ae_host_buffer numbers;
    size_t count;
    ae_host_buffer terms, values; /* [count, terms], and room for a float for each row */
    ae_scorer scorer;
} held_out_rows;

/* A lone member's tenth stands for the other folds, so it takes a tenth of the common rows too. */
static bool list_held_out(held_out_rows *held, ae_error *error) {
    const ae_folds *folds = held->folds;
    const ae_marked_row *marked = folds->marked.bytes;
    const size_t rows = folds->view->data->rows, budget = folds->view->data->budget,
                 members = folds->shape->members;
    if (!ae_host_buffer_create(&held->numbers, rows * sizeof(uint32_t), budget, error))
        return false;
    for (size_t fold = 0; fold <= members; fold++)
        for (size_t i = 0, common = 0; i < rows; i++)
            if (fold < members ? ae_fold_of(folds, marked[i].row) == fold
                               : marked[i].is_common && common++ % ae_masked_folds(folds->shape) < members)
                ((uint32_t *)held->numbers.bytes)[held->count++] = marked[i].row;
    if (!held->count)
        return ae_fail(error, AE_BAD_INPUT,
                       "%s has too few rows for a masked network to hold any out; raise masked.members",
                       folds->view->data->path);
    return ae_host_buffer_create(&held->terms, held->count * AE_SCORE_TERMS * sizeof(float), budget, error) &&
           ae_host_buffer_create(&held->values, held->count * sizeof(float), budget, error);
}

static void stage(held_out_rows *held, size_t place, size_t index) {
    const uint32_t row = ((const uint32_t *)held->numbers.bytes)[index];
    ae_scorer_stage(&held->scorer, place, held->folds->view, row);
    held->scorer.folds[place] = ae_fold_of(held->folds, row);
}

/* The median over one batch of rows. It matters only for rows with gaps, and for the order of causes. */
static bool find_usual_surprises(held_out_rows *held, const ae_model *model, ae_error *error) {
    ae_scorer *scorer = &held->scorer;
    float *values = held->values.bytes;
    double quantiles[AE_QUANTILE_STEPS + 1];
    for (size_t place = 0; place < scorer->batch; place++)
        stage(held, place, ae_spread_row(place, held->count));
    if (!ae_scorer_run(scorer, scorer->batch, error))
        return false;
    for (size_t column = 0; column < model->schema.count; column++) {
        for (size_t place = 0; place < scorer->batch; place++)
            values[place] = (float)ae_scorer_parts(scorer, place, AE_SURPRISE)[column];
        if (ae_find_quantiles(values, scorer->batch, quantiles))
            model->basis.usual_surprises[column] =
                quantiles[AE_QUANTILE_STEPS / 2] / (double)ae_window(&model->schema);
    }
    return true;
}

static bool measure_terms(held_out_rows *held, ae_error *error) {
    ae_scorer *scorer = &held->scorer;
    float *terms = held->terms.bytes;
    for (size_t first = 0; first < held->count; first += scorer->batch) {
        const size_t count = ae_min(scorer->batch, held->count - first);
        for (size_t place = 0; place < count; place++)
            stage(held, place, first + place);
        if (!ae_scorer_run(scorer, count, error))
            return false;
        for (size_t i = 0; i < count * AE_SCORE_TERMS; i++)
            *terms++ = (float)ae_scorer_term(scorer, i / AE_SCORE_TERMS, (ae_score_term)(i % AE_SCORE_TERMS));
    }
    return true;
}

/* In a table of few different rows a term may not vary at all, so each spread has a floor. In a window, a
 * cell is so easily told from those beside it that its surprise says less than the distances do, and it gets
 * a quarter of the weight. */
static void scale_terms(const held_out_rows *held, const ae_score_basis *basis) {
    static const double FLOORS[AE_SCORE_TERMS] = {
        [AE_SURPRISE] = 0.1, [AE_NEAR_DISTANCE] = 0.02, [AE_FAR_DISTANCE] = 0.02};
    float *values = held->values.bytes;
    for (ae_score_term term = 0; term < AE_SCORE_TERMS; term++) {
        double quantiles[AE_QUANTILE_STEPS + 1] = {0};
        for (size_t i = 0; i < held->count; i++)
            values[i] = ((const float *)held->terms.bytes)[i * AE_SCORE_TERMS + term];
        ae_find_quantiles(values, held->count, quantiles);
        basis->centres[term] = quantiles[AE_QUANTILE_STEPS / 2];
        basis->spreads[term] =
            fmax(quantiles[9 * AE_QUANTILE_STEPS / 10] - basis->centres[term], FLOORS[term]);
    }
    basis->spreads[AE_SURPRISE] *= ae_window(held->folds->view->schema) > 1 ? 4 : 1;
}

static bool calibrate(ae_model *model, const ae_folds *folds, ae_compute *compute, ae_error *error) {
    held_out_rows held = {
        folds, .scorer = {&model->masked, &model->basis, &model->schema, .scaling = folds->scaling}};
    bool ok = list_held_out(&held, error) &&
              ae_scorer_open(&held.scorer, compute, &model->tensors, held.count, error) &&
              find_usual_surprises(&held, model, error) && measure_terms(&held, error);
    if (ok) {
        float *scores = held.values.bytes;
        scale_terms(&held, &model->basis);
        for (size_t i = 0; i < held.count; i++)
            scores[i] =
                (float)ae_combine_terms(&model->basis, (const float *)held.terms.bytes + i * AE_SCORE_TERMS);
        ok = ae_calibration_set_scores(&model->calibration, scores, held.count, error);
    }
    ae_scorer_close(&held.scorer);
    ae_host_buffer_release(&held.numbers);
    ae_host_buffer_release(&held.terms);
    ae_host_buffer_release(&held.values);
    return ok;
}

/* A small network cannot learn very many rows by heart, so past that count none needs to be recognised. */
bool ae_fit_scores(ae_model *model, const ae_folds *folds, ae_compute *compute, ae_error *error) {
    enum { MOST_SEEN = 1 << 18, MOST_KEPT_VALUES = 1 << 21 };
    const size_t seen = list_seen(folds, NULL);
    ae_score_basis *basis = &model->basis;
    basis->neighbour_count =
        ae_min(ae_min(folds->view->data->rows, AE_MAX_KEPT_ROWS), MOST_KEPT_VALUES / model->masked.width);
    basis->seen_count = seen <= MOST_SEEN ? seen : 0;
    if (!ae_score_basis_add(basis, &model->schema, &model->tensors, error))
        return false;
    if (basis->seen_count)
        list_seen(folds, basis);
    return keep_neighbours(model, folds, compute, error) && calibrate(model, folds, compute, error);
}

bool ae_note_few_rows(size_t rows, double quantile, const ae_listener *listener, ae_error *error) {
    const double needed = ceil(quantile / (1 - quantile) - 1e-9);
    return !rows || quantile == 1 || (double)rows >= needed ||
           ae_say(listener, error,
                  "note: the threshold comes from %zu %s, and the quantile %g needs %.0f. Expect about "
                  "%.2g%% of ordinary rows to be flagged, or give more rows to `aetrain calibrate`.",
                  rows, rows == 1 ? "row" : "rows", quantile, needed, 100.0 / (double)(rows + 1));
}
