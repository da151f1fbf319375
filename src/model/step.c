#include "model/step.h"

#include "base/memory.h"

bool ae_training_step_open(ae_training_step *step, ae_compute *compute, const ae_rows *rows, size_t batch,
                           ae_error *error) {
    *step = (ae_training_step){.compute = compute, .rows = rows, .batch = ae_min(batch, rows->count)};
    return ae_matrix_create(&step->order, &compute->queue, 1, rows->count, "the row numbers", error) &&
           ae_matrix_create(&step->errors, &compute->queue, 1, rows->count, "the errors", error);
}

void ae_batch_reserve(ae_batch *batch, ae_training_step *step) {
    *batch = (ae_batch){0};
    ae_arena_add(&step->workspace, &batch->data, step->batch, step->rows->columns);
    if (!ae_compute_on_cpu(step->compute) && step->batch <= 256)
        ae_arena_add(&step->workspace, &batch->first_input, step->batch, step->rows->columns);
}

void ae_batch_gather(ae_batch *batch, const ae_training_step *step, ae_ops *ops) {
    if (batch->first_input.buffer)
        ae_ops_add(ops, ae_op_gather(step->rows, step->order, batch->first_input));
    else
        batch->first_input = batch->data;
    ae_ops_add(ops, ae_op_gather(step->rows, step->order, batch->data));
}

void ae_training_step_close(ae_training_step *step) {
    ae_plan_destroy(step->plan);
    ae_optimizer_destroy(&step->optimizer);
    ae_arena_release(&step->workspace);
    ae_matrix_destroy(&step->order);
    ae_matrix_destroy(&step->errors);
    step->plan = NULL;
}
