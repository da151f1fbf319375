#include "analysis/filling.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"

bool ae_filler_open(ae_filler *filler, ae_compute *compute, const ae_bundle *tensors, size_t rows,
                    ae_error *error) {
    filler->batch = ae_masked_batch(filler->shape, rows, 1);
    return (filler->fillings =
                ae_alloc(filler->batch * filler->shape->width, sizeof *filler->fillings, error)) &&
           (filler->scratch = ae_alloc(filler->view->schema->features, sizeof *filler->scratch, error)) &&
           (filler->past = ae_alloc(filler->shape->width, sizeof *filler->past, error)) &&
           ae_masked_pass_open(&filler->pass, compute, filler->shape, tensors, filler->batch, error);
}

void ae_filler_close(ae_filler *filler) {
    ae_masked_pass_close(&filler->pass);
    free(filler->fillings);
    free(filler->scratch);
    free(filler->past);
}

size_t ae_centring_row(const ae_view *view, size_t row) {
    return ae_min(row + ae_window(view->schema) / 2, view->data->rows - 1);
}

const float *ae_filler_stage(ae_filler *filler, size_t place, size_t row) {
    float *input = filler->pass.rows + place * filler->shape->width;
    if (ae_view_read_input(filler->view, filler->scaling, row, filler->scratch, input))
        ae_masked_hide_unseen(filler->shape, input, NULL);
    return input;
}

static const ae_column *column_of(const ae_filler *filler, const ae_masked_cell *cell) {
    return &filler->view->schema->columns[cell->column];
}

static bool is_gap(const ae_filler *filler, size_t place, const ae_masked_cell *cell) {
    return isnan(filler->pass.rows[place * filler->shape->width + cell->feature]);
}

static bool has_gaps(const ae_filler *filler, size_t count) {
    for (size_t i = 0; i < count * filler->shape->width; i++)
        if (isnan(filler->pass.rows[i]))
            return true;
    return false;
}

/* ---- Expected values ---- */

/* A log has to be undone before the mean is taken. The points are the means of eight equally likely slices of
 * a standard Gaussian. */
static double expected_number(ae_scaling scaling, const ae_column *column, ae_gaussian scaled) {
    static const double POINTS[] = {-1.647, -0.895, -0.491, -0.158, 0.158, 0.491, 0.895, 1.647};
    const size_t feature = column->first_feature;
    if (!scaling.log_unit || scaling.log_unit[feature] == 0)
        return ae_unscale_value(scaling, feature, scaled.mean);
    const size_t count = AE_COUNT(POINTS);
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += ae_column_clamp(
            column, ae_unscale_value(scaling, feature, scaled.mean + POINTS[i] * scaled.deviation));
    return sum / (double)count;
}

static void expect_cell(const ae_filler *filler, size_t place, const ae_masked_cell *cell) {
    const double members = (double)filler->shape->members;
    double *filling = filler->fillings + place * filler->shape->width + cell->feature;
    memset(filling, 0, cell->width * sizeof *filling);
    for (size_t member = 0; member < filler->shape->members; member++) {
        if (!cell->is_category) {
            *filling += expected_number(filler->scaling, column_of(filler, cell),
                                        ae_masked_number(&filler->pass, member, place, cell)) /
                        members;
            continue;
        }
        const ae_softmax softmax = ae_masked_category(&filler->pass, member, place, cell);
        for (size_t j = 0; j < cell->width; j++)
            filling[j] += exp(softmax.logits[j] - softmax.total) / members;
    }
    *filling = ae_column_clamp(column_of(filler, cell), *filling);
}

bool ae_filler_expect(ae_filler *filler, size_t count, ae_error *error) {
    const ae_masked_shape *shape = filler->shape;
    if (has_gaps(filler, count) && !ae_masked_pass_run(&filler->pass, AE_ALL_MEMBERS, count, error))
        return false;
    for (size_t place = 0; place < count; place++)
        for (const ae_masked_cell *cell = shape->cells; cell < shape->cells + shape->cell_count; cell++)
            if (is_gap(filler, place, cell))
                expect_cell(filler, place, cell);
    return true;
}

/* ---- Draws ---- */

typedef struct {
    size_t member;
    ae_stream stream;
    size_t number; /* of the draw */
    size_t first_row;
    size_t first_cell, end_cell; /* those of an input that are drawn */
} drawing;

/* The rare values that share the last category cannot be told apart, so none of them is drawn. */
static size_t draw_category(ae_softmax softmax, const ae_column *column, double uniform) {
    const size_t count = column->category_count - (column->pooled_count && column->category_count > 1);
    double left = 0;
    for (size_t j = 0; j < count; j++)
        left += uniform * exp(softmax.logits[j] - softmax.total);
    size_t chosen = 0;
    while (chosen + 1 < count && (left -= exp(softmax.logits[chosen] - softmax.total)) >= 0)
        chosen++;
    return chosen;
}

static void draw_cell(const ae_filler *filler, const drawing *how, size_t place, size_t index) {
    const ae_masked_cell *cell = &filler->shape->cells[index];
    const ae_column *column = column_of(filler, cell);
    const uint32_t row = (uint32_t)(how->first_row + place), unit = 2 * (uint32_t)index;
    const double uniform = ae_random_uniform(how->stream, how->number, row, unit);
    double *filling = filler->fillings + place * filler->shape->width + cell->feature;
    if (cell->is_category) {
        const size_t chosen =
            draw_category(ae_masked_category(&filler->pass, how->member, place, cell), column, uniform);
        for (size_t j = 0; j < cell->width; j++)
            filling[j] = j == chosen;
    } else if (column->kind == AE_TWO_VALUES) {
        const double mean = expected_number(filler->scaling, column,
                                            ae_masked_number(&filler->pass, how->member, place, cell));
        *filling = uniform * (column->highest - column->lowest) < mean - column->lowest ? column->highest
                                                                                        : column->lowest;
    } else {
        const ae_gaussian scaled = ae_masked_number(&filler->pass, how->member, place, cell);
        *filling = ae_unscale_value(filler->scaling, column->first_feature,
                                    scaled.mean + scaled.deviation *
                                                      ae_random_normal(how->stream, how->number, row, unit));
        ae_column_make_valid(column, filling);
    }
    for (size_t j = 0; j < cell->width; j++)
        filler->pass.rows[place * filler->shape->width + cell->feature + j] =
            (float)ae_scale_value(filler->scaling, column->first_feature + j, filling[j]);
}

static bool has_gaps_to_draw(const ae_filler *filler, const drawing *how, size_t count) {
    for (size_t place = 0; place < count; place++)
        for (size_t i = how->first_cell; i < how->end_cell; i++)
            if (is_gap(filler, place, &filler->shape->cells[i]))
                return true;
    return false;
}

/* Each round draws a row's next gap. A row with more gaps than there are rounds draws several at once. */
static bool draw_in_rounds(ae_filler *filler, const drawing *how, size_t count, ae_error *error) {
    enum { ROUNDS = 8 };
    for (size_t left = ROUNDS; left > 0 && has_gaps_to_draw(filler, how, count); left--) {
        if (!ae_masked_pass_run(&filler->pass, how->member, count, error))
            return false;
        for (size_t place = 0; place < count; place++)
            for (size_t i = how->first_cell, gaps = 0; i < how->end_cell; i++)
                if (is_gap(filler, place, &filler->shape->cells[i]) && gaps++ % left == 0)
                    draw_cell(filler, how, place, i);
    }
    return true;
}

static drawing start_drawing(const ae_masked_shape *shape, uint64_t seed, size_t draw, size_t first_row) {
    return (drawing){draw % shape->members, {seed, AE_DRAW_FILLINGS, 0}, draw, first_row, 0,
                     shape->cell_count};
}

bool ae_filler_draw(ae_filler *filler, size_t count, uint64_t seed, size_t draw, size_t first_row,
                    ae_error *error) {
    const drawing how = start_drawing(filler->shape, seed, draw, first_row);
    return draw_in_rounds(filler, &how, count, error);
}

/* Stages the row's centred window, moved back from any empty rows at its end. Returns its first row. */
static size_t stage_around(ae_filler *filler, size_t row) {
    const ae_schema *schema = filler->view->schema;
    const size_t centring = ae_centring_row(filler->view, row);
    const float *input = ae_filler_stage(filler, 0, centring);
    size_t end = filler->shape->width;
    while (end && isnan(input[end - 1]))
        end--;
    const size_t last =
        ae_max(ae_window_start(schema, centring) + ae_divide_up(end, schema->features), row + 1) - 1;
    if (last < centring)
        ae_filler_stage(filler, 0, last);
    return ae_window_start(schema, ae_min(last, centring));
}

bool ae_filler_draw_next(ae_filler *filler, size_t row, uint64_t seed, size_t draw, const double **fillings,
                         ae_error *error) {
    const ae_schema *schema = filler->view->schema;
    const size_t features = schema->features, window = ae_window(schema), start = stage_around(filler, row),
                 step = row - start, bytes = features * sizeof *filler->past;
    for (size_t i = 0; i < step; i++)
        memcpy(filler->pass.rows + i * features, filler->past + (start + i) % window * features, bytes);
    drawing how = start_drawing(filler->shape, seed, draw, row);
    how.first_cell = step * schema->cells;
    how.end_cell = how.first_cell + schema->cells;
    if (!draw_in_rounds(filler, &how, 1, error))
        return false;
    memcpy(filler->past + row % window * features, filler->pass.rows + step * features, bytes);
    *fillings = filler->fillings + step * features;
    return true;
}
