#include "engine/distributed_plan.h"

#include "base/memory.h"
#include "engine/device_plan.h"

typedef struct {
    ae_region region;
    float *host;
    size_t made_by, needed_by; /* parts; the second is past the last if no op reads it */
} shared_sum;

struct ae_distributed_plan {
    ae_compute *compute;
    ae_device_plan **parts;
    shared_sum *sums;
    size_t part_count, sum_count;
    size_t read, added; /* how many of this step's sums have got so far */
};

static bool starts_part(const ae_ops *ops, size_t index) {
    return ops->items[index].source.kind != AE_FROM_RANKS &&
           (index == 0 || ops->items[index - 1].source.kind == AE_FROM_RANKS);
}

static bool add_sum(ae_distributed_plan *distributed, const ae_ops *ops, size_t index, ae_error *error) {
    const ae_matrix matrix = ops->items[index].out[0];
    shared_sum *sum = &distributed->sums[distributed->sum_count++];
    *sum = (shared_sum){
        ae_byte_range(matrix.buffer, matrix.offset * sizeof(float), ae_matrix_words(matrix) * sizeof(float)),
        ae_alloc(ae_matrix_words(matrix), sizeof(float), error), distributed->part_count - 1, SIZE_MAX};
    for (size_t i = index + 1, part = sum->made_by; i < ops->count && sum->needed_by == SIZE_MAX; i++) {
        part += starts_part(ops, i);
        if (ae_ops_conflict(&ops->items[index], &ops->items[i]))
            sum->needed_by = part;
    }
    return sum->host != NULL;
}

static bool add_part(ae_distributed_plan *distributed, const ae_ops *ops, size_t first,
                     ae_precision precision, ae_error *error) {
    ae_ops own = {.also = ops->also};
    for (size_t i = first; i < ops->count && ops->items[i].source.kind != AE_FROM_RANKS; i++)
        ae_ops_add(&own, ops->items[i]);
    return (distributed->parts[distributed->part_count++] =
                ae_device_plan_create(distributed->compute, &own, precision, error));
}

ae_distributed_plan *ae_distributed_plan_create(ae_compute *compute, const ae_ops *ops,
                                                ae_precision precision, ae_error *error) {
    ae_distributed_plan *distributed = ae_alloc(1, sizeof *distributed, error);
    if (!distributed)
        return NULL;
    distributed->compute = compute;
    bool ok = (distributed->parts = ae_alloc(ops->count, sizeof(ae_device_plan *), error)) &&
              (distributed->sums = ae_alloc(ops->count, sizeof *distributed->sums, error));
    for (size_t i = 0; ok && i < ops->count; i++)
        ok = ops->items[i].source.kind == AE_FROM_RANKS
                 ? add_sum(distributed, ops, i, error)
                 : !starts_part(ops, i) || add_part(distributed, ops, i, precision, error);
    if (ok)
        return distributed;
    ae_distributed_plan_destroy(distributed);
    return NULL;
}

void ae_distributed_plan_destroy(ae_distributed_plan *distributed) {
    if (!distributed)
        return;
    for (size_t i = 0; distributed->parts && i < distributed->part_count; i++)
        ae_device_plan_destroy(distributed->parts[i]);
    for (size_t i = 0; distributed->sums && i < distributed->sum_count; i++)
        free(distributed->sums[i].host);
    free(distributed->parts);
    free(distributed->sums);
    free(distributed);
}

static bool add_up(void *user, ae_error *error) {
    ae_distributed_plan *distributed = user;
    for (; distributed->added < distributed->read; distributed->added++) {
        const shared_sum *sum = &distributed->sums[distributed->added];
        if (!ae_communicator_add(&distributed->compute->communicator, sum->host,
                                 sum->region.width / sizeof(float), AE_F32, error))
            return false;
    }
    return true;
}

static bool hand_back(ae_distributed_plan *distributed, size_t part, ae_error *error) {
    for (const shared_sum *sum = distributed->sums; sum < distributed->sums + distributed->read; sum++)
        if (sum->needed_by == part &&
            !(add_up(distributed, error) &&
              ae_region_write(&distributed->compute->queue, sum->region, sum->host, error)))
            return false;
    return true;
}

/* The host has no sum to add up while the first part runs, so it runs the caller's callback then. */
static bool run_step(ae_distributed_plan *distributed, const ae_step *step, const ae_host_callback *callback,
                     ae_error *error) {
    bool ok = true;
    distributed->read = distributed->added = 0;
    for (size_t part = 0; ok && part < distributed->part_count; part++) {
        ok = hand_back(distributed, part, error) &&
             ae_device_plan_run(distributed->parts[part], step, 1,
                                part ? &(ae_host_callback){add_up, distributed} : callback, error);
        for (; ok && distributed->read < distributed->sum_count &&
               distributed->sums[distributed->read].made_by == part;
             distributed->read++)
            ok = ae_region_read(&distributed->compute->queue, distributed->sums[distributed->read].region,
                                distributed->sums[distributed->read].host, error);
    }
    return ok && hand_back(distributed, SIZE_MAX, error);
}

bool ae_distributed_plan_run(ae_distributed_plan *distributed, const ae_step *steps, size_t count,
                             const ae_host_callback *callback, ae_error *error) {
    for (size_t i = 0; i < count; i++)
        if (!run_step(distributed, &steps[i], i ? NULL : callback, error))
            return false;
    return true;
}

void ae_distributed_plan_replace_buffer(ae_distributed_plan *distributed, cl_mem old, cl_mem new) {
    for (size_t i = 0; i < distributed->part_count; i++)
        ae_device_plan_replace_buffer(distributed->parts[i], old, new);
}
