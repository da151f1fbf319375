#include "engine/engine.h"

#include "base/memory.h"

unsigned ae_vector_lanes(const ae_device_info *info) {
    const char *wish = getenv("AETRAIN_VECTOR_WIDTH");
    const size_t width = ae_min(info->vector_width, wish ? strtoul(wish, NULL, 10) : SIZE_MAX);
    return info->kind != AE_DEVICE_CPU ? 4 : width >= 16 ? 16 : width >= 8 ? 8 : 4;
}

bool ae_plan_has_extras(const ae_plan *plan) {
    for (const ae_op *op = plan->ops.items; op < plan->ops.items + plan->ops.count; op++)
        if (op->source >= AE_FROM_FIRST_COLUMN || op->math.activation >= AE_RECTIFIED ||
            (op->math.epilogue >= AE_NOISE && op->math.epilogue < AE_MOMENTUM))
            return true;
    return plan->compute->communicator.others > 0;
}

bool ae_plan_bind(const ae_plan *plan, const ae_kernel *kernel, ae_error *error) {
    ae_argument arguments[AE_PLAN_ARGUMENTS] = {AE_BUFFER(plan->device_records),
                                                AE_BUFFER(plan->device_steps)};
    for (size_t slot = 0; slot < AE_SLOTS; slot++)
        arguments[2 + slot] = AE_BUFFER(plan->slots[plan->slots[slot] ? slot : 0]);
    return ae_kernel_bind(kernel, 0, arguments, AE_PLAN_ARGUMENTS, error);
}

bool ae_plan_finish(ae_plan *plan, const ae_host_callback *callback, ae_error *error) {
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

ae_defines ae_multiply_defines(const ae_compute *compute, ae_precision precision) {
    ae_defines defines;
    snprintf(defines.text, sizeof defines.text, "-DTF32=%d -DBF16=%d -DPTX=%d", precision == AE_TF32,
             precision == AE_BF16, ae_compute_device(compute)->nvidia_capability >= 80);
    return defines;
}
