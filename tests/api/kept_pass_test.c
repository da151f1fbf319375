#include "infer/kept_pass.h"

#include "check/reference.h"
#include "model/network.h"
#include "support.h"

enum { INPUTS = 21, CODE = 5, BATCH = 8, PITCH = 32 };

/* The last case has the GPU's kernel give up its waits, and so replay the step. */
TESTS(a_kept_pass_matches_double_precision_call_after_call, ENGINE_COUNT + 1) {
    if (_i == ENGINE_COUNT)
        setenv("AETRAIN_SPIN_LIMIT", "0", true);
    ae_compute *compute = open_compute(_i < ENGINE_COUNT ? _i : FUSED_AS_GPU);
    const ae_architecture shape = ae_architecture_mirror(
        INPUTS, (size_t[]){CODE}, 1, (ae_unit_choice){AE_UNITS_LINEAR, AE_UNITS_LOGISTIC, AE_UNITS_LINEAR});
    ae_network network;
    OK(ae_network_create(&network, &compute->queue, &shape, false, &error));
    double *weights = random_values(1, (size_t)INPUTS * CODE, -1, 1);
    put_matrix(compute, network.layers[0].weights, weights);
    const float means[INPUTS] = {[2] = 0.25F};
    ae_kept_pass *pass = ae_kept_pass_create(
        compute,
        (ae_kept_pass_shape){ae_network_encoder(&network), AE_GIVES_OUTPUTS, BATCH, INPUTS, means, false},
        &error);
    OK(pass);
    static const size_t COUNTS[] = {3, 3, BATCH, 1};
    for (size_t call = 0; call < AE_COUNT(COUNTS); call++) {
        const double *values = random_values(2 + call, (size_t)BATCH * INPUTS, -1, 1);
        float rows[BATCH][PITCH] = {0};
        for (size_t i = 0; i < (size_t)BATCH * INPUTS; i++)
            rows[i / INPUTS][i % INPUTS] = i == 2 ? NAN : (float)values[i];
        OK(ae_kept_pass_run(pass, rows[0], COUNTS[call], &error));
        for (size_t i = 0; i < COUNTS[call] * CODE; i++) {
            const float *row = rows[i / CODE];
            double sum = 0;
            for (size_t j = 0; j < INPUTS; j++)
                sum += (isnan(row[j]) ? means[j] : row[j]) * weights[j * CODE + i % CODE];
            ck_assert_double_eq_tol(pass->outputs[i / CODE * pass->pitch + i % CODE], sum, 1e-5);
        }
    }
    ae_kept_pass_destroy(pass);
    ae_network_destroy(&network);
}

/* ---- One row on the host ---- */

enum { MOST_WIDTH = 48 };

typedef struct {
    ae_compute *compute;
    ae_network network;
    double *weights[AE_MAX_LAYERS], *biases[AE_MAX_LAYERS];
    float means[MOST_WIDTH];
} random_network;

/* Its seed chooses its widths, its units, and whether it classifies. */
static void make_network(random_network *self, uint64_t seed, bool tied) {
    static const ae_units HIDDEN[] = {AE_UNITS_LOGISTIC, AE_UNITS_RELU, AE_UNITS_TANH};
    const double *widths = random_values(seed, 4, 2, MOST_WIDTH);
    ae_architecture shape =
        ae_architecture_mirror((size_t)widths[0], (size_t[]){(size_t)widths[1], (size_t)widths[2]}, 2,
                               (ae_unit_choice){seed % 2 ? AE_UNITS_LOGISTIC : AE_UNITS_LINEAR,
                                                HIDDEN[seed % 3], (ae_units)(seed % AE_UNITS_SOFTMAX)});
    if (seed % 7 == 6)
        ae_architecture_classify(&shape, (size_t)widths[3]);
    OK(ae_network_create(&self->network, &self->compute->queue, &shape, tied, &error));
    for (size_t i = 0; i < shape.layers; i++) {
        const ae_layer *layer = &self->network.layers[i];
        self->weights[i] = random_values(100 * seed + i, shape.widths[i] * shape.widths[i + 1], -0.4, 0.4);
        self->biases[i] = random_values(100 * seed + 50 + i, shape.widths[i + 1], -1, 1);
        put_matrix(self->compute, layer->weights, self->weights[i]);
        put_matrix(self->compute, layer->bias, self->biases[i]);
    }
    for (size_t j = 0; j < MOST_WIDTH; j++)
        self->means[j] = (float)j / MOST_WIDTH;
}

/* Replaces the inputs with the last layer's outputs. */
static void forward_in_double(const random_network *self, double *signal) {
    const ae_architecture *shape = &self->network.shape;
    for (size_t i = 0; i < shape->layers; i++) {
        const ae_layer *layer = &self->network.layers[i];
        const ae_epilogue unit = {
            .kind = AE_ACTIVATE, .activation = layer->activation, .state = layer->state};
        const size_t width = shape->widths[i + 1];
        double next[MOST_WIDTH], total = 0;
        for (size_t j = 0; j < width; j++) {
            double sum = 0, out[AE_PORTS];
            for (size_t k = 0; k < shape->widths[i]; k++)
                sum += signal[k] * self->weights[i][k * width + j];
            ae_reference_epilogue(&unit, &(ae_step){0}, sum, (double[AE_PORTS]){self->biases[i][j]}, 0, out);
            total += exp(next[j] = out[1]);
        }
        for (size_t j = 0; j < width; j++)
            signal[j] = layer->kind == AE_SOFTMAX_LAYER ? exp(next[j]) / total : next[j];
    }
}

/* Returns how many outputs there are. */
static size_t run_in_double(const random_network *self, ae_pass_goal goal, const float *row,
                            double *outputs) {
    const ae_architecture *shape = &self->network.shape;
    for (size_t round = 0; round < (goal == AE_GIVES_REFILLED_ERRORS ? 5 : 1); round++) {
        for (size_t j = 0; j < shape->widths[0]; j++)
            outputs[j] = !isnan(row[j]) ? row[j] : round ? outputs[j] : self->means[j];
        forward_in_double(self, outputs);
    }
    if (goal == AE_GIVES_OUTPUTS)
        return shape->widths[shape->layers];
    double sum = 0;
    for (size_t j = 0; j < shape->widths[0]; j++)
        sum += isnan(row[j]) ? 0 : pow(outputs[j] - row[j], 2);
    *outputs = sum;
    return 1;
}

static ae_kept_pass *prefer_host(const random_network *self, ae_pass_goal goal, size_t batch) {
    ae_kept_pass *pass =
        ae_kept_pass_create(self->compute,
                            (ae_kept_pass_shape){ae_network_layers(&self->network), goal, batch,
                                                 self->network.shape.widths[0], self->means, true},
                            &error);
    OK(pass);
    return pass;
}

/* Of the calls' values, none, some and then all are zero. */
static void check_calls(const random_network *self, ae_kept_pass *pass, ae_pass_goal goal, uint64_t seed) {
    for (size_t call = 0; call < 4; call++) {
        const double *values = random_values(1000 * seed + call, MOST_WIDTH, 0, 1);
        float row[MOST_WIDTH] = {0};
        double expected[MOST_WIDTH] = {0};
        for (size_t j = 0; j < self->network.shape.widths[0]; j++)
            row[j] = values[j] < (double)call / 3 ? 0 : j % 5 == call ? NAN : (float)values[j];
        OK(ae_kept_pass_run(pass, row, 1, &error));
        const size_t count = run_in_double(self, goal, row, expected);
        for (size_t j = 0; j < count; j++)
            ck_assert_double_eq_tol(pass->outputs[j], expected[j], 1e-5 * (1 + fabs(expected[j])));
    }
}

TEST(a_row_on_the_host_matches_double_precision_for_all_units_and_goals) {
    random_network self = {.compute = open_compute(FUSED)};
    for (uint64_t seed = 0; seed < 60; seed++) {
        make_network(&self, seed, false);
        const ae_pass_goal last =
            ae_classifies(&self.network.shape) ? AE_GIVES_OUTPUTS : AE_GIVES_REFILLED_ERRORS;
        for (ae_pass_goal goal = AE_GIVES_OUTPUTS; goal <= last; goal++) {
            ae_kept_pass *pass = prefer_host(&self, goal, 1);
            ck_assert_ptr_nonnull(pass->host_plan);
            check_calls(&self, pass, goal, seed);
            ae_kept_pass_destroy(pass);
        }
        ae_network_destroy(&self.network);
    }
}

/* A tied decoder transposes its weights, and the other case has two rows. */
TESTS(what_the_host_does_not_support_is_left_to_the_device, 2) {
    random_network self = {.compute = open_compute(FUSED)};
    make_network(&self, 0, _i == 0);
    ae_kept_pass *pass = prefer_host(&self, AE_GIVES_OUTPUTS, 1 + (size_t)_i);
    ck_assert(pass->plan && !pass->host_plan);
    ae_kept_pass_destroy(pass);
    ae_network_destroy(&self.network);
}
