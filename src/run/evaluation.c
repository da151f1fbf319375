#include "run/evaluation.h"

#include <math.h>

#include "analysis/calibrate.h"
#include "analysis/pca.h"
#include "base/memory.h"
#include "run/example_rows.h"

static bool fill_examples(const ae_evaluation_context *context, ae_evaluation *evaluation, ae_error *error) {
    size_t count = 0, first[AE_EXAMPLE_ROWS], worst[AE_EXAMPLE_ROWS + 1];
    for (size_t row = 0; row < context->shown.count; row++) {
        if (isnan(context->row_errors[row]))
            continue;
        size_t place = count;
        for (; place > 0 && context->row_errors[worst[place - 1]] < context->row_errors[row]; place--)
            worst[place] = worst[place - 1];
        worst[place] = row;
        if (count < AE_EXAMPLE_ROWS)
            first[count++] = row;
    }
    ae_spread_over_labels(&evaluation->map, first, count);
    return !count || (ae_example_rows_fill(context, first, count, &evaluation->first, error) &&
                      ae_example_rows_fill(context, worst, count, &evaluation->worst, error));
}

typedef struct {
    size_t count;
    ae_tally *columns;
} column_sums;

static bool add_parts(void *user, size_t first, size_t count, const float *errors, const float *parts,
                      ae_error *error) {
    (void)first;
    (void)errors;
    (void)error;
    const column_sums *sums = user;
    for (size_t row = 0; row < count; row++, parts += sums->count)
        for (size_t i = 0; i < sums->count; i++) {
            sums->columns[i].sum += isnan(parts[i]) ? 0 : parts[i];
            sums->columns[i].rows += !isnan(parts[i]);
        }
    return true;
}

static bool measure_columns(const ae_evaluation_context *context, ae_layer_span span, ae_tally **columns,
                            ae_error *error) {
    const ae_schema *schema = &context->model->schema;
    return schema->image.height || !span.count ||
           ((*columns = ae_alloc(schema->count, sizeof **columns, error)) &&
            ae_span_run(span, context->rows,
                        (ae_pass_request){.scores = add_parts,
                                          .schema = schema,
                                          .user = &(column_sums){schema->count, *columns}},
                        error));
}

typedef struct {
    const uint32_t *classes;
    size_t *counts;
} confusion_tally;

static bool count_confusions(void *user, size_t first, size_t count, size_t width, const float *outputs,
                             ae_error *error) {
    (void)error;
    const confusion_tally *tally = user;
    for (size_t row = first; row < first + count; row++, outputs += width)
        if (tally->classes[row] != AE_NO_CLASS)
            tally->counts[tally->classes[row] * width + ae_likeliest(outputs, width)]++;
    return true;
}

static bool measure_confusion(ae_layer_span span, const ae_rows *rows, size_t **counts, ae_error *error) {
    const size_t classes = ae_span_classes(span);
    return (*counts = ae_alloc((classes + 1) * classes, sizeof **counts, error)) &&
           ae_span_each(span, rows, ae_sink_to_host,
                        &(ae_host_sink){count_confusions, &(confusion_tally){rows->source.classes, *counts}},
                        error);
}

typedef struct {
    ae_subset rows;
    ae_unit_record *units;
} firing_tally;

static void add_firing(const firing_tally *tally, size_t row, size_t unit, float value) {
    ae_unit_record *own = &tally->units[unit];
    size_t place = ae_min(own->firings++, AE_EXCITING_ROWS);
    for (; place > 0 && own->values[place - 1] < value; place--)
        if (place < AE_EXCITING_ROWS) {
            own->values[place] = own->values[place - 1];
            own->rows[place] = own->rows[place - 1];
        }
    if (place < AE_EXCITING_ROWS) {
        own->values[place] = value;
        own->rows[place] = (uint32_t)ae_subset_number(tally->rows, row);
    }
}

static bool add_firings(void *user, size_t row, ae_active_unit *units, size_t count, ae_error *error) {
    (void)error;
    for (size_t i = 0; i < count; i++)
        add_firing(user, row, units[i].unit, units[i].value);
    return true;
}

/* The same pass gives the training rows' error. */
static bool measure_units(ae_evaluation *evaluation, const ae_network *network, const ae_inputs *inputs,
                          ae_error *error) {
    const size_t width = ae_code_width(&network->shape);
    ae_tally errors = {0};
    firing_tally tally = {inputs->scaled[AE_TRAINING].subset,
                          evaluation->units = ae_alloc(width, sizeof *evaluation->units, error)};
    if (!tally.units ||
        !ae_span_run(ae_network_layers(network), &inputs->rows[AE_TRAINING],
                     (ae_pass_request){.codes = add_firings, .user = &tally, .tally = &errors}, error))
        return false;
    for (size_t i = 0; i < width; i++)
        evaluation->dead_units += !tally.units[i].firings;
    evaluation->rows[AE_TRAINING] = inputs->rows[AE_TRAINING].count;
    evaluation->errors[AE_TRAINING] = errors.sum / (double)errors.rows;
    return true;
}

bool ae_evaluation_measure(ae_evaluation *evaluation, const ae_network *network, const ae_model *model,
                           const ae_inputs *inputs, ae_error *error) {
    const ae_rows *rows = inputs->rows;
    const ae_set shown = evaluation->shown = rows[AE_TEST].count         ? AE_TEST
                                             : rows[AE_VALIDATION].count ? AE_VALIDATION
                                                                         : AE_TRAINING;
    const size_t components = ae_min(ae_code_size(&model->shape), model->shape.widths[0]);
    const bool classifies = ae_classifies(&model->shape), with_pca = !classifies &&
                                                                     !ae_are_counts(model->shape.input) &&
                                                                     components <= AE_MAX_PCA_COMPONENTS;
    ae_pca pca = {0};
    bool ok = ae_host_buffer_create(&evaluation->row_errors, rows[shown].count * sizeof(float),
                                    rows->compute->budget, error) &&
              (!model->shape.active || measure_units(evaluation, network, inputs, error)) &&
              (!with_pca || ae_pca_fit(&pca, &rows[AE_TRAINING], components, error));
    const ae_evaluation_context context = {model,
                                           ae_network_encoder(network),
                                           {network->layers, classifies ? 0 : network->shape.layers},
                                           {pca.layers, with_pca ? AE_COUNT(pca.layers) : 0},
                                           inputs->scaled[shown].subset,
                                           &rows[shown],
                                           &inputs->label_views[inputs->files[shown] ? shown : AE_TRAINING],
                                           evaluation->row_errors.bytes};
    for (ae_set set = 0; ok && set < AE_SET_COUNT; set++) {
        const bool known = evaluation->rows[set] && set != shown; /* from calibrating */
        evaluation->rows[set] = rows[set].count;
        evaluation->pca_errors[set] = NAN;
        ok = (known || ae_span_error(ae_network_layers(network), &rows[set], &evaluation->errors[set],
                                     set == shown ? evaluation->row_errors.bytes : NULL, error)) &&
             (!with_pca ||
              ae_span_error(context.baseline, &rows[set], &evaluation->pca_errors[set], NULL, error));
    }
    ok = ok && ae_map_codes(&context, evaluation, error) &&
         (classifies
              ? measure_confusion(ae_network_layers(network), &rows[shown], &evaluation->confusion, error)
              : fill_examples(&context, evaluation, error) &&
                    measure_columns(&context, context.network, &evaluation->columns, error) &&
                    measure_columns(&context, context.baseline, &evaluation->pca_columns, error));
    evaluation->error_of_means = NAN;
    ok = ok && (!with_pca ||
                (ae_pca_keep_means(&pca, &rows->compute->queue, error) &&
                 ae_span_error(context.baseline, &rows[shown], &evaluation->error_of_means, NULL, error)));
    ae_pca_destroy(&pca);
    return ok;
}

bool ae_model_calibrate(ae_model *model, const ae_network *network, const ae_inputs *inputs,
                        ae_evaluation *evaluation, ae_error *error) {
    const ae_set set = inputs->rows[AE_VALIDATION].count ? AE_VALIDATION : AE_TRAINING;
    const ae_rows *rows = &inputs->rows[set];
    ae_tally tally = {0};
    ae_host_buffer errors;
    if (ae_classifies(&model->shape))
        return true;
    const bool ok =
        ae_host_buffer_create(&errors, rows->count * sizeof(float), rows->compute->budget, error) &&
        ae_calibration_create(&model->calibration, ae_code_width(&model->shape), error) &&
        ae_span_run(ae_network_layers(network), rows,
                    (ae_pass_request){.refills = true, .tally = &tally, .row_errors = errors.bytes}, error) &&
        (model->shape.active ||
         ae_span_moments(ae_network_encoder(network), rows, model->calibration.code, error));
    if (ok)
        ae_calibration_set_errors(&model->calibration, errors.bytes, rows->count);
    /* Refilling gaps changes the errors. */
    if (ok && evaluation && rows->source.encoding != AE_GAPPY_ROWS) {
        evaluation->rows[set] = rows->count;
        evaluation->errors[set] = tally.sum / (double)tally.rows;
    }
    ae_host_buffer_release(&errors);
    return ok;
}

void ae_evaluation_clear(ae_evaluation *evaluation) {
    ae_host_buffer_release(&evaluation->row_errors);
    free(evaluation->confusion);
    free(evaluation->units);
    free(evaluation->columns);
    free(evaluation->pca_columns);
    ae_example_rows_clear(&evaluation->first);
    ae_example_rows_clear(&evaluation->worst);
    ae_example_rows_clear(&evaluation->near);
    free(evaluation->map.points);
    free(evaluation->map.labels);
    *evaluation = (ae_evaluation){0};
}
