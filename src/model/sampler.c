#include "model/sampler.h"

void ae_sampler_reserve(ae_sampler *sampler, size_t count, ae_arena *chains, ae_arena *workspace) {
    const size_t visible = sampler->rbm->weights.rows, hidden = sampler->rbm->weights.columns;
    ae_arena_add(workspace, &sampler->hidden_means, count, hidden);
    for (ae_rung *rung = sampler->rungs; rung < sampler->rungs + sampler->temperatures; rung++) {
        ae_arena_add(chains, &rung->hidden, count, hidden);
        ae_arena_add(workspace, &rung->visible, count, visible);
        ae_arena_add(workspace, &rung->visible_input, count, visible);
        if (sampler->temperatures > 1) {
            ae_arena_add(workspace, &rung->hidden_input, count, hidden);
            ae_arena_add(workspace, &rung->harmony, count, 1);
            ae_arena_add(workspace, &rung->accepted, count, 1);
        }
    }
}

ae_op ae_op_temper(const ae_layer *layer, ae_matrix sums, ae_matrix base, float level, float weight,
                   ae_matrix states) {
    const ae_math math = {.epilogue = AE_TEMPER,
                          .activation = layer->activation,
                          .second = layer->state,
                          .level = level,
                          .weight = weight};
    ae_op op = ae_op_drawing(ae_op_map("temper", math, sums, states), layer->stream);
    op.in[0] = base;
    return op;
}

static ae_stream next_stream(ae_sampler *sampler) {
    sampler->stream.index += AE_MAX_DEPTH;
    return sampler->stream;
}

static void add_gibbs_step(ae_sampler *sampler, size_t t, ae_ops *ops) {
    const ae_rung *rung = &sampler->rungs[t];
    const ae_layer down = ae_layer_sampling(ae_rbm_down(sampler->rbm), next_stream(sampler));
    const ae_layer up = ae_layer_sampling(ae_rbm_up(sampler->rbm), next_stream(sampler));
    if (sampler->temperatures == 1) {
        ae_ops_add(ops,
                   ae_op_unbatched(ae_op_forward(&down, rung->hidden, rung->visible_input, rung->visible)));
        ae_ops_add(ops,
                   ae_op_unbatched(ae_op_forward(&up, rung->visible, sampler->hidden_means, rung->hidden)));
        return;
    }
    const float level = 1 - (float)t / (float)sampler->temperatures;
    ae_ops_add(ops, ae_op_unbatched(ae_op_net_input(&down, rung->hidden, rung->visible_input)));
    ae_ops_add(ops, ae_op_temper(&down, rung->visible_input, (ae_matrix){0}, level, 0, rung->visible));
    ae_ops_add(ops, ae_op_unbatched(ae_op_net_input(&up, rung->visible, rung->hidden_input)));
    ae_ops_add(ops, ae_op_temper(&up, rung->hidden_input, (ae_matrix){0}, level, 0, rung->hidden));
}

static ae_op swap(ae_matrix accepted, ae_matrix first, ae_matrix second) {
    return (ae_op){.name = "swap",
                   .source = AE_FROM_FIRST_COLUMN,
                   .a = {accepted},
                   .math = {.epilogue = AE_SWAP},
                   .in = {first, second},
                   .out = {first, second}};
}

/* Metropolis's rule. The visible states stay behind, since the next step draws them afresh. */
static void add_exchange(ae_sampler *sampler, const ae_rung *colder, ae_ops *ops) {
    const ae_rung *warmer = colder + 1;
    ae_op accept =
        ae_op_map("accept", (ae_math){.epilogue = AE_ACCEPT, .weight = 1 / (float)sampler->temperatures},
                  warmer->harmony, colder->accepted);
    accept.in[0] = colder->harmony;
    ae_ops_add(ops, ae_op_drawing(accept, next_stream(sampler)));
    ae_ops_add(ops, swap(colder->accepted, colder->hidden, warmer->hidden));
    ae_ops_add(ops, swap(colder->accepted, colder->harmony, warmer->harmony));
}

void ae_sampler_advance(ae_sampler *sampler, ae_ops *ops) {
    const ae_rbm *rbm = sampler->rbm;
    const ae_rung *rungs = sampler->rungs;
    for (size_t g = 0; g < sampler->gibbs_steps; g++)
        for (size_t t = 0; t < sampler->temperatures; t++)
            add_gibbs_step(sampler, t, ops);
    if (sampler->temperatures == 1)
        return;
    ae_ops_add(ops, ae_op_map("means", (ae_math){.epilogue = AE_ACTIVATE, .activation = rbm->hidden},
                              rungs[0].hidden_input, sampler->hidden_means));
    for (const ae_rung *rung = rungs; rung < rungs + sampler->temperatures; rung++) {
        ae_ops_add(ops, ae_op_row_sum(AE_DOT, rung->hidden, rung->hidden_input, rung->harmony));
        ae_ops_add(
            ops, ae_op_accumulating(ae_op_row_sum(AE_DOT, rung->visible, rbm->visible_bias, rung->harmony)));
    }
    for (size_t first = 0; first < 2; first++)
        for (size_t t = first; t + 1 < sampler->temperatures; t += 2)
            add_exchange(sampler, &rungs[t], ops);
}
