#include "analysis/draw.h"

#include "analysis/anneal.h"
#include "analysis/partition.h"
#include "base/clock.h"
#include "base/memory.h"
#include "model/pass.h"

typedef struct {
    ae_annealer top;
    ae_arena workspace;
    ae_matrix means[AE_MAX_DEPTH], states[AE_MAX_DEPTH]; /* of each RBM's visible units */
    ae_group_signals groups;
    float *deviations; /* of the first RBM */
} drawer;

/* Each RBM has a buffer of its own, and a plan has few. */
static bool descend(const drawer *self, const ae_rbm *rbms, size_t depth, ae_compute *compute, size_t first,
                    ae_error *error) {
    bool ok = true;
    for (size_t i = depth; ok && i-- > 0;) {
        const ae_layer down = ae_layer_sampling(
            ae_rbm_down(&rbms[i]), (ae_stream){self->top.seed, AE_DRAW_ANNEALING, 2 + (uint32_t)i});
        ae_ops ops = {0};
        ae_ops_add(&ops, ae_op_net_input(&down, i + 1 == depth ? self->top.hidden : self->states[i + 1],
                                         self->means[i]));
        ae_rbm_temper_visible(&rbms[i], &self->groups, self->means[i], AE_NO_MATRIX, down.stream, 1, 0,
                              self->states[i], &ops);
        ae_ops_add(&ops,
                   ae_op_activate("means", ae_elements(rbms[i].groups ? self->groups.means : self->means[i]),
                                  AE_NO_MATRIX, down.activation, self->means[i]));
        ok = ae_ops_run_once(compute, &ops,
                             (ae_step){.rows = (ae_word)self->top.chains, .rows_before = (ae_word)first},
                             error);
    }
    return ok;
}

static bool deliver(const drawer *self, ae_queue *queue, size_t first, size_t count, ae_draw_sink sink,
                    ae_error *error) {
    const size_t floats = count * self->states[0].columns;
    float *host = ae_alloc(2 * floats, sizeof *host, error);
    bool ok = host && ae_matrix_read(queue, ae_matrix_rows(self->states[0], 0, count), host, error) &&
              ae_matrix_read(queue, ae_matrix_rows(self->means[0], 0, count), host + floats, error);
    for (size_t i = 0; ok && i < 2 * floats; i++)
        host[i] *= self->deviations[i % self->states[0].columns];
    ok = ok && sink.take(sink.user, first, count, host, host + floats, error);
    free(host);
    return ok;
}

bool ae_draw_rows(const ae_rbm *rbms, size_t depth, ae_compute *compute, ae_drawing how, ae_draw_sink sink,
                  ae_error *error) {
    size_t floats = rbms[depth - 1].weights.columns;
    for (size_t i = 0; i < depth; i++)
        floats += rbms[i].weights.rows;
    const size_t batch = ae_inference_batch(&(ae_rows){.count = how.count, .compute = compute}, 4 * floats),
                 rising = ae_divide_up(how.gibbs_steps, 2);
    drawer self = {.top = {.rbm = &rbms[depth - 1],
                           .chains = batch,
                           .rising = rising,
                           .resting = how.gibbs_steps - rising,
                           .means = how.start,
                           .seed = how.seed}};
    for (size_t i = 0; i < depth; i++) {
        ae_arena_add(&self.workspace, &self.means[i], batch, rbms[i].weights.rows);
        ae_arena_add(&self.workspace, &self.states[i], batch, rbms[i].weights.rows);
    }
    if (rbms->groups)
        ae_groups_reserve(rbms->groups, &self.groups, true, &self.workspace, batch);
    const ae_progress progress = {how.listener, "sample", ae_divide_up(how.count, batch) * how.gibbs_steps,
                                  ae_now()};
    bool ok = (self.deviations = ae_rbm_read_deviations(rbms, &compute->queue, error)) &&
              ae_partition_check(self.top.rbm, &compute->queue, error) &&
              ae_arena_commit(&self.workspace, &compute->queue, "a batch's activations", error) &&
              ae_annealer_open(&self.top, compute, error);
    for (size_t first = 0; ok && first < how.count; first += batch)
        ok = ae_anneal(&self.top, first, &progress, first / batch * how.gibbs_steps, error) &&
             descend(&self, rbms, depth, compute, first, error) &&
             deliver(&self, &compute->queue, first, ae_min(batch, how.count - first), sink, error);
    free(self.deviations);
    ae_annealer_close(&self.top);
    ae_arena_release(&self.workspace);
    return ok;
}
