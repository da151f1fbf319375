#include "analysis/refine.h"

#include <math.h>

#include "analysis/solver.h"
#include "base/memory.h"

bool ae_can_refine(const ae_architecture *shape) {
    const ae_units code = ae_code_units(shape);
    return !ae_classifies(shape) && (code == AE_UNITS_LINEAR || code == AE_UNITS_LOGISTIC) &&
           ae_code_width(shape) <= AE_MAX_UNKNOWNS;
}

typedef struct {
    const ae_network *network;
    size_t depth;
    ae_batch_loader loader;
    ae_solver solver;
    ae_arena workspace;
    /* [batch, width], by the layer that reads them. Those that the solver uses are its own. */
    ae_matrix signals[AE_MAX_LAYERS + 1];
    ae_matrix slopes[AE_MAX_LAYERS + 1]; /* of the decoder's hidden signals, along one unit of the code */
    ae_plan *start, *evaluate;
} refiner;

static bool allocate(refiner *self, const ae_rows *rows, ae_error *error) {
    const ae_architecture *shape = &self->network->shape;
    const size_t code = ae_code_width(shape), most = ae_compute_on_cpu(rows->compute) ? 240 : 4096;
    if (!ae_loader_open(&self->loader, rows, ae_min(most, ae_divide_up(1 << 26, code * rows->columns)), NULL,
                        error) ||
        !ae_solver_open(&self->solver, rows->compute, self->loader.batch, code, rows->columns, error))
        return false;
    self->loader.most_steps = 1;
    self->signals[self->depth] = self->solver.trial;
    self->signals[shape->layers] = self->solver.outputs;
    for (size_t i = 0; i < shape->layers; i++) {
        if (i != self->depth)
            ae_arena_add(&self->workspace, &self->signals[i], self->loader.batch, shape->widths[i]);
        if (i > self->depth)
            ae_arena_add(&self->workspace, &self->slopes[i], self->loader.batch, shape->widths[i]);
    }
    return ae_arena_commit(&self->workspace, &rows->compute->queue, "a batch's activations", error);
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

static void add_layers(ae_ops *ops, const refiner *self, size_t first, size_t end) {
    for (size_t i = first; i < end; i++)
        ae_ops_add(ops, ae_op_forward(&self->network->layers[i], self->signals[i], self->signals[i + 1],
                                      (ae_matrix){0}));
}

/* Forward differentiation: the first layer's slopes along a unit are a row of its weights. */
static void add_slopes(ae_ops *ops, const refiner *self, size_t unit) {
    const size_t batch = self->loader.batch, layers = 2 * self->depth;
    for (size_t i = self->depth; i < layers; i++) {
        const ae_layer *layer = &self->network->layers[i];
        ae_op op = {.name = "slopes",
                    .source = AE_FROM_PRODUCT,
                    .a = {self->slopes[i]},
                    .b = {layer->weights},
                    .math = {.epilogue = AE_ACTIVATION_GRADIENT, .activation = layer->activation},
                    .in = {self->signals[i + 1]},
                    .out = {i + 1 < layers ? self->slopes[i + 1]
                                           : ae_matrix_rows(self->solver.jacobian, unit * batch, batch)}};
        if (i == self->depth) {
            op.source = AE_FROM_MATRIX;
            op.a[0] = ae_matrix_rows(layer->weights, unit, 1);
            op.b[0] = (ae_matrix){0};
        }
        ae_ops_add(ops, op);
    }
}

static bool plan(refiner *self, ae_error *error) {
    ae_ops ops = {0};
    ae_ops_add(&ops, ae_op_gather(&self->loader, self->signals[0], true));
    ae_ops_add(&ops, ae_op_gather(&self->loader, self->solver.targets, false));
    add_layers(&ops, self, 0, self->depth);
    if (!(self->start = ae_plan_create(self->loader.compute, &ops, AE_FP32, error)))
        return false;
    add_layers(&ops, self, self->depth, 2 * self->depth);
    for (size_t unit = 0; unit < self->solver.trial.columns; unit++)
        add_slopes(&ops, self, unit);
    return (self->evaluate = ae_plan_create(self->loader.compute, &ops, AE_FP32, error));
}

bool ae_refine_each(const ae_network *network, const ae_rows *rows, ae_refinement how, ae_output_sink *sink,
                    void *user, ae_error *error) {
    refiner self = {.network = network, .depth = ae_depth(&network->shape)};
    ae_batch_loader *loader = &self.loader;
    bool ok = allocate(&self, rows, error) && set_prior(&self.solver, &network->shape, how, error) &&
              plan(&self, error);
    for (size_t first = 0; ok && first < rows->count; first += loader->block.count) {
        ae_loader_aim(loader, self.start, 0, first);
        ok = ae_loader_run(loader, self.start, error);
        for (size_t turn = 0; ok && turn <= how.steps; turn++)
            ok = ae_plan_run(self.evaluate, loader->steps, 1, NULL, error) &&
                 ae_solver_turn(&self.solver, loader->block.count, turn == 0, error);
        ok = ok && sink(user, first,
                        ae_matrix_rows(how.gives_codes ? self.solver.best : self.solver.fitted, 0,
                                       loader->block.count),
                        &loader->compute->queue, error);
    }
    ae_plan_destroy(self.start);
    ae_plan_destroy(self.evaluate);
    ae_arena_release(&self.workspace);
    ae_solver_close(&self.solver);
    ae_loader_close(loader);
    return ok;
}
