#include "train/trainer.h"

#include "model/pass.h"
#include "support.h"

enum { ROWS = 23, COLUMNS = 40 };

TEST(the_rate_rises_and_then_falls_as_chosen) {
    const double linear[] = {1, 2, 2, 1.5, 1, 0.5};
    for (uint64_t step = 0; step < 6; step++)
        ck_assert_double_eq_tol(ae_scheduled_rate((ae_schedule){2, 0.34, AE_DECAY_LINEAR}, step, 6),
                                linear[step], 1e-12);
    ck_assert_double_eq_tol(ae_scheduled_rate((ae_schedule){2, 0, AE_DECAY_COSINE}, 2, 6), 1.5, 1e-12);
    ck_assert_double_eq(ae_scheduled_rate((ae_schedule){2, 0.34, AE_DECAY_NONE}, 5, 6), 2);
    ck_assert_double_eq(ae_scheduled_rate((ae_schedule){2, 0.99, AE_DECAY_LINEAR}, 0, 1), 2);
}

typedef struct {
    ae_rows sets[AE_SET_COUNT];
    ae_network network;
    ae_history history;
    double *before, *after;
} outcome;

static outcome *train(ae_compute *compute, size_t rbm_epochs, size_t epochs, size_t batch, double rate) {
    const ae_architecture shape =
        ae_architecture_mirror(COLUMNS, (size_t[]){70, 3}, 2,
                               (ae_unit_choice){AE_UNITS_LOGISTIC, AE_UNITS_LOGISTIC, AE_UNITS_LINEAR});
    const ae_pretrain_options rbm = {.epochs = rbm_epochs,
                                     .batch_size = batch,
                                     .gibbs_steps = 2,
                                     .schedule = {0.01, 0, AE_DECAY_NONE},
                                     .weight_cost = 0.0002,
                                     .initial_spread = 0.1,
                                     .initial_momentum = 0.5,
                                     .momentum = 0.9,
                                     .initial_epochs = 1};
    const ae_finetune_options options = {.epochs = epochs,
                                         .batch_size = batch,
                                         .rule = {AE_ADAM, 0, 0.999F, 1e-12F, 0},
                                         .momentum = 0.9,
                                         .schedule = {rate, 0, AE_DECAY_NONE}};
    outcome *run = scratch(1, sizeof *run);
    const ae_trainer trainer = {.compute = compute, .seed = 1, .history = &run->history};
    run->sets[AE_TRAINING] = put_rows(compute, random_values(1, (size_t)ROWS * COLUMNS, 0, 1), ROWS, COLUMNS);
    OK(ae_network_create(&run->network, &compute->queue, &shape, false, &error) &&
       ae_pretrain(&trainer, &run->network, run->sets, (ae_pretrain_options[]){rbm, rbm}, &error));
    run->before = get_matrix(compute, ae_arena_flat(&run->network.parameters));
    OK(ae_finetune(&trainer, &run->network, run->sets, &options, &error));
    run->after = get_matrix(compute, ae_arena_flat(&run->network.parameters));
    return run;
}

TEST(an_epoch_sees_every_row_once_with_a_short_last_batch) {
    ae_compute *compute = open_compute(FUSED);
    const outcome *run = train(compute, 0, 2, 5, 1e-30);
    double mean;
    OK(ae_span_error((ae_layer_span){run->network.layers, 4}, run->sets, &mean, NULL, &error));
    ck_assert_double_eq_tol(run->history.epochs[0].errors[AE_TRAINING], mean, 1e-5);
    ck_assert_double_eq_tol(run->history.epochs[1].errors[AE_TRAINING], mean, 1e-5);
}

TEST(adams_first_step_moves_a_weight_by_the_rate_with_fewer_rows_than_a_batch) {
    const outcome *run = train(open_compute(FUSED), 0, 1, 100, 0.01);
    for (size_t i = 0; i < 70; i++)
        ck_assert_double_eq_tol(fabs(run->after[i] - run->before[i]), 0.01, 1e-5);
}

TEST(the_decoder_starts_as_the_transposed_encoder) {
    ae_compute *compute = open_compute(FUSED);
    const ae_layer *layers = train(compute, 1, 0, 5, 1)->network.layers;
    const double *encoder = get_matrix(compute, layers[0].weights),
                 *decoder = get_matrix(compute, layers[3].weights);
    for (size_t i = 0; i < (size_t)COLUMNS * 70; i++)
        ck_assert_double_eq(encoder[i], decoder[i % 70 * COLUMNS + i / 70]);
    ck_assert_double_ne(get_matrix(compute, layers[3].bias)[0], 0);
}

TESTS(waits_that_time_out_change_no_byte, 2) {
    ae_compute *compute = open_compute(_i ? FUSED_AS_GPU : FUSED);
    const outcome *calm = train(compute, 2, 2, 5, 0.01);
    /* More groups than can run at once, and no patience. */
    compute->queue.device->info.compute_units *= _i ? 1 : 64;
    compute->waits_timed_out = false;
    setenv("AETRAIN_SPIN_LIMIT", "0", 1);
    const outcome *hurried = train(compute, 2, 2, 5, 0.01);
    ck_assert_mem_eq(calm->after, hurried->after, calm->network.parameters.words * sizeof(double));
    ck_assert(!_i || compute->waits_timed_out || ae_compute_device(compute)->compute_units == 1);
}

TEST(a_gpu_whose_groups_cannot_wait_gives_the_same_bytes) {
    ae_compute *compute = open_compute(FUSED_AS_GPU);
    const outcome *resident = train(compute, 2, 2, 5, 0.01);
    compute->queue.device->info.groups_can_wait = false;
    compute->waits_timed_out = false;
    setenv("AETRAIN_SPIN_LIMIT", "0", 1);
    const outcome *phased = train(compute, 2, 2, 5, 0.01);
    ck_assert_mem_eq(resident->after, phased->after, resident->network.parameters.words * sizeof(double));
    ck_assert(!compute->waits_timed_out);
}

TESTS(the_engines_agree_after_both_stages, 2) {
    ae_compute *compute = open_compute(CLBLAST);
    const outcome *expected = train(compute, 2, 2, 5, 0.001);
    ae_shutdown();
    const outcome *fused = train(open_compute(_i ? FUSED_AS_GPU : FUSED), 2, 2, 5, 0.001);
    for (size_t i = 0; i < expected->network.parameters.words; i++)
        ck_assert_double_eq_tol(fused->after[i], expected->after[i], 1e-4);
}
