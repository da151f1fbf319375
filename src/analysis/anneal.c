#include "analysis/anneal.h"

#include <math.h>

#include "base/memory.h"
#include "model/energy.h"

/* Each step moves the visible biases equally far, and `lean` is that move. */
static bool set_base(ae_annealer *self, ae_queue *queue, ae_error *error) {
    const ae_rbm *rbm = self->rbm;
    const size_t count = self->base.columns;
    float *base = ae_alloc(2 * count, sizeof *base, error), *lean = base ? base + count : NULL;
    bool ok = base && ae_matrix_read(queue, rbm->visible_bias, lean, error);
    self->log_partition =
        ae_visible_log_factor(rbm) + (double)rbm->weights.columns * ae_unit_log_mass(rbm->hidden, 0);
    if (ok) {
        ae_rbm_biases_for(rbm, self->means, base);
        self->log_partition += ae_visible_log_mass(rbm, base);
    }
    for (size_t i = 0; ok && i < count; i++)
        lean[i] = (lean[i] - base[i]) / (float)self->rising;
    ok = ok && ae_matrix_write(queue, self->base, base, error) &&
         ae_matrix_write(queue, self->lean, lean, error);
    free(base);
    return ok;
}

static bool set_ones(ae_annealer *self, ae_queue *queue, ae_error *error) {
    float *ones = ae_alloc(self->ones.columns, sizeof *ones, error);
    for (size_t i = 0; ones && i < self->ones.columns; i++)
        ones[i] = 1;
    const bool ok = ones && ae_matrix_write(queue, self->ones, ones, error);
    free(ones);
    return ok;
}

static ae_layer sampling(const ae_annealer *self, ae_layer layer, uint32_t number) {
    return ae_layer_sampling(layer, (ae_stream){self->seed, AE_DRAW_ANNEALING, number});
}

/* A step's rate is how much the RBM counts, and its momentum how much it counted at the step before. */
static void add_step_from_base(const ae_annealer *self, ae_ops *ops) {
    const ae_rbm *rbm = self->rbm;
    const ae_layer up = sampling(self, ae_rbm_up(rbm), 0), down = sampling(self, ae_rbm_down(rbm), 1);
    ae_ops_add(ops, ae_op_net_input(&up, self->visible, self->hidden_input));
    if (self->weighs) {
        ae_ops_add(ops, ae_op_accumulate("row sums", ae_row_mass_gains(rbm->hidden, self->hidden_input),
                                         self->log_weights));
        ae_ops_add(ops,
                   ae_op_accumulate("row sums", ae_row_dots(self->visible, self->lean), self->log_weights));
    }
    ae_ops_add(ops,
               ae_op_temper(self->hidden_input, AE_NO_MATRIX, up.activation, up.stream, 0, 1, self->hidden));
    ae_ops_add(ops, ae_op_net_input(&down, self->hidden, self->visible_input));
    ae_rbm_temper_visible(rbm, &self->groups, self->visible_input, self->base, down.stream, 0, 1,
                          self->visible, ops);
}

/* This path never writes the base, so that is still the zeros that an arena starts with. */
static void add_discrete_scaling(const ae_annealer *self, ae_matrix values, ae_ops *ops) {
    if (self->rbm->groups)
        ae_ops_add(ops, ae_op_scale("temper", ae_elements(values), self->base, self->factors, values));
}

/* Narrow Gaussians freeze into their modes early. The path from a base would weigh the modes wrongly there,
 * since a Gaussian unit's share of the energy grows with the square of the rate. On this path the whole
 * energy does, so the hidden biases and the discrete units take the rate twice. */
static void add_step_of_whole_energy(const ae_annealer *self, ae_ops *ops) {
    const ae_rbm *rbm = self->rbm;
    ae_layer up = sampling(self, ae_rbm_up(rbm), 0);
    const ae_layer down = sampling(self, ae_rbm_down(rbm), 1);
    ae_ops_add(ops, ae_op_temper_inputs(up.bias, AE_NO_MATRIX, 0, 1, self->hidden_bias));
    up.bias = self->hidden_bias;
    if (rbm->groups)
        ae_ops_add(ops, ae_op_temper_inputs(self->ones, rbm->groups->gaussians, 0, 1, self->factors));
    add_discrete_scaling(self, self->visible, ops);
    ae_ops_add(ops, ae_op_net_input(&up, self->visible, self->hidden_input));
    ae_ops_add(ops,
               ae_op_temper(self->hidden_input, AE_NO_MATRIX, up.activation, up.stream, 0, 1, self->hidden));
    ae_ops_add(ops, ae_op_net_input(&down, self->hidden, self->visible_input));
    add_discrete_scaling(self, self->visible_input, ops);
    ae_rbm_temper_visible(rbm, &self->groups, self->visible_input, AE_NO_MATRIX, down.stream, 0, 1,
                          self->visible, ops);
}

bool ae_annealer_open(ae_annealer *self, ae_compute *compute, ae_error *error) {
    const ae_rbm *rbm = self->rbm;
    const bool whole_energy = !self->weighs && ae_is_matrix(rbm->spreads);
    ae_arena_add(&self->arena, &self->hidden, self->chains, rbm->weights.columns);
    ae_arena_add(&self->arena, &self->hidden_input, self->chains, rbm->weights.columns);
    ae_arena_add(&self->arena, &self->visible, self->chains, rbm->weights.rows);
    ae_arena_add(&self->arena, &self->visible_input, self->chains, rbm->weights.rows);
    ae_arena_add(&self->arena, &self->log_weights, self->chains, 1);
    ae_arena_add(&self->arena, &self->base, 1, rbm->weights.rows);
    ae_arena_add(&self->arena, &self->lean, 1, rbm->weights.rows);
    ae_arena_add(&self->arena, &self->hidden_bias, 1, rbm->weights.columns);
    ae_arena_add(&self->arena, &self->ones, 1, rbm->weights.rows);
    ae_arena_add(&self->arena, &self->factors, 1, rbm->weights.rows);
    if (rbm->groups)
        ae_groups_reserve(rbm->groups, &self->groups, true, &self->arena, self->chains);
    if (!ae_arena_commit(&self->arena, &compute->queue, "the chains", error) ||
        !(whole_energy ? set_ones : set_base)(self, &compute->queue, error))
        return false;
    ae_ops ops = {0};
    (whole_energy ? add_step_of_whole_energy : add_step_from_base)(self, &ops);
    return (self->plan = ae_plan_create(compute, &ops, AE_FP32, error));
}

void ae_annealer_close(ae_annealer *self) {
    ae_plan_destroy(self->plan);
    ae_arena_release(&self->arena);
}

/* Step 0 draws from the simple distribution, whatever came before. */
bool ae_anneal(const ae_annealer *self, size_t first, const ae_progress *progress, size_t done,
               ae_error *error) {
    const size_t all = 1 + self->rising + self->resting,
                 most = ae_min(ae_plan_steps_a_launch(self->plan), 1024);
    ae_step *steps = ae_alloc(most, sizeof *steps, error);
    bool ok = steps != NULL;
    for (size_t next = 0; ok && next < all;) {
        size_t count = 0;
        for (; count < most && next < all; count++, next++)
            steps[count] =
                (ae_step){.rows = (ae_word)self->chains,
                          .counter = {(ae_word)next},
                          .rate = (float)((double)ae_min(next, self->rising) / (double)self->rising),
                          .momentum = (float)((double)(next - (next > 0)) / (double)self->rising),
                          .rows_before = (ae_word)first};
        ok = ae_plan_run(self->plan, steps, count, NULL, error) &&
             ae_progress_tell(progress, done + next - 1, error);
    }
    free(steps);
    return ok;
}
