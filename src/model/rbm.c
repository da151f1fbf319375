#include "model/rbm.h"

bool ae_rbm_create(ae_rbm *rbm, ae_queue *queue, size_t visible_width, ae_activation visible,
                   size_t hidden_width, ae_activation hidden, ae_error *error) {
    *rbm = (ae_rbm){.visible = visible, .hidden = hidden};
    ae_arena_add(&rbm->parameters, &rbm->weights, visible_width, hidden_width);
    ae_arena_add(&rbm->parameters, &rbm->visible_bias, 1, visible_width);
    ae_arena_add(&rbm->parameters, &rbm->hidden_bias, 1, hidden_width);
    return ae_arena_commit(&rbm->parameters, queue, "an RBM's weights", error);
}

void ae_rbm_destroy(ae_rbm *rbm) {
    ae_arena_release(&rbm->parameters);
}

ae_layer ae_rbm_up(const ae_rbm *rbm, ae_stream stream) {
    return (ae_layer){.weights = rbm->weights,
                      .bias = rbm->hidden_bias,
                      .activation = rbm->hidden,
                      .state = rbm->hidden == AE_LINEAR ? AE_GAUSSIAN : AE_BERNOULLI,
                      .stream = stream};
}

ae_layer ae_rbm_down(const ae_rbm *rbm) {
    return (ae_layer){
        .weights = rbm->weights, .bias = rbm->visible_bias, .transposed = true, .activation = rbm->visible};
}

typedef struct {
    ae_batch rows;
    ae_matrix reconstruction;                             /* [batch, visible] */
    ae_matrix data_hidden, states, reconstruction_hidden; /* [batch, hidden] */
} chain;

static void add_gibbs_chain(ae_ops *ops, const ae_rbm *rbm, const chain *units, size_t gibbs_steps,
                            ae_stream stream, ae_matrix errors) {
    const ae_matrix none = {0};
    const ae_layer down = ae_rbm_down(rbm);
    ae_layer up = ae_rbm_up(rbm, stream);
    ae_ops_add(ops, ae_op_forward(&up, units->rows.first_input, units->data_hidden, units->states));
    for (size_t g = 1; g <= gibbs_steps; g++) {
        ae_ops_add(ops, ae_op_forward(&down, units->states, units->reconstruction, none));
        if (g == 1)
            ae_ops_add(ops, ae_op_row_error(units->reconstruction, units->rows.target, errors));
        up.stream.index += AE_MAX_DEPTH;
        ae_ops_add(ops, ae_op_forward(&up, units->reconstruction, units->reconstruction_hidden,
                                      g < gibbs_steps ? units->states : none));
    }
}

/* Updates descend, so each gradient is the reconstruction's statistic less the data's. */
static void add_updates(ae_ops *ops, const ae_rbm *rbm, const chain *units, const ae_optimizer *optimizer) {
    const ae_op products = {.source = AE_FROM_PRODUCT,
                            .a = {units->reconstruction, units->rows.data},
                            .b = {units->reconstruction_hidden, units->data_hidden},
                            .transpose_a = true};
    const ae_op visible = {.source = AE_FROM_COLUMN_SUM, .a = {units->reconstruction, units->rows.data}};
    const ae_op hidden = {.source = AE_FROM_COLUMN_SUM,
                          .a = {units->reconstruction_hidden, units->data_hidden}};
    ae_ops_add(ops, ae_update_weights(optimizer, rbm->weights, products));
    ae_ops_add(ops, ae_update_bias(optimizer, rbm->visible_bias, visible));
    ae_ops_add(ops, ae_update_bias(optimizer, rbm->hidden_bias, hidden));
}

bool ae_rbm_plan_step(const ae_rbm *rbm, ae_training_step *step, size_t gibbs_steps, ae_stream stream,
                      ae_update_rule rule, ae_error *error) {
    ae_queue *queue = &step->sweep.compute->queue;
    chain units;
    ae_batch_reserve(&units.rows, &step->workspace, &step->sweep, true);
    ae_arena_add(&step->workspace, &units.reconstruction, step->sweep.batch, rbm->weights.rows);
    ae_arena_add(&step->workspace, &units.data_hidden, step->sweep.batch, rbm->weights.columns);
    ae_arena_add(&step->workspace, &units.states, step->sweep.batch, rbm->weights.columns);
    ae_arena_add(&step->workspace, &units.reconstruction_hidden, step->sweep.batch, rbm->weights.columns);
    if (!ae_arena_commit(&step->workspace, queue, "a batch's activations", error) ||
        !ae_optimizer_create(&step->optimizer, queue, &rbm->parameters, rule, error))
        return false;

    ae_ops ops = {0};
    ae_batch_gather(&units.rows, &step->sweep, &ops);
    add_gibbs_chain(&ops, rbm, &units, gibbs_steps, stream, step->sweep.errors);
    add_updates(&ops, rbm, &units, &step->optimizer);
    return (step->plan = ae_plan_create(step->sweep.compute, &ops, step->sweep.compute->precision, error));
}
