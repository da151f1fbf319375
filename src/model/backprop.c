#include "model/backprop.h"

#include "engine/choice.h"
#include "model/counts.h"
#include "model/forward.h"
#include "model/transposition.h"

typedef struct {
    const ae_objective *objective;
    ae_training_step *step;
    size_t code, last; /* layers */
    ae_batch batch;
    ae_forward_pass pass;
    ae_sparsity_rows sparsity;
    ae_count_comparison counts;
    ae_transpose transposition; /* of sparse rows, unless the engine does without */
    ae_ops ops;
} backprop;

static void reserve(backprop *self) {
    const ae_layer *layers = self->objective->span.layers;
    ae_training_step *step = self->step;
    const size_t rows = step->loader.batch;
    self->batch.needs_no_target = self->counts.row_by_row =
        layers[self->last].kind == AE_COUNT_LAYER && ae_compute_is_fused_on_cpu(step->loader.compute);
    ae_batch_reserve(&self->batch, &step->workspace, &step->loader);
    ae_row_errors_reserve(&step->errors, &step->workspace, rows);
    ae_forward_reserve(&self->pass, &step->workspace, rows);
    ae_sparsity_reserve(self->objective->regularisers.sparsity, &self->sparsity,
                        ae_layer_width(&layers[self->code]), step);
    ae_loss_reserve(&step->loss, &layers[self->last], &step->workspace, rows);
    if (layers[self->last].kind == AE_COUNT_LAYER)
        ae_counts_reserve(&self->counts, &layers[self->last], true, &step->workspace, rows);
    if (self->batch.sparse.columns.rows && !ae_compute_is_fused_on_cpu(step->loader.compute))
        ae_transpose_reserve(&self->transposition, &step->workspace, rows, step->loader.rows->columns,
                             self->batch.sparse.usual);
}

static void add_forward(backprop *self) {
    ae_training_step *step = self->step;
    ae_signals *output = &self->pass.of[self->last];
    self->pass.of[0].sparse_input = self->batch.sparse;
    self->pass.batches = self->batch.batches;
    const ae_matrix hidden = ae_forward_add(&self->pass, 0, self->last, self->batch.first_input, &self->ops);
    const ae_layer last = ae_forward_enter(&self->pass, self->last, hidden, &self->ops);
    if (last.kind == AE_COUNT_LAYER) {
        if (self->counts.row_by_row) {
            ae_counts_add_loss(&self->counts, &last, output, &step->loader, &self->ops);
        } else {
            ae_methods_of(&last)->forward(&last, output, &self->ops);
            ae_counts_compare(&self->counts, &last, output, &self->batch, &self->ops);
        }
        ae_row_errors_add(&step->errors, &step->loader, self->counts.residuals, self->counts.zeros,
                          &self->ops);
        return;
    }
    ae_loss_add(&step->loss, &last, output, self->batch.target, &self->ops);
    ae_row_errors_add(&step->errors, &step->loader, output->activation, self->batch.target, &self->ops);
}

static void add_delta(backprop *self, size_t index) {
    const ae_layer *layer = &self->objective->span.layers[index], *above = layer + 1;
    const ae_signals *signals = &self->pass.of[index];
    ae_methods_of(layer)->backward(layer, signals, ae_methods_of(above)->input_gradient(above, signals + 1),
                                   &self->ops);
    ae_forward_drop_deltas(&self->pass, index, &self->ops);
    if (index == self->code)
        ae_sparsity_add(self->objective->regularisers.sparsity, &self->sparsity, signals->activation,
                        signals->delta, self->step, &self->ops);
}

/* The shortcut that starts beside layer `first`, if one does. What it reads is the data or a linear code, so
 * its gradient adds to the code's delta as it is. Decay would pull it away from PCA. */
static void add_shortcut(backprop *self, size_t first) {
    const ae_signals *signals = self->pass.of;
    for (size_t i = first; i <= self->last; i++) {
        const ae_layer *layer = &self->objective->span.layers[i];
        if (!ae_is_matrix(layer->shortcut) || i - layer->skipped != first)
            continue;
        if (first > 0)
            ae_ops_add(&self->ops,
                       ae_op_batched(ae_op_accumulate(
                           "backward", ae_product_transposing_b(signals[i].delta, layer->shortcut),
                           signals[first - 1].delta)));
        ae_update_bias(&self->step->optimizer, &self->ops, layer->shortcut,
                       ae_product_transposing_a(signals[first].input, signals[i].delta));
        ae_optimizer_share(&self->step->optimizer, &self->ops, layer->shortcut);
    }
}

static ae_source weight_gradient(backprop *self, size_t index) {
    const ae_layer *layer = &self->objective->span.layers[index];
    const ae_signals *signals = &self->pass.of[index];
    if (!ae_is_matrix(signals->sparse_input.columns))
        return ae_methods_of(layer)->weight_gradient(layer, signals);
    if (!ae_is_matrix(self->transposition.marks))
        return ae_transposed_sparse_product(signals->sparse_input, signals->delta, layer->weights.rows);
    ae_transpose_add(&self->transposition, signals->sparse_input, &self->ops);
    return ae_sparse_product(self->transposition.lists, signals->delta);
}

/* For the parameters that only some layers have. None of them decays. */
static void update_if_any(backprop *self, ae_matrix parameter, ae_source gradient) {
    if (!ae_is_matrix(parameter))
        return;
    ae_update_bias(&self->step->optimizer, &self->ops, parameter, gradient);
    ae_optimizer_share(&self->step->optimizer, &self->ops, parameter);
}

/* A layer passes its delta down before its weights move. */
static void add_backward(backprop *self) {
    ae_optimizer *optimizer = &self->step->optimizer;
    self->pass.of[0].input = self->batch.data; /* the first input may hold the next batch by now */
    for (size_t i = self->last + 1; i-- > 0;) {
        const ae_layer *layer = &self->objective->span.layers[i];
        const ae_signals *signals = &self->pass.of[i];
        if (i > 0)
            add_delta(self, i - 1);
        add_shortcut(self, i);
        ae_update_weights(optimizer, &self->ops, layer->weights, weight_gradient(self, i));
        ae_update_bias(optimizer, &self->ops, layer->bias, ae_column_sums(signals->delta));
        if (!layer->transposed)
            ae_optimizer_share(optimizer, &self->ops, layer->weights);
        ae_optimizer_share(optimizer, &self->ops, layer->bias);
        update_if_any(self, layer->log_sizes, ae_column_sums(self->counts.size_gradients));
        update_if_any(self, layer->batch_weights,
                      ae_product_transposing_a(self->batch.batches, signals->delta));
    }
}

bool ae_backprop_plan_step(const ae_objective *objective, ae_training_step *step, ae_update_rule rule,
                           ae_error *error) {
    const ae_layer_span span = objective->span;
    const ae_regularisers *how = &objective->regularisers;
    const size_t classes = ae_span_classes(span), code = objective->encoder_layers - 1;
    const ae_layer *told = ae_span_batch_layer(span);
    backprop self = {
        objective,
        step,
        code,
        span.count - 1,
        .batch = {.training = true,
                  .classes = classes,
                  .takes_sparse = ae_span_takes_sparse(span),
                  .batch_shares = told ? told->batch_shares : AE_NO_MATRIX,
                  .augmentation = how->augmentation,
                  .noise = how->noise,
                  .stream = objective->stream},
        .pass = {span, true, .dropout = {how->dropout, classes ? SIZE_MAX : code, objective->stream}}};
    step->loss = (ae_training_loss){objective->loss, .gives_values = rule.method == AE_KEEP_GRADIENT};
    step->errors.of_classes = classes > 0;
    reserve(&self);
    if (!ae_arena_commit(&step->workspace, &step->loader.compute->queue, "a batch's activations", error) ||
        !ae_optimizer_create(&step->optimizer, step->loader.compute, objective->parameters, rule,
                             span.layers[self.last].transposed, error))
        return false;
    ae_batch_gather(&self.batch, &step->loader, &self.ops);
    add_forward(&self);
    add_backward(&self);
    return ae_training_step_plan(step, &self.ops, error);
}
