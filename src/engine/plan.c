#include "engine/plan.h"

#include <math.h>

#include "base/memory.h"
#include "engine/device_plan.h"
#include "engine/distributed_plan.h"
#include "ops/validate.h"

/* It is one or the other. */
struct ae_plan {
    ae_device_plan *device;
    ae_distributed_plan *distributed;
    size_t steps_a_launch;
};

/* Drops the sums across ranks if there is only one, and says whether any are left. */
static bool keep_all_reduces(const ae_compute *compute, ae_ops *ops) {
    size_t kept = 0, sums = 0;
    for (size_t i = 0; i < ops->count; i++) {
        const ae_op op = ops->items[i];
        if (op.source.kind != AE_FROM_RANKS || compute->communicator.others) {
            ops->items[kept++] = op;
            sums += op.source.kind == AE_FROM_RANKS;
        }
    }
    ops->count = kept;
    return sums > 0;
}

static size_t count_steps_a_launch(const ae_compute *compute, const ae_ops *ops) {
    enum { MOST_OPS = 1 << 15 };
    const double budget =
        (ae_compute_on_cpu(compute) ? 1e10 : 4e10) * ae_compute_device(compute)->compute_units;
    double work = 1;
    for (size_t i = 0; i < ops->count; i++)
        work += ae_op_flops(&ops->items[i]);
    return ae_min((size_t)ceil(budget / work), ae_divide_up(MOST_OPS, ae_max(ops->count, 1)));
}

static bool prepare(ae_plan *plan, ae_compute *compute, ae_ops *ops, ae_precision precision,
                    ae_error *error) {
    if (ops->out_of_memory)
        return ae_out_of_memory(error);
    for (size_t i = 0; i < ops->count; i++)
        if (!ae_op_validate(&ops->items[i], error))
            return false;
    const bool distributed = keep_all_reduces(compute, ops);
    plan->steps_a_launch = count_steps_a_launch(compute, ops);
    if (distributed)
        return (plan->distributed = ae_distributed_plan_create(compute, ops, precision, error));
    return (plan->device = ae_device_plan_create(compute, ops, precision, error));
}

ae_plan *ae_plan_create(ae_compute *compute, ae_ops *ops, ae_precision precision, ae_error *error) {
    ae_plan *plan = ae_alloc(1, sizeof *plan, error);
    if (plan && !prepare(plan, compute, ops, precision, error)) {
        free(plan);
        plan = NULL;
    }
    ae_ops_clear(ops);
    return plan;
}

void ae_plan_destroy(ae_plan *plan) {
    if (plan) {
        ae_device_plan_destroy(plan->device);
        ae_distributed_plan_destroy(plan->distributed);
    }
    free(plan);
}

bool ae_plan_run(ae_plan *plan, const ae_step *steps, size_t count, const ae_host_callback *callback,
                 ae_error *error) {
    return plan->device ? ae_device_plan_run(plan->device, steps, count, callback, error)
                        : ae_distributed_plan_run(plan->distributed, steps, count, callback, error);
}

/* The parts of a distributed plan write each other's operands, so they always pack. */
void ae_plan_keep_operands(ae_plan *plan) {
    if (plan->device)
        plan->device->operands_unchanged = true;
}

bool ae_ops_run_once(ae_compute *compute, ae_ops *ops, ae_step step, ae_error *error) {
    ae_plan *plan = ae_plan_create(compute, ops, AE_FP32, error);
    const bool ok = plan && ae_plan_run(plan, &step, 1, NULL, error);
    ae_plan_destroy(plan);
    return ok;
}

void ae_plan_replace_buffer(ae_plan *plan, cl_mem old, cl_mem new) {
    if (plan->device)
        ae_device_plan_replace_buffer(plan->device, old, new);
    else
        ae_distributed_plan_replace_buffer(plan->distributed, old, new);
}

size_t ae_plan_steps_a_launch(const ae_plan *plan) {
    return plan->steps_a_launch;
}
