#include "engine/speed.h"

#include <math.h>

#include "base/clock.h"
#include "base/memory.h"
#include "engine/cpu/microkernel.h"
#include "engine/engine.h"
#include "engine/plan.h"
#include "ops/epilogues.h"

enum { TRIES = 5 };

bool ae_measure_ceiling(ae_compute *compute, double *flops, ae_error *error) {
    const bool cpu = ae_compute_on_cpu(compute);
    const size_t items = (size_t)ae_compute_device(compute)->compute_units * (cpu ? 16 : 1024);
    const cl_uint rounds = cpu ? 1 << 19 : 1 << 14;
    const char *instruction =
        cpu ? ae_microkernel_for(ae_compute_device(compute), compute->precision)->files[0] : "gpu/mma.cl";
    cl_program program = ae_compute_program(compute, (const char *[]){instruction, "common/ceiling.cl", NULL},
                                            ae_mma_defines(compute, compute->precision).text, error);
    ae_kernel kernel = {0};
    ae_matrix out = {0};
    const ae_argument arguments[] = {AE_BUFFER(out.buffer), AE_ARGUMENT(rounds)};
    bool ok = program &&
              ae_kernel_create(&kernel, &compute->queue, program, "ceiling", cpu ? 1 : 256, error) &&
              ae_matrix_create(&out, &compute->queue, 1, items + 1, "the ceiling's sums", error) &&
              ae_kernel_bind(&kernel, 0, arguments, AE_COUNT(arguments), error);
    double best = INFINITY;
    for (int i = 0; ok && i < 2 * TRIES; i++) {
        const double start = ae_now();
        ok = ae_launch(&compute->queue, &kernel, items, "ceiling", error) &&
             ae_queue_finish(&compute->queue, error);
        best = fmin(best, ae_now() - start);
    }
    float flops_a_round = 0;
    ok = ok &&
         ae_region_read(&compute->queue, ae_byte_range(out.buffer, 0, sizeof(float)), &flops_a_round, error);
    *flops = (double)items * rounds * flops_a_round / best;
    ae_matrix_destroy(&out);
    ae_kernel_destroy(&kernel);
    return ok;
}

bool ae_measure_products(ae_compute *compute, double *flops, ae_error *error) {
    enum { BATCH = 100, INPUTS = 784, OUTPUTS = 1000, STEPS = 20 };
    ae_arena arena = {0};
    ae_matrix input, weights, output, delta, gradient;
    ae_arena_add(&arena, &input, BATCH, INPUTS);
    ae_arena_add(&arena, &weights, INPUTS, OUTPUTS);
    ae_arena_add(&arena, &output, BATCH, OUTPUTS);
    ae_arena_add(&arena, &delta, BATCH, INPUTS);
    ae_arena_add(&arena, &gradient, INPUTS, OUTPUTS);
    ae_ops ops = {0};
    ae_plan *plan = NULL;
    bool ok = ae_arena_commit(&arena, &compute->queue, "the products", error);
    if (ok) {
        ae_ops_add(&ops, ae_op_normal(input, (ae_stream){1, AE_DRAW_SAMPLE_DATA, 0}, 1));
        ae_ops_add(&ops, ae_op_normal(weights, (ae_stream){1, AE_DRAW_WEIGHTS, 0}, 0.1F));
        ok = ae_ops_run_once(compute, &ops, (ae_step){0}, error);
    }
    if (ok) {
        ae_ops_add(&ops, ae_op_store("product", ae_product(input, weights), output));
        ae_ops_add(&ops, ae_op_store("product", ae_product_transposing_b(output, weights), delta));
        ae_ops_add(&ops, ae_op_store("product", ae_product_transposing_a(input, output), gradient));
        ok = (plan = ae_plan_create(compute, &ops, compute->precision, error));
    }
    const ae_step steps[STEPS] = {{0}};
    double best = INFINITY;
    for (int i = 0; ok && i < TRIES; i++) {
        const double start = ae_now();
        ok = ae_plan_run(plan, steps, STEPS, NULL, error);
        best = fmin(best, ae_now() - start);
    }
    *flops = 6.0 * BATCH * INPUTS * OUTPUTS * STEPS / best;
    ae_plan_destroy(plan);
    ae_arena_release(&arena);
    return ok;
}
