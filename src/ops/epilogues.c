#include "ops/epilogues.h"

void ae_epilogue_set_stream(ae_epilogue *epilogue, ae_stream stream) {
    epilogue->key[0] = (ae_word)stream.seed;
    epilogue->key[1] = (ae_word)(stream.seed >> 32);
    epilogue->key[2] = stream.purpose;
    epilogue->key[3] = stream.index;
}

static ae_op drawing(ae_stream stream, ae_op op) {
    ae_epilogue_set_stream(&op.epilogue, stream);
    return op;
}

ae_op ae_op_store(const char *name, ae_source source, ae_matrix out) {
    return (ae_op){name, source, {.kind = AE_STORE}, .out = {out}};
}

ae_op ae_op_add(const char *name, ae_source source, ae_matrix addend, ae_matrix out) {
    return (ae_op){name, source, {.kind = AE_ACCUMULATE}, {addend}, .out = {out}};
}

ae_op ae_op_accumulate(const char *name, ae_source source, ae_matrix out) {
    return ae_op_add(name, source, out, out);
}

ae_op ae_op_scale(const char *name, ae_source source, ae_matrix offsets, ae_matrix scales, ae_matrix out) {
    return (ae_op){name, source, {.kind = AE_SCALE}, {offsets, scales}, .out = {out}};
}

ae_op ae_op_fill(const char *name, ae_source source, ae_matrix filling, ae_matrix out) {
    return (ae_op){name, source, {.kind = AE_FILL}, {filling}, .out = {out}};
}

ae_op ae_op_activate(const char *name, ae_source source, ae_matrix bias, ae_activation activation,
                     ae_matrix out) {
    return (ae_op){name, source, {.kind = AE_ACTIVATE, .activation = activation}, {bias}, .out = {out}};
}

ae_op ae_op_activate_with_states(const char *name, ae_source source, ae_matrix bias, ae_activation activation,
                                 ae_unit_state state, ae_stream stream, ae_matrix out, ae_matrix states) {
    return drawing(stream, (ae_op){name,
                                   source,
                                   {.kind = AE_ACTIVATE, .activation = activation, .state = state},
                                   {bias},
                                   .out = {out, states}});
}

ae_op ae_op_loss_gradient(const char *name, ae_source source, ae_matrix bias, ae_activation activation,
                          ae_loss loss, ae_matrix targets, ae_matrix out, ae_matrix gradient) {
    return (ae_op){name,
                   source,
                   {.kind = AE_LOSS_GRADIENT, .activation = activation, .loss = loss},
                   {targets, bias},
                   .out = {out, gradient}};
}

ae_op ae_op_activation_gradient(const char *name, ae_source source, ae_activation activation,
                                ae_matrix activations, ae_matrix out) {
    return (ae_op){name,
                   source,
                   {.kind = AE_ACTIVATION_GRADIENT, .activation = activation},
                   {activations},
                   .out = {out}};
}

ae_op ae_op_add_activation_gradient(const char *name, ae_source source, ae_activation activation,
                                    ae_matrix activations, ae_matrix out) {
    return (ae_op){name,
                   source,
                   {.kind = AE_ADD_ACTIVATION_GRADIENT, .activation = activation},
                   {activations, out},
                   .out = {out}};
}

ae_op ae_op_softmax(ae_matrix logits, ae_source totals, ae_matrix targets, ae_matrix out) {
    return (ae_op){"softmax", totals, {.kind = AE_SOFTMAX}, {logits, targets}, .out = {out}};
}

ae_op ae_op_hide(ae_source draws, ae_matrix chances, ae_matrix values, ae_matrix shown, ae_matrix hidden) {
    return (ae_op){"hide", draws, {.kind = AE_HIDE}, {values, chances}, .out = {shown, hidden}};
}

ae_op ae_op_ramp(ae_source source, ae_matrix ramps, ae_matrix out) {
    return (ae_op){"ramps",
                   source,
                   {.kind = AE_RAMP},
                   {ae_matrix_rows(ramps, 0, 1), ae_matrix_rows(ramps, 1, 1), ae_matrix_rows(ramps, 2, 1)},
                   .out = {out}};
}

ae_op ae_op_gaussian_gradient(ae_source source, ae_matrix bias, ae_gaussian_parameters parameters,
                              ae_matrix means, ae_matrix targets, ae_matrix gradient,
                              ae_matrix mean_gradient) {
    return (ae_op){"forward",
                   source,
                   {.kind = AE_GAUSSIAN_GRADIENT, .of.gaussian = parameters},
                   {bias, means, targets},
                   .out = {gradient, mean_gradient}};
}

ae_op ae_op_group_means(ae_source totals, ae_matrix net_inputs, ae_matrix kinds, ae_matrix targets,
                        ae_matrix means, ae_matrix gradient) {
    return (ae_op){
        "means", totals, {.kind = AE_GROUP_MEANS}, {net_inputs, kinds, targets}, .out = {means, gradient}};
}

ae_op ae_op_group_states(ae_source choices, ae_matrix means, ae_matrix kinds, ae_matrix noise, bool has_bits,
                         ae_stream stream, ae_matrix states) {
    return drawing(stream, (ae_op){"states",
                                   choices,
                                   {.kind = AE_GROUP_STATES, .state = has_bits ? AE_BERNOULLI : AE_NO_STATE},
                                   {means, kinds, noise},
                                   .out = {states}});
}

ae_op ae_op_counts(ae_loss loss, ae_matrix totals, ae_matrix shares, ae_matrix counts, ae_matrix log_sizes,
                   ae_matrix residuals, ae_matrix gradient, ae_matrix size_gradient) {
    return (ae_op){"counts",
                   ae_first_column(totals),
                   {.kind = AE_COUNTS, .loss = loss},
                   {shares, counts, log_sizes},
                   .out = {residuals, gradient, size_gradient}};
}

ae_op ae_op_deviation_gradient(ae_matrix values, ae_matrix parameters, ae_matrix means, ae_matrix kinds,
                               ae_matrix standardised, ae_matrix unscaled_means, ae_matrix gradient) {
    return (ae_op){"deviations",
                   ae_elements(values),
                   {.kind = AE_DEVIATION},
                   {parameters, means, kinds},
                   .out = {standardised, unscaled_means, gradient}};
}

ae_op ae_op_standardise(ae_matrix values, ae_matrix parameters, ae_matrix standardised) {
    return (ae_op){
        "standardise", ae_elements(values), {.kind = AE_DEVIATION}, {parameters}, .out = {standardised}};
}

ae_op ae_op_normalise(ae_matrix squares, ae_matrix rows) {
    return (ae_op){"normalise", ae_first_column(squares), {.kind = AE_NORMALISE}, {rows}, .out = {rows}};
}

ae_op ae_op_revive(ae_matrix firings, ae_revival rule, ae_matrix idleness, ae_matrix bias) {
    return (ae_op){"revive",
                   ae_elements(firings),
                   {.kind = AE_REVIVE, .of.revive = rule},
                   {idleness, bias},
                   .out = {idleness, bias}};
}

ae_op ae_op_uniform(ae_matrix out, ae_stream stream) {
    return drawing(stream, (ae_op){"draws", .epilogue = {.kind = AE_UNIFORM, .of.noise = {1}}, .out = {out}});
}

ae_op ae_op_normal(ae_matrix out, ae_stream stream, float spread) {
    return drawing(stream,
                   (ae_op){"normal", .epilogue = {.kind = AE_NORMAL, .of.noise = {spread}}, .out = {out}});
}

ae_op ae_op_noise(ae_matrix from, ae_stream stream, float spread, ae_matrix out) {
    return drawing(
        stream, (ae_op){"noise", ae_elements(from), {.kind = AE_NOISE, .of.noise = {spread}}, .out = {out}});
}

ae_op ae_op_mask(const char *name, ae_matrix from, ae_stream stream, float chance, float gain,
                 ae_matrix out) {
    return drawing(
        stream, (ae_op){name, ae_elements(from), {.kind = AE_MASK, .of.mask = {chance, gain}}, .out = {out}});
}

ae_op ae_op_blend(ae_matrix scaled, ae_matrix kept, ae_matrix out) {
    return (ae_op){"blend", ae_elements(scaled), {.kind = AE_BLEND}, {kept}, .out = {out}};
}

ae_op ae_op_clip(ae_matrix squares, float norm, ae_matrix gradient) {
    return (ae_op){"clip",
                   ae_first_column(squares),
                   {.kind = AE_CLIP, .of.clip = {norm}},
                   {gradient},
                   .out = {gradient}};
}

ae_op ae_op_sparsity(ae_matrix sums, float target, float cost, ae_matrix slopes, ae_matrix costs) {
    return (ae_op){"sparsity",
                   ae_elements(sums),
                   {.kind = AE_SPARSITY, .of.sparsity = {target, cost}},
                   .out = {slopes, costs}};
}

ae_op ae_op_temper(ae_matrix net_inputs, ae_matrix base, ae_activation activation, ae_stream stream,
                   float beta, float per_rate, ae_matrix states) {
    return drawing(stream, (ae_op){"temper",
                                   ae_elements(net_inputs),
                                   {.kind = AE_TEMPER,
                                    .activation = activation,
                                    .state = AE_ACTIVATIONS[activation].sampling,
                                    .of.temper = {beta, per_rate}},
                                   {base},
                                   .out = {states}});
}

ae_op ae_op_temper_inputs(ae_matrix net_inputs, ae_matrix base, float beta, float per_rate, ae_matrix out) {
    return (ae_op){"temper",
                   ae_elements(net_inputs),
                   {.kind = AE_TEMPER, .of.temper = {beta, per_rate}},
                   {base},
                   .out = {out}};
}

ae_op ae_op_accept(ae_matrix warmer, ae_matrix colder, ae_stream stream, float beta_gap, ae_matrix accepted) {
    return drawing(stream, (ae_op){"accept",
                                   ae_elements(warmer),
                                   {.kind = AE_ACCEPT, .of.accept = {beta_gap}},
                                   {colder},
                                   .out = {accepted}});
}

ae_op ae_op_swap(ae_matrix accepted, ae_matrix first, ae_matrix second) {
    return (ae_op){
        "swap", ae_first_column(accepted), {.kind = AE_SWAP}, {first, second}, .out = {first, second}};
}

ae_op ae_op_update(const char *name, ae_source gradient, ae_epilogue_kind rule,
                   ae_update_parameters parameters, ae_matrix parameter, ae_matrix first_moment,
                   ae_matrix second_moment) {
    return (ae_op){name,
                   gradient,
                   {.kind = rule, .of.update = parameters},
                   {parameter, first_moment, second_moment},
                   .out = {parameter, first_moment, second_moment}};
}

ae_op ae_op_row_error(ae_matrix outputs, ae_matrix targets, ae_matrix errors) {
    return (ae_op){"error", {.kind = AE_FROM_ROW_ERROR, .a = {outputs}, .b = {targets}}, .out = {errors}};
}

ae_op ae_op_all_reduce(ae_matrix matrix) {
    return (ae_op){"all-reduce", {.kind = AE_FROM_RANKS}, .out = {matrix}};
}
