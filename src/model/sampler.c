#include "model/sampler.h"

void ae_sampler_reserve(ae_sampler *sampler, size_t count, ae_arena *chains, ae_arena *workspace) {
    const size_t visible = sampler->rbm->weights.rows, hidden = sampler->rbm->weights.columns;
    ae_arena_add(workspace, &sampler->hidden_means, count, hidden);
    for (ae_rung *rung = sampler->rungs; rung < sampler->rungs + sampler->temperatures; rung++) {
        ae_arena_add(chains, &rung->hidden, count, hidden);
        ae_arena_add(workspace, &rung->visible, count, visible);
        ae_arena_add(workspace, &rung->visible_input, count, visible);
        if (sampler->rbm->groups)
            ae_groups_reserve(sampler->rbm->groups, &rung->groups, true, workspace, count);
        if (sampler->temperatures > 1) {
            ae_arena_add(workspace, &rung->hidden_input, count, hidden);
            ae_arena_add(workspace, &rung->negative_energy, count, 1);
            ae_arena_add(workspace, &rung->accepted, count, 1);
        }
    }
}

static ae_stream next_stream(ae_sampler *sampler) {
    sampler->stream.index += AE_MAX_DEPTH;
    return sampler->stream;
}

static void add_gibbs_step(ae_sampler *sampler, size_t t, ae_ops *ops) {
    const ae_rung *rung = &sampler->rungs[t];
    const ae_layer down = ae_layer_sampling(ae_rbm_down(sampler->rbm), next_stream(sampler));
    const ae_layer up = ae_layer_sampling(ae_rbm_up(sampler->rbm), next_stream(sampler));
    const float beta = 1 - (float)t / (float)sampler->temperatures;
    if (sampler->temperatures == 1 && !sampler->rbm->groups) {
        ae_ops_add(ops, ae_op_unbatched(ae_op_forward_with_states(&down, rung->hidden, rung->visible_input,
                                                                  rung->visible)));
    } else {
        ae_ops_add(ops, ae_op_unbatched(ae_op_net_input(&down, rung->hidden, rung->visible_input)));
        ae_rbm_temper_visible(sampler->rbm, &rung->groups, rung->visible_input, AE_NO_MATRIX, down.stream,
                              beta, 0, rung->visible, ops);
    }
    if (sampler->temperatures == 1) {
        ae_ops_add(ops, ae_op_unbatched(ae_op_forward_with_states(&up, rung->visible, sampler->hidden_means,
                                                                  rung->hidden)));
        return;
    }
    ae_ops_add(ops, ae_op_unbatched(ae_op_net_input(&up, rung->visible, rung->hidden_input)));
    ae_ops_add(
        ops, ae_op_temper(rung->hidden_input, AE_NO_MATRIX, up.activation, up.stream, beta, 0, rung->hidden));
}

/* Metropolis's rule. The visible states stay behind, since the next step draws them afresh. */
static void add_exchange(ae_sampler *sampler, const ae_rung *colder, ae_ops *ops) {
    const ae_rung *warmer = colder + 1;
    ae_ops_add(ops, ae_op_accept(warmer->negative_energy, colder->negative_energy, next_stream(sampler),
                                 1 / (float)sampler->temperatures, colder->accepted));
    ae_ops_add(ops, ae_op_swap(colder->accepted, colder->hidden, warmer->hidden));
    ae_ops_add(ops, ae_op_swap(colder->accepted, colder->negative_energy, warmer->negative_energy));
}

void ae_sampler_advance(ae_sampler *sampler, ae_ops *ops) {
    const ae_rbm *rbm = sampler->rbm;
    const ae_rung *rungs = sampler->rungs;
    for (size_t g = 0; g < sampler->gibbs_steps; g++)
        for (size_t t = 0; t < sampler->temperatures; t++)
            add_gibbs_step(sampler, t, ops);
    if (sampler->temperatures == 1)
        return;
    ae_ops_add(ops, ae_op_activate("means", ae_elements(rungs[0].hidden_input), AE_NO_MATRIX, rbm->hidden,
                                   sampler->hidden_means));
    for (const ae_rung *rung = rungs; rung < rungs + sampler->temperatures; rung++) {
        ae_ops_add(ops, ae_op_store("row sums", ae_row_dots(rung->hidden, rung->hidden_input),
                                    rung->negative_energy));
        ae_ops_add(ops, ae_op_accumulate("row sums", ae_row_dots(rung->visible, rbm->visible_bias),
                                         rung->negative_energy));
    }
    for (size_t first = 0; first < 2; first++)
        for (size_t t = first; t + 1 < sampler->temperatures; t += 2)
            add_exchange(sampler, &rungs[t], ops);
}
