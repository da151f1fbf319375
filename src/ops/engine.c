#include "ops/engine.h"

#include <math.h>

#include "base/memory.h"

unsigned ae_vector_lanes(const ae_device_info *info) {
    const char *wish = getenv("AETRAIN_VECTOR_WIDTH");
    const size_t width = ae_min(info->vector_width, wish ? strtoul(wish, NULL, 10) : SIZE_MAX);
    return info->kind != AE_DEVICE_CPU ? 4 : width >= 16 ? 16 : width >= 8 ? 8 : 4;
}

bool ae_plan_bind(const ae_plan *plan, const ae_kernel *kernel, ae_error *error) {
    ae_argument arguments[AE_PLAN_ARGUMENTS] = {AE_BUFFER(plan->device_records),
                                                AE_BUFFER(plan->device_steps)};
    for (size_t slot = 0; slot < AE_SLOTS; slot++)
        arguments[2 + slot] = AE_BUFFER(plan->slots[plan->slots[slot] ? slot : 0]);
    return ae_kernel_bind(kernel, 0, arguments, AE_PLAN_ARGUMENTS, error);
}

static size_t steps_in_a_chunk(const ae_plan *plan) {
    const ae_device_info *info = ae_compute_device(plan->compute);
    const double budget = 5e9 * info->compute_units, least_an_op = 1e5 * info->compute_units;
    double work = 0;
    for (size_t i = 0; i < plan->ops.count; i++)
        work += fmax(ae_op_flops(&plan->ops.items[i]), least_an_op);
    return (size_t)ceil(budget / work);
}

static bool finish_chunk(cl_event end, size_t steps_done, const ae_progress *progress, ae_error *error) {
    return (!end || AE_CL(error, clWaitForEvents, 1, &end)) &&
           (!progress || progress->report(steps_done, progress->user, error));
}

bool ae_plan_run_in_chunks(ae_plan *plan, ae_enqueuer *enqueue, size_t count, const ae_progress *progress,
                           ae_error *error) {
    ae_queue *queue = &plan->compute->queue;
    const size_t chunk = steps_in_a_chunk(plan);
    cl_event previous = NULL;
    bool ok = true;
    for (size_t first = 0; ok && first < count; first += chunk) {
        cl_event end = NULL;
        ok = enqueue(plan, first, ae_min(chunk, count - first), error) &&
             (first + chunk >= count ||
              AE_CL(error, clEnqueueMarkerWithWaitList, queue->commands, 0, NULL, &end)) &&
             AE_CL(error, clFlush, queue->commands) && finish_chunk(previous, first, progress, error);
        if (previous)
            clReleaseEvent(previous);
        previous = end;
    }
    if (previous)
        clReleaseEvent(previous);
    return ok && ae_queue_finish(queue, error);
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
