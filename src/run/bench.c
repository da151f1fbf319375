#include "run/bench.h"

#include <string.h>

#include "analysis/calibrate.h"
#include "base/memory.h"
#include "engine/choice.h"
#include "engine/speed.h"
#include "run/data_settings.h"
#include "run/device_session.h"
#include "run/upload.h"
#include "train/trainer.h"

enum { EPOCH_ROWS = 60000, TIMED_PASSES = 5 };

/* Four fifths of MNIST's pixels are zeros, which a CPU skips. The dense rows have none. */
typedef enum { PICTURES, DENSE, DATA_KINDS } data_kind;
static const size_t COLUMNS[DATA_KINDS] = {[PICTURES] = 784, [DENSE] = 100};

typedef struct {
    const char *name;
    size_t batch, depth, widths[4]; /* one layer is an RBM, and more are a network under AdamW */
    size_t cpu_rows;                /* a CPU's passes are this short, and scaled up to an epoch */
    data_kind data;
} job;

static const job JOBS[] = {
    {"cd1-100", 100, 1, {1000}, 12000, PICTURES},
    {"adam-100", 100, 4, {1000, 500, 250, 30}, 12000, PICTURES},
    {"adam-1000", 1000, 4, {1000, 500, 250, 30}, 12000, PICTURES},
    {"adam-large", 1000, 4, {4000, 2500, 400, 30}, 2000, PICTURES},
    {"dense-100", 100, 3, {256, 128, 16}, EPOCH_ROWS, DENSE},
};

static const char PRODUCTS[] = "products";

typedef struct {
    ae_data *file;
    ae_model model; /* a schema and a scaling */
    ae_view view;
} bench_data;

/* Random bytes. Those that stand for pictures are about as sparse as MNIST's. */
static ae_data *random_rows(data_kind kind, ae_error *error) {
    const size_t columns = COLUMNS[kind];
    ae_data *data = ae_alloc(1, sizeof *data, error);
    unsigned char *bytes = data ? ae_alloc(EPOCH_ROWS, columns, error) : NULL;
    if (!bytes) {
        free(data);
        return NULL;
    }
    *data = (ae_data){.rows = EPOCH_ROWS,
                      .columns = columns,
                      .storage = {.content = {.bytes = bytes}},
                      .values = {(const char *)bytes, AE_U8, false, columns}};
    uint32_t words[4];
    for (uint32_t i = 0; i < EPOCH_ROWS * columns; i++) {
        if (i % sizeof words == 0)
            ae_random_words((ae_stream){1, AE_DRAW_SAMPLE_DATA, 0}, 0, 0, i, words);
        const unsigned char byte = ((const unsigned char *)words)[i % sizeof words];
        bytes[i] = kind == DENSE ? 1 + byte % 255 : byte % 4 ? 0 : byte;
    }
    return data;
}

static bool load_data(bench_data *rows, data_kind kind, const ae_config *config, ae_error *error) {
    const size_t columns = COLUMNS[kind];
    const char *path = kind == PICTURES ? ae_config_text(config, AE_KEY_TRAIN) : "";
    if (!(rows->file = *path ? ae_data_from_config(config, path, error) : random_rows(kind, error)))
        return false;
    const ae_data *data = rows->file;
    if (data->kind != AE_DATA_ARRAY || data->columns != columns || data->rows < EPOCH_ROWS ||
        data->values.type != AE_U8)
        return ae_fail(error, AE_BAD_INPUT, "%s: the benchmark takes %d rows of %zu bytes, as MNIST has",
                       path, EPOCH_ROWS, columns);
    if (!ae_schema_create(&rows->model.schema, columns, error) ||
        !ae_model_add_scaling(&rows->model, false, error))
        return false;
    for (size_t j = 0; j < columns; j++)
        rows->model.scale[j] = 1 / 255.0;
    return ae_view_open(&rows->view, data, &rows->model.schema, NULL, error);
}

static void clear_data(bench_data *rows) {
    ae_view_close(&rows->view);
    ae_schema_clear(&rows->model.schema);
    ae_bundle_clear(&rows->model.tensors);
    ae_data_free(rows->file);
}

static int by_seconds(const void *a, const void *b) {
    const double first = ((const ae_epoch *)a)->seconds, second = ((const ae_epoch *)b)->seconds;
    return (first > second) - (first < second);
}

/* CD-1 is five products. Back-propagation is three for each layer, less the first layer's delta. */
static double flops_a_row(const job *task, const ae_architecture *shape) {
    const double first = (double)(shape->widths[0] * shape->widths[1]);
    return task->depth == 1 ? 10 * first : 6 * (double)ae_weight_count(shape) - 2 * first;
}

static double share_of_zeros(const bench_data *rows, size_t count) {
    const size_t values = count * rows->file->columns;
    size_t zeros = 0;
    for (size_t i = 0; i < values; i++)
        zeros += !rows->file->values.bytes[i];
    return (double)zeros / (double)values;
}

/* The operations that multiply by an input of zero. The data is the input of two products, the first layer
 * and its gradient. An RBM's sampled states are that of a third, and are counted as the trained RBM has them.
 */
static bool count_zero_flops(const ae_network *network, const bench_data *rows, const ae_rows *timed,
                             double *flops, ae_error *error) {
    const size_t *widths = network->shape.widths;
    *flops = 4 * share_of_zeros(rows, timed->count) * (double)(widths[0] * widths[1]);
    if (ae_depth(&network->shape) > 1)
        return true;
    double *moments = ae_alloc(2 * widths[1], sizeof *moments, error);
    const bool ok = moments && ae_span_moments((ae_layer_span){network->layers, 1}, timed, moments, error);
    for (size_t unit = 0; ok && unit < widths[1]; unit++)
        *flops += 2 * (1 - moments[unit]) * (double)widths[0];
    free(moments);
    return ok;
}

/* Times the median of the passes that follow one for warming up. */
static json_t *run_job(ae_compute *compute, const job *task, const bench_data *rows, ae_error *error) {
    const bool rbm = task->depth == 1;
    const ae_architecture shape = ae_architecture_mirror(
        COLUMNS[task->data], task->widths, task->depth,
        (ae_unit_choice){AE_UNITS_LOGISTIC, AE_UNITS_LOGISTIC, rbm ? AE_UNITS_LOGISTIC : AE_UNITS_LINEAR});
    const ae_pretrain_options pretrain[4] = {{.epochs = rbm ? 1 + TIMED_PASSES : 0,
                                              .batch_size = task->batch,
                                              .gibbs_steps = 1,
                                              .schedule = {0.1, 0, AE_DECAY_NONE},
                                              .weight_cost = 0.0002,
                                              .initial_spread = 0.1,
                                              .momentum = 0.5}};
    const ae_finetune_options finetune = {.epochs = rbm ? 0 : 1 + TIMED_PASSES,
                                          .batch_size = task->batch,
                                          .loss = AE_CROSS_ENTROPY,
                                          .rule = {AE_ADAM, 0.03F, 0.999F, 1e-8F, 0},
                                          .momentum = 0.9,
                                          .schedule = {0.001, 0, AE_DECAY_NONE}};
    ae_rows sets[AE_SET_COUNT] = {{0}};
    ae_scaled_data scaled;
    ae_history history = {0};
    const ae_trainer trainer = {.compute = compute, .seed = 1, .history = &history};
    ae_network network = {0};
    json_t *result = NULL;
    double zero_flops;
    if (ae_scaled_data_open(
            &scaled, (ae_subset){&rows->view, NULL, ae_compute_on_cpu(compute) ? task->cpu_rows : EPOCH_ROWS},
            error) &&
        ae_upload_rows(&scaled, &rows->model, compute, &sets[AE_TRAINING], error) &&
        ae_network_create(&network, &compute->queue, &shape, false, error) &&
        ae_pretrain(&trainer, &network, sets, pretrain, error) &&
        ae_finetune(&trainer, &network, sets, &finetune, error) &&
        count_zero_flops(&network, rows, &sets[AE_TRAINING], &zero_flops, error)) {
        const double last_error = history.epochs[TIMED_PASSES].errors[AE_TRAINING];
        qsort(history.epochs + 1, TIMED_PASSES, sizeof *history.epochs, by_seconds);
        const double row_seconds =
            history.epochs[1 + TIMED_PASSES / 2].seconds / (double)sets[AE_TRAINING].count;
        if (!(result =
                  json_pack("{sf sf sI sf sf}", "seconds", row_seconds * EPOCH_ROWS, "gflops",
                            1e-9 * flops_a_row(task, &shape) / row_seconds, "timed_rows",
                            (json_int_t)sets[AE_TRAINING].count, "train_error", last_error, "nonzero_gflops",
                            1e-9 * (flops_a_row(task, &shape) - zero_flops) / row_seconds)))
            ae_out_of_memory(error);
    }
    ae_network_destroy(&network);
    ae_history_clear(&history);
    ae_rows_destroy(&sets[AE_TRAINING]);
    ae_scaled_data_close(&scaled);
    return result;
}

static bool describe(FILE *stream, const void *json, ae_error *error) {
    (void)error;
    const double ceiling = ae_json_get_number(json, "ceiling_gflops");
    const char *name;
    json_t *row;
    fprintf(stream, "%-11s %12s %9s %11s %14s\n", "job", "s an epoch", "GFLOP/s", "of ceiling",
            "without zeros");
    json_object_foreach(json_object_get(json, "jobs"), name, row) {
        const double gflops = ae_json_get_number(row, "gflops");
        char seconds[32] = "";
        if (json_object_get(row, "seconds"))
            snprintf(seconds, sizeof seconds, "%.3g", ae_json_get_number(row, "seconds"));
        fprintf(stream, "%-11s %12s %9.0f %10.0f%% %13.0f%%\n", name, seconds, gflops, 100 * gflops / ceiling,
                100 * ae_json_get_number(row, "nonzero_gflops") / ceiling);
    }
    fprintf(stream, "%-11s %12s %9.0f\n", "ceiling", "", ceiling);
    return true;
}

static bool is_wanted(const char *wanted, const char *name) {
    return !wanted || strcmp(wanted, name) == 0;
}

static bool run_jobs(ae_compute *compute, const char *wanted, const bench_data rows[DATA_KINDS], json_t *jobs,
                     ae_error *error) {
    for (const job *task = JOBS; task < JOBS + AE_COUNT(JOBS); task++)
        if (is_wanted(wanted, task->name) &&
            json_object_set_new(jobs, task->name, run_job(compute, task, &rows[task->data], error)))
            return false;
    double flops;
    return !is_wanted(wanted, PRODUCTS) ||
           (ae_measure_products(compute, &flops, error) &&
            (json_object_set_new(
                 jobs, PRODUCTS,
                 json_pack("{sf sf}", "gflops", 1e-9 * flops, "nonzero_gflops", 1e-9 * flops)) == 0 ||
             ae_out_of_memory(error)));
}

bool ae_run_benchmark(const ae_config *config, const char *job_name, const ae_listener *listener,
                      ae_result **result, ae_error *error) {
    bool known = is_wanted(job_name, PRODUCTS);
    for (size_t i = 0; i < AE_COUNT(JOBS); i++)
        known = known || is_wanted(job_name, JOBS[i].name);
    if (!known)
        return ae_fail(error, AE_BAD_INPUT, "there is no job '%s'; `aetrain --help` lists them", job_name);
    json_t *jobs = json_object();
    bench_data rows[DATA_KINDS] = {{0}};
    ae_device_session device;
    ae_compute *compute = &device.compute;
    double ceiling;
    ae_device_session_start(&device, config);
    const bool ok =
        load_data(&rows[PICTURES], PICTURES, config, error) &&
        load_data(&rows[DENSE], DENSE, config, error) &&
        ae_device_session_ready(&device, true, listener, error) &&
        run_jobs(compute, job_name, rows, jobs, error) && ae_measure_ceiling(compute, &ceiling, error) &&
        ae_result_create(result,
                         json_pack("{ss ss si ss ss sf sO}", "device", ae_compute_device(compute)->name,
                                   "kind", ae_device_kind_name(ae_compute_device(compute)->kind),
                                   "compute_units", (int)ae_compute_device(compute)->compute_units, "engine",
                                   ae_compute_engine_name(compute), "precision",
                                   ae_precision_name(compute->precision), "ceiling_gflops", 1e-9 * ceiling,
                                   "jobs", jobs),
                         describe, error);
    json_decref(jobs);
    for (data_kind kind = 0; kind < DATA_KINDS; kind++)
        clear_data(&rows[kind]);
    ae_device_session_close(&device, listener);
    return ok;
}
