#include "infer/predict.h"

#include <math.h>

#include "analysis/anomaly.h"
#include "base/memory.h"
#include "data/memory_rows.h"
#include "infer/codes.h"
#include "infer/kept_pass.h"
#include "infer/output.h"
#include "infer/preconditions.h"
#include "infer/staged_rows.h"
#include "model/pass.h"
#include "run/data_settings.h"
#include "run/upload.h"

/* A plan computes all the rows of its batch, and has a workspace of its own, so there are a few sizes. The
 * first is the host's, and the others are the device's. */
static const size_t BATCHES[] = {1, 1, 8, 32, 128, 512};
enum { ON_HOST, SMALLEST };

/* Scores of rows with gaps have plans of their own. */
enum { GAPPY_SCORES = AE_PREDICT_PROBABILITIES + 1, PLAN_KINDS };

/* Rows of one format on their way in. */
typedef struct {
    ae_staged_rows staged;
    ae_data *array; /* the last that ae_predict_array was given, or NULL */
    ae_view view;   /* of that; unless it holds a converted copy, it serves all arrays of as many columns */
} inlet;

typedef struct ae_predictions {
    ae_code_format code_format;
    inlet rows, codes;
    size_t largest_batch;
    bool may_use_host;                                   /* no engine was asked for by name */
    ae_kept_pass *passes[PLAN_KINDS][AE_COUNT(BATCHES)]; /* each is made when a call first needs it */
    ae_scorer *scorers[2];                               /* likewise: for a few rows, and for more */
    double *features;                                    /* one row, in the data's units */
    char notes[4096];
} ae_predictions;

/* ---- The handle ---- */

static size_t largest_batch(ae_predictor *predictor) {
    const ae_architecture *shape = &predictor->model->shape;
    size_t floats = 0;
    for (size_t i = 0; i <= shape->layers; i++)
        floats += shape->widths[i];
    const ae_rows rows = {.count = BATCHES[AE_COUNT(BATCHES) - 1], .compute = &predictor->device.compute};
    return ae_inference_batch(&rows, floats);
}

static bool prepare(ae_predictor *predictor, ae_error *error) {
    const ae_model *model = predictor->model;
    ae_predictions *kept = predictor->predictions = ae_alloc(1, sizeof *kept, error);
    if (!kept || !ae_check_unrefined(predictor->config, "a predictor's results are", error) ||
        !ae_predictor_compute(predictor, NULL, error) || !ae_predictor_network(predictor, error))
        return false;
    kept->may_use_host = ae_config_whole(predictor->config, AE_KEY_ENGINE) == AE_ENGINE_AUTO;
    predictor->config = NULL;
    kept->largest_batch = largest_batch(predictor);
    return ae_code_format_create(&kept->code_format, &model->shape, NULL, error) &&
           ae_staged_rows_open(&kept->rows.staged, model, kept->largest_batch, error) &&
           ae_staged_rows_open(&kept->codes.staged, &kept->code_format.model, kept->largest_batch, error) &&
           (kept->features = ae_alloc(model->schema.features, sizeof *kept->features, error));
}

ae_predictor *ae_predictor_new(const ae_config *config, const ae_model *model, ae_error *error) {
    ae_predictor *predictor = ae_alloc(1, sizeof *predictor, error);
    if (!predictor)
        return NULL;
    ae_predictor_init(predictor, config, model);
    if (prepare(predictor, error))
        return predictor;
    ae_predictor_free(predictor);
    return NULL;
}

static void forget_array(inlet *self) {
    ae_view_close(&self->view);
    ae_data_free(self->array);
    self->array = NULL;
}

static void destroy_scorer(ae_scorer *scorer) {
    if (scorer)
        ae_scorer_close(scorer);
    free(scorer);
}

static void free_predictions(ae_predictions *kept) {
    for (size_t kind = 0; kind < PLAN_KINDS; kind++)
        for (size_t size = 0; size < AE_COUNT(BATCHES); size++)
            ae_kept_pass_destroy(kept->passes[kind][size]);
    for (size_t i = 0; i < AE_COUNT(kept->scorers); i++)
        destroy_scorer(kept->scorers[i]);
    forget_array(&kept->rows);
    forget_array(&kept->codes);
    ae_staged_rows_close(&kept->rows.staged);
    ae_staged_rows_close(&kept->codes.staged);
    ae_code_format_clear(&kept->code_format);
    free(kept->features);
    free(kept);
}

void ae_predictor_free(ae_predictor *predictor) {
    /* In a forked child, releasing anything on the device could hang, so the parent's copy is left as it is.
     */
    if (!predictor || (predictor->device.opened && ae_drivers_are_lost()))
        return;
    if (predictor->predictions)
        free_predictions(predictor->predictions);
    ae_predictor_close(predictor, NULL);
    free(predictor);
}

size_t ae_prediction_columns(const ae_model *model, ae_prediction prediction) {
    const ae_architecture *shape = &model->shape;
    if (prediction == AE_PREDICT_CODES)
        return ae_code_width(shape);
    if ((unsigned)prediction > AE_PREDICT_ANOMALY_SCORES ||
        (prediction == AE_PREDICT_PROBABILITIES) != ae_classifies(shape))
        return 0;
    return prediction == AE_PREDICT_SCORES || prediction == AE_PREDICT_ANOMALY_SCORES ? 1
           : ae_classifies(shape) ? shape->widths[shape->layers]
                                  : model->schema.features;
}

const char *ae_prediction_notes(const ae_predictor *predictor) {
    return predictor->predictions->notes;
}

/* ---- Plans ---- */

static inlet *inlet_of(const ae_predictor *predictor, ae_prediction prediction) {
    return prediction == AE_PREDICT_DECODINGS ? &predictor->predictions->codes
                                              : &predictor->predictions->rows;
}

/* The smallest batch that holds the rows; but two full batches cost less than one that is half empty, unless
 * reading the weights is all that either does. */
static size_t choose_size(const ae_predictions *kept, size_t rows) {
    size_t size = SMALLEST;
    while (size + 1 < AE_COUNT(BATCHES) && BATCHES[size] < kept->largest_batch &&
           rows > BATCHES[size] * (size == SMALLEST ? 1 : 2))
        size++;
    return size;
}

static size_t batch_of(const ae_predictions *kept, size_t size) {
    return ae_min(BATCHES[size], kept->largest_batch);
}

static ae_layer_span span_of(const ae_network *network, ae_prediction prediction) {
    const size_t depth = ae_depth(&network->shape);
    if (prediction == AE_PREDICT_DECODINGS)
        return (ae_layer_span){network->layers + depth, depth};
    return prediction == AE_PREDICT_CODES ? ae_network_encoder(network) : ae_network_layers(network);
}

/* The host reads the weights again for each row, on one core, so beyond these limits a device is sooner. */
static bool suits_host(const ae_predictor *predictor, ae_prediction prediction, size_t rows) {
    enum { MOST_ROWS = 8, MOST_WEIGHTS = 1 << 22 };
    const ae_layer_span span = span_of(&predictor->network, prediction);
    size_t weights = 0;
    for (size_t i = 0; i < span.count; i++)
        weights += ae_matrix_words(span.layers[i].weights);
    return predictor->predictions->may_use_host && rows <= MOST_ROWS && rows * weights <= MOST_WEIGHTS;
}

/* The pass for the batch that is staged. */
static ae_kept_pass *find_pass(ae_predictor *predictor, ae_prediction prediction, size_t size,
                               ae_error *error) {
    const ae_staged_rows *staged = &inlet_of(predictor, prediction)->staged;
    const bool scores = prediction == AE_PREDICT_SCORES, refills = scores && staged->gaps;
    ae_kept_pass **pass = &predictor->predictions->passes[refills ? GAPPY_SCORES : (size_t)prediction][size];
    if (*pass)
        return *pass;
    const ae_kept_pass_shape shape = {.span = span_of(&predictor->network, prediction),
                                      .goal = refills  ? AE_GIVES_REFILLED_ERRORS
                                              : scores ? AE_GIVES_ERRORS
                                                       : AE_GIVES_OUTPUTS,
                                      .batch = batch_of(predictor->predictions, size),
                                      .columns = ae_schema_width(&staged->format->schema),
                                      .means = staged->means,
                                      .prefers_host = size == ON_HOST};
    return *pass = ae_kept_pass_create(&predictor->device.compute, shape, error);
}

/* ---- A call ---- */

static void put(const ae_buffer *output, size_t place, double value) {
    if (output->element == AE_FLOAT32)
        ((float *)output->values)[place] = (float)value;
    else
        ((double *)output->values)[place] = value;
}

static void give_batch(const ae_predictor *predictor, ae_prediction prediction, const ae_view *view,
                       const ae_kept_pass *pass, size_t first, size_t count, const ae_buffer *output) {
    const ae_model *model = predictor->model;
    const ae_predictions *kept = predictor->predictions;
    const size_t columns = ae_prediction_columns(model, prediction);
    for (size_t i = 0; i < count; i++) {
        const float *outputs = pass->outputs + i * pass->pitch;
        const size_t place = (first + i) * columns;
        if (prediction == AE_PREDICT_SCORES) {
            double score = *outputs;
            const bool known = ae_row_error_complete(&score, kept->rows.staged.missing[i],
                                                     model->schema.cells * ae_window(&model->schema));
            put(output, place, known ? (float)score : NAN);
        } else if (prediction == AE_PREDICT_DECODINGS || prediction == AE_PREDICT_RECONSTRUCTIONS) {
            if (prediction == AE_PREDICT_DECODINGS)
                ae_unscale(model, outputs + ae_place_in_window(&model->schema, AE_MAX_WINDOW),
                           kept->features);
            else
                ae_view_unscale(view, ae_model_scaling(model), first + i, outputs, kept->features);
            for (size_t j = 0; j < columns; j++)
                put(output, place + j, kept->features[j]);
        } else {
            for (size_t j = 0; j < columns; j++)
                put(output, place + j, outputs[j]);
        }
    }
}

static int add_note(const ae_event *event, void *user) {
    ae_predictions *kept = user;
    const size_t used = strlen(kept->notes);
    snprintf(kept->notes + used, sizeof kept->notes - used, "%s\n", event->text);
    return 0;
}

static bool check_request(const ae_predictor *predictor, ae_prediction prediction, size_t rows,
                          const ae_buffer *output, ae_error *error) {
    const ae_model *model = predictor->model;
    const size_t columns = ae_prediction_columns(model, prediction);
    if ((unsigned)prediction > AE_PREDICT_ANOMALY_SCORES)
        return ae_fail(error, AE_BAD_INPUT, "the prediction %d is unknown", (int)prediction);
    if (!columns)
        return prediction == AE_PREDICT_PROBABILITIES ? ae_check_classifier(model, error)
                                                      : ae_check_decoder(model, error);
    if (!output->values || (output->element != AE_FLOAT32 && output->element != AE_FLOAT64))
        return ae_fail(error, AE_BAD_INPUT, "the output must be a buffer of float32 or float64");
    return output->count >= ae_times(rows, columns) ||
           ae_fail(error, AE_BAD_INPUT, "the output has room for %zu numbers, and %zu rows of %zu need more",
                   output->count, rows, columns);
}

static bool begin_call(ae_predictor *predictor, ae_prediction prediction, size_t rows,
                       const ae_buffer *output, ae_error *error) {
    predictor->predictions->notes[0] = '\0';
    return ae_check_drivers(error) && check_request(predictor, prediction, rows, output, error);
}

static bool refuse_gappy_codes(const ae_staged_rows *staged, const ae_data *data, size_t first,
                               ae_error *error) {
    size_t row = 0;
    while (!staged->missing[row].gaps)
        row++;
    return ae_refuse_gap(data, "the code in row", first + row, "cannot be decoded", error);
}

static ae_scorer *find_scorer(ae_predictor *predictor, size_t rows, ae_error *error) {
    enum { FEW = 4 };
    const ae_model *model = predictor->model;
    ae_scorer **kept = &predictor->predictions->scorers[rows > FEW];
    if (*kept || !(*kept = ae_alloc(1, sizeof **kept, error)))
        return *kept;
    **kept = (ae_scorer){&model->masked, &model->basis, &model->schema, .scaling = ae_model_scaling(model)};
    if (ae_scorer_open(*kept, &predictor->device.compute, &model->tensors,
                       rows > FEW ? predictor->predictions->largest_batch : FEW, error))
        return *kept;
    destroy_scorer(*kept);
    return *kept = NULL;
}

/* The rows are staged too, for their checks. */
static bool score_view(ae_predictor *predictor, const ae_view *view, const ae_buffer *output,
                       ae_error *error) {
    ae_predictions *kept = predictor->predictions;
    const size_t rows = view->data->rows;
    ae_scorer *scorer = find_scorer(predictor, rows, error);
    for (size_t first = 0, count; scorer && first < rows; first += count) {
        count = ae_min(ae_min(scorer->batch, kept->largest_batch), rows - first);
        ae_staged_rows_take(&kept->rows.staged, first, count);
        for (size_t i = 0; i < count; i++)
            ae_scorer_stage(scorer, i, view, first + i);
        if (!ae_scorer_run(scorer, count, error))
            return false;
        for (size_t i = 0; i < count; i++)
            put(output, first + i,
                (float)ae_scorer_score(scorer, i, ae_score_of_unseen(&predictor->model->calibration), NULL));
    }
    return scorer && ae_staged_rows_check(&kept->rows.staged, &(ae_listener){add_note, kept}, error);
}

/* The error of counts needs the counts themselves, which a kept pass is not given. */
static bool score_counts(ae_predictor *predictor, const ae_view *view, const ae_buffer *output,
                         ae_error *error) {
    ae_scaled_data scaled = {0};
    ae_rows rows = {0};
    double mean;
    float *errors = ae_alloc(view->data->rows, sizeof *errors, error);
    bool ok =
        errors && ae_scaled_data_open(&scaled, ae_subset_all(view), error) &&
        ae_check_rows(&scaled, predictor->model, "", &(ae_listener){add_note, predictor->predictions}, error);
    scaled.read_once = true;
    ok = ok && ae_upload_rows(&scaled, predictor->model, &predictor->device.compute, &rows, error) &&
         ae_span_error(ae_network_layers(&predictor->network), &rows, &mean, errors, error);
    for (size_t i = 0; ok && i < rows.count; i++)
        put(output, i, errors[i]);
    ae_rows_destroy(&rows);
    ae_scaled_data_close(&scaled);
    free(errors);
    return ok;
}

static bool predict_view(ae_predictor *predictor, ae_prediction prediction, const ae_view *view,
                         const ae_buffer *output, ae_error *error) {
    ae_predictions *kept = predictor->predictions;
    ae_staged_rows *staged = &inlet_of(predictor, prediction)->staged;
    const size_t rows = view->data->rows;
    const bool on_host = suits_host(predictor, prediction, rows);
    if (!ae_view_check_window(view, error))
        return false;
    ae_staged_rows_begin(staged, view);
    if (prediction == AE_PREDICT_ANOMALY_SCORES && predictor->model->masked.members)
        return score_view(predictor, view, output, error);
    prediction = prediction == AE_PREDICT_ANOMALY_SCORES ? AE_PREDICT_SCORES : prediction;
    if (prediction == AE_PREDICT_SCORES && ae_are_counts(predictor->model->shape.input))
        return score_counts(predictor, view, output, error);
    for (size_t first = 0, count; first < rows; first += count) {
        const size_t size = on_host ? ON_HOST : choose_size(kept, rows - first);
        count = ae_min(batch_of(kept, size), rows - first);
        ae_staged_rows_take(staged, first, count);
        if (prediction == AE_PREDICT_DECODINGS && staged->gaps)
            return refuse_gappy_codes(staged, view->data, first, error);
        ae_kept_pass *pass = find_pass(predictor, prediction, size, error);
        if (!pass || !ae_kept_pass_run(pass, staged->values, count, error))
            return false;
        give_batch(predictor, prediction, view, pass, first, count, output);
    }
    return ae_staged_rows_check(staged, &(ae_listener){add_note, kept}, error);
}

static bool view_array(inlet *self, const ae_array *rows, ae_error *error) {
    if (self->array && self->array->columns == rows->columns && !self->view.converted) {
        const bool ok = ae_data_point_at(self->array, rows, error);
        self->view.values = self->array->values;
        return ok;
    }
    forget_array(self);
    if ((self->array = ae_data_wrap(rows, NULL, error)) &&
        ae_view_open(&self->view, self->array, &self->staged.format->schema, NULL, error))
        return true;
    forget_array(self);
    return false;
}

bool ae_predict_array(ae_predictor *predictor, ae_prediction prediction, const ae_array *rows,
                      const ae_buffer *output, ae_error *error) {
    inlet *own = inlet_of(predictor, prediction);
    return begin_call(predictor, prediction, rows->rows, output, error) && view_array(own, rows, error) &&
           predict_view(predictor, prediction, &own->view, output, error);
}

bool ae_predict_data_set(ae_predictor *predictor, ae_prediction prediction, const ae_data *data,
                         const ae_buffer *output, ae_error *error) {
    const ae_schema *schema = &inlet_of(predictor, prediction)->staged.format->schema;
    ae_view view = {0};
    const bool ok = begin_call(predictor, prediction, data->rows, output, error) &&
                    ae_view_open(&view, data, schema, NULL, error) &&
                    ae_data_announce(data, &(ae_listener){add_note, predictor->predictions}, error) &&
                    predict_view(predictor, prediction, &view, output, error);
    ae_view_close(&view);
    return ok;
}
