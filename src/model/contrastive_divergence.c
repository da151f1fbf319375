#include "model/contrastive_divergence.h"
#include "base/memory.h"

typedef struct {
    ae_batch rows;
    ae_matrix model_visible;                     /* [batch, visible] */
    ae_matrix data_hidden, states, model_hidden; /* [batch, hidden] */
    ae_sparsity_rows sparsity;
    ae_group_signals groups;
    ae_matrix values, standardised, reconstruction, spread_gradients, unused; /* if deviations are learnt */
} signals;

static void add_reconstruction(ae_ops *ops, const ae_rbm *rbm, const signals *units) {
    const ae_layer down = ae_rbm_down(rbm);
    const ae_signals own = {
        .input = units->states, .activation = units->model_visible, .groups = units->groups};
    ae_methods_of(&down)->forward(&down, &own, ops);
}

/* The model's part of a deviation's gradient is a constant, so the data's first reconstruction gives all of
 * it. */
static void add_errors(ae_ops *ops, const ae_rbm *rbm, const signals *units, const ae_training_step *step) {
    const bool learns = ae_is_matrix(rbm->spreads);
    if (learns)
        ae_ops_add(ops, ae_op_batched(ae_op_deviation_gradient(
                            units->values, rbm->spreads, units->model_visible,
                            rbm->groups ? rbm->groups->kinds : AE_NO_MATRIX, units->unused,
                            units->reconstruction, units->spread_gradients)));
    ae_row_errors_add(&step->errors, &step->loader, learns ? units->reconstruction : units->model_visible,
                      units->rows.target, ops);
}

static void add_chain_from_data(ae_ops *ops, const ae_rbm *rbm, const signals *units, ae_contrast how,
                                const ae_training_step *step) {
    ae_layer up = ae_layer_sampling(ae_rbm_up(rbm), how.stream);
    ae_ops_add(ops,
               ae_op_forward_with_states(&up, units->rows.first_input, units->data_hidden, units->states));
    for (size_t g = 1; g <= how.gibbs_steps; g++) {
        add_reconstruction(ops, rbm, units);
        if (g == 1)
            add_errors(ops, rbm, units, step);
        if (how.temperatures)
            return;
        up.stream.index += AE_MAX_DEPTH;
        ae_ops_add(ops, g < how.gibbs_steps ? ae_op_forward_with_states(&up, units->model_visible,
                                                                        units->model_hidden, units->states)
                                            : ae_op_forward(&up, units->model_visible, units->model_hidden));
    }
}

/* All chains move, and a short batch uses as many as it has rows. */
static void add_persistent_chains(ae_ops *ops, const signals *units, ae_sampler *sampler) {
    ae_sampler_advance(sampler, ops);
    ae_ops_add(ops, ae_op_batched(
                        ae_op_store("copy", ae_elements(sampler->rungs[0].visible), units->model_visible)));
    ae_ops_add(ops,
               ae_op_batched(ae_op_store("copy", ae_elements(sampler->hidden_means), units->model_hidden)));
}

/* Updates descend, so each gradient is the model's statistic less the data's. */
static void add_updates(ae_ops *ops, const ae_rbm *rbm, const signals *units, ae_optimizer *optimizer) {
    const ae_source products =
        ae_difference(ae_product_transposing_a(units->model_visible, units->model_hidden),
                      ae_product_transposing_a(units->rows.data, units->data_hidden));
    const ae_source visible =
        ae_difference(ae_column_sums(units->model_visible), ae_column_sums(units->rows.data));
    const ae_source hidden =
        ae_difference(ae_column_sums(units->model_hidden), ae_column_sums(units->data_hidden));
    ae_update_weights(optimizer, ops, rbm->weights, products);
    ae_update_bias(optimizer, ops, rbm->visible_bias, visible);
    ae_update_bias(optimizer, ops, rbm->hidden_bias, hidden);
    if (ae_is_matrix(rbm->spreads))
        ae_update_bias(optimizer, ops, rbm->spreads, ae_column_sums(units->spread_gradients));
    ae_optimizer_share(optimizer, ops, ae_arena_flat(&rbm->parameters));
}

static void reserve_visible(const ae_rbm *rbm, signals *units, ae_arena *workspace, size_t batch) {
    ae_matrix *of_deviations[] = {&units->standardised, &units->reconstruction, &units->spread_gradients,
                                  &units->unused};
    ae_arena_add(workspace, &units->model_visible, batch, rbm->weights.rows);
    if (rbm->groups)
        ae_groups_reserve(rbm->groups, &units->groups, false, workspace, batch);
    for (size_t i = 0; ae_is_matrix(rbm->spreads) && i < AE_COUNT(of_deviations); i++)
        ae_arena_add(workspace, of_deviations[i], batch, rbm->weights.rows);
}

static void add_standardising(ae_ops *ops, const ae_rbm *rbm, signals *units) {
    units->values = units->rows.data;
    units->rows.data = units->rows.first_input = units->standardised;
    ae_ops_add(ops, ae_op_standardise(units->values, rbm->spreads, units->standardised));
}

bool ae_contrast_plan_step(const ae_rbm *rbm, ae_training_step *step, ae_contrast how, ae_update_rule rule,
                           ae_error *error) {
    ae_compute *compute = step->loader.compute;
    const size_t batch = step->loader.batch, hidden = rbm->weights.columns;
    signals units = {.rows = {.training = true}};
    step->sampler = (ae_sampler){rbm, how.gibbs_steps, how.temperatures,
                                 .stream = {how.stream.seed, AE_DRAW_CHAINS, how.stream.index}};
    ae_batch_reserve(&units.rows, &step->workspace, &step->loader);
    reserve_visible(rbm, &units, &step->workspace, batch);
    ae_arena_add(&step->workspace, &units.data_hidden, batch, hidden);
    ae_arena_add(&step->workspace, &units.states, batch, hidden);
    ae_arena_add(&step->workspace, &units.model_hidden, batch, hidden);
    ae_sparsity_reserve(how.sparsity, &units.sparsity, hidden, step);
    if (how.temperatures)
        ae_sampler_reserve(&step->sampler, batch, &step->chains, &step->workspace);
    if (!ae_arena_commit(&step->workspace, &compute->queue, "a batch's activations", error) ||
        (how.temperatures && !ae_arena_commit(&step->chains, &compute->queue, "the chains", error)) ||
        !ae_optimizer_create(&step->optimizer, compute, &rbm->parameters, rule, false, error))
        return false;

    ae_ops ops = {0};
    ae_batch_gather(&units.rows, &step->loader, &ops);
    if (ae_is_matrix(rbm->spreads))
        add_standardising(&ops, rbm, &units);
    add_chain_from_data(&ops, rbm, &units, how, step);
    if (how.temperatures)
        add_persistent_chains(&ops, &units, &step->sampler);
    how.sparsity.cost *= -1; /* the data's statistic is subtracted */
    ae_sparsity_add(how.sparsity, &units.sparsity, units.data_hidden, units.data_hidden, step, &ops);
    add_updates(&ops, rbm, &units, &step->optimizer);
    return ae_training_step_plan(step, &ops, error);
}
