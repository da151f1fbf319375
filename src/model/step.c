#include "model/step.h"

bool ae_training_step_open(ae_training_step *step, const ae_rows *rows, size_t batch,
                           const ae_stream *shuffle, ae_error *error) {
    *step = (ae_training_step){0};
    return ae_loader_open_shared(&step->loader, rows, batch, shuffle, error);
}

void ae_training_step_close(ae_training_step *step) {
    ae_plan_destroy(step->plan);
    ae_optimizer_destroy(&step->optimizer);
    ae_arena_release(&step->workspace);
    ae_arena_release(&step->chains);
    ae_loader_close(&step->loader);
    step->plan = NULL;
}

/* A line search compares losses too finely for rounded products. */
bool ae_training_step_plan(ae_training_step *step, ae_ops *ops, ae_error *error) {
    ae_compute *compute = step->loader.compute;
    ae_optimizer_finish(&step->optimizer, ops);
    ops->scratch = step->workspace.buffer;
    return (step->plan =
                ae_plan_create(compute, ops, step->loss.gives_values ? AE_FP32 : compute->precision, error));
}

void ae_sparsity_reserve(ae_sparsity sparsity, ae_sparsity_rows *rows, size_t units, ae_training_step *step) {
    if (sparsity.target == 0)
        return;
    ae_arena_add(&step->workspace, &rows->sums, 1, units);
    ae_arena_add(&step->workspace, &rows->slopes, 1, units);
    ae_arena_add(&step->workspace, &step->sparsity_costs, 1, units);
}

void ae_sparsity_add(ae_sparsity sparsity, const ae_sparsity_rows *rows, ae_matrix activations,
                     ae_matrix deltas, const ae_training_step *step, ae_ops *ops) {
    if (sparsity.target == 0)
        return;
    ae_ops_add(ops, ae_op_store("activity", ae_column_sums(activations), rows->sums));
    ae_ops_add(ops, ae_op_all_reduce(rows->sums));
    ae_ops_add(ops, ae_op_sparsity(rows->sums, (float)sparsity.target, (float)sparsity.cost, rows->slopes,
                                   step->sparsity_costs));
    ae_ops_add(ops, ae_op_batched(ae_op_add_activation_gradient(
                        "sparsity gradient", ae_elements(rows->slopes), AE_LOGISTIC, activations, deltas)));
}
