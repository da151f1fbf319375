#include "model/pass.h"

#include <math.h>

#include "base/memory.h"

/* The budget has no say, because a GPU's order of summing goes with the size of a batch. */
size_t ae_inference_batch(const ae_rows *rows, size_t floats_a_row) {
    const bool cpu = ae_compute_on_cpu(rows->compute);
    const size_t most = ae_min(cpu ? 1024 : 8192, ae_max((cpu ? 1 << 23 : 1 << 25) / floats_a_row, 1));
    return ae_divide_up(rows->count, ae_divide_up(rows->count, most));
}

bool ae_loader_all(ae_batch_loader *loader, ae_plan *plan, ae_error *error) {
    for (size_t first = 0; first < loader->rows->count; first += loader->block.count) {
        ae_loader_aim(loader, plan, 0, first);
        if (!ae_loader_run(loader, plan, error))
            return false;
    }
    return true;
}

bool ae_loader_sum(ae_batch_loader *loader, ae_matrix batch, ae_matrix sums, ae_error *error) {
    ae_ops ops = {0};
    ae_ops_add(&ops, ae_op_gather(loader, batch, true));
    ae_ops_add(&ops, ae_op_accumulating(
                         (ae_op){.name = "mean", .source = AE_FROM_COLUMN_SUM, .a = {batch}, .out = {sums}}));
    ae_plan *plan = ae_plan_create(loader->compute, &ops, AE_FP32, error);
    const bool ok = plan && ae_loader_all(loader, plan, error);
    ae_plan_destroy(plan);
    return ok;
}

enum { REFILLS = 5 };

typedef enum { OUTPUTS, ERRORS, SHARED_ERRORS } pass_kind;

static bool open_loader(ae_batch_loader *loader, ae_layer_span span, const ae_rows *rows, pass_kind kind,
                        ae_error *error) {
    size_t floats = rows->columns;
    for (size_t i = 0; i < span.count; i++)
        floats += span.layers[i].bias.columns;
    size_t batch = ae_inference_batch(rows, floats);
    return kind == SHARED_ERRORS ? ae_communicator_least(&rows->compute->communicator, &batch, error) &&
                                       ae_loader_open_shared(loader, rows, batch, NULL, error)
                                 : ae_loader_open(loader, rows, batch, NULL, error);
}

static bool open_pass(ae_pass *pass, ae_layer_span span, const ae_rows *rows, pass_kind kind, size_t rounds,
                      ae_error *error) {
    *pass = (ae_pass){0};
    ae_batch_loader *loader = &pass->loader;
    if (!rows->count || !open_loader(loader, span, rows, kind, error))
        return !rows->count;

    ae_batch batch = {.classes = kind == OUTPUTS ? 0 : ae_span_classes(span)};
    ae_matrix activations[AE_MAX_LAYERS], states[AE_MAX_LAYERS] = {{0}}, totals = {0};
    ae_batch_reserve(&batch, &pass->workspace, loader);
    for (size_t i = 0; i < span.count; i++) {
        ae_arena_add(&pass->workspace, &activations[i], loader->batch, span.layers[i].bias.columns);
        if (span.layers[i].state != AE_NO_SECOND)
            ae_arena_add(&pass->workspace, &states[i], loader->batch, span.layers[i].bias.columns);
    }
    if (kind == OUTPUTS && ae_span_classes(span))
        ae_arena_add(&pass->workspace, &totals, loader->batch, 1);
    if (!ae_arena_commit(&pass->workspace, &loader->compute->queue, "a batch's activations", error))
        return false;

    ae_ops ops = {0};
    ae_batch_gather(&batch, loader, &ops);
    for (size_t round = 0; round < (rows->kind == AE_GAPPY_ROWS ? rounds : 1); round++) {
        if (round)
            ae_ops_add(&ops, (ae_op){.name = "refill",
                                     .source = AE_FROM_MATRIX,
                                     .a = {batch.target},
                                     .math = {.epilogue = AE_FILL},
                                     .in = {pass->output},
                                     .out = {batch.data}});
        pass->output = batch.data;
        for (size_t i = 0; i < span.count; i++) {
            ae_ops_add(&ops, ae_op_forward(&span.layers[i], pass->output, activations[i], states[i]));
            pass->output = states[i].buffer ? states[i] : activations[i];
        }
    }
    if (totals.buffer)
        ae_ops_add_softmax(&ops, pass->output, totals, (ae_matrix){0}, pass->output);
    if (kind != OUTPUTS)
        ae_batch_measure(&batch, loader, pass->output, &ops);
    return (pass->plan = ae_plan_create(loader->compute, &ops, AE_FP32, error));
}

void ae_pass_close(ae_pass *pass) {
    ae_plan_destroy(pass->plan);
    ae_arena_release(&pass->workspace);
    ae_loader_close(&pass->loader);
    pass->plan = NULL;
}

bool ae_error_pass_open(ae_pass *pass, ae_layer_span span, const ae_rows *rows, ae_error *error) {
    return open_pass(pass, span, rows, SHARED_ERRORS, 1, error);
}

static bool tally_errors(ae_pass *pass, ae_tally *tally, float *row_errors, ae_error *error) {
    ae_batch_loader *loader = &pass->loader;
    for (size_t first = 0; pass->plan && first < loader->rows->count; first += loader->block.count) {
        ae_loader_aim(loader, pass->plan, 0, first);
        if (!ae_loader_run(loader, pass->plan, error) || !ae_loader_tally(loader, tally, row_errors, error))
            return false;
    }
    return true;
}

static double mean_of(ae_tally tally) {
    return tally.rows ? tally.sum / (double)tally.rows : NAN;
}

bool ae_error_pass_run(ae_pass *pass, double *mean_error, ae_error *error) {
    ae_tally tally = {0};
    const bool ok = !pass->plan || (tally_errors(pass, &tally, NULL, error) &&
                                    ae_tally_share(&tally, &pass->loader.compute->communicator, error));
    *mean_error = mean_of(tally);
    return ok;
}

static bool measure_errors(ae_layer_span span, const ae_rows *rows, size_t rounds, double *mean_error,
                           float *row_errors, ae_error *error) {
    ae_pass pass;
    ae_tally tally = {0};
    const bool ok =
        open_pass(&pass, span, rows, ERRORS, rounds, error) && tally_errors(&pass, &tally, row_errors, error);
    *mean_error = mean_of(tally);
    ae_pass_close(&pass);
    return ok;
}

bool ae_span_error(ae_layer_span span, const ae_rows *rows, double *mean_error, float *row_errors,
                   ae_error *error) {
    return measure_errors(span, rows, 1, mean_error, row_errors, error);
}

bool ae_span_errors_refilled(ae_layer_span span, const ae_rows *rows, float *row_errors, ae_error *error) {
    double mean_error;
    return measure_errors(span, rows, REFILLS, &mean_error, row_errors, error);
}

static bool give_outputs(ae_layer_span span, const ae_rows *rows, size_t rounds, ae_output_sink *sink,
                         void *user, ae_error *error) {
    ae_pass pass;
    ae_batch_loader *loader = &pass.loader;
    bool ok = open_pass(&pass, span, rows, OUTPUTS, rounds, error);
    loader->most_steps = 1;
    for (size_t first = 0; ok && first < rows->count; first += loader->block.count) {
        ae_loader_aim(loader, pass.plan, 0, first);
        ok = ae_loader_run(loader, pass.plan, error) &&
             sink(user, first, ae_matrix_rows(pass.output, 0, loader->block.count), &loader->compute->queue,
                  error);
    }
    ae_pass_close(&pass);
    return ok;
}

bool ae_span_each(ae_layer_span span, const ae_rows *rows, ae_output_sink *sink, void *user,
                  ae_error *error) {
    return give_outputs(span, rows, 1, sink, user, error);
}

bool ae_span_each_refilled(ae_layer_span span, const ae_rows *rows, ae_output_sink *sink, void *user,
                           ae_error *error) {
    return give_outputs(span, rows, REFILLS, sink, user, error);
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

bool ae_span_apply(ae_layer_span span, const ae_rows *rows, ae_rows *output, ae_error *error) {
    ae_rows made = {.count = rows->count,
                    .columns = span.count ? span.layers[span.count - 1].bias.columns : rows->columns};
    const bool ok = !rows->count || (ae_rows_open(&made, rows->compute, NULL, error) &&
                                     ae_span_each(span, rows, store_outputs, &made, error));
    ae_rows_destroy(output);
    *output = made;
    return ok;
}
