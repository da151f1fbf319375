#include "ops/traits.h"

#include <stdio.h>

_Static_assert(AE_SOURCE_COUNT <= 32 && AE_EPILOGUE_COUNT <= 32 && AE_ACTIVATION_COUNT <= 32 &&
                   AE_LOSS_COUNT <= 32,
               "a set has 32 bits");
_Static_assert(AE_PORTS < 4, "a count of ports has 2 bits");

const ae_source_traits AE_SOURCES[AE_SOURCE_COUNT] = {
    [AE_FROM_NOTHING] = {"nothing", .common = true},
    [AE_FROM_MATRIX] = {"a matrix", AE_REQUIRED, .common = true},
    [AE_FROM_ROWS] = {"gathered rows", AE_REQUIRED, AE_OPTIONAL, .common = true},
    [AE_FROM_BYTE_ROWS] = {"gathered bytes", AE_REQUIRED, AE_OPTIONAL, .common = true},
    [AE_FROM_PRODUCT] = {"a product", AE_REQUIRED, AE_REQUIRED, .second_term = true, .common = true},
    [AE_FROM_COLUMN_SUM] = {"column sums", AE_REQUIRED, .second_term = true, .common = true},
    [AE_FROM_ROW_ERROR] = {"row errors", AE_REQUIRED, AE_REQUIRED, .no_epilogue = true, .common = true},
    [AE_FROM_GROUP_ERRORS] = {"group errors", AE_REQUIRED, .b = AE_REQUIRED},
    [AE_FROM_FIRST_COLUMN] = {"a first column", .a = AE_REQUIRED},
    [AE_FROM_ROW_SUM] = {"row sums", AE_REQUIRED, .b = AE_OPTIONAL},
    [AE_FROM_CLASSES] = {"classes", .a = AE_REQUIRED},
    [AE_FROM_PICTURES] = {"pictures", AE_REQUIRED, .b = AE_REQUIRED},
    [AE_FROM_COLUMNS] = {"gathered columns", AE_REQUIRED, .b = AE_REQUIRED},
    [AE_FROM_GROUP_TOTALS] = {"group totals", AE_REQUIRED, .b = AE_REQUIRED},
    [AE_FROM_GROUP_CHOICES] = {"group choices", AE_REQUIRED, .b = AE_REQUIRED},
    [AE_FROM_SPARSE_ROWS] = {"gathered sparse rows", AE_REQUIRED, .b = AE_OPTIONAL},
    [AE_FROM_ENTRIES] = {"a sparse matrix", .a = AE_REQUIRED},
    [AE_FROM_SPARSE_PRODUCT] = {"a sparse product", AE_REQUIRED, .b = AE_REQUIRED, .has_length = true},
    [AE_FROM_SPARSE_SUMS] = {"sparse sums", .a = AE_REQUIRED, .has_length = true},
    [AE_FROM_SAMPLED_PRODUCT] = {"a sampled product", AE_REQUIRED, .b = AE_REQUIRED, .has_length = true},
    [AE_FROM_CHUNK_MAXIMA] = {"chunk maxima", .a = AE_REQUIRED, .has_length = true},
    [AE_FROM_LARGEST] = {"the largest values", AE_REQUIRED, AE_REQUIRED, .no_epilogue = true,
                         .scatters = true, .has_length = true},
    [AE_FROM_MARKS] = {"marks", AE_REQUIRED, .no_epilogue = true, .scatters = true},
    [AE_FROM_TRANSPOSITION] = {"a transposition", AE_REQUIRED, AE_REQUIRED, .no_epilogue = true,
                               .scatters = true, .has_length = true},
    [AE_FROM_COUNT_LOSS] = {"a loss of counts", AE_REQUIRED, AE_OPTIONAL, .no_epilogue = true,
                            .scatters = true, .has_length = true},
    [AE_FROM_RANKS] = {"a sum across ranks", .no_epilogue = true},
};

#define PORTS(in, out) .inputs = {in, in}, .outputs = {out, out}

const ae_epilogue_traits AE_EPILOGUES[AE_EPILOGUE_COUNT] = {
    [AE_STORE] = {"storing", PORTS(0, 1), .common = true},
    [AE_ACCUMULATE] = {"accumulating", PORTS(1, 1), .common = true},
    [AE_SCALE] = {"scaling", PORTS(2, 1), .common = true},
    [AE_FILL] = {"filling", PORTS(1, 1), .common = true},
    [AE_ACTIVATE] = {"an activation", {0, 1}, {1, 2}, .has_state = true, .common = true},
    [AE_ACTIVATION_GRADIENT] = {"an activation gradient", PORTS(1, 1), .common = true},
    [AE_ADD_ACTIVATION_GRADIENT] = {"an added activation gradient", PORTS(2, 1)},
    [AE_LOSS_GRADIENT] = {"a loss gradient", {1, 2}, {2, 2}, .common = true},
    [AE_UNIFORM] = {"a uniform draw", PORTS(0, 1), AE_UNIFORM_DRAW, .common = true},
    [AE_NORMAL] = {"a normal draw", PORTS(0, 1), AE_NORMAL_DRAW, .common = true},
    [AE_NOISE] = {"noise", PORTS(0, 1), .draw = AE_NORMAL_DRAW},
    [AE_MASK] = {"a mask", PORTS(0, 1), .draw = AE_UNIFORM_DRAW},
    [AE_BLEND] = {"a blend", PORTS(1, 1)},
    [AE_CLIP] = {"clipping", PORTS(1, 1)},
    [AE_SPARSITY] = {"a sparsity cost", PORTS(0, 2)},
    [AE_SOFTMAX] = {"a softmax", {1, 2}, .outputs = {1, 1}},
    [AE_TEMPER] = {"tempering", {0, 1}, {1, 1}, .has_state = true},
    [AE_ACCEPT] = {"Metropolis's rule", PORTS(1, 1), .draw = AE_UNIFORM_DRAW},
    [AE_SWAP] = {"a swap", PORTS(2, 2)},
    [AE_HIDE] = {"hiding", PORTS(2, 2)},
    [AE_RAMP] = {"a ramp", PORTS(3, 1)},
    [AE_GAUSSIAN_GRADIENT] = {"a Gaussian's gradient", PORTS(3, 2)},
    [AE_GROUP_MEANS] = {"the means of groups", {2, 3}, .outputs = {1, 2}},
    [AE_GROUP_STATES] = {"the states of groups", {2, 3}, {1, 1}, .has_state = true},
    [AE_COUNTS] = {"counts", {2, 3}, .outputs = {1, 3}},
    [AE_DEVIATION] = {"a learnt deviation", {1, 3}, .outputs = {1, 3}},
    [AE_NORMALISE] = {"normalising", PORTS(1, 1)},
    [AE_REVIVE] = {"reviving", PORTS(2, 2)},
    [AE_MOMENTUM_UPDATE] = {"momentum", PORTS(2, 2), .updates = true, .common = true},
    [AE_NESTEROV_UPDATE] = {"Nesterov momentum", PORTS(2, 2), .updates = true},
    [AE_ADAM_UPDATE] = {"Adam", PORTS(3, 3), .updates = true, .common = true},
};

ae_draw ae_epilogue_draw(const ae_epilogue *epilogue) {
    static const ae_draw OF_STATES[AE_STATE_COUNT] = {[AE_BERNOULLI] = AE_UNIFORM_DRAW,
                                                      [AE_GAUSSIAN] = AE_NORMAL_DRAW,
                                                      [AE_NOISY_RECTIFIED] = AE_NORMAL_DRAW};
    const ae_epilogue_traits *traits = &AE_EPILOGUES[epilogue->kind];
    return traits->has_state ? OF_STATES[epilogue->state] : traits->draw;
}

ae_op_set ae_common_ops(void) {
    ae_op_set set = {.activations = 1U << AE_LINEAR | 1U << AE_LOGISTIC,
                     .states = 1U << AE_NO_STATE | 1U << AE_ROUNDED | 1U << AE_BERNOULLI | 1U << AE_GAUSSIAN,
                     .losses = 1U << AE_CROSS_ENTROPY | 1U << AE_SQUARED_ERROR};
    for (unsigned i = 0; i < AE_SOURCE_COUNT; i++)
        set.sources |= (uint32_t)AE_SOURCES[i].common << i;
    for (unsigned i = 0; i < AE_EPILOGUE_COUNT; i++)
        set.epilogues |= (uint32_t)AE_EPILOGUES[i].common << i;
    return set;
}

ae_op_set ae_op_set_union(ae_op_set a, ae_op_set b) {
    return (ae_op_set){a.sources | b.sources, a.epilogues | b.epilogues, a.activations | b.activations,
                       a.states | b.states, a.losses | b.losses};
}

#define FROM(source) (1U << AE_FROM_##source)
#define BIT(member) (1U << AE_##member)

ae_op_set ae_dense_ops(void) {
    return ae_op_set_union(
        ae_common_ops(),
        (ae_op_set){FROM(GROUP_ERRORS) | FROM(FIRST_COLUMN) | FROM(ROW_SUM) | FROM(CLASSES) | FROM(PICTURES),
                    BIT(ADD_ACTIVATION_GRADIENT) | BIT(NOISE) | BIT(MASK) | BIT(BLEND) | BIT(CLIP) |
                        BIT(SPARSITY) | BIT(SOFTMAX) | BIT(TEMPER) | BIT(ACCEPT) | BIT(SWAP) |
                        BIT(NESTEROV_UPDATE),
                    BIT(RECTIFIED) | BIT(TANH), .states = (1U << AE_STATE_COUNT) - 1});
}

ae_op_set ae_op_set_widened(ae_op_set set) {
    const uint32_t rows = FROM(FIRST_COLUMN) | FROM(ROW_SUM) | FROM(GROUP_ERRORS),
                   lists = rows | FROM(SPARSE_PRODUCT) | FROM(MARKS) | FROM(TRANSPOSITION);
    const ae_op_set top_k = {lists | FROM(CHUNK_MAXIMA) | FROM(LARGEST) | FROM(ENTRIES) | FROM(SPARSE_SUMS) |
                                 FROM(SAMPLED_PRODUCT),
                             .epilogues = BIT(NORMALISE) | BIT(REVIVE) | BIT(BLEND)},
                    counts = {lists | FROM(SPARSE_ROWS) | FROM(COUNT_LOSS) | FROM(CLASSES),
                              BIT(COUNTS) | BIT(SOFTMAX) | BIT(MASK), BIT(TANH) | BIT(RECTIFIED),
                              .losses = BIT(MULTINOMIAL) | BIT(NEGATIVE_BINOMIAL)},
                    groups = {rows | FROM(COLUMNS) | FROM(GROUP_TOTALS) | FROM(GROUP_CHOICES),
                              .epilogues = BIT(GROUP_MEANS) | BIT(GROUP_STATES) | BIT(TEMPER) |
                                           BIT(DEVIATION) | BIT(BLEND)};
    if (set.sources & FROM(LARGEST) || set.epilogues & BIT(NORMALISE))
        return ae_op_set_union(set, top_k);
    if (set.sources & (FROM(SPARSE_ROWS) | FROM(SPARSE_PRODUCT)) || set.epilogues & BIT(COUNTS))
        return ae_op_set_union(set, counts);
    return set.epilogues & (BIT(GROUP_MEANS) | BIT(DEVIATION)) ? ae_op_set_union(set, groups) : set;
}

ae_op_defines ae_op_set_defines(ae_op_set set) {
    unsigned updates = 0, draws = 0;
    unsigned long long inputs = 0, outputs = 0;
    for (unsigned i = 0; i < AE_EPILOGUE_COUNT; i++) {
        const ae_epilogue_traits *traits = &AE_EPILOGUES[i];
        updates |= (unsigned)traits->updates << i;
        draws |= (unsigned)(traits->draw != AE_NO_DRAW || traits->has_state) << i;
        inputs |= (unsigned long long)traits->inputs.most << 2 * i;
        outputs |= (unsigned long long)traits->outputs.most << 2 * i;
    }
    ae_op_defines defines;
    snprintf(
        defines.text, sizeof defines.text,
        "-DSOURCES=%#xU -DEPILOGUES=%#xU -DACTIVATIONS=%#xU -DSTATES=%#xU -DLOSSES=%#xU "
        "-DUPDATING_EPILOGUES=%#xU -DDRAWING_EPILOGUES=%#xU -DMOST_INPUTS=%#llxUL -DMOST_OUTPUTS=%#llxUL",
        set.sources, set.epilogues, set.activations, set.states, set.losses, updates, draws, inputs, outputs);
    return defines;
}
