#include "model/pass.h"

#include <math.h>

#include "base/memory.h"

size_t ae_inference_batch(const ae_compute *compute, size_t rows, size_t floats_a_row) {
    enum { MOST_FLOATS = 1 << 25 };
    const size_t most =
        ae_min(ae_compute_on_cpu(compute) ? 1024 : 8192, ae_max(MOST_FLOATS / floats_a_row, 1));
    return ae_divide_up(rows, ae_divide_up(rows, most));
}

bool ae_run_batches(ae_plan *plan, size_t rows, size_t batch, ae_error *error) {
    size_t count;
    ae_step *steps = ae_steps_cover(rows, batch, &count, error);
    for (size_t i = 0; steps && i < count; i++)
        steps[i].counter[0] = (ae_word)i;
    const bool ok = steps && ae_plan_run(plan, steps, count, NULL, error);
    free(steps);
    return ok;
}

typedef struct {
    size_t batch;
    ae_matrix input, output; /* [batch, width] */
} chain_ends;

static bool add_chain(ae_ops *ops, ae_arena *workspace, ae_compute *compute, ae_chain chain,
                      const ae_rows *rows, chain_ends *ends, ae_error *error) {
    size_t floats = rows->columns;
    for (size_t i = 0; i < chain.count; i++)
        floats += chain.layers[i].bias.columns;
    ends->batch = ae_inference_batch(compute, rows->count, floats);

    ae_matrix activations[AE_MAX_LAYERS], states[AE_MAX_LAYERS] = {{0}};
    ae_arena_add(workspace, &ends->input, ends->batch, rows->columns);
    for (size_t i = 0; i < chain.count; i++) {
        ae_arena_add(workspace, &activations[i], ends->batch, chain.layers[i].bias.columns);
        if (chain.layers[i].state != AE_NO_SECOND)
            ae_arena_add(workspace, &states[i], ends->batch, chain.layers[i].bias.columns);
    }
    if (!ae_arena_commit(workspace, &compute->queue, "a batch's activations", error))
        return false;

    ends->output = ends->input;
    ae_ops_add(ops, ae_op_gather(rows, (ae_matrix){0}, ends->input));
    for (size_t i = 0; i < chain.count; i++) {
        ae_ops_add(ops, ae_op_forward(&chain.layers[i], ends->output, activations[i], states[i]));
        ends->output = states[i].buffer ? states[i] : activations[i];
    }
    return true;
}

bool ae_error_pass_open(ae_error_pass *pass, ae_compute *compute, ae_chain chain, const ae_rows *rows,
                        ae_error *error) {
    *pass = (ae_error_pass){.compute = compute, .rows = rows->count};
    if (!rows->count)
        return true;
    ae_ops ops = {0};
    chain_ends ends;
    if (!ae_matrix_create(&pass->errors, &compute->queue, 1, rows->count, "the errors", error) ||
        !add_chain(&ops, &pass->workspace, compute, chain, rows, &ends, error))
        return false;
    pass->batch = ends.batch;
    ae_ops_add(&ops, ae_op_row_error(ends.output, ends.input, pass->errors));
    return (pass->plan = ae_plan_create(compute, &ops, AE_FP32, error));
}

bool ae_error_pass_run(ae_error_pass *pass, double *mean_error, ae_error *error) {
    double sum = NAN;
    if (pass->rows && !(ae_run_batches(pass->plan, pass->rows, pass->batch, error) &&
                        ae_compute_sum(pass->compute, pass->errors, false, &sum, error)))
        return false;
    *mean_error = sum / (double)ae_max(pass->rows, 1);
    return true;
}

void ae_error_pass_close(ae_error_pass *pass) {
    ae_plan_destroy(pass->plan);
    ae_arena_release(&pass->workspace);
    ae_matrix_destroy(&pass->errors);
    pass->plan = NULL;
}

bool ae_chain_error(ae_compute *compute, ae_chain chain, const ae_rows *rows, double *mean_error,
                    float *row_errors, ae_error *error) {
    ae_error_pass pass;
    const bool ok =
        ae_error_pass_open(&pass, compute, chain, rows, error) &&
        ae_error_pass_run(&pass, mean_error, error) &&
        (!row_errors || !rows->count || ae_matrix_read(&compute->queue, pass.errors, row_errors, error));
    ae_error_pass_close(&pass);
    return ok;
}

bool ae_chain_apply(ae_compute *compute, ae_chain chain, const ae_rows *rows, ae_rows *output,
                    ae_error *error) {
    *output = (ae_rows){0};
    if (!rows->count)
        return true;
    const size_t width = chain.count ? chain.layers[chain.count - 1].bias.columns : rows->columns;
    ae_arena workspace = {0};
    ae_ops ops = {0};
    ae_plan *plan = NULL;
    chain_ends ends;
    bool ok = ae_rows_create_floats(output, &compute->queue, rows->count, width, error) &&
              add_chain(&ops, &workspace, compute, chain, rows, &ends, error);
    if (ok) {
        ae_ops_add(&ops, (ae_op){.name = "emit",
                                 .source = AE_FROM_MATRIX,
                                 .a = {ends.output},
                                 .out = {output->values},
                                 .emitted_rows = ends.batch});
        plan = ae_plan_create(compute, &ops, AE_FP32, error);
        ok = plan && ae_run_batches(plan, rows->count, ends.batch, error);
    }
    ae_plan_destroy(plan);
    ae_arena_release(&workspace);
    return ok;
}
