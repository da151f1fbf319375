/* Back-propagation against finite differences of a loss that is written out here, in double precision. */
#include "model/network.h"

#include "model/pass.h"
#include "support.h"

enum { ROWS = 5, BATCH = 7, INPUTS = 19, LAYERS = 8, WIDEST = 35 };

static const float FILL = 0.375F; /* for gaps */

typedef struct {
    ae_architecture shape;
    ae_loss loss;
    double *rows, *weights[LAYERS], *biases[LAYERS];
    /* What rounding adds to each code unit. Holding it fixed is what "straight through" means. */
    double rounding[ROWS][WIDEST];
} twin;

static double loss_of(twin *net, bool set_rounding) {
    double total = 0;
    for (size_t row = 0; row < ROWS; row++) {
        const double *target = net->rows + row * INPUTS;
        double x[WIDEST], y[WIDEST];
        for (size_t j = 0; j < INPUTS; j++)
            x[j] = isnan(target[j]) ? FILL : target[j];
        for (size_t l = 0; l < LAYERS; l++) {
            const size_t inputs = net->shape.widths[l], outputs = net->shape.widths[l + 1];
            for (size_t j = 0; j < outputs; j++) {
                y[j] = net->biases[l][j];
                for (size_t i = 0; i < inputs; i++)
                    y[j] += x[i] * net->weights[l][i * outputs + j];
                y[j] = net->shape.units[l] == AE_UNITS_LINEAR ? y[j] : 1 / (1 + exp(-y[j]));
                if (net->shape.units[l] == AE_UNITS_BINARY)
                    y[j] += net->rounding[row][j] =
                        set_rounding ? (y[j] > 0.5) - y[j] : net->rounding[row][j];
            }
            memcpy(x, y, outputs * sizeof *x);
        }
        for (size_t j = 0; j < INPUTS; j++)
            total += isnan(target[j]) ? 0
                     : net->loss == AE_SQUARED_ERROR
                         ? pow(x[j] - target[j], 2)
                         : -target[j] * log(x[j]) - (1 - target[j]) * log(1 - x[j]);
    }
    return total;
}

static void check_gradient(twin *net, double *parameters, const double *gradient, size_t count) {
    double largest = 0;
    for (size_t i = 0; i < count; i++)
        largest = fmax(largest, fabs(gradient[i]));
    ck_assert_double_gt(largest, 1e-4);
    for (size_t i = 0; i < count; i++) {
        const double kept = parameters[i], nudge = 1e-5;
        parameters[i] = kept + nudge;
        const double above = loss_of(net, false);
        parameters[i] = kept - nudge;
        const double below = loss_of(net, false);
        parameters[i] = kept;
        ck_assert_double_eq_tol(gradient[i], (above - below) / (2 * nudge), 1e-4 * largest);
    }
}

static const struct {
    ae_units code, output;
    ae_loss loss;
} KINDS[] = {{AE_UNITS_LINEAR, AE_UNITS_LOGISTIC, AE_CROSS_ENTROPY},
             {AE_UNITS_BINARY, AE_UNITS_LOGISTIC, AE_SQUARED_ERROR},
             {AE_UNITS_LOGISTIC, AE_UNITS_LINEAR, AE_SQUARED_ERROR}};

static void build(twin *net, ae_network *network, ae_compute *compute, size_t kind) {
    net->shape =
        ae_architecture_mirror(INPUTS, (size_t[]){WIDEST, 11, 7, 3}, 4, KINDS[kind].code, KINDS[kind].output);
    net->loss = KINDS[kind].loss;
    OK(ae_network_create(network, &compute->queue, &net->shape, &error));
    for (size_t l = 0; l < LAYERS; l++) {
        const ae_layer *layer = &network->layers[l];
        put_matrix(compute, layer->weights,
                   net->weights[l] = random_values(l, layer->weights.rows * layer->weights.columns, -1, 1));
        put_matrix(compute, layer->bias,
                   net->biases[l] = random_values(l + LAYERS, layer->bias.columns, -1, 1));
    }
}

TESTS(gradients_match_finite_differences_through_eight_layers_with_and_without_gaps,
      2 * AE_COUNT(KINDS) * ENGINE_COUNT) {
    ae_compute *compute = open_compute((engine_kind)(_i % ENGINE_COUNT));
    twin net = {.rows = random_values(99, (size_t)BATCH * INPUTS, 0, 1)};
    ae_network network;
    ae_training_step step;
    build(&net, &network, compute, (size_t)_i / ENGINE_COUNT / 2);
    ae_rows rows = {
        .count = BATCH, .columns = INPUTS, .kind = _i / ENGINE_COUNT % 2 ? AE_GAPPY_ROWS : AE_FLOAT_ROWS};
    float fills[INPUTS];
    for (size_t i = 0; i < INPUTS; i++)
        fills[i] = FILL;
    for (size_t i = 0; rows.kind == AE_GAPPY_ROWS && i < (size_t)BATCH * INPUTS; i += 3)
        net.rows[i] = NAN;
    OK(ae_rows_open(&rows, compute, fills, &error));
    put_matrix(compute, rows.values, net.rows);
    OK(ae_training_step_open(&step, &rows, BATCH, NULL, &error) &&
       ae_network_plan_step(&network, &step, net.loss, (ae_update_rule){.rule = AE_STORE}, &error));
    /* A full batch goes first, so that the short one meets its leftovers. */
    run_in_order(&step.sweep, step.plan, (uint32_t[BATCH]){4, 2, 0, 1, 3, 5, 6},
                 (ae_step[]){{.rows = BATCH}, {.rows = ROWS}}, 2);
    loss_of(&net, true);
    for (size_t l = 0; l < LAYERS; l++) {
        const ae_matrix weights = network.layers[l].weights, bias = network.layers[l].bias;
        check_gradient(&net, net.weights[l],
                       get_matrix(compute, ae_optimizer_state(&step.optimizer, weights, 0)),
                       weights.rows * weights.columns);
        check_gradient(&net, net.biases[l], get_matrix(compute, ae_optimizer_state(&step.optimizer, bias, 0)),
                       bias.columns);
    }
    ae_training_step_close(&step);
}

TESTS(binary_codes_are_exactly_0_or_1_and_the_error_matches_the_twin, ENGINE_COUNT) {
    ae_compute *compute = open_compute((engine_kind)_i);
    twin net = {.rows = random_values(99, (size_t)ROWS * INPUTS, 0, 1)};
    ae_network network;
    ae_rows codes;
    double mean, ones = 0;
    build(&net, &network, compute, 1);
    const ae_rows rows = put_rows(compute, net.rows, ROWS, INPUTS);
    OK(ae_chain_error((ae_chain){network.layers, LAYERS}, &rows, &mean, NULL, &error) &&
       ae_chain_apply((ae_chain){network.layers, LAYERS / 2}, &rows, &codes, &error));
    ck_assert_double_eq_tol(mean, loss_of(&net, true) / ROWS, 1e-5);
    const double *bits = get_matrix(compute, codes.values);
    for (size_t i = 0; i < codes.count * codes.columns; i++) {
        ck_assert(bits[i] == 0 || bits[i] == 1);
        ones += bits[i];
    }
    ck_assert(ones > 0 && ones < 3 * ROWS);
}
