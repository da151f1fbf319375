#include "model/pass.h"

#include <math.h>

#include "base/memory.h"
#include "model/counts.h"
#include "model/forward.h"

/* The budget has no say, because a GPU's order of summing goes with the size of a batch. */
size_t ae_inference_batch(const ae_rows *rows, size_t floats_a_row) {
    const bool cpu = ae_compute_on_cpu(rows->compute);
    const size_t most = ae_min(cpu ? 1024 : 8192, ae_max((cpu ? 1 << 23 : 1 << 25) / floats_a_row, 1));
    return ae_divide_up(rows->count, ae_divide_up(rows->count, most));
}

bool ae_loader_all(ae_batch_loader *loader, ae_plan *plan, ae_error *error) {
    for (size_t first = 0; first < loader->rows->count; first += loader->block.count) {
        ae_loader_aim(loader, plan, 0, first);
        if (first)
            ae_plan_keep_operands(plan);
        if (!ae_loader_run(loader, plan, error))
            return false;
    }
    return true;
}

bool ae_loader_sum(ae_batch_loader *loader, ae_matrix batch, ae_matrix sums, ae_error *error) {
    ae_ops ops = {0};
    ae_ops_add(&ops, ae_op_gather(loader, batch, true));
    ae_ops_add(&ops, ae_op_accumulate("mean", ae_column_sums(batch), sums));
    ae_plan *plan = ae_plan_create(loader->compute, &ops, AE_FP32, error);
    const bool ok = plan && ae_loader_all(loader, plan, error);
    ae_plan_destroy(plan);
    return ok;
}

static bool open_loader(ae_batch_loader *loader, ae_layer_span span, const ae_rows *rows, bool shared,
                        ae_error *error) {
    size_t floats = rows->columns;
    for (size_t i = 0; i < span.count; i++)
        floats += ae_layer_width(&span.layers[i]);
    size_t batch = ae_inference_batch(rows, floats);
    return shared ? ae_communicator_least(&rows->compute->communicator, &batch, error) &&
                        ae_loader_open_shared(loader, rows, batch, NULL, error)
                  : ae_loader_open(loader, rows, batch, NULL, error);
}

static bool measures(const ae_pass_request *request) {
    return request->scores || request->tally || request->row_errors;
}

static bool plan_pass(ae_pass *pass, ae_layer_span span, const ae_pass_request *request, ae_error *error) {
    ae_batch_loader *loader = &pass->loader;
    ae_queue *queue = &loader->compute->queue;
    const ae_layer *last = span.count ? &span.layers[span.count - 1] : NULL,
                   *told = ae_span_batch_layer(span);
    const bool of_counts = measures(request) && span.count && last->kind == AE_COUNT_LAYER;
    ae_batch batch = {.classes = measures(request) ? ae_span_classes(span) : 0,
                      .takes_sparse = ae_span_takes_sparse(span),
                      .needs_no_target = !measures(request),
                      .batch_shares = told ? told->batch_shares : AE_NO_MATRIX};
    ae_count_comparison counts = {0};
    ae_forward_pass layers = {.span = span};
    pass->errors.of_classes = batch.classes > 0;
    ae_batch_reserve(&batch, &pass->workspace, loader);
    ae_row_errors_reserve(&pass->errors, &pass->workspace, loader->batch);
    ae_forward_reserve(&layers, &pass->workspace, loader->batch);
    if (of_counts)
        ae_counts_reserve(&counts, last, false, &pass->workspace, loader->batch);
    if (request->scores)
        ae_column_errors_reserve(&pass->columns, request->schema, &pass->workspace, loader->batch);
    if (!ae_arena_commit(&pass->workspace, queue, "a batch's activations", error))
        return false;

    ae_ops ops = {0};
    ae_batch_gather(&batch, loader, &ops);
    layers.of[0].sparse_input = batch.sparse;
    layers.of[0].keeps_code_sparse = request->codes && !request->outputs;
    layers.batches = batch.batches;
    pass->output = request->refills && loader->rows->source.encoding == AE_GAPPY_ROWS
                       ? ae_forward_add_refilling(&layers, batch.data, batch.target, &ops)
                       : ae_forward_add(&layers, 0, span.count, batch.data, &ops);
    pass->code = layers.of[0].code;
    if (of_counts)
        ae_counts_compare(&counts, last, &layers.of[span.count - 1], &batch, &ops);
    const ae_matrix outputs = of_counts       ? counts.residuals
                              : batch.classes ? layers.of[span.count - 1].activation
                                              : pass->output,
                    targets = of_counts ? counts.zeros : batch.target;
    if (measures(request))
        ae_row_errors_add(&pass->errors, loader, outputs, targets, &ops);
    const bool ok = (!request->scores || ae_column_errors_add(&pass->columns, request->schema, queue, outputs,
                                                              targets, &ops, error)) &&
                    (pass->plan = ae_plan_create(loader->compute, &ops, AE_FP32, error));
    ae_ops_clear(&ops);
    return ok;
}

static bool open_pass(ae_pass *pass, ae_layer_span span, const ae_rows *rows, const ae_pass_request *request,
                      bool shared, ae_error *error) {
    *pass = (ae_pass){0};
    return !rows->count ||
           (open_loader(&pass->loader, span, rows, shared, error) && plan_pass(pass, span, request, error));
}

void ae_pass_close(ae_pass *pass) {
    ae_plan_destroy(pass->plan);
    ae_arena_release(&pass->workspace);
    ae_loader_close(&pass->loader);
    pass->plan = NULL;
}

static bool give_scores(const ae_pass *pass, const ae_pass_request *request, ae_tally *tally,
                        ae_error *error) {
    const ae_batch_loader *loader = &pass->loader;
    const size_t first = loader->block.first, count = loader->block.count;
    float *errors = ae_resize(NULL, count * (1 + pass->columns.parts.columns), sizeof *errors, error);
    const bool ok = errors && ae_row_errors_tally(&pass->errors, loader, tally, errors, first, error) &&
                    ae_column_errors_read(&pass->columns, request->schema, &loader->compute->queue, count,
                                          errors + count, error) &&
                    request->scores(request->user, first, count, errors, errors + count, error);
    free(errors);
    return ok;
}

static bool give_codes(const ae_pass *pass, const ae_pass_request *request, ae_error *error) {
    ae_queue *queue = &pass->loader.compute->queue;
    const size_t rows = pass->loader.block.count, active = pass->code.columns.columns;
    float *columns = ae_resize(NULL, 2 * rows * active, sizeof *columns, error);
    ae_active_unit *units = columns ? ae_alloc(active, sizeof *units, error) : NULL;
    bool ok =
        units && ae_matrix_read(queue, ae_matrix_rows(pass->code.columns, 0, rows), columns, error) &&
        ae_matrix_read(queue, ae_matrix_rows(pass->code.values, 0, rows), columns + rows * active, error);
    for (size_t row = 0; ok && row < rows; row++) {
        const float *listed = columns + row * active, *values = listed + rows * active;
        size_t count = 0;
        for (; count < active && listed[count] > 0; count++)
            units[count] = (ae_active_unit){(uint32_t)listed[count] - 1, values[count]};
        ok = request->codes(request->user, pass->loader.block.first + row, units, count, error);
    }
    free(units);
    free(columns);
    return ok;
}

static bool run_pass(ae_pass *pass, const ae_pass_request *request, ae_error *error) {
    ae_batch_loader *loader = &pass->loader;
    ae_tally unused = {0}, *tally = request->tally ? request->tally : &unused;
    if (request->outputs || request->scores || request->codes)
        loader->most_steps = 1;
    bool ok = true;
    for (size_t first = 0; ok && pass->plan && first < loader->rows->count; first += loader->block.count) {
        ae_loader_aim(loader, pass->plan, 0, first);
        if (first)
            ae_plan_keep_operands(pass->plan);
        ok = ae_loader_run(loader, pass->plan, error) &&
             (!measures(request) || (request->scores ? give_scores(pass, request, tally, error)
                                                     : ae_row_errors_tally(&pass->errors, loader, tally,
                                                                           request->row_errors, 0, error))) &&
             (!request->codes || give_codes(pass, request, error)) &&
             (!request->outputs ||
              request->outputs(request->user, first, ae_matrix_rows(pass->output, 0, loader->block.count),
                               &loader->compute->queue, error));
    }
    return ok;
}

bool ae_span_run(ae_layer_span span, const ae_rows *rows, ae_pass_request request, ae_error *error) {
    ae_pass pass;
    const bool ok = open_pass(&pass, span, rows, &request, false, error) && run_pass(&pass, &request, error);
    ae_pass_close(&pass);
    return ok;
}

static double mean_of(ae_tally tally) {
    return tally.rows ? tally.sum / (double)tally.rows : NAN;
}

bool ae_span_error(ae_layer_span span, const ae_rows *rows, double *mean_error, float *row_errors,
                   ae_error *error) {
    ae_tally tally = {0};
    const bool ok =
        ae_span_run(span, rows, (ae_pass_request){.tally = &tally, .row_errors = row_errors}, error);
    *mean_error = mean_of(tally);
    return ok;
}

bool ae_error_pass_open(ae_pass *pass, ae_layer_span span, const ae_rows *rows, ae_error *error) {
    return open_pass(pass, span, rows, &(ae_pass_request){.tally = &(ae_tally){0}}, true, error);
}

bool ae_error_pass_run(ae_pass *pass, double *mean_error, ae_error *error) {
    ae_tally tally = {0};
    const bool ok = !pass->plan || (run_pass(pass, &(ae_pass_request){.tally = &tally}, error) &&
                                    ae_tally_share(&tally, &pass->loader.compute->communicator, error));
    *mean_error = mean_of(tally);
    return ok;
}

bool ae_sink_to_host(void *user, size_t first, ae_matrix outputs, ae_queue *queue, ae_error *error) {
    const ae_host_sink *sink = user;
    float *host = ae_resize(NULL, outputs.rows * outputs.columns, sizeof *host, error);
    const bool ok = host && ae_matrix_read(queue, outputs, host, error) &&
                    sink->take(sink->user, first, outputs.rows, outputs.columns, host, error);
    free(host);
    return ok;
}

static bool store_outputs(void *rows, size_t first, ae_matrix outputs, ae_queue *queue, ae_error *error) {
    (void)queue;
    return ae_rows_store(rows, first, outputs, error);
}

static bool apply_at_once(ae_layer_span span, const ae_rows *rows, ae_rows *output, ae_error *error) {
    const ae_row_source computed = {.count = rows->count,
                                    .columns = ae_layer_width(&span.layers[span.count - 1])};
    ae_rows made = {0};
    const bool ok = !rows->count || (ae_rows_open(&made, rows->compute, computed, error) &&
                                     ae_span_each(span, rows, store_outputs, &made, error));
    ae_rows_destroy(output);
    *output = made;
    return ok;
}

/* One layer at a time, so that each may have a buffer of its own, as RBMs do. A shortcut needs the whole
 * span. */
bool ae_span_apply(ae_layer_span span, const ae_rows *rows, ae_rows *output, ae_error *error) {
    if (span.count && ae_is_matrix(span.layers[span.count - 1].shortcut))
        return apply_at_once(span, rows, output, error);
    bool ok = true;
    for (size_t i = 0; ok && i < span.count; i++)
        ok = apply_at_once((ae_layer_span){&span.layers[i], 1}, i ? output : rows, output, error);
    return ok;
}
