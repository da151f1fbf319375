#include "model/top_k_step.h"

#include "model/transposition.h"

/* A unit is dead when it has missed this many of the turns that an even share would give it. */
enum { MISSED_TURNS = 200 };

typedef struct {
    const ae_layer *code, *output;
    ae_training_step *step;
    ae_batch batch;
    ae_signals encoded;
    ae_matrix reconstruction, delta;
    ae_matrix code_delta, listed_deltas; /* at the code's entries, by row and by unit */
    ae_transpose by_unit;
    ae_matrix firings, squares;
    ae_ops ops;
} top_k;

static void reserve(top_k *self) {
    ae_arena *workspace = &self->step->workspace;
    const size_t rows = self->step->loader.batch, units = ae_layer_width(self->code);
    ae_batch_reserve(&self->batch, workspace, &self->step->loader);
    ae_top_k_reserve(self->code, &self->encoded, workspace, rows);
    ae_arena_add(workspace, &self->reconstruction, rows, ae_layer_width(self->output));
    ae_arena_add(workspace, &self->delta, rows, ae_layer_width(self->output));
    ae_arena_add(workspace, &self->code_delta, rows, self->code->active);
    ae_arena_add(workspace, &self->listed_deltas, units, rows);
    ae_transpose_reserve(&self->by_unit, workspace, rows, units, self->code->active);
    ae_arena_add(workspace, &self->firings, 1, units);
    ae_arena_add(workspace, &self->squares, units, 1);
}

static void add_forward(top_k *self) {
    self->encoded.input = self->batch.first_input;
    ae_top_k_select(self->code, &self->encoded, &self->ops);
    ae_ops_add(&self->ops,
               ae_op_batched(ae_op_loss_gradient(
                   "decode", ae_sparse_product(self->encoded.code, self->output->weights), self->output->bias,
                   AE_LINEAR, AE_SQUARED_ERROR, self->batch.target, self->reconstruction, self->delta)));
    ae_row_errors_add(&self->step->errors, &self->step->loader, self->reconstruction, self->batch.target,
                      &self->ops);
}

static void add_backward(top_k *self) {
    ae_optimizer *optimizer = &self->step->optimizer;
    ae_ops *ops = &self->ops;
    const ae_sparse_matrix code = self->encoded.code, lists = self->by_unit.lists,
                           deltas = {code.columns, self->code_delta, code.usual},
                           listed_deltas = {lists.columns, self->listed_deltas, lists.usual};
    ae_transpose_add(&self->by_unit, code, ops);
    ae_ops_add(ops,
               ae_op_store("backward", ae_sampled_product(self->delta, self->output->weights, code.columns),
                           self->code_delta));
    ae_ops_add(
        ops, ae_op_transpose(deltas, self->by_unit.marks, (ae_sparse_matrix){.values = self->listed_deltas}));
    ae_update_weights(optimizer, ops, self->output->weights, ae_sparse_product(lists, self->delta));
    ae_update_bias(optimizer, ops, self->output->bias, ae_column_sums(self->delta));
    ae_update_weights(optimizer, ops, self->code->weights,
                      ae_sparse_product(listed_deltas, self->batch.data));
    ae_update_bias(optimizer, ops, self->code->bias, ae_sparse_sums(listed_deltas));
    for (const ae_layer *layer = self->code; layer <= self->output; layer++) {
        ae_optimizer_share(optimizer, ops, layer->weights);
        ae_optimizer_share(optimizer, ops, layer->bias);
    }
}

void ae_ops_add_normalising(ae_ops *ops, ae_matrix weights, ae_matrix squares) {
    ae_ops_add(ops, ae_op_store("row sums", ae_row_dots(weights, weights), squares));
    ae_ops_add(ops, ae_op_normalise(squares, weights));
}

/* A unit that never fires gets no gradient. So a dead one's bias rises until it does fire, on the rows that
 * suit it best, and can learn again. */
static void add_revival(top_k *self, double boost) {
    const ae_revival rule = {(float)(MISSED_TURNS * ae_layer_width(self->code)) / (float)self->code->active,
                             (float)boost};
    ae_ops_add(&self->ops, ae_op_store("firings",
                                       ae_sparse_sums((ae_sparse_matrix){self->by_unit.lists.columns,
                                                                         .usual = self->by_unit.lists.usual}),
                                       self->firings));
    ae_ops_add(&self->ops, ae_op_all_reduce(self->firings));
    ae_ops_add(ae_after_updates(&self->step->optimizer),
               ae_op_revive(self->firings, rule, self->code->idleness, self->code->bias));
}

bool ae_top_k_plan_step(const ae_objective *objective, ae_training_step *step, ae_update_rule rule,
                        ae_error *error) {
    const ae_regularisers *how = &objective->regularisers;
    top_k self = {objective->span.layers, objective->span.layers + 1, step,
                  .batch = {.training = true,
                            .augmentation = how->augmentation,
                            .noise = how->noise,
                            .stream = objective->stream}};
    reserve(&self);
    if (!ae_arena_commit(&step->workspace, &step->loader.compute->queue, "a batch's activations", error) ||
        !ae_optimizer_create(&step->optimizer, step->loader.compute, objective->parameters, rule, false,
                             error))
        return false;
    ae_batch_gather(&self.batch, &step->loader, &self.ops);
    add_forward(&self);
    add_backward(&self);
    if (rule.method != AE_KEEP_GRADIENT)
        ae_ops_add_normalising(ae_after_updates(&step->optimizer), self.output->weights, self.squares);
    if (how->revival > 0)
        add_revival(&self, how->revival);
    return ae_training_step_plan(step, &self.ops, error);
}
