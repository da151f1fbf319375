#include "model/energy.h"

#include <math.h>

#include "base/memory.h"
#include "model/pass.h"

double ae_unit_log_mass(ae_activation units, double input) {
    return units == AE_LOGISTIC ? fmax(input, 0) + log1p(exp(-fabs(input))) : input * input / 2;
}

static double log_sum_exp(const float *values, size_t count) {
    double largest = -INFINITY, sum = 0;
    for (size_t i = 0; i < count; i++)
        largest = fmax(largest, values[i]);
    for (size_t i = 0; i < count; i++)
        sum += exp(values[i] - largest);
    return largest + log(sum);
}

double ae_visible_log_mass(const ae_rbm *rbm, const float *inputs) {
    const ae_groups *groups = rbm->groups;
    double sum = 0;
    for (size_t i = 0; i < rbm->weights.rows; i++)
        if (!groups || groups->host_kinds[i] <= 0)
            sum +=
                ae_unit_log_mass(groups && groups->host_kinds[i] < 0 ? AE_LOGISTIC : rbm->visible, inputs[i]);
        else if (groups->widths[i])
            sum += log_sum_exp(inputs + i, groups->widths[i]);
    return sum;
}

double ae_visible_log_factor(const ae_rbm *rbm) {
    const size_t gaussians = rbm->groups                 ? rbm->groups->gaussian_count
                             : rbm->visible == AE_LINEAR ? rbm->weights.rows
                                                         : 0;
    return (double)gaussians * log(2 * M_PI) / 2;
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
    ae_matrix masked, totals, zeros; /* with groups */
    double log_jacobian;             /* of dividing the rows by the deviations */
    ae_matrix sums;                  /* [SUMS * batch, 1] */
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
    if (self->rbm->groups) {
        ae_arena_add(&self->workspace, &self->masked, batch, self->rbm->groups->units);
        ae_arena_add(&self->workspace, &self->zeros, 1, self->rbm->groups->units);
        ae_arena_add(&self->workspace, &self->totals, batch, self->rbm->groups->table.columns);
    }
    if (self->request.pseudo)
        ae_arena_add(&self->workspace, &self->conditionals, batch, rows->columns);
    return ae_arena_commit(&self->workspace, &rows->compute->queue, "a batch's activations", error);
}

static ae_matrix add_masking(const mass_pass *self, ae_matrix units, ae_matrix mask, ae_ops *ops) {
    ae_ops_add(ops, ae_op_scale("mask", ae_elements(units), self->zeros, mask, self->masked));
    return self->masked;
}

/* A unit that is masked out gains no mass. */
static void sum_groups_out(const mass_pass *self, ae_ops *ops) {
    const ae_groups *groups = self->rbm->groups;
    const ae_matrix sums = ae_matrix_rows(self->sums, OTHER_SIDE * self->loader.batch, self->loader.batch);
    ae_ops_add(ops, ae_op_store("group totals", ae_group_totals(self->inputs, groups->table), self->totals));
    add_sums(self, OTHER_SIDE, ae_row_dots(self->totals, groups->ones), ops);
    ae_ops_add(ops, ae_op_accumulate(
                        "row sums",
                        ae_row_mass_gains(AE_LINEAR, add_masking(self, self->inputs, groups->gaussians, ops)),
                        sums));
    ae_ops_add(ops,
               ae_op_accumulate(
                   "row sums",
                   ae_row_mass_gains(AE_LOGISTIC, add_masking(self, self->inputs, groups->bits, ops)), sums));
}

static bool sums_groups_out(const mass_pass *self) {
    return self->rbm->groups && self->request.hidden;
}

static bool measure_jacobian(mass_pass *self, ae_error *error) {
    float *deviations = ae_rbm_read_deviations(self->rbm, &self->loader.compute->queue, error);
    for (size_t i = 0; deviations && !self->request.hidden && i < self->rbm->weights.rows; i++)
        self->log_jacobian -= log((double)deviations[i]);
    const bool ok = deviations != NULL;
    free(deviations);
    return ok;
}

static bool plan(mass_pass *self, ae_error *error) {
    const ae_layer back = self->request.hidden ? ae_rbm_up(self->rbm) : ae_rbm_down(self->rbm);
    const bool binary = back.activation == AE_LOGISTIC;
    ae_ops ops = {0};
    ae_ops_add(&ops, ae_op_gather(&self->loader, self->rows, true));
    if (ae_is_matrix(self->rbm->spreads) && !self->request.hidden)
        ae_ops_add(&ops, ae_op_standardise(self->rows, self->rbm->spreads, self->rows));
    ae_ops_add(&ops, ae_op_activate_with_states("round", ae_elements(self->rows), AE_NO_MATRIX, AE_LINEAR,
                                                binary ? AE_ROUNDED : AE_NO_STATE, (ae_stream){0}, self->rows,
                                                self->states));
    ae_ops_add(&ops, ae_op_net_input(&self->across, self->states, self->inputs));
    if (sums_groups_out(self))
        sum_groups_out(self, &ops);
    else
        add_sums(self, OTHER_SIDE, ae_row_mass_gains(self->across.activation, self->inputs), &ops);
    add_sums(self, BIASES, ae_row_dots(self->states, back.bias), &ops);
    if (binary)
        add_sums(self, MOVED, ae_row_losses(AE_SQUARED_ERROR, self->states, self->rows), &ops);
    else
        add_sums(self, SQUARES,
                 ae_row_dots(self->states, back.groups
                                               ? add_masking(self, self->states, back.groups->gaussians, &ops)
                                               : self->states),
                 &ops);
    return (self->plan = ae_plan_create(self->loader.compute, &ops, AE_FP32, error));
}

static ae_place place_of(ae_matrix matrix) {
    return (ae_place){.offset = (ae_word)matrix.offset, .stride = (ae_word)matrix.stride};
}

static bool prepare_conditionals(mass_pass *self, ae_error *error) {
    ae_compute *compute = self->loader.compute;
    const ae_rbm *rbm = self->rbm;
    const ae_matrix none = rbm->visible_bias, table = rbm->groups ? rbm->groups->table : none;
    const ae_place weights = place_of(rbm->weights), bias = place_of(rbm->visible_bias),
                   states = place_of(self->states), inputs = place_of(self->inputs),
                   out = place_of(self->conditionals), groups = place_of(table),
                   kinds = place_of(rbm->groups ? rbm->groups->kinds : none),
                   owners = place_of(rbm->groups ? rbm->groups->owners : none);
    const cl_uint rows = (cl_uint)self->loader.batch, visible = (cl_uint)rbm->weights.rows,
                  hidden = (cl_uint)rbm->weights.columns, activation = rbm->hidden,
                  has_groups = rbm->groups != NULL;
    const ae_argument arguments[] = {AE_BUFFER(rbm->weights.buffer),
                                     AE_ARGUMENT(weights),
                                     AE_ARGUMENT(bias),
                                     AE_BUFFER(self->workspace.buffer),
                                     AE_ARGUMENT(states),
                                     AE_ARGUMENT(inputs),
                                     AE_ARGUMENT(out),
                                     AE_BUFFER(table.buffer),
                                     AE_ARGUMENT(groups),
                                     AE_ARGUMENT(kinds),
                                     AE_ARGUMENT(owners),
                                     AE_ARGUMENT(has_groups),
                                     AE_ARGUMENT(rows),
                                     AE_ARGUMENT(visible),
                                     AE_ARGUMENT(hidden),
                                     AE_ARGUMENT(activation)};
    cl_program program =
        ae_compute_program(compute, (const char *[]){"analysis/conditionals.cl", NULL}, "", error);
    return program && ae_kernel_create(&self->kernel, &compute->queue, program, "conditionals", 64, error) &&
           ae_kernel_bind(&self->kernel, 0, arguments, AE_COUNT(arguments), error);
}

/* From the gains in log mass that the kernel gives for one row. A group's present choice gains 0. */
static double pseudo_likelihood(const ae_rbm *rbm, const float *gains) {
    const ae_groups *groups = rbm->groups;
    double sum = 0;
    for (size_t i = 0; i < rbm->weights.rows; i++)
        if (!groups || groups->host_kinds[i] < 0)
            sum -= ae_unit_log_mass(AE_LOGISTIC, gains[i]);
        else if (groups->widths[i])
            sum -= log_sum_exp(gains + i, groups->widths[i]);
    return sum;
}

static bool add_pseudo(mass_pass *self, float *host, ae_state_mass *masses, ae_error *error) {
    ae_queue *queue = &self->loader.compute->queue;
    const ae_matrix used = ae_matrix_rows(self->conditionals, 0, self->loader.block.count);
    if (!ae_launch(queue, &self->kernel, used.rows * used.columns, "conditionals", error) ||
        !ae_matrix_read(queue, used, host, error))
        return false;
    for (size_t i = 0; i < used.rows; i++)
        masses[i].pseudo_likelihood = pseudo_likelihood(self->rbm, host + i * used.columns);
    return true;
}

static bool run_block(mass_pass *self, size_t first, float *host, ae_state_mass *masses, ae_error *error) {
    ae_batch_loader *loader = &self->loader;
    ae_loader_aim(loader, self->plan, 0, first);
    loader->steps[0].rate = 1;
    if (!ae_loader_run(loader, self->plan, error) ||
        !ae_matrix_read(&loader->compute->queue, self->sums, host, error))
        return false;
    const double at_rest =
        self->log_jacobian +
        (sums_groups_out(self) ? (double)self->rbm->groups->bit_count * M_LN2
                               : (double)self->inputs.columns * ae_unit_log_mass(self->across.activation, 0));
    for (size_t i = 0; i < loader->block.count; i++)
        masses[i] =
            (ae_state_mass){at_rest + host[OTHER_SIDE * loader->batch + i] +
                                host[BIASES * loader->batch + i] - host[SQUARES * loader->batch + i] / 2,
                            NAN, host[MOVED * loader->batch + i] > 1e-10};
    return (!self->request.pseudo || add_pseudo(self, host, masses, error)) &&
           self->request.take(self->request.user, first, loader->block.count, masses, error);
}

bool ae_rbm_masses(const ae_rbm *rbm, const ae_rows *rows, ae_mass_request request, ae_error *error) {
    mass_pass self = {rbm, request, .across = request.hidden ? ae_rbm_down(rbm) : ae_rbm_up(rbm)};
    float *host = NULL;
    ae_state_mass *masses = NULL;
    bool ok = allocate(&self, rows, error) && measure_jacobian(&self, error) && plan(&self, error) &&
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

static bool add_pseudo_likelihoods(void *sum, size_t first, size_t count, const ae_state_mass *masses,
                                   ae_error *error) {
    (void)first;
    (void)error;
    for (size_t i = 0; i < count; i++)
        *(double *)sum += masses[i].pseudo_likelihood;
    return true;
}

bool ae_rbm_pseudo_likelihood(const ae_rbm *rbm, const ae_rows *rows, double *mean, ae_error *error) {
    double sum = 0;
    const bool ok =
        ae_rbm_masses(rbm, rows, (ae_mass_request){false, true, add_pseudo_likelihoods, &sum}, error);
    *mean = sum / (double)rows->count;
    return ok;
}
