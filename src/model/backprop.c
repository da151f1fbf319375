#include "model/backprop.h"

/* Each is [batch, width], and belongs to one layer. */
typedef struct {
    ae_matrix activation;
    ae_matrix rounded, dropped; /* where they apply */
    ae_matrix delta;            /* the loss's gradient before the activation */
} signals;

typedef struct {
    const ae_objective *objective;
    ae_training_step *step;
    size_t code, last; /* layers */
    ae_batch rows;
    signals of[AE_MAX_LAYERS];
    ae_sparsity_rows sparsity;
    ae_matrix totals;          /* for softmax units */
    ae_matrix logits, no_bias; /* for the cross-entropy of logistic units, if it is measured */
    ae_ops ops;
} planner;

static void reserve(planner *self, bool measures_loss) {
    const ae_objective *objective = self->objective;
    ae_training_step *step = self->step;
    ae_arena *workspace = &step->workspace;
    const size_t batch = step->loader.batch;
    ae_batch_reserve(&self->rows, workspace, &step->loader);
    for (size_t i = 0; i <= self->last; i++) {
        const ae_layer *layer = &objective->span.layers[i];
        ae_arena_add(workspace, &self->of[i].activation, batch, layer->bias.columns);
        ae_arena_add(workspace, &self->of[i].delta, batch, layer->bias.columns);
        if (layer->state == AE_ROUNDED)
            ae_arena_add(workspace, &self->of[i].rounded, batch, layer->bias.columns);
        if (objective->regularisers.dropout > 0 && i < self->last && (i != self->code || self->rows.classes))
            ae_arena_add(workspace, &self->of[i].dropped, batch, layer->bias.columns);
    }
    ae_sparsity_reserve(objective->regularisers.sparsity, &self->sparsity, self->of[self->code].delta.columns,
                        step);
    if (measures_loss)
        ae_arena_add(workspace, &step->losses[0], batch, 1);
    if (self->rows.classes) {
        ae_arena_add(workspace, &self->totals, batch, 1);
    } else if (measures_loss && objective->loss == AE_CROSS_ENTROPY) {
        ae_arena_add(workspace, &self->logits, batch, self->of[self->last].delta.columns);
        ae_arena_add(workspace, &self->no_bias, 1, self->logits.columns);
    }
}

static ae_matrix undropped(const signals *of) {
    return of->rounded.buffer ? of->rounded : of->activation;
}

static ae_matrix output_of(const signals *of) {
    return of->dropped.buffer ? of->dropped : undropped(of);
}

static ae_matrix forward_input(const planner *self, size_t layer) {
    return layer ? output_of(&self->of[layer - 1]) : self->rows.first_input;
}

/* The same draws serve on the way back. */
static void add_dropout(planner *self, size_t layer, ae_matrix from, ae_matrix to) {
    const double chance = self->objective->regularisers.dropout;
    const ae_math math = {.epilogue = AE_MASK, .level = (float)chance, .weight = (float)(1 / (1 - chance))};
    const ae_stream stream = self->objective->stream;
    if (self->of[layer].dropped.buffer)
        ae_ops_add(&self->ops, ae_op_drawing(ae_op_batched(ae_op_map("dropout", math, from, to)),
                                             (ae_stream){stream.seed, AE_DRAW_DROPOUT,
                                                         stream.index + (uint32_t)layer * AE_MAX_LAYERS}));
}

static void add_output(planner *self) {
    const ae_layer *layer = &self->objective->span.layers[self->last];
    const signals *own = &self->of[self->last];
    const ae_matrix input = forward_input(self, self->last), target = self->rows.target;
    ae_op op = ae_op_forward(layer, input, own->activation, (ae_matrix){0});
    if (layer->softmax) {
        ae_ops_add(&self->ops, op);
        ae_ops_add_softmax(&self->ops, own->activation, self->totals, target, own->delta);
        return;
    }
    if (self->logits.buffer) {
        ae_ops_add(&self->ops, ae_op_net_input(layer, input, self->logits));
        op = ae_op_batched(ae_op_map("forward", op.math, self->logits, own->activation));
        op.in[0] = self->no_bias;
    }
    op.math.second =
        self->objective->loss == AE_CROSS_ENTROPY ? AE_CROSS_ENTROPY_DELTA : AE_SQUARED_ERROR_DELTA;
    op.in[1] = target;
    op.out[1] = own->delta;
    ae_ops_add(&self->ops, op);
}

static void add_forward(planner *self) {
    for (size_t i = 0; i < self->last; i++) {
        const signals *own = &self->of[i];
        ae_ops_add(&self->ops, ae_op_forward(&self->objective->span.layers[i], forward_input(self, i),
                                             own->activation, own->rounded));
        add_dropout(self, i, undropped(own), own->dropped);
    }
    add_output(self);
    const ae_matrix output = self->of[self->last].activation, losses = self->step->losses[0];
    const ae_reduction loss = self->rows.classes    ? AE_SOFTMAX_LOSS
                              : self->logits.buffer ? AE_LOGISTIC_LOSS
                                                    : AE_DISTANCE;
    ae_batch_measure(&self->rows, &self->step->loader, output, &self->ops);
    if (losses.buffer)
        ae_ops_add(&self->ops, ae_op_batched(ae_op_row_sum(loss, self->logits.buffer ? self->logits : output,
                                                           self->rows.target, losses)));
}

/* Rounding is ignored on the way back. */
static void add_delta(planner *self, size_t layer) {
    const ae_layer *own = &self->objective->span.layers[layer], *above = own + 1;
    const signals *of = &self->of[layer];
    ae_ops_add(&self->ops,
               (ae_op){.name = "backward",
                       .source = AE_FROM_PRODUCT,
                       .a = {of[1].delta},
                       .b = {above->weights},
                       .transpose_b = !above->transposed,
                       .math = {.epilogue = AE_ACTIVATION_GRADIENT, .activation = own->activation},
                       .in = {of->activation},
                       .out = {of->delta},
                       .batched = true});
    add_dropout(self, layer, of->delta, of->delta);
    if (layer == self->code)
        ae_sparsity_add(self->objective->regularisers.sparsity, &self->sparsity, of->activation, of->delta,
                        self->step, &self->ops);
}

/* A layer passes its delta down before its weights move. */
static void add_backward(planner *self) {
    ae_optimizer *optimizer = &self->step->optimizer;
    for (size_t i = self->last + 1; i-- > 0;) {
        const ae_layer *layer = &self->objective->span.layers[i];
        const ae_matrix delta = self->of[i].delta, input = i ? output_of(&self->of[i - 1]) : self->rows.data;
        if (i > 0)
            add_delta(self, i - 1);
        ae_update_weights(optimizer, &self->ops, layer->weights,
                          (ae_op){.source = AE_FROM_PRODUCT,
                                  .a = {layer->transposed ? delta : input},
                                  .b = {layer->transposed ? input : delta},
                                  .transpose_a = true});
        ae_update_bias(optimizer, &self->ops, layer->bias,
                       (ae_op){.source = AE_FROM_COLUMN_SUM, .a = {delta}});
        if (!layer->transposed)
            ae_optimizer_share(optimizer, &self->ops, layer->weights);
        ae_optimizer_share(optimizer, &self->ops, layer->bias);
    }
}

bool ae_backprop_plan_step(const ae_objective *objective, ae_training_step *step, ae_update_rule rule,
                           ae_error *error) {
    const ae_layer_span span = objective->span;
    const size_t classes = ae_span_classes(span);
    planner self = {objective, step, .code = (classes ? span.count - 1 : span.count / 2) - 1,
                    .last = span.count - 1,
                    .rows = {.training = true,
                             .classes = classes,
                             .augmentation = objective->regularisers.augmentation,
                             .noise = objective->regularisers.noise,
                             .stream = objective->stream}};
    reserve(&self, rule.rule == AE_STORE);
    if (!ae_arena_commit(&step->workspace, &step->loader.compute->queue, "a batch's activations", error) ||
        !ae_optimizer_create(&step->optimizer, step->loader.compute, objective->parameters, rule,
                             span.layers[self.last].transposed, error))
        return false;
    ae_batch_gather(&self.rows, &step->loader, &self.ops);
    add_forward(&self);
    add_backward(&self);
    return ae_training_step_plan(step, &self.ops, error);
}
