/* The clblast engine: CLBlast writes a product to a scratch matrix, and one kernel applies the epilogue. */
#include "engine/engine.h"
#include "base/memory.h"
#include "engine/clblast/tuning.h"

#include <clblast_c.h>

typedef struct {
    ae_kernel kernel;
    size_t span; /* columns that one work item covers */
    ae_matrix product;
    cl_mem workspace; /* where CLBlast pads and transposes operands */
    ae_label *labels; /* one an op */
} clblast_state;

static bool clblast_ok(CLBlastStatusCode status, const char *call, ae_error *error) {
    /* CLBlast passes OpenCL's statuses on, and numbers its own from -1000 down. */
    return status > -1000 ? ae_cl_ok((cl_int)status, call, error)
                          : ae_fail(error, AE_DEVICE, "%s failed with CLBlast status %d", call, (int)status);
}

static CLBlastTranspose transposition(bool transposed) {
    return transposed ? CLBlastTransposeYes : CLBlastTransposeNo;
}

static size_t product_stride(const ae_record *record) {
    return ae_round_up(record->columns, AE_ROW_ALIGN);
}

static bool measure_scratch(ae_device_plan *plan, size_t *product_words, size_t *workspace_bytes,
                            ae_error *error) {
    for (size_t i = 0; i < plan->ops.count; i++) {
        const ae_record *op = &plan->records[i];
        for (size_t term = 0; op->source == AE_FROM_PRODUCT && term < op->terms; term++) {
            const ae_place a = op->a[term], b = op->b[term];
            size_t bytes = 0;
            if (!clblast_ok(CLBlastSGemmTempBufferSize(CLBlastLayoutRowMajor, transposition(op->transpose_a),
                                                       transposition(op->transpose_b), op->rows, op->columns,
                                                       op->depth, a.offset, a.stride, b.offset, b.stride, 0,
                                                       product_stride(op), &plan->compute->queue.commands,
                                                       &bytes),
                            "CLBlastSGemmTempBufferSize", error))
                return false;
            *workspace_bytes = ae_max(*workspace_bytes, bytes);
            *product_words = ae_max(*product_words, op->rows * product_stride(op));
        }
    }
    return true;
}

static bool prepare(ae_device_plan *plan, ae_error *error) {
    ae_compute *compute = plan->compute;
    clblast_state *state = plan->state = ae_alloc(1, sizeof *state, error);
    if (!state || !(state->labels = ae_alloc(plan->ops.count, sizeof *state->labels, error)))
        return false;
    for (size_t i = 0; i < plan->ops.count; i++)
        state->labels[i] = ae_op_label(&plan->ops.items[i]);
    const bool cpu = ae_compute_on_cpu(compute);
    state->span = cpu ? 1024 : compute->lanes;
    size_t product_words = 1, workspace_bytes = 1;
    cl_program program = ae_plan_program(plan, (const char *[]){"common/elementwise.cl", NULL}, "", error);
    return program &&
           ae_kernel_create(&state->kernel, &compute->queue, program, "run_op", cpu ? 1 : 64, error) &&
           ae_clblast_tune(compute->queue.device, compute->lanes, error) &&
           measure_scratch(plan, &product_words, &workspace_bytes, error) &&
           ae_matrix_create(&state->product, &compute->queue, 1, product_words, "the products", error) &&
           (state->workspace = ae_buffer_create(&compute->queue, workspace_bytes, "CLBlast's copies", error));
}

static bool multiply(ae_device_plan *plan, size_t index, size_t term, const char *name, ae_error *error) {
    const clblast_state *state = plan->state;
    const ae_record *op = &plan->records[index];
    const ae_place a = op->a[term], b = op->b[term];
    ae_queue *queue = &plan->compute->queue;
    cl_event marker = NULL, last = NULL;
    if (queue->profile && !AE_CL(error, clEnqueueMarkerWithWaitList, queue->commands, 0, NULL, &marker))
        return false;
    const CLBlastStatusCode status = CLBlastSgemmWithTempBuffer(
        CLBlastLayoutRowMajor, transposition(op->transpose_a), transposition(op->transpose_b), op->rows,
        op->columns, op->depth, term ? -1.0F : 1.0F, plan->slots[a.slot], a.offset, a.stride,
        plan->slots[b.slot], b.offset, b.stride, term ? 1.0F : 0.0F, state->product.buffer, 0,
        product_stride(op), &queue->commands, marker ? &last : NULL, state->workspace);
    if (!clblast_ok(status, "CLBlastSgemmWithTempBuffer", error)) {
        if (marker)
            clReleaseEvent(marker);
        return false;
    }
    if (!marker)
        return true;
    char label[sizeof(ae_label) + 16];
    snprintf(label, sizeof label, "sgemm for %s", name);
    return ae_profile_add(queue->profile, label, marker, last, error);
}

static bool enqueue_op(ae_device_plan *plan, cl_uint index, cl_uint step, ae_error *error) {
    const clblast_state *state = plan->state;
    const ae_record *op = &plan->records[index];
    const char *label = state->labels[index].text;
    for (size_t term = 0; op->source == AE_FROM_PRODUCT && term < op->terms; term++)
        if (!multiply(plan, index, term, label, error))
            return false;
    const cl_uint span = (cl_uint)state->span;
    const ae_argument arguments[] = {AE_ARGUMENT(index), AE_ARGUMENT(step), AE_ARGUMENT(span),
                                     AE_BUFFER(state->product.buffer)};
    return ae_kernel_bind(&state->kernel, AE_PLAN_ARGUMENTS, arguments, AE_COUNT(arguments), error) &&
           ae_launch(&plan->compute->queue, &state->kernel, op->rows * ae_divide_up(op->columns, span), label,
                     error);
}

static bool run(ae_device_plan *plan, size_t count, const ae_host_callback *callback, ae_error *error) {
    const clblast_state *state = plan->state;
    bool ok = ae_plan_bind(plan, &state->kernel, error);
    for (cl_uint step = 0; ok && step < count; step++)
        for (cl_uint index = 0; ok && index < plan->ops.count; index++)
            ok = enqueue_op(plan, index, step, error);
    return ok && ae_plan_finish(plan, callback, error);
}

static void release(ae_device_plan *plan) {
    clblast_state *state = plan->state;
    ae_kernel_destroy(&state->kernel);
    ae_matrix_destroy(&state->product);
    ae_buffer_destroy(state->workspace);
    free(state->labels);
    free(state);
}

static bool supports(const ae_device_info *info, ae_precision precision) {
    (void)info;
    return precision == AE_FP32;
}

static ae_precision fastest(const ae_device_info *info) {
    (void)info;
    return AE_FP32;
}

const ae_engine AE_CLBLAST_ENGINE = {"clblast", supports, fastest, prepare, run, release};
