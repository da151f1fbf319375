#include "infer/kept_pass.h"

#include "model/network.h"
#include "support.h"

enum { INPUTS = 21, CODE = 5, BATCH = 8, PITCH = 32 };

/* The last case has the GPU's kernel give up its waits, and so replay the step. */
TESTS(a_kept_pass_matches_the_host_call_after_call, ENGINE_COUNT + 1) {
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
        compute, (ae_kept_pass_shape){ae_network_encoder(&network), AE_GIVES_OUTPUTS, BATCH, INPUTS, means},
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
