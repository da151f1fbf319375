/* Persistent chains against the enumerated distribution of a tiny RBM. */
#include "model/sampler.h"

#include "model/contrastive_divergence.h"
#include "tiny_rbm.h"

enum { VISIBLE = 4, HIDDEN = 3, CHAINS = 3000 };

static void run_steps(ae_plan *plan, size_t count, ae_word rows) {
    ae_step *steps = scratch(count, sizeof *steps);
    for (size_t i = 0; i < count; i++)
        steps[i] = (ae_step){.rows = rows, .counter = {(ae_word)i}};
    OK(ae_plan_run(plan, steps, count, NULL, &error));
}

static bool chains_fit(ae_compute *compute, const tiny_rbm *rbm, size_t temperatures, size_t steps) {
    ae_sampler sampler = {&rbm->device, 1, temperatures, .stream = {7, AE_DRAW_CHAINS, 0}};
    ae_arena chains = {0}, workspace = {0};
    ae_ops ops = {0};
    ae_sampler_reserve(&sampler, CHAINS, &chains, &workspace);
    OK(ae_arena_commit(&chains, &compute->queue, "", &error) &&
       ae_arena_commit(&workspace, &compute->queue, "", &error));
    ae_sampler_advance(&sampler, &ops);
    ae_plan *plan = ae_plan_create(compute, &ops, AE_FP32, &error);
    OK(plan);
    run_steps(plan, steps, 1);
    ae_plan_destroy(plan);
    return fits_distribution(get_matrix(compute, sampler.rungs[0].visible), CHAINS, VISIBLE,
                             tiny_distribution(rbm));
}

TESTS(gibbs_sampling_and_tempering_match_the_enumerated_distribution, 3 * ENGINE_COUNT) {
    const int kind = _i / ENGINE_COUNT;
    ae_compute *compute = open_compute((engine_kind)(_i % ENGINE_COUNT));
    const tiny_rbm *rbm =
        make_tiny_rbm(compute, VISIBLE, AE_UNITS_LOGISTIC, HIDDEN,
                      kind == 2 ? AE_UNITS_LINEAR : AE_UNITS_LOGISTIC, kind == 2 ? 0.7 : 1.5);
    ck_assert(chains_fit(compute, rbm, kind == 1 ? 3 : 1, 12));
}

/* Nearly all the mass has every unit off, or every unit on. */
TEST(tempering_crosses_between_modes_that_hold_gibbs_sampling_captive) {
    ae_compute *compute = open_compute(FUSED);
    const tiny_rbm *rbm = make_tiny_rbm(compute, VISIBLE, AE_UNITS_LOGISTIC, HIDDEN, AE_UNITS_LOGISTIC, 0.3);
    for (size_t i = 0; i < (size_t)VISIBLE * HIDDEN; i++) {
        rbm->weights[i] = 4;
        rbm->visible_bias[i / HIDDEN] -= 2;
        rbm->hidden_bias[i % HIDDEN] -= 2;
    }
    put_tiny_rbm(compute, rbm);
    ck_assert(!chains_fit(compute, rbm, 1, 150));
    ck_assert(chains_fit(compute, rbm, 6, 150));
}

static double log_likelihood(const tiny_rbm *rbm, const double *rows, size_t count) {
    double sum = 0;
    for (size_t row = 0; row < count; row++)
        sum += log(tiny_mass(rbm, rows + row * VISIBLE));
    return sum / (double)count - log(tiny_partition(rbm));
}

/* The batches are short, so that some chains must be left out. */
TESTS(persistent_chains_give_the_gradient_of_the_likelihood, 2 * ENGINE_COUNT) {
    enum { ROWS = 2500, WEIGHTS = VISIBLE * HIDDEN };
    ae_compute *compute = open_compute((engine_kind)(_i % ENGINE_COUNT));
    const tiny_rbm *rbm = make_tiny_rbm(compute, VISIBLE, AE_UNITS_LOGISTIC, HIDDEN, AE_UNITS_LOGISTIC, 1.5);
    double *data = random_values(1, (size_t)CHAINS * VISIBLE, 0, 1);
    for (size_t i = 0; i < (size_t)CHAINS * VISIBLE; i++)
        data[i] = data[i] < 0.2;
    const ae_rows rows = put_rows(compute, data, CHAINS, VISIBLE);
    ae_training_step step;
    OK(ae_training_step_open(&step, &rows, CHAINS, NULL, &error) &&
       ae_contrast_plan_step(&rbm->device, &step,
                             (ae_contrast){1, _i < ENGINE_COUNT ? 1 : 2, .stream = {.seed = 1}},
                             (ae_update_rule){.method = AE_KEEP_GRADIENT}, &error));
    ae_loader_aim(&step.loader, step.plan, 0, 0);
    OK(ae_loader_run(&step.loader, step.plan, &error));
    run_steps(step.plan, 8, ROWS);
    const double *gradient = get_matrix(compute, ae_optimizer_gradient(&step.optimizer, rbm->device.weights)),
                 start = log_likelihood(rbm, data, ROWS);
    for (size_t i = 0; i < WEIGHTS; i++) {
        rbm->weights[i] += 1e-6;
        ck_assert_double_eq_tol(-gradient[i] / ROWS, (log_likelihood(rbm, data, ROWS) - start) / 1e-6, 0.03);
        rbm->weights[i] -= 1e-6;
    }
    ae_training_step_close(&step);
}
