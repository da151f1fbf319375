#include "analysis/energy.h"

#include <math.h>

#include "base/memory.h"
#include "model/pass.h"

double ae_unit_log_mass(ae_activation units, double input) {
    return units == AE_LOGISTIC ? fmax(input, 0) + log1p(exp(-fabs(input))) : input * input / 2;
}

double ae_visible_log_factor(const ae_rbm *rbm) {
    return rbm->visible == AE_LINEAR ? (double)rbm->weights.rows * log(2 * M_PI) / 2 : 0;
}

/* What is summed for each row. MOVED is the squared distance that rounding has moved it. */
enum { OTHER_SIDE, BIASES, SQUARES, MOVED, SUMS };

typedef struct {
    const ae_rbm *rbm;
    ae_mass_request request;
    ae_layer across; /* to the other side */
    ae_batch_loader loader;
    ae_arena workspace;
    ae_matrix rows, states, inputs, conditionals;
    ae_matrix sums; /* [SUMS * batch, 1] */
    ae_plan *plan;
    ae_kernel kernel;
} mass_pass;

static void add_sums(const mass_pass *self, size_t which, ae_source sums, ae_ops *ops) {
    ae_ops_add(ops, ae_op_store("row sums", sums,
                                ae_matrix_rows(self->sums, which * self->loader.batch, self->loader.batch)));
}

static bool allocate(mass_pass *self, const ae_rows *rows, ae_error *error) {
    const size_t others = self->across.bias.columns,
                 in_a_launch = ae_divide_up(ae_compute_on_cpu(rows->compute) ? 1 << 27 : 1 << 30,
                                            rows->columns * others);
    const size_t most = ae_inference_batch(rows, 3 * rows->columns + others);
    if (!ae_loader_open(&self->loader, rows, self->request.pseudo ? ae_min(most, in_a_launch) : most, NULL,
                        error))
        return false;
    const size_t batch = self->loader.batch;
    self->loader.most_steps = 1;
    ae_arena_add(&self->workspace, &self->rows, batch, rows->columns);
    ae_arena_add(&self->workspace, &self->states, batch, rows->columns);
    ae_arena_add(&self->workspace, &self->inputs, batch, others);
    ae_arena_add(&self->workspace, &self->sums, SUMS * batch, 1);
    if (self->request.pseudo)
        ae_arena_add(&self->workspace, &self->conditionals, batch, rows->columns);
    return ae_arena_commit(&self->workspace, &rows->compute->queue, "a batch's activations", error);
}

static bool plan(mass_pass *self, ae_error *error) {
    const ae_layer back = self->request.hidden ? ae_rbm_up(self->rbm) : ae_rbm_down(self->rbm);
    const bool binary = back.activation == AE_LOGISTIC;
    ae_ops ops = {0};
    ae_ops_add(&ops, ae_op_gather(&self->loader, self->rows, true));
    ae_ops_add(&ops, ae_op_activate_with_states("round", ae_elements(self->rows), AE_NO_MATRIX, AE_LINEAR,
                                                binary ? AE_ROUNDED : AE_NO_STATE, (ae_stream){0}, self->rows,
                                                self->states));
    ae_ops_add(&ops, ae_op_net_input(&self->across, self->states, self->inputs));
    add_sums(self, OTHER_SIDE, ae_row_mass_gains(self->across.activation, self->inputs), &ops);
    add_sums(self, BIASES, ae_row_dots(self->states, back.bias), &ops);
    if (binary)
        add_sums(self, MOVED, ae_row_losses(AE_SQUARED_ERROR, self->states, self->rows), &ops);
    else
        add_sums(self, SQUARES, ae_row_dots(self->states, self->states), &ops);
    return (self->plan = ae_plan_create(self->loader.compute, &ops, AE_FP32, error));
}

static ae_place place_of(ae_matrix matrix) {
    return (ae_place){.offset = (ae_word)matrix.offset, .stride = (ae_word)matrix.stride};
}

static bool prepare_conditionals(mass_pass *self, ae_error *error) {
    ae_compute *compute = self->loader.compute;
    const ae_rbm *rbm = self->rbm;
    const ae_place weights = place_of(rbm->weights), bias = place_of(rbm->visible_bias),
                   states = place_of(self->states), inputs = place_of(self->inputs),
                   out = place_of(self->conditionals);
    const cl_uint rows = (cl_uint)self->loader.batch, visible = (cl_uint)rbm->weights.rows,
                  hidden = (cl_uint)rbm->weights.columns, activation = rbm->hidden;
    const ae_argument arguments[] = {AE_BUFFER(rbm->weights.buffer),
                                     AE_ARGUMENT(weights),
                                     AE_ARGUMENT(bias),
                                     AE_BUFFER(self->workspace.buffer),
                                     AE_ARGUMENT(states),
                                     AE_ARGUMENT(inputs),
                                     AE_ARGUMENT(out),
                                     AE_ARGUMENT(rows),
                                     AE_ARGUMENT(visible),
                                     AE_ARGUMENT(hidden),
                                     AE_ARGUMENT(activation)};
    cl_program program =
        ae_compute_program(compute, (const char *[]){"analysis/conditionals.cl", NULL}, "", error);
    return program && ae_kernel_create(&self->kernel, &compute->queue, program, "conditionals", 64, error) &&
           ae_kernel_bind(&self->kernel, 0, arguments, AE_COUNT(arguments), error);
}

static bool add_pseudo(mass_pass *self, float *host, ae_state_mass *masses, ae_error *error) {
    ae_queue *queue = &self->loader.compute->queue;
    const ae_matrix used = ae_matrix_rows(self->conditionals, 0, self->loader.block.count);
    if (!ae_launch(queue, &self->kernel, used.rows * used.columns, "conditionals", error) ||
        !ae_matrix_read(queue, used, host, error))
        return false;
    for (size_t i = 0; i < used.rows * used.columns; i++)
        masses[i / used.columns].pseudo_likelihood += host[i];
    return true;
}

static bool run_block(mass_pass *self, size_t first, float *host, ae_state_mass *masses, ae_error *error) {
    ae_batch_loader *loader = &self->loader;
    ae_loader_aim(loader, self->plan, 0, first);
    loader->steps[0].rate = 1;
    if (!ae_loader_run(loader, self->plan, error) ||
        !ae_matrix_read(&loader->compute->queue, self->sums, host, error))
        return false;
    const double at_rest = (double)self->inputs.columns * ae_unit_log_mass(self->across.activation, 0);
    for (size_t i = 0; i < loader->block.count; i++)
        masses[i] =
            (ae_state_mass){at_rest + host[OTHER_SIDE * loader->batch + i] +
                                host[BIASES * loader->batch + i] - host[SQUARES * loader->batch + i] / 2,
                            self->request.pseudo ? 0 : NAN, host[MOVED * loader->batch + i] > 1e-10};
    return (!self->request.pseudo || add_pseudo(self, host, masses, error)) &&
           self->request.take(self->request.user, first, loader->block.count, masses, error);
}

bool ae_rbm_masses(const ae_rbm *rbm, const ae_rows *rows, ae_mass_request request, ae_error *error) {
    mass_pass self = {rbm, request, .across = request.hidden ? ae_rbm_down(rbm) : ae_rbm_up(rbm)};
    float *host = NULL;
    ae_state_mass *masses = NULL;
    bool ok = allocate(&self, rows, error) && plan(&self, error) &&
              (!request.pseudo || prepare_conditionals(&self, error)) &&
              (host = ae_alloc(self.loader.batch * ae_max(SUMS, rows->columns), sizeof *host, error)) &&
              (masses = ae_alloc(self.loader.batch, sizeof *masses, error));
    for (size_t first = 0; ok && first < rows->count; first += self.loader.block.count)
        ok = run_block(&self, first, host, masses, error);
    free(host);
    free(masses);
    ae_plan_destroy(self.plan);
    ae_kernel_destroy(&self.kernel);
    ae_arena_release(&self.workspace);
    ae_loader_close(&self.loader);
    return ok;
}
