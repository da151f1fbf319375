#include "model/step.h"

bool ae_training_step_open(ae_training_step *step, const ae_rows *rows, size_t batch,
                           const ae_stream *shuffle, ae_error *error) {
    *step = (ae_training_step){0};
    return ae_sweep_open(&step->sweep, rows, batch, shuffle, error);
}

void ae_training_step_close(ae_training_step *step) {
    ae_plan_destroy(step->plan);
    ae_optimizer_destroy(&step->optimizer);
    ae_arena_release(&step->workspace);
    ae_sweep_close(&step->sweep);
    step->plan = NULL;
}

void ae_batch_reserve(ae_batch *batch, ae_arena *workspace, const ae_sweep *sweep, bool training) {
    *batch = (ae_batch){0};
    ae_arena_add(workspace, &batch->data, sweep->batch, sweep->rows->columns);
    if (training && !ae_compute_on_cpu(sweep->compute) && sweep->batch <= 256)
        ae_arena_add(workspace, &batch->first_input, sweep->batch, sweep->rows->columns);
    if (sweep->rows->kind == AE_GAPPY_ROWS)
        ae_arena_add(workspace, &batch->target, sweep->batch, sweep->rows->columns);
}

void ae_batch_gather(ae_batch *batch, const ae_sweep *sweep, ae_ops *ops) {
    if (batch->first_input.buffer)
        ae_ops_add(ops, ae_op_gather(sweep, batch->first_input, true));
    else
        batch->first_input = batch->data;
    ae_ops_add(ops, ae_op_gather(sweep, batch->data, true));
    if (batch->target.buffer)
        ae_ops_add(ops, ae_op_gather(sweep, batch->target, false));
    else
        batch->target = batch->data;
}
