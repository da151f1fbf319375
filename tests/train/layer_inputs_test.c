#include "train/layer_inputs.h"

#include "model/network.h"
#include "support.h"

/* More rows than one batch of inference, and than one thread stages. */
enum { ROWS = 40001, COLUMNS = 5, FIRST = 20, SECOND = 17, BATCH = 1500 };

static void read_values(const void *user, const uint32_t *numbers, size_t count, char *staged, size_t pitch,
                        double *row) {
    for (size_t i = 0; i < count; i++) {
        memcpy(row, (const double *)user + (size_t)numbers[i] * COLUMNS, COLUMNS * sizeof *row);
        for (size_t j = 0; j < COLUMNS; j++)
            ((float *)(staged + i * pitch))[j] = (float)row[j];
    }
}

static ae_layer_span random_layers(ae_compute *compute) {
    ae_network *network = scratch(1, sizeof *network);
    const ae_architecture shape =
        ae_architecture_mirror(COLUMNS, (size_t[]){FIRST, SECOND, 3}, 3,
                               (ae_unit_choice){AE_UNITS_LOGISTIC, AE_UNITS_LOGISTIC, AE_UNITS_LINEAR});
    OK(ae_network_create(network, &compute->queue, &shape, false, &error));
    for (size_t i = 0; i < 2; i++)
        put_matrix(compute, network->layers[i].weights, random_values(i, (size_t)FIRST * SECOND, -1, 1));
    return (ae_layer_span){network->layers, 2};
}

/* Goes through a shuffled epoch, and compares the last batch of each block with the rows that it names. */
static void expect_shuffled(const ae_rows *rows, const double *expected) {
    ae_batch_loader loader;
    ae_matrix batch;
    ae_ops ops = {0};
    OK(ae_loader_open(&loader, rows, BATCH, &(ae_stream){1, AE_DRAW_ROW_ORDER, 0}, &error) &&
       ae_matrix_create(&batch, &rows->compute->queue, BATCH, SECOND, "a batch", &error));
    ae_ops_add(&ops, ae_op_gather(&loader, batch, true));
    ae_plan *plan = ae_plan_create(rows->compute, &ops, AE_FP32, &error);
    OK(plan);
    for (size_t first = 0; first < ROWS; first += loader.block.count) {
        ae_loader_aim(&loader, plan, 0, first);
        OK(ae_loader_run(&loader, plan, &error));
        const ae_step last = loader.steps[loader.step_count - 1];
        const double *values = get_matrix(rows->compute, batch);
        for (size_t i = 0; i < last.rows; i++)
            ck_assert_mem_eq(values + i * SECOND,
                             expected + (size_t)ae_loader_row_number(&loader, last.first_row + i) * SECOND,
                             SECOND * sizeof *values);
    }
    ae_plan_destroy(plan);
    ae_matrix_destroy(&batch);
    ae_loader_close(&loader);
}

static const struct {
    size_t budget;
    bool data_streamed, inputs_stay;
} BUDGETS[] = {{1 << 26, false, true},
               {1 << 26, true, true},
               {9 << 20, false, false},
               {9 << 20, true, false},
               {1 << 10, true, false}};

TESTS(a_gpu_gives_an_upper_layer_the_same_inputs_whatever_the_budget, AE_COUNT(BUDGETS)) {
    ae_compute *compute = open_compute(FUSED_AS_GPU);
    const ae_layer_span below = random_layers(compute);
    const ae_row_source source = {ROWS, COLUMNS, .reader = read_values,
                                  .user = random_values(3, (size_t)ROWS * COLUMNS, 0, 1)};
    ae_rows data, inputs = {0};
    compute->budget = BUDGETS[_i].data_streamed ? 1 << 20 : 1 << 26;
    OK(ae_rows_open(&data, compute, source, &error));
    ck_assert(ae_rows_stay(&data) != BUDGETS[_i].data_streamed);
    compute->budget = 1 << 26;
    OK(ae_span_apply(below, &data, &inputs, &error));
    const double *expected = get_matrix(compute, inputs.values);

    compute->budget = BUDGETS[_i].budget;
    OK(ae_layer_inputs_advance(&inputs, below, &data, &error));
    ck_assert(ae_rows_stay(&inputs) == BUDGETS[_i].inputs_stay && !inputs.spill.bytes);
    expect_shuffled(&inputs, expected);
    ae_rows_destroy(&inputs);
    ae_rows_destroy(&data);
}
