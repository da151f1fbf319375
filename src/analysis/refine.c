#include "analysis/refine.h"

#include <math.h>
#include <stdlib.h>

#include "analysis/solver.h"
#include "base/memory.h"
#include "model/forward.h"

bool ae_can_refine(const ae_architecture *shape) {
    const ae_units code = ae_code_units(shape);
    return !ae_classifies(shape) && !ae_are_counts(shape->input) &&
           (code == AE_UNITS_LINEAR || code == AE_UNITS_LOGISTIC) && ae_code_width(shape) <= AE_MAX_UNKNOWNS;
}

static const float STEP = 1.0F / 64;

typedef struct {
    const ae_network *network;
    size_t depth;
    ae_batch_loader loader;
    ae_solver solver;
    ae_arena workspace;
    ae_matrix input;
    ae_forward_pass pass;            /* in which the code and the output are the solver's */
    ae_matrix slopes[AE_MAX_LAYERS]; /* of the decoder's hidden layers, along one unit of the code */
    ae_group_signals moved;          /* the output a short step along that unit, if it has groups */
    ae_matrix inverse_step;
    ae_plan *start, *evaluate, *measure;
} refiner;

static bool write_inverse_step(const refiner *self, ae_queue *queue, ae_error *error) {
    float *row = ae_alloc(self->inverse_step.columns, sizeof *row, error);
    for (size_t j = 0; row && j < self->inverse_step.columns; j++)
        row[j] = 1 / STEP;
    const bool ok = row && ae_matrix_write(queue, self->inverse_step, row, error);
    free(row);
    return ok;
}

static bool allocate(refiner *self, const ae_rows *rows, ae_error *error) {
    const ae_architecture *shape = &self->network->shape;
    const size_t code = ae_code_width(shape), most = ae_compute_on_cpu(rows->compute) ? 240 : 4096;
    if (!ae_loader_open(&self->loader, rows, ae_min(most, ae_divide_up(1 << 26, code * rows->columns)), NULL,
                        error) ||
        !ae_solver_open(&self->solver, rows->compute, self->loader.batch, code, rows->columns, error))
        return false;
    self->loader.most_steps = 1;
    ae_arena_add(&self->workspace, &self->input, self->loader.batch, rows->columns);
    ae_forward_reserve(&self->pass, &self->workspace, self->loader.batch);
    for (size_t i = self->depth; i + 1 < shape->layers; i++)
        ae_arena_add(&self->workspace, &self->slopes[i], self->loader.batch, shape->widths[i + 1]);
    const ae_groups *groups = self->network->groups;
    if (groups) {
        ae_groups_reserve(groups, &self->moved, false, &self->workspace, self->loader.batch);
        ae_arena_add(&self->workspace, &self->inverse_step, 1, groups->units);
    }
    const bool ok =
        ae_arena_commit(&self->workspace, &rows->compute->queue, "a batch's activations", error) &&
        (!groups || write_inverse_step(self, &rows->compute->queue, error));
    self->pass.of[self->depth - 1].activation = self->solver.trial;
    self->pass.of[shape->layers - 1].activation = self->solver.outputs;
    return ok;
}

static bool set_prior(ae_solver *solver, const ae_architecture *shape, ae_refinement how, ae_error *error) {
    /* A decoder's misses go together, so they say less about the code than as much noise would. */
    const double DISTRUST = 8;
    const size_t code = ae_code_width(shape);
    float prior[2 * AE_MAX_UNKNOWNS] = {0};
    for (size_t j = 0; how.code_moments && j < code; j++) {
        prior[j] = (float)how.code_moments[j];
        prior[code + j] = (float)pow(fmax(how.code_moments[code + j], 1e-3), -2);
    }
    solver->prior_weight = (float)(DISTRUST * how.noise);
    solver->bounded = ae_code_units(shape) == AE_UNITS_LOGISTIC;
    return ae_matrix_write(&solver->compute->queue, solver->prior, prior, error);
}

/* Takes the slopes of the net inputs through the softmaxes by a finite difference. The step's rate is STEP.
 */
static void add_group_slopes(ae_ops *ops, const refiner *self, ae_matrix slopes) {
    const ae_signals *output = &self->pass.of[self->pass.span.count - 1];
    ae_ops_add(ops, ae_op_blend(slopes, output->groups.net_inputs, self->moved.net_inputs));
    ae_groups_add_means(self->network->groups, &self->moved, AE_NO_MATRIX, slopes, AE_NO_MATRIX, false, ops);
    ae_ops_add(ops, ae_op_batched(ae_op_scale("slopes", ae_elements(slopes), output->activation,
                                              self->inverse_step, slopes)));
}

/* Forward differentiation: the first layer's slopes along a unit are a row of its weights. */
static void add_slopes(ae_ops *ops, const refiner *self, size_t unit) {
    const size_t batch = self->loader.batch, layers = self->pass.span.count;
    const ae_matrix jacobian = ae_matrix_rows(self->solver.jacobian, unit * batch, batch);
    for (size_t i = self->depth; i < layers; i++) {
        const ae_layer *layer = &self->network->layers[i];
        const ae_source sums = i == self->depth
                                   ? ae_elements(ae_matrix_rows(layer->weights, unit, 1))
                                   : ae_methods_of(layer)->weighted_sum(layer, self->slopes[i - 1]);
        ae_ops_add(ops,
                   ae_op_activation_gradient("slopes", sums, layer->activation, self->pass.of[i].activation,
                                             i + 1 < layers ? self->slopes[i] : jacobian));
        if (ae_is_matrix(layer->shortcut)) /* whose outputs are linear */
            ae_ops_add(ops, ae_op_accumulate("slopes", ae_elements(ae_matrix_rows(layer->shortcut, unit, 1)),
                                             jacobian));
    }
    if (self->network->groups)
        add_group_slopes(ops, self, jacobian);
}

static bool plan(refiner *self, ae_error *error) {
    ae_compute *compute = self->loader.compute;
    ae_ops ops = {0};
    ae_ops_add(&ops, ae_op_gather(&self->loader, self->input, true));
    ae_ops_add(&ops, ae_op_gather(&self->loader, self->solver.targets, false));
    ae_forward_add(&self->pass, 0, self->depth, self->input, &ops);
    if (!(self->start = ae_plan_create(compute, &ops, AE_FP32, error)))
        return false;
    ae_forward_add(&self->pass, self->depth, self->pass.span.count, self->solver.trial, &ops);
    for (size_t unit = 0; unit < self->solver.trial.columns; unit++)
        add_slopes(&ops, self, unit);
    if (!(self->evaluate = ae_plan_create(compute, &ops, AE_FP32, error)))
        return false;
    ae_row_errors_add(&(ae_row_errors){0}, &self->loader, self->solver.fitted, self->solver.targets, &ops);
    return (self->measure = ae_plan_create(compute, &ops, AE_FP32, error));
}

static bool tally_errors(const refiner *self, ae_tally *tally, ae_error *error) {
    return ae_plan_run(self->measure, self->loader.steps, 1, NULL, error) &&
           ae_row_errors_tally(&(ae_row_errors){0}, &self->loader, tally, NULL, 0, error);
}

bool ae_refine_each(const ae_network *network, const ae_rows *rows, ae_refinement how, ae_output_sink *sink,
                    void *user, ae_error *error) {
    refiner self = {
        .network = network, .depth = ae_depth(&network->shape), .pass.span = ae_network_layers(network)};
    ae_batch_loader *loader = &self.loader;
    bool ok = allocate(&self, rows, error) && set_prior(&self.solver, &network->shape, how, error) &&
              plan(&self, error);
    for (size_t first = 0; ok && first < rows->count; first += loader->block.count) {
        ae_loader_aim(loader, self.start, 0, first);
        loader->steps->rate = STEP;
        loader->steps->momentum = 1;
        ok = ae_loader_run(loader, self.start, error);
        for (size_t turn = 0; ok && turn <= how.steps; turn++)
            ok = ae_plan_run(self.evaluate, loader->steps, 1, NULL, error) &&
                 ae_solver_turn(&self.solver, loader->block.count, turn == 0, error);
        ok = ok && (!how.tally || tally_errors(&self, how.tally, error)) &&
             sink(user, first,
                  ae_matrix_rows(how.gives_codes ? self.solver.best : self.solver.fitted, 0,
                                 loader->block.count),
                  &loader->compute->queue, error);
    }
    ae_plan_destroy(self.start);
    ae_plan_destroy(self.evaluate);
    ae_plan_destroy(self.measure);
    ae_arena_release(&self.workspace);
    ae_solver_close(&self.solver);
    ae_loader_close(loader);
    return ok;
}
