#include "analysis/slicer.h"

#include "base/memory.h"

typedef struct {
    cl_uint first_item, end_item, first_step, end_step;
} slice;

/* A core reads this many words from memory in about 50 ms. So does a GPU's multiprocessor, but only with many
 * items: one alone waits for each read. */
ae_slicer ae_slicer_for(ae_compute *compute, const ae_progress *progress) {
    const size_t a_unit = (size_t)1 << 27;
    return (ae_slicer){compute, ae_compute_on_cpu(compute) ? a_unit : a_unit / 512,
                       a_unit * ae_compute_device(compute)->compute_units, progress, 0};
}

/* All items take part in each launch, so that they find each other's reads in the cache; unless that would
 * leave each too few steps to pay for its start. */
static size_t steps_a_launch(const ae_slicer *slicer, ae_work work) {
    enum { FEWEST = 1024 };
    const size_t shared = ae_max(slicer->launch_budget / work.items / work.step_cost, FEWEST);
    return ae_max(ae_min(ae_min(shared, slicer->item_budget / work.step_cost), work.steps), 1);
}

bool ae_slicer_run(const ae_slicer *slicer, const ae_kernel *kernel, const ae_argument *arguments,
                   size_t count, ae_work work, const char *label, ae_error *error) {
    ae_queue *queue = &slicer->compute->queue;
    const size_t steps = steps_a_launch(slicer, work),
                 items = ae_max(slicer->launch_budget / (steps * work.step_cost), 1),
                 starts = ae_max(slicer->launch_budget / ae_max(work.start_cost, 1), 1),
                 width = ae_min(items, starts);
    bool ok = ae_kernel_bind(kernel, 1, arguments, count, error);
    for (size_t item = 0; ok && item < work.items; item += width)
        for (size_t step = 0; ok && step < work.steps; step += steps) {
            const slice own = {(cl_uint)item, (cl_uint)ae_min(item + width, work.items), (cl_uint)step,
                               (cl_uint)ae_min(step + steps, work.steps)};
            ok = ae_kernel_bind(kernel, 0, &AE_ARGUMENT(own), 1, error) &&
                 ae_launch(queue, kernel, own.end_item - own.first_item, label, error) &&
                 ae_queue_finish(queue, error) && ae_progress_tell(slicer->progress, slicer->done, error);
        }
    return ok;
}
