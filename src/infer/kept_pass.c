#include "infer/kept_pass.h"

#include <string.h>

#include "base/memory.h"
#include "model/forward.h"

static bool plan_pass(ae_kept_pass *pass, ae_kept_pass_shape shape, ae_error *error) {
    ae_queue *queue = &pass->compute->queue;
    const bool gives_errors = shape.goal != AE_GIVES_OUTPUTS,
               refills = shape.goal == AE_GIVES_REFILLED_ERRORS;
    ae_forward_pass layers = {.span = shape.span};
    ae_matrix filled;
    ae_arena_add(&pass->inputs, &pass->input, shape.batch, shape.columns);
    ae_arena_add(&pass->inputs, &pass->means, 1, shape.columns);
    ae_arena_add(&pass->workspace, &filled, shape.batch, shape.columns);
    ae_forward_reserve(&layers, &pass->workspace, shape.batch);
    if (gives_errors)
        ae_arena_add(&pass->workspace, &pass->output, 1, shape.batch);
    if (!ae_arena_commit(&pass->inputs, queue, "a batch's rows", error) ||
        !ae_arena_commit(&pass->workspace, queue, "a batch's activations", error) ||
        !ae_matrix_write(queue, pass->means, shape.means, error))
        return false;

    ae_ops ops = {0};
    ae_ops_add(&ops, ae_op_batched(ae_op_fill("gather", ae_gathered_rows(pass->input, AE_NO_MATRIX),
                                              pass->means, filled)));
    const ae_matrix last = refills ? ae_forward_add_refilling(&layers, filled, pass->input, &ops)
                                   : ae_forward_add(&layers, 0, shape.span.count, filled, &ops);
    if (gives_errors)
        ae_ops_add(&ops, ae_op_row_error(last, pass->input, pass->output));
    else
        pass->output = last;
    pass->pitch = gives_errors ? 1 : last.stride;
    if (shape.prefers_host && ae_host_plan_supports(&ops))
        pass->host_plan = ae_host_plan_create(queue, &ops, error);
    else
        pass->plan = ae_plan_create(pass->compute, &ops, AE_FP32, error);
    return (pass->plan || pass->host_plan) &&
           (pass->outputs = ae_alloc(shape.batch * pass->pitch, sizeof(float), error));
}

ae_kept_pass *ae_kept_pass_create(ae_compute *compute, ae_kept_pass_shape shape, ae_error *error) {
    ae_kept_pass *pass = ae_alloc(1, sizeof *pass, error);
    if (!pass)
        return NULL;
    pass->compute = compute;
    if (plan_pass(pass, shape, error))
        return pass;
    ae_kept_pass_destroy(pass);
    return NULL;
}

void ae_kept_pass_destroy(ae_kept_pass *pass) {
    if (!pass)
        return;
    ae_plan_destroy(pass->plan);
    ae_host_plan_destroy(pass->host_plan);
    ae_arena_release(&pass->inputs);
    ae_arena_release(&pass->workspace);
    free(pass->outputs);
    free(pass);
}

typedef struct {
    const ae_kept_pass *pass;
    size_t count;
} download;

static bool queue_download(void *user, ae_error *error) {
    const download *self = user;
    const ae_kept_pass *pass = self->pass;
    return ae_buffer_queue_read(&pass->compute->queue, pass->output.buffer,
                                pass->output.offset * sizeof(float),
                                self->count * pass->pitch * sizeof(float), pass->outputs, error);
}

static bool run_on_device(ae_kept_pass *pass, const float *rows, size_t count, ae_error *error) {
    ae_queue *queue = &pass->compute->queue;
    download outputs = {pass, count};
    ae_plan_keep_operands(pass->plan); /* the rows are gathered first, so only the weights are operands */
    const bool ok = ae_buffer_queue_write(queue, pass->input.buffer, pass->input.offset * sizeof(float),
                                          count * pass->input.stride * sizeof(float), rows, error) &&
                    ae_plan_run(pass->plan, &(ae_step){.rows = (ae_word)count}, 1,
                                &(ae_host_callback){queue_download, &outputs}, error);
    if (!ok) {
        clFinish(queue->commands); /* the copies still use the host's memory */
        return false;
    }
    /* A GPU whose wait timed out has replayed the step, after the download. */
    return !pass->compute->waits_timed_out ||
           (queue_download(&outputs, error) && ae_queue_finish(queue, error));
}

bool ae_kept_pass_run(ae_kept_pass *pass, const float *rows, size_t count, ae_error *error) {
    const ae_host_plan *plan = pass->host_plan;
    if (!plan)
        return run_on_device(pass, rows, count, error);
    memcpy(ae_host_plan_matrix(plan, pass->input), rows, pass->input.columns * sizeof *rows);
    ae_host_plan_run(plan);
    memcpy(pass->outputs, ae_host_plan_matrix(plan, pass->output), pass->pitch * sizeof *rows);
    return true;
}
