#include "engine/device_plan.h"

#include <string.h>

#include "base/memory.h"
#include "ops/validate.h"

/* Gives the matrix's buffer a slot, if it has none yet. */
static bool place_matrix(ae_device_plan *plan, const ae_op *op, ae_matrix matrix, bool repeats_one_row,
                         ae_place *place, ae_error *error) {
    if (!ae_is_matrix(matrix))
        return true;
    ae_word slot = 0;
    while (slot < AE_SLOTS && plan->slots[slot] && plan->slots[slot] != matrix.buffer)
        slot++;
    if (slot == AE_SLOTS)
        return ae_op_refuse(op, error, "its plan is past the limit of %d buffers", AE_SLOTS);
    plan->slots[slot] = matrix.buffer;
    *place = (ae_place){slot, (ae_word)matrix.offset,
                        repeats_one_row && matrix.rows == 1 ? 0 : (ae_word)matrix.stride, 0};
    return true;
}

static bool make_record(ae_device_plan *plan, const ae_op *op, ae_record *record, ae_error *error) {
    const ae_source *source = &op->source;
    const ae_extent extent = ae_op_extent(op);
    const bool repeats = source->kind != AE_FROM_PRODUCT;
    *record = (ae_record){.source = source->kind,
                          .terms = (ae_word)extent.terms,
                          .transpose_a = source->transpose_a,
                          .transpose_b = source->transpose_b,
                          .rows = (ae_word)extent.rows,
                          .columns = (ae_word)extent.columns,
                          .depth = (ae_word)extent.depth,
                          .has_b = ae_is_matrix(source->b[0]),
                          .batched = op->batched,
                          .parameters = source->parameters,
                          .epilogue = op->epilogue};
    record->epilogue.draw = ae_epilogue_draw(&op->epilogue);
    bool ok = true;
    for (size_t term = 0; ok && term < 2; term++)
        ok = place_matrix(plan, op, source->a[term], repeats, &record->a[term], error) &&
             place_matrix(plan, op, source->b[term], repeats, &record->b[term], error);
    for (size_t port = 0; ok && port < AE_PORTS; port++) {
        ok = place_matrix(plan, op, op->in[port], true, &record->in[port], error) &&
             place_matrix(plan, op, op->out[port], false, &record->out[port], error);
        record->inputs += ae_is_matrix(op->in[port]);
        record->outputs += ae_is_matrix(op->out[port]);
    }
    return ok;
}

static bool prepare(ae_device_plan *plan, ae_error *error) {
    bool ok = (plan->records = ae_alloc(plan->ops.count, sizeof(ae_record), error));
    for (size_t i = 0; ok && i < plan->ops.count; i++)
        ok = make_record(plan, &plan->ops.items[i], &plan->records[i], error);
    return ok && plan->compute->engine->prepare(plan, error) &&
           (plan->device_records =
                ae_buffer_upload(&plan->compute->queue, plan->records, plan->ops.count * sizeof(ae_record),
                                 "the operations", error));
}

ae_device_plan *ae_device_plan_create(ae_compute *compute, ae_ops *ops, ae_precision precision,
                                      ae_error *error) {
    ae_device_plan *plan = ops->out_of_memory ? NULL : calloc(1, sizeof *plan);
    if (!plan) {
        ae_ops_clear(ops);
        ae_out_of_memory(error);
        return NULL;
    }
    *plan = (ae_device_plan){.compute = compute, .precision = precision, .ops = *ops};
    *ops = (ae_ops){0};
    if (prepare(plan, error))
        return plan;
    ae_device_plan_destroy(plan);
    return NULL;
}

void ae_device_plan_destroy(ae_device_plan *plan) {
    if (!plan)
        return;
    clFinish(plan->compute->queue.commands);
    if (plan->state)
        plan->compute->engine->release(plan);
    ae_buffer_destroy(plan->device_records);
    ae_buffer_destroy(plan->device_steps);
    ae_ops_clear(&plan->ops);
    free(plan->records);
    free(plan);
}

bool ae_device_plan_run(ae_device_plan *plan, const ae_step *steps, size_t count,
                        const ae_host_callback *callback, ae_error *error) {
    ae_queue *queue = &plan->compute->queue;
    const size_t bytes = count * sizeof *steps;
    if (count > plan->step_capacity) {
        ae_buffer_destroy(plan->device_steps);
        plan->device_steps = ae_buffer_create(queue, bytes, "the steps", error);
        plan->step_capacity = plan->device_steps ? count : 0;
        plan->first_step = (ae_step){0};
    }
    /* A predictor runs the same step again and again, and the write would be a second wait. */
    const bool held = count == 1 && memcmp((const char *)steps, (const char *)&plan->first_step, bytes) == 0;
    bool ok = plan->device_steps &&
              (held || ae_region_write(queue, ae_byte_range(plan->device_steps, 0, bytes), steps, error));
    if (ok)
        plan->first_step = *steps;
    ok = ok && plan->compute->engine->run(plan, count, callback, error);
    plan->operands_unchanged = false;
    return ok;
}

void ae_device_plan_replace_buffer(ae_device_plan *plan, cl_mem old, cl_mem new) {
    for (size_t slot = 0; slot < AE_SLOTS; slot++)
        if (plan->slots[slot] == old)
            plan->slots[slot] = new;
}
