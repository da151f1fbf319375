#include "engine/engine.h"

#include "base/memory.h"

/* A CPU's compiler takes seconds for any program, so there the plans of dense networks share a second one. */
static ae_op_set ops_to_compile(const ae_device_plan *plan) {
    const ae_op_set used = ae_ops_used(&plan->ops), dense = ae_dense_ops();
    if (ae_op_sets_equal(used, ae_common_ops()))
        return used;
    if (plan->compute->compiles_all_ops)
        return AE_ALL_OPS;
    return ae_compute_on_cpu(plan->compute) && ae_op_sets_equal(ae_op_set_union(used, dense), dense) ? dense
                                                                                                     : used;
}

cl_program ae_plan_program(const ae_device_plan *plan, const char *const *files, const char *defines,
                           ae_error *error) {
    static const char *const SHARED[] = {"threefry.h",         "common/random.cl",
                                         "common/epilogue.cl", "common/op.cl",
                                         "common/row_sum.cl",  "common/augmentation.cl",
                                         "common/sparse.cl",   "common/count_loss.cl",
                                         "common/source.cl",   NULL};
    return ae_compute_program_with(plan->compute, ops_to_compile(plan),
                                   (const char *const *[]){SHARED, files, NULL}, defines, error);
}

bool ae_plan_bind(const ae_device_plan *plan, const ae_kernel *kernel, ae_error *error) {
    ae_argument arguments[AE_PLAN_ARGUMENTS] = {AE_BUFFER(plan->device_records),
                                                AE_BUFFER(plan->device_steps)};
    for (size_t slot = 0; slot < AE_SLOTS; slot++)
        arguments[2 + slot] = AE_BUFFER(plan->slots[plan->slots[slot] ? slot : 0]);
    return ae_kernel_bind(kernel, 0, arguments, AE_PLAN_ARGUMENTS, error);
}

bool ae_plan_finish(ae_device_plan *plan, const ae_host_callback *callback, ae_error *error) {
    ae_queue *queue = &plan->compute->queue;
    return AE_CL(error, clFlush, queue->commands) && (!callback || callback->run(callback->user, error)) &&
           ae_queue_finish(queue, error);
}

ae_label ae_op_label(const ae_op *op) {
    const ae_extent extent = ae_op_extent(op);
    ae_label label;
    if (extent.depth > 1)
        snprintf(label.text, sizeof label.text, "%s %zux%zux%zu", op->name, extent.rows, extent.columns,
                 extent.depth);
    else
        snprintf(label.text, sizeof label.text, "%s %zux%zu", op->name, extent.rows, extent.columns);
    return label;
}

ae_defines ae_mma_defines(const ae_compute *compute, ae_precision precision) {
    ae_defines defines;
    snprintf(defines.text, sizeof defines.text, "-DTF32=%d -DBF16=%d -DPTX=%d", precision == AE_TF32,
             precision == AE_BF16, ae_has_tensor_cores(ae_compute_device(compute)));
    return defines;
}
