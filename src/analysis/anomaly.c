#include "analysis/anomaly.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "data/copies.h"

bool ae_scorer_open(ae_scorer *scorer, ae_compute *compute, const ae_bundle *tensors, size_t rows,
                    ae_error *error) {
    const ae_masked_shape *shape = scorer->shape;
    const ae_score_basis *basis = scorer->basis;
    const size_t passes = ae_masked_passes(shape), columns = scorer->schema->count,
                 batch = scorer->batch = ae_masked_batch(shape, rows, passes);
    scorer->neighbours = (ae_neighbours){basis->neighbour_count, shape->width, basis->neighbours,
                                         .folds = basis->neighbour_folds};
    return (scorer->folds = ae_alloc(batch, sizeof *scorer->folds, error)) &&
           (scorer->inputs = ae_alloc(batch * shape->width, sizeof *scorer->inputs, error)) &&
           (scorer->unseen = ae_alloc(batch * columns, sizeof *scorer->unseen, error)) &&
           (scorer->parts = ae_alloc(batch * AE_SCORE_TERMS * columns, sizeof *scorer->parts, error)) &&
           (scorer->steps =
                ae_alloc(batch * AE_SCORE_TERMS * ae_window(scorer->schema), sizeof *scorer->steps, error)) &&
           (scorer->scratch = ae_alloc(scorer->schema->features, sizeof *scorer->scratch, error)) &&
           ae_masked_pass_open(&scorer->pass, compute, shape, tensors, batch * passes, error) &&
           ae_neighbours_open(&scorer->neighbours, compute, batch, error);
}

void ae_scorer_close(ae_scorer *scorer) {
    ae_masked_pass_close(&scorer->pass);
    ae_neighbours_close(&scorer->neighbours);
    free(scorer->folds);
    free(scorer->inputs);
    free(scorer->unseen);
    free(scorer->parts);
    free(scorer->steps);
    free(scorer->scratch);
}

static int ascending(const void *a, const void *b) {
    const uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

void ae_scorer_stage(ae_scorer *scorer, size_t place, const ae_view *view, size_t row) {
    const ae_score_basis *basis = scorer->basis;
    float *input = scorer->inputs + place * scorer->shape->width;
    bool *unseen = scorer->unseen + place * scorer->schema->count;
    memset(unseen, 0, scorer->schema->count * sizeof *unseen);
    if (ae_view_read_input(view, scorer->scaling, row, scorer->scratch, input))
        ae_masked_hide_unseen(scorer->shape, input, unseen);
    const uint32_t fingerprint = (uint32_t)(ae_fingerprint(input, scorer->shape->width) >> 32),
                   *seen = basis->seen_count ? bsearch(&fingerprint, basis->fingerprints, basis->seen_count,
                                                       sizeof fingerprint, ascending)
                                             : NULL;
    scorer->folds[place] = seen ? basis->folds[seen - basis->fingerprints] : AE_NO_FOLD;
}

/* ---- The terms ---- */

static double *parts_of(const ae_scorer *scorer, size_t place, ae_score_term term) {
    return scorer->parts + (place * AE_SCORE_TERMS + term) * scorer->schema->count;
}

static double *steps_of(const ae_scorer *scorer, size_t place, ae_score_term term) {
    return scorer->steps + (place * AE_SCORE_TERMS + term) * ae_window(scorer->schema);
}

static void add_part(double *part, double value) {
    *part = isnan(*part) ? value : *part + value;
}

static size_t judge_of(const ae_scorer *scorer, size_t place) {
    return scorer->folds[place] < scorer->shape->members ? scorer->folds[place] : AE_ALL_MEMBERS;
}

/* The networks' rows are each input once for each pass, with that pass's cells hidden. */
static void hide_cells(const ae_scorer *scorer, size_t place) {
    const ae_masked_shape *shape = scorer->shape;
    const size_t passes = ae_masked_passes(shape);
    for (size_t pass = 0; pass < passes; pass++) {
        float *row = scorer->pass.rows + (place * passes + pass) * shape->width;
        memcpy(row, scorer->inputs + place * shape->width, shape->width * sizeof *row);
        for (size_t i = pass; i < shape->cell_count; i += passes)
            for (size_t j = 0; j < shape->cells[i].width; j++)
                row[shape->cells[i].feature + j] = NAN;
    }
}

/* The negative log-likelihood, but for a constant. */
static double surprise_of(const ae_masked_pass *pass, size_t member, size_t row, const ae_masked_cell *cell,
                          const float *value) {
    if (!cell->is_category) {
        const ae_gaussian expected = ae_masked_number(pass, member, row, cell);
        const double miss = (*value - expected.mean) / expected.deviation;
        return miss * miss / 2 + logf((float)expected.deviation);
    }
    const ae_softmax expected = ae_masked_category(pass, member, row, cell);
    double surprise = expected.total;
    for (size_t j = 0; j < cell->width; j++)
        surprise -= value[j] * expected.logits[j];
    return surprise;
}

/* Each cell counts by how far it is from its column's usual surprise, so that a gap counts as a usual cell.
 */
static void measure_surprises(const ae_scorer *scorer, size_t place) {
    const ae_masked_shape *shape = scorer->shape;
    const size_t passes = ae_masked_passes(shape), judge = judge_of(scorer, place),
                 first = judge == AE_ALL_MEMBERS ? 0 : judge,
                 count = judge == AE_ALL_MEMBERS ? shape->members : 1;
    for (size_t i = 0; i < shape->cell_count; i++) {
        const ae_masked_cell *cell = &shape->cells[i];
        const float *value = scorer->inputs + place * shape->width + cell->feature;
        if (isnan(*value))
            continue;
        double sum = 0;
        for (size_t member = first; member < first + count; member++)
            sum += surprise_of(&scorer->pass, member, place * passes + i % passes, cell, value);
        const double surprise = sum / (double)count - scorer->basis->usual_surprises[cell->column];
        add_part(parts_of(scorer, place, AE_SURPRISE) + cell->column, surprise);
        steps_of(scorer, place, AE_SURPRISE)[i / scorer->schema->cells] += surprise;
    }
}

/* The distance is stretched to make up for gaps, and shared among the columns as its square is. */
static void measure_distance(const ae_scorer *scorer, size_t place, ae_score_term term, size_t candidates,
                             size_t rank) {
    const ae_masked_shape *shape = scorer->shape;
    const float *input = scorer->inputs + place * shape->width,
                *found = ae_neighbour(&scorer->neighbours, place, scorer->folds[place], candidates, rank),
                *neighbour = found ? found : input;
    double *parts = parts_of(scorer, place, term), *steps = steps_of(scorer, place, term), total = 0;
    size_t known = 0;
    for (const ae_masked_cell *cell = shape->cells; cell < shape->cells + shape->cell_count; cell++) {
        if (isnan(input[cell->feature]))
            continue;
        double square = 0;
        for (size_t j = cell->feature; j < cell->feature + cell->width; j++)
            square += ((double)input[j] - neighbour[j]) * ((double)input[j] - neighbour[j]);
        add_part(parts + cell->column, square);
        steps[cell->feature / scorer->schema->features] += square;
        total += square;
        known++;
    }
    const double factor = total > 0 ? sqrt((double)shape->cell_count / (double)known / total) : 0;
    for (size_t i = 0; i < scorer->schema->count; i++)
        parts[i] *= factor;
    for (size_t step = 0; step < ae_window(scorer->schema); step++)
        steps[step] *= factor;
}

bool ae_scorer_run(ae_scorer *scorer, size_t count, ae_error *error) {
    const size_t kept = scorer->neighbours.count, far_candidates = ae_min(kept, AE_FAR_CANDIDATES);
    size_t judge = judge_of(scorer, 0);
    for (size_t place = 0; place < count; place++) {
        judge = judge_of(scorer, place) == judge ? judge : AE_ALL_MEMBERS;
        hide_cells(scorer, place);
    }
    if (!ae_masked_pass_run(&scorer->pass, judge, count * ae_masked_passes(scorer->shape), error) ||
        !ae_neighbours_measure(&scorer->neighbours, scorer->inputs, count, error))
        return false;
    for (size_t i = 0; i < count * AE_SCORE_TERMS * scorer->schema->count; i++)
        scorer->parts[i] = NAN;
    memset(scorer->steps, 0, count * AE_SCORE_TERMS * ae_window(scorer->schema) * sizeof *scorer->steps);
    for (size_t place = 0; place < count; place++) {
        measure_surprises(scorer, place);
        measure_distance(scorer, place, AE_NEAR_DISTANCE, kept, AE_NEAR_RANK);
        measure_distance(scorer, place, AE_FAR_DISTANCE, far_candidates, ae_far_rank(far_candidates));
    }
    return true;
}

const double *ae_scorer_parts(const ae_scorer *scorer, size_t place, ae_score_term term) {
    return parts_of(scorer, place, term);
}

double ae_scorer_term(const ae_scorer *scorer, size_t place, ae_score_term term) {
    const double *parts = parts_of(scorer, place, term);
    double sum = NAN;
    for (size_t i = 0; i < scorer->schema->count; i++)
        if (!isnan(parts[i]))
            add_part(&sum, parts[i]);
    return sum;
}

/* ---- The score ---- */

double ae_combine_terms(const ae_score_basis *basis, const float terms[AE_SCORE_TERMS]) {
    double sum = 0;
    for (ae_score_term term = 0; term < AE_SCORE_TERMS; term++)
        sum += (terms[term] - basis->centres[term]) / basis->spreads[term];
    return sum / AE_SCORE_TERMS;
}

static void find_causes(const ae_scorer *scorer, size_t place, double unseen_score, float *causes) {
    const size_t columns = scorer->schema->count;
    double total = 0;
    for (size_t i = 0; i < columns; i++) {
        double part = 0;
        for (ae_score_term term = 0; term < AE_SCORE_TERMS; term++)
            part += parts_of(scorer, place, term)[i] / scorer->basis->spreads[term] / AE_SCORE_TERMS;
        causes[i] = part < 0 ? 0 : (float)part;
        total += isnan(part) ? 0 : causes[i];
    }
    for (size_t i = 0; i < columns; i++)
        if (scorer->unseen[place * columns + i])
            causes[i] = (float)(2 * total + fmax(unseen_score, 1));
}

double ae_scorer_score(const ae_scorer *scorer, size_t place, double unseen_score, float *causes) {
    float terms[AE_SCORE_TERMS];
    for (ae_score_term term = 0; term < AE_SCORE_TERMS; term++)
        terms[term] = (float)ae_scorer_term(scorer, place, term);
    if (causes)
        find_causes(scorer, place, unseen_score, causes);
    const double score = ae_combine_terms(scorer->basis, terms);
    const bool has_unseen =
        memchr(scorer->unseen + place * scorer->schema->count, true, scorer->schema->count);
    return has_unseen && !isnan(unseen_score) ? unseen_score + fmax(score, 0) : score;
}

size_t ae_scorer_worst_step(const ae_scorer *scorer, size_t place) {
    size_t worst = 0;
    double most = -INFINITY;
    for (size_t step = 0; step < ae_window(scorer->schema); step++) {
        double part = 0;
        for (ae_score_term term = 0; term < AE_SCORE_TERMS; term++)
            part += steps_of(scorer, place, term)[step] / scorer->basis->spreads[term];
        worst = part > most ? step : worst;
        most = fmax(most, part);
    }
    return worst;
}
