#include "engine/precompile.h"

#include "base/memory.h"
#include "device/compiler_process.h"
#include "engine/plan.h"
#include "ops/epilogues.h"

/* All plans of the common ops share their programs, so planning one large product builds them. */
static void plan_a_product(void *user) {
    enum { SIDE = 1024 };
    ae_compute *compute = user;
    ae_queue *queue = &compute->queue;
    ae_error ignored;
    ae_arena arena = {0};
    ae_matrix operand, product;
    ae_arena_add(&arena, &operand, SIDE, SIDE);
    ae_arena_add(&arena, &product, SIDE, SIDE);
    if (ae_queue_open(queue, queue->device, false, &ignored) &&
        ae_arena_commit(&arena, queue, "a product", &ignored)) {
        ae_ops ops = {0};
        ae_ops_add(&ops, ae_op_store("product", ae_product(operand, operand), product));
        ae_plan_destroy(ae_plan_create(compute, &ops, compute->precision, &ignored));
    }
    ae_arena_release(&arena);
    ae_queue_close(queue);
}

static void start_job(ae_precompile_job *job, const ae_compute *compute, ae_precision precision) {
    job->compute = *compute;
    job->compute.precision = precision;
    job->compute.compiles_apart = true;
    ae_worker_start(&job->worker, plan_a_product, &job->compute);
}

void ae_precompiler_start(ae_precompiler *precompiler, const ae_compute *compute) {
    if (!ae_compiler_process_is_allowed() || !ae_compute_device(compute)->nvidia_capability ||
        compute->precision == AE_FP32 || ae_processor_count() <= AE_COUNT(precompiler->jobs))
        return;
    start_job(&precompiler->jobs[0], compute, AE_FP32);
    if (compute->precision == AE_BF16)
        start_job(&precompiler->jobs[1], compute, AE_BF16);
}

void ae_precompiler_close(ae_precompiler *precompiler) {
    for (size_t i = 0; i < AE_COUNT(precompiler->jobs); i++)
        ae_worker_close(&precompiler->jobs[i].worker);
}
