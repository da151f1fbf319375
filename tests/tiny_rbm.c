#include "tiny_rbm.h"

tiny_rbm *make_tiny_rbm(ae_compute *compute, size_t visible, ae_units visible_units, size_t hidden,
                        ae_units hidden_units, double reach) {
    tiny_rbm *rbm = scratch(1, sizeof *rbm);
    *rbm = (tiny_rbm){visible, hidden, random_values(visible, visible * hidden, -reach, reach),
                      random_values(20 + hidden, visible, -reach, reach),
                      .hidden_bias = random_values(40 + hidden, hidden, -reach, reach)};
    OK(ae_rbm_create(
        &rbm->device, &compute->queue,
        &(ae_architecture){1, {visible, hidden}, {hidden_units}, visible_units, .encoder_layers = 1}, 0,
        &error));
    put_tiny_rbm(compute, rbm);
    return rbm;
}

void put_tiny_rbm(ae_compute *compute, const tiny_rbm *rbm) {
    put_matrix(compute, rbm->device.weights, rbm->weights);
    put_matrix(compute, rbm->device.visible_bias, rbm->visible_bias);
    put_matrix(compute, rbm->device.hidden_bias, rbm->hidden_bias);
}

enum { GRID = 161 };
static const double SPACING = 0.25;

static double grid_point(size_t index) {
    return SPACING * ((double)index - (GRID - 1) / 2.0);
}

double tiny_mass(const tiny_rbm *rbm, const double *visible) {
    double mass = 1;
    for (size_t i = 0; i < rbm->visible; i++)
        mass *= exp(visible[i] *
                    (rbm->visible_bias[i] - (rbm->device.visible == AE_LINEAR ? visible[i] / 2 : 0)));
    for (size_t j = 0; j < rbm->hidden; j++) {
        double input = rbm->hidden_bias[j], integral = 0;
        for (size_t i = 0; i < rbm->visible; i++)
            input += visible[i] * rbm->weights[i * rbm->hidden + j];
        for (size_t k = 0; rbm->device.hidden == AE_LINEAR && k < GRID; k++)
            integral += SPACING * exp(grid_point(k) * (input - grid_point(k) / 2)) / sqrt(2 * M_PI);
        mass *= rbm->device.hidden == AE_LINEAR ? integral : exp(0) + exp(input);
    }
    return mass;
}

const double *bits_of_state(size_t state, size_t count) {
    static double bits[32];
    for (size_t i = 0; i < count; i++)
        bits[i] = (double)(state >> i & 1);
    return bits;
}

double tiny_partition(const tiny_rbm *rbm) {
    double sum = 0;
    for (size_t k = 0; rbm->device.visible == AE_LINEAR && k < (size_t)GRID * GRID; k++)
        sum += SPACING * SPACING * tiny_mass(rbm, (double[32]){grid_point(k / GRID), grid_point(k % GRID)});
    for (size_t state = 0; rbm->device.visible != AE_LINEAR && state < (size_t)1 << rbm->visible; state++)
        sum += tiny_mass(rbm, bits_of_state(state, rbm->visible));
    return sum;
}

double *tiny_distribution(const tiny_rbm *rbm) {
    double *chances = scratch((size_t)1 << rbm->visible, sizeof *chances);
    const double partition = tiny_partition(rbm);
    for (size_t state = 0; state < (size_t)1 << rbm->visible; state++)
        chances[state] = tiny_mass(rbm, bits_of_state(state, rbm->visible)) / partition;
    return chances;
}

bool fits_distribution(const double *rows, size_t count, size_t width, const double *chances) {
    const size_t states = (size_t)1 << width;
    double *seen = scratch(states, sizeof *seen), statistic = 0;
    for (size_t row = 0; row < count; row++) {
        size_t state = 0;
        for (size_t i = 0; i < width; i++)
            state |= (size_t)(rows[row * width + i] == 1) << i;
        seen[state]++;
    }
    /* The 1 keeps a lone sample of a rare state from deciding. */
    for (size_t state = 0; state < states; state++)
        statistic +=
            pow(seen[state] - (double)count * chances[state], 2) / ((double)count * chances[state] + 1);
    /* The bound is Wilson and Hilferty's. */
    const double freedom = (double)states - 1;
    return statistic < freedom * pow(1 - 2 / (9 * freedom) + 4.75 * sqrt(2 / (9 * freedom)), 3);
}
