/* Back-propagation against finite differences of a loss that is written out here, in double precision. */
#include "model/backprop.h"

#include "model/network.h"
#include "model/pass.h"
#include "support.h"

enum { ROWS = 5, BATCH = 7, HEIGHT = 2, WIDTH = 3, CHANNELS = 3, INPUTS = HEIGHT * WIDTH * CHANNELS };
enum { MOST_LAYERS = 8, WIDEST = 35, SEED = 3 };

static const float FILL = 0.375F; /* for gaps */
static const uint32_t CLASSES[BATCH] = {2, 0, AE_NO_CLASS, 3, 2, 1, 1};

typedef struct {
    ae_unit_choice units;
    ae_loss loss;
    bool gaps, tied, classifies, shallow, shortcut;
    ae_regularisers regularisers;
} recipe;

#define USUAL {AE_UNITS_LOGISTIC, AE_UNITS_LOGISTIC, AE_UNITS_LINEAR}
#define ALL_LOGISTIC {AE_UNITS_LOGISTIC, AE_UNITS_LOGISTIC, AE_UNITS_LOGISTIC}
#define AUGMENTATION                                                                                         \
    {                                                                                                        \
        1, 0.8, 3, {                                                                                         \
            HEIGHT, WIDTH, CHANNELS                                                                          \
        }                                                                                                    \
    }

static const recipe RECIPES[] = {
    {.units = USUAL},
    {{AE_UNITS_LOGISTIC, AE_UNITS_LOGISTIC, AE_UNITS_BINARY}, AE_SQUARED_ERROR, .gaps = true},
    {{AE_UNITS_LINEAR, AE_UNITS_LOGISTIC, AE_UNITS_LOGISTIC},
     AE_SQUARED_ERROR,
     .regularisers.sparsity = {0.1, 2}},
    {{AE_UNITS_LOGISTIC, AE_UNITS_RELU, AE_UNITS_TANH},
     .gaps = true,
     .regularisers.augmentation = AUGMENTATION},
    {{AE_UNITS_LINEAR, AE_UNITS_TANH, AE_UNITS_RELU}, AE_SQUARED_ERROR, .regularisers.dropout = 0.25},
    {.units = USUAL, .tied = true, .regularisers = {.augmentation = AUGMENTATION, .noise = {.mask = 0.3}}},
    {.units = ALL_LOGISTIC,
     .tied = true,
     .shallow = true,
     .regularisers = {.noise = {0.2, 0.5}, .sparsity = {0.2, 1}}},
    {.units = ALL_LOGISTIC,
     .gaps = true,
     .classifies = true,
     .regularisers = {AUGMENTATION, {0.1, 0.1}, 0.25, .sparsity = {0.3, 0.5}}},
    {{AE_UNITS_LINEAR, AE_UNITS_LOGISTIC, AE_UNITS_LINEAR},
     AE_SQUARED_ERROR,
     .gaps = true,
     .shortcut = true,
     .regularisers = {.noise = {0.2, 0.5}, .dropout = 0.25}},
    {{AE_UNITS_LINEAR, AE_UNITS_LOGISTIC, AE_UNITS_LINEAR},
     AE_SQUARED_ERROR,
     .shallow = true,
     .shortcut = true},
};

typedef struct {
    recipe how;
    ae_architecture shape;
    double *rows, *weights[MOST_LAYERS], *biases[MOST_LAYERS], *shortcuts[MOST_LAYERS];
    /* What rounding adds to each code unit. Holding it fixed is what "straight through" means. */
    double rounding[ROWS][WIDEST];
    double inputs[ROWS][INPUTS], targets[ROWS][INPUTS], kept[ROWS][MOST_LAYERS][WIDEST];
} twin;

static double draw(ae_purpose purpose, size_t index, size_t row, size_t unit) {
    return ae_random_uniform((ae_stream){SEED, purpose, (uint32_t)index}, 0, (uint32_t)row, (uint32_t)unit);
}

static double augmented_value(const twin *net, size_t row, int place) {
    const ae_augmentation *augmentation = &net->how.regularisers.augmentation;
    const int most =
        draw(AE_DRAW_AUGMENTATION, 0, row, AE_SHIFTS) < augmentation->share ? (int)augmentation->shift : 0;
    int x = place / CHANNELS % WIDTH, y = place / CHANNELS / WIDTH;
    x = augmentation->flips && draw(AE_DRAW_AUGMENTATION, 0, row, AE_FLIP_ACROSS) < 0.5 ? WIDTH - 1 - x : x;
    y = augmentation->flips && draw(AE_DRAW_AUGMENTATION, 0, row, AE_FLIP_DOWN) < 0.5 ? HEIGHT - 1 - y : y;
    x -= (int)(draw(AE_DRAW_AUGMENTATION, 0, row, AE_SHIFT_ACROSS) * (2 * most + 1)) - most;
    y -= (int)(draw(AE_DRAW_AUGMENTATION, 0, row, AE_SHIFT_DOWN) * (2 * most + 1)) - most;
    return x < 0 || x >= WIDTH || y < 0 || y >= HEIGHT
               ? 0
               : net->rows[row * INPUTS + (size_t)((y * WIDTH + x) * CHANNELS + place % CHANNELS)];
}

static void disturb(twin *net) {
    const ae_regularisers *how = &net->how.regularisers;
    for (size_t row = 0; row < ROWS; row++) {
        for (size_t j = 0; j < INPUTS; j++) {
            const double target = net->targets[row][j] = augmented_value(net, row, (int)j),
                         noise = ae_random_normal((ae_stream){SEED, AE_DRAW_NOISE, 0}, 0, (uint32_t)row,
                                                  (uint32_t)j);
            net->inputs[row][j] = draw(AE_DRAW_MASKS, 0, row, j) < how->noise.mask
                                      ? 0
                                      : (isnan(target) ? FILL : target) + how->noise.gaussian * noise;
        }
        for (size_t l = 0; l < net->shape.layers; l++) {
            const bool spared =
                l + 1 == net->shape.layers || (l + 1 == ae_depth(&net->shape) && !net->how.classifies);
            for (size_t j = 0; j < WIDEST; j++)
                net->kept[row][l][j] =
                    spared ? 1
                           : (draw(AE_DRAW_DROPOUT, l * AE_MAX_LAYERS, row, j) >= how->dropout) /
                                 (1 - how->dropout);
        }
    }
}

static double unit_output(const twin *net, size_t layer, const double *x, size_t j) {
    const size_t inputs = net->shape.widths[layer], outputs = net->shape.widths[layer + 1],
                 mirror = net->shape.layers - 1 - layer;
    double sum = net->biases[layer][j];
    for (size_t i = 0; i < inputs; i++)
        sum += x[i] * (net->how.tied && mirror < layer ? net->weights[mirror][j * inputs + i]
                                                       : net->weights[layer][i * outputs + j]);
    const ae_units units = net->shape.units[layer];
    return units == AE_UNITS_LINEAR || units == AE_UNITS_SOFTMAX ? sum
           : units == AE_UNITS_RELU                              ? fmax(sum, 0)
           : units == AE_UNITS_TANH                              ? tanh(sum)
                                                                 : 1 / (1 + exp(-sum));
}

static double row_loss(const twin *net, size_t row, const double *y) {
    const double *target = net->targets[row];
    double total = 0;
    for (size_t j = 0; j < net->shape.widths[net->shape.layers]; j++)
        total += net->how.classifies ? exp(y[j])
                 : isnan(target[j])  ? 0
                 : net->how.loss == AE_SQUARED_ERROR
                     ? pow(y[j] - target[j], 2)
                     : -target[j] * log(y[j]) - (1 - target[j]) * log(1 - y[j]);
    return !net->how.classifies ? total : CLASSES[row] == AE_NO_CLASS ? 0 : log(total) - y[CLASSES[row]];
}

static double loss_of(twin *net, bool set_rounding) {
    const ae_sparsity sparsity = net->how.regularisers.sparsity;
    double total = 0, means[WIDEST] = {0};
    for (size_t row = 0; row < ROWS; row++) {
        double x[WIDEST], y[WIDEST], start[WIDEST];
        memcpy(x, net->inputs[row], sizeof net->inputs[row]);
        for (size_t l = 0; l < net->shape.layers; l++) {
            const size_t first = l < ae_depth(&net->shape) ? 0 : ae_depth(&net->shape);
            if (l == first)
                memcpy(start, x, net->shape.widths[l] * sizeof *x);
            for (size_t j = 0; j < net->shape.widths[l + 1]; j++) {
                y[j] = unit_output(net, l, x, j);
                for (size_t i = 0; net->shortcuts[l] && i < net->shape.widths[first]; i++)
                    y[j] += start[i] * net->shortcuts[l][i * net->shape.widths[l + 1] + j];
                means[j] += l + 1 == ae_depth(&net->shape) ? y[j] / ROWS : 0;
                if (net->shape.units[l] == AE_UNITS_BINARY)
                    y[j] += net->rounding[row][j] =
                        set_rounding ? (y[j] > 0.5) - y[j] : net->rounding[row][j];
                y[j] *= net->kept[row][l][j];
            }
            memcpy(x, y, net->shape.widths[l + 1] * sizeof *x);
        }
        total += row_loss(net, row, x);
    }
    for (size_t j = 0; sparsity.target > 0 && j < ae_code_width(&net->shape); j++)
        total += ROWS * sparsity.cost *
                 (sparsity.target * log(sparsity.target / means[j]) +
                  (1 - sparsity.target) * log((1 - sparsity.target) / (1 - means[j])));
    return total;
}

static void check_gradient(twin *net, double *parameters, const double *gradient, size_t count) {
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = fmax(largest, fabs(gradient[i]));
    ck_assert_double_gt(largest, 1e-4);
    double worst = 0;
    for (size_t i = 0; i < count; i++) {
        const double kept = parameters[i], nudge = 1e-6;
        parameters[i] = kept + nudge;
        const double above = loss_of(net, false);
        parameters[i] = kept - nudge;
        const double below = loss_of(net, false);
        parameters[i] = kept;
        const double miss = fabs(gradient[i] - (above - below) / (2 * nudge));
        worst = miss <= worst ? worst : isnan(miss) ? INFINITY : miss;
    }
    ck_assert_double_lt(worst, 1e-4 * largest);
}

typedef struct {
    twin net;
    ae_compute *compute;
    ae_network network;
    ae_rows rows;
    ae_training_step step;
} rig;

static rig *build(engine_kind engine, recipe how) {
    rig *self = scratch(1, sizeof *self);
    twin *net = &self->net;
    self->compute = open_compute(engine);
    *net = (twin){
        how, ae_architecture_mirror(INPUTS, (size_t[]){WIDEST, 11, 7, 3}, how.shallow ? 1 : 4, how.units),
        .rows = random_values(99, (size_t)BATCH * INPUTS, 0, 1)};
    if (how.classifies)
        ae_architecture_classify(&net->shape, 4);
    net->shape.shortcut = how.shortcut;
    OK(ae_network_create(&self->network, &self->compute->queue, &net->shape, how.tied, &error));
    const double reach = how.units.hidden == AE_UNITS_LOGISTIC ? 1 : 0.5;
    for (size_t l = 0; l < net->shape.layers; l++) {
        const ae_layer *layer = &self->network.layers[l];
        if (!layer->transposed)
            put_matrix(self->compute, layer->weights,
                       net->weights[l] =
                           random_values(l, layer->weights.rows * layer->weights.columns, -reach, reach));
        if (ae_is_matrix(layer->shortcut))
            put_matrix(self->compute, layer->shortcut,
                       net->shortcuts[l] =
                           random_values(l + 50, layer->shortcut.rows * layer->shortcut.columns, -0.2, 0.2));
        put_matrix(self->compute, layer->bias,
                   net->biases[l] = random_values(l + MOST_LAYERS, layer->bias.columns, -reach, 1));
    }
    float fills[INPUTS];
    for (size_t i = 0; i < INPUTS; i++)
        fills[i] = FILL;
    for (size_t i = 0; how.gaps && i < (size_t)BATCH * INPUTS; i += 5)
        net->rows[i] = NAN;
    const ae_row_source source = {BATCH, INPUTS, how.gaps ? AE_GAPPY_ROWS : AE_FLOAT_ROWS, fills,
                                  .classes = CLASSES};
    OK(ae_rows_open(&self->rows, self->compute, source, &error));
    put_matrix(self->compute, self->rows.values, net->rows);
    disturb(net);
    return self;
}

static ae_objective objective_of(const rig *self) {
    const recipe *how = &self->net.how;
    return (ae_objective){ae_network_layers(&self->network),
                          ae_depth(&self->network.shape),
                          &self->network.parameters,
                          how->loss,
                          how->regularisers,
                          {.seed = SEED}};
}

/* A full batch goes first, so that the short one meets its leftovers. Only the second has a rate. */
static void run_steps(rig *self, ae_update_rule rule) {
    const ae_objective objective = objective_of(self);
    ae_training_step *step = &self->step;
    OK(ae_training_step_open(step, &self->rows, BATCH, NULL, &error) &&
       ae_backprop_plan_step(&objective, step, rule, &error));
    ae_loader_aim(&step->loader, step->plan, 0, 0);
    OK(ae_loader_run(&step->loader, step->plan, &error) &&
       ae_plan_run(step->plan, &(ae_step){.rows = ROWS, .rate = 1}, 1, NULL, &error));
}

TESTS(each_loss_unit_and_regulariser_has_the_gradient_of_finite_differences,
      AE_COUNT(RECIPES) * ENGINE_COUNT) {
    rig *self = build((engine_kind)(_i % ENGINE_COUNT), RECIPES[_i / ENGINE_COUNT]);
    twin *net = &self->net;
    const ae_optimizer *optimizer = &self->step.optimizer;
    double losses[2];
    run_steps(self, (ae_update_rule){.method = AE_KEEP_GRADIENT});
    OK(ae_matrix_total(&self->compute->queue, self->step.loss.values, &losses[0], &error) &&
       ae_matrix_total(&self->compute->queue, self->step.sparsity_costs, &losses[1], &error));
    ck_assert_double_eq_tol((losses[0] + losses[1]) / loss_of(net, true), 1, 1e-5);
    for (size_t l = 0; l < net->shape.layers; l++) {
        const ae_layer *layer = &self->network.layers[l];
        if (!layer->transposed)
            check_gradient(net, net->weights[l],
                           get_matrix(self->compute, ae_optimizer_gradient(optimizer, layer->weights)),
                           layer->weights.rows * layer->weights.columns);
        if (net->shortcuts[l])
            check_gradient(net, net->shortcuts[l],
                           get_matrix(self->compute, ae_optimizer_gradient(optimizer, layer->shortcut)),
                           layer->shortcut.rows * layer->shortcut.columns);
        check_gradient(net, net->biases[l],
                       get_matrix(self->compute, ae_optimizer_gradient(optimizer, layer->bias)),
                       layer->bias.columns);
    }
    ae_training_step_close(&self->step);
}

/* The clip is none, out of reach, and half of the gradient's length. The second recipe is tied. */
TESTS(an_update_follows_that_gradient_and_clipping_only_shortens_it, 2 * ENGINE_COUNT) {
    rig *self = build((engine_kind)(_i % ENGINE_COUNT), RECIPES[_i < ENGINE_COUNT ? 0 : 5]);
    const ae_matrix parameters = ae_arena_flat(&self->network.parameters);
    run_steps(self, (ae_update_rule){.method = AE_KEEP_GRADIENT});
    double *before = get_matrix(self->compute, parameters), length = 0;
    const double *gradient = get_matrix(self->compute, self->step.optimizer.gradient);
    for (size_t i = 0; i < parameters.columns; i++)
        length = hypot(length, gradient[i] / ROWS);
    for (int kind = 0; kind < 3; kind++) {
        ae_training_step_close(&self->step);
        put_matrix(self->compute, parameters, before);
        run_steps(self, (ae_update_rule){.method = AE_MOMENTUM,
                                         .clip = (float)(length * (double[]){0, 2, 0.5}[kind])});
        const double *after = get_matrix(self->compute, parameters);
        double miss = 0;
        for (size_t i = 0; i < parameters.columns; i++)
            miss = hypot(miss, before[i] - after[i] - gradient[i] / ROWS / (kind == 2 ? 2 : 1));
        ck_assert_double_lt(miss, 1e-5 * length);
    }
    ae_training_step_close(&self->step);
}

TESTS(binary_codes_are_exactly_0_or_1_and_the_error_matches_the_twin, ENGINE_COUNT) {
    rig *self = build((engine_kind)_i, RECIPES[1]);
    ae_rows codes = {0};
    double mean, ones = 0;
    self->rows.count = ROWS;
    OK(ae_span_error(ae_network_layers(&self->network), &self->rows, &mean, NULL, &error) &&
       ae_span_apply(ae_network_encoder(&self->network), &self->rows, &codes, &error));
    ck_assert_double_eq_tol(mean, loss_of(&self->net, true) / ROWS, 1e-5);
    const double *bits = get_matrix(self->compute, codes.values);
    for (size_t i = 0; i < codes.count * codes.columns; i++) {
        ck_assert(bits[i] == 0 || bits[i] == 1);
        ones += bits[i];
    }
    ck_assert(ones > 0 && ones < 3 * ROWS);
}

/* The other rank has the same rows. */
static bool add_twin(void *values, size_t count, ae_type type, ae_error *failure) {
    (void)failure;
    for (size_t i = 0; type == AE_F32 && i < count; i++)
        ((float *)values)[i] *= 2;
    return true;
}

TESTS(a_step_that_is_cut_at_the_sums_across_ranks_makes_the_same_update, 2 * ENGINE_COUNT) {
    rig *self = build((engine_kind)(_i % ENGINE_COUNT), RECIPES[_i < ENGINE_COUNT ? 2 : 6]);
    const ae_objective objective = objective_of(self);
    const ae_matrix parameters = ae_arena_flat(&self->network.parameters);
    double *before = get_matrix(self->compute, parameters), *after[2];
    for (size_t others = 0; others < 2; others++) {
        const ae_step own = {.rows = 4, .rate = 0.5F, .other_rows = 4 * (ae_word)others};
        self->compute->communicator = (ae_communicator){.others = others, .add = add_twin};
        put_matrix(self->compute, parameters, before);
        OK(ae_training_step_open(&self->step, &self->rows, BATCH, NULL, &error) &&
           ae_backprop_plan_step(&objective, &self->step, (ae_update_rule){.method = AE_MOMENTUM}, &error));
        run_in_order(&self->step.loader, self->step.plan, (uint32_t[BATCH]){3, 1, 0, 2},
                     (ae_step[]){own, own}, 2);
        after[others] = get_matrix(self->compute, parameters);
        ae_training_step_close(&self->step);
    }
    double moved = 0, miss = 0;
    for (size_t i = 0; i < parameters.columns; i++) {
        moved = hypot(moved, after[0][i] - before[i]);
        miss = hypot(miss, after[1][i] - after[0][i]);
    }
    ck_assert_double_lt(miss, 1e-4 * moved);
}
