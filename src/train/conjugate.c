#include "train/conjugate.h"

#include <math.h>

#include "train/line_search.h"

/* MOVE and TURN take their factors from a step's rate and momentum. The other two fill in the sums. */
enum { MOVE, TURN, SLOPE, COMPARE };

static ae_op blend(ae_matrix scaled, ae_matrix kept, ae_matrix out) {
    return ae_op_blend(ae_matrix_grid(scaled), ae_matrix_grid(kept), ae_matrix_grid(out));
}

static ae_op copy(ae_matrix from, ae_matrix to) {
    return ae_op_store("copy", ae_elements(ae_matrix_grid(from)), ae_matrix_grid(to));
}

static ae_op dot(ae_matrix a, ae_matrix b, ae_matrix sums) {
    return ae_op_store("row sums", ae_row_dots(ae_matrix_grid(a), ae_matrix_grid(b)), sums);
}

bool ae_conjugate_open(ae_conjugate *self, ae_training_step *step, const ae_arena *parameters,
                       size_t line_searches, ae_error *error) {
    ae_compute *compute = step->loader.compute;
    const ae_matrix point = ae_arena_flat(parameters), gradient = step->optimizer.gradient;
    *self = (ae_conjugate){.step = step, .line_searches = line_searches};
    ae_arena_add(&self->memory, &self->first_step, 1, 1);
    ae_arena_add(&self->vectors, &self->origin, 1, point.columns);
    ae_arena_add(&self->vectors, &self->direction, 1, point.columns);
    ae_arena_add(&self->vectors, &self->old_gradient, 1, point.columns);
    for (size_t i = 0; i < 2; i++)
        ae_arena_add(&self->vectors, &self->sums[i], point.columns / AE_GRID_COLUMNS, 1);
    bool ok = ae_arena_commit(&self->memory, &compute->queue, "the step's length", error) &&
              ae_arena_commit(&self->vectors, &compute->queue, "the search's vectors", error);
    const ae_op lists[AE_CONJUGATE_PLANS][5] = {
        [MOVE] = {blend(self->direction, self->origin, point)},
        [TURN] = {blend(gradient, self->direction, self->direction), copy(point, self->origin),
                  copy(gradient, self->old_gradient), dot(gradient, self->direction, self->sums[0])},
        [SLOPE] = {dot(gradient, self->direction, self->sums[0])},
        [COMPARE] = {dot(gradient, gradient, self->sums[0]),
                     dot(gradient, self->old_gradient, self->sums[1])}};
    for (size_t i = 0; ok && i < AE_CONJUGATE_PLANS; i++) {
        ae_ops ops = {0};
        for (const ae_op *op = lists[i]; op->name; op++)
            ae_ops_add(&ops, *op);
        ok = (self->plans[i] = ae_plan_create(compute, &ops, AE_FP32, error));
    }
    step->loader.most_steps = 1;
    return ok;
}

void ae_conjugate_close(ae_conjugate *self) {
    for (size_t i = 0; i < AE_CONJUGATE_PLANS; i++)
        ae_plan_destroy(self->plans[i]);
    ae_arena_release(&self->memory);
    ae_arena_release(&self->vectors);
}

static bool run(const ae_conjugate *self, size_t plan, double rate, double momentum, ae_error *error) {
    return ae_plan_run(self->plans[plan], &(ae_step){.rate = (float)rate, .momentum = (float)momentum}, 1,
                       NULL, error);
}

/* All ranks go by the first one's sums, so that they decide alike. */
static bool read_sum(const ae_conjugate *self, ae_matrix parts, double *sum, ae_error *error) {
    ae_compute *compute = self->step->loader.compute;
    return ae_matrix_total(&compute->queue, parts, sum, error) &&
           ae_communicator_follow(&compute->communicator, sum, 1, error);
}

static bool read_loss(const ae_conjugate *self, double *loss, ae_error *error) {
    ae_compute *compute = self->step->loader.compute;
    double sparsity;
    if (!ae_matrix_total(&compute->queue, self->step->loss.values, loss, error) ||
        !ae_communicator_add(&compute->communicator, loss, 1, AE_F64, error) ||
        !read_sum(self, self->step->sparsity_costs, &sparsity, error))
        return false;
    *loss += sparsity;
    return true;
}

static bool probe(void *user, ae_line_point *point, ae_error *error) {
    const ae_conjugate *self = user;
    return run(self, MOVE, point->step, 1, error) &&
           ae_plan_run(self->step->plan, self->step->loader.steps, 1, NULL, error) &&
           read_loss(self, &point->loss, error) && run(self, SLOPE, 0, 0, error) &&
           read_sum(self, self->sums[0], &point->slope, error);
}

static bool turn(const ae_conjugate *self, double kept, double *slope, ae_error *error) {
    return run(self, TURN, -1, kept, error) && read_sum(self, self->sums[0], slope, error);
}

/* `squares` is the squared length of the gradient at the last turn. A turn that would lead uphill starts
 * afresh. */
static bool choose_direction(const ae_conjugate *self, double *squares, double *slope, ae_error *error) {
    const double before = *squares;
    double overlap;
    return run(self, COMPARE, 0, 0, error) && read_sum(self, self->sums[0], squares, error) &&
           read_sum(self, self->sums[1], &overlap, error) &&
           turn(self, fmax((*squares - overlap) / before, 0), slope, error) &&
           (*slope < 0 || turn(self, 0, slope, error));
}

bool ae_conjugate_descend(ae_conjugate *self, ae_error *error) {
    ae_queue *queue = &self->step->loader.compute->queue;
    ae_line_point start = {0}, found;
    float first_step;
    if (!ae_matrix_read(queue, self->first_step, &first_step, error) ||
        !read_loss(self, &start.loss, error) || !turn(self, 0, &start.slope, error))
        return false;
    double squares = -start.slope, step = first_step > 0 ? first_step : 1 / (1 + sqrt(squares));
    for (size_t search = 0; start.slope < 0 && isfinite(start.slope); search++) {
        if (!ae_line_search(probe, self, start, step, &found, error))
            return false;
        first_step = search ? first_step : (float)found.step;
        if (found.step == 0 || search + 1 == self->line_searches)
            break;
        const double promised = found.step * start.slope;
        start.loss = found.loss;
        if (!choose_direction(self, &squares, &start.slope, error))
            return false;
        step = fmin(promised / start.slope, 10 * found.step);
    }
    /* As a rate, it is for the mean gradient. */
    ae_step *record = self->step->loader.steps;
    record->rate = first_step * (float)(record->rows + record->other_rows);
    return ae_matrix_write(queue, self->first_step, &first_step, error);
}
