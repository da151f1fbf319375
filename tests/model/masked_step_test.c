/* The masked networks' step against finite differences of a loss that is written out here, in double
 * precision. */
#include "model/masked_step.h"

#include "support.h"

enum { ROWS = 61, BATCH = 67, MEMBERS = 2, UNITS = 7, COLUMNS = 4, KNOTS = 4, WIDEST = 64, SEED = 5 };

/* For each column, its count of categories, or 0 for a number. */
static const size_t TABLES[][COLUMNS] = {{0, 3, 0, 19}, {0, 0, 0, 0}, {2, 3, 1, 5}};
static const float KNOT_ROW[KNOTS] = {-1, -0.25F, 0.5F, 1};

typedef struct {
    const size_t *sizes;
    size_t width;
    double *rows; /* [BATCH, width + MEMBERS] */
    double *weights[MEMBERS][AE_MASKED_LAYERS], *biases[MEMBERS][AE_MASKED_LAYERS];
    ae_masked_shape shape;
    /* Each of a Gaussian's two gradients takes the other parameter, and the factor s, for constants. */
    double means[MEMBERS][ROWS][COLUMNS], deviations[MEMBERS][ROWS][COLUMNS];
    double first_error;
} twin;

static bool is_hidden(size_t row, size_t cell) {
    return ae_random_uniform((ae_stream){SEED, AE_DRAW_HIDDEN_CELLS, 0}, 0, (uint32_t)row, (uint32_t)cell) <
           ae_chance_of_hiding(row, BATCH);
}

static void make_inputs(const twin *net, size_t row, double *x) {
    const double *value = net->rows + row * (net->width + MEMBERS);
    for (size_t cell = 0; cell < COLUMNS; value += ae_max(net->sizes[cell++], 1)) {
        const bool shown = !isnan(*value) && !is_hidden(row, cell);
        for (size_t j = 0; j < net->sizes[cell]; j++)
            *x++ = shown ? value[j] : 0;
        if (net->sizes[cell])
            continue;
        *x++ = shown ? fmin(fmax(*value, -2), 2) : 0;
        *x++ = shown;
        for (size_t k = 1; k < KNOTS; k++)
            *x++ = shown
                       ? fmin(fmax((*value - KNOT_ROW[k - 1]) / (KNOT_ROW[k] - KNOT_ROW[k - 1]), 0), 1) - 0.5
                       : 0;
    }
}

static void forward(const twin *net, size_t member, size_t row, double outputs[AE_MASKED_LAYERS][WIDEST]) {
    double x[WIDEST];
    make_inputs(net, row, x);
    for (ae_masked_layer l = 0; l < AE_MASKED_LAYERS; l++)
        for (size_t j = 0; j < net->shape.outputs[l]; j++) {
            double sum = net->biases[member][l][j];
            for (size_t i = 0; i < (l ? UNITS : net->shape.inputs); i++)
                sum +=
                    (l ? outputs[l > 1][i] : x[i]) * net->weights[member][l][i * net->shape.outputs[l] + j];
            outputs[l][j] = l < AE_MEANS ? fmax(sum, 0) : sum;
        }
}

static double row_loss(twin *net, size_t member, size_t row, bool sets_constants) {
    const double *value = net->rows + row * (net->width + MEMBERS);
    double outputs[AE_MASKED_LAYERS][WIDEST] = {{0}}, loss = 0, error_sum = 0;
    if (isnan(value[net->width + member]))
        return 0;
    forward(net, member, row, outputs);
    const double *logits = outputs[AE_LOGITS];
    for (size_t cell = 0, number = 0; cell < COLUMNS; cell++) {
        const size_t size = net->sizes[cell];
        const bool counts = !isnan(*value) && is_hidden(row, cell);
        double total = 0;
        for (size_t j = 0; j < size; j++)
            total += exp(logits[j]);
        for (size_t j = 0; counts && j < size; j++) {
            loss += value[j] * (log(total) - logits[j]);
            error_sum += pow(exp(logits[j]) / total - value[j], 2);
        }
        if (counts && !size) {
            const double mean = outputs[AE_MEANS][number],
                         deviation = log1p(exp(outputs[AE_DEVIATIONS][number])) + AE_LEAST_DEVIATION;
            double *m = &net->means[member][row][cell], *s = &net->deviations[member][row][cell];
            *m = sets_constants ? mean : *m;
            *s = sets_constants ? deviation : *s;
            loss += *s * (AE_NUMBER_LOSS.mean_weight * pow((mean - *value) / *s, 2) / 2 +
                          AE_NUMBER_LOSS.deviation_weight *
                              (pow((*m - *value) / deviation, 2) / 2 + log(deviation)));
            error_sum += pow(mean - *value, 2);
        }
        number += !size;
        logits += size;
        value += ae_max(size, 1);
    }
    net->first_error += sets_constants && !member ? error_sum : 0;
    return loss;
}

static double loss_of(twin *net, size_t member, bool sets_constants) {
    double total = 0;
    for (size_t row = 0; row < ROWS; row++)
        total += row_loss(net, member, row, sets_constants);
    return total;
}

static void check_gradient(twin *net, size_t member, double *parameters, const double *gradient,
                           size_t count) {
    double largest = 0, worst = 0;
    for (size_t i = 0; i < count; i++) {
        const double kept = parameters[i], nudge = 1e-6;
        parameters[i] = kept + nudge;
        const double above = loss_of(net, member, false);
        parameters[i] = kept - nudge;
        const double miss = fabs(gradient[i] - (above - loss_of(net, member, false)) / (2 * nudge));
        parameters[i] = kept;
        worst = miss <= worst ? worst : isnan(miss) ? INFINITY : miss;
        largest = fmax(largest, fabs(gradient[i]));
    }
    ck_assert_double_gt(largest, 1e-3);
    ck_assert_double_lt(worst, 1e-4 * largest);
}

static void shape_table(twin *net) {
    ae_schema schema = {0};
    OK(ae_schema_create(&schema, COLUMNS, &error));
    for (size_t i = 0; i < COLUMNS; i++) {
        schema.columns[i].role = net->sizes[i] ? AE_CATEGORY : AE_NUMBER;
        for (size_t j = 0; j < net->sizes[i]; j++)
            OK(ae_column_add_category(&schema.columns[i], "any", &error));
    }
    ae_schema_lay_out(&schema);
    const ae_tensor knots = {
        AE_F32, 2, {net->width = schema.features, KNOTS}, scratch(schema.features, sizeof KNOT_ROW)};
    for (size_t j = 0; j < schema.features; j++)
        memcpy((float *)knots.data + j * KNOTS, KNOT_ROW, sizeof KNOT_ROW);
    OK(ae_masked_shape_create(&net->shape, &schema, MEMBERS, UNITS, &knots, &error));
    ae_schema_clear(&schema);
}

/* A seventh of the cells are gaps, and a third of the rows are held out by each member. */
static void make_rows(twin *net) {
    net->rows = random_values(1, BATCH * (net->width + MEMBERS), -2.5, 2.5);
    for (size_t row = 0; row < BATCH; row++) {
        double *value = net->rows + row * (net->width + MEMBERS);
        for (size_t cell = 0; cell < COLUMNS; cell++)
            for (size_t j = 0; j < ae_max(net->sizes[cell], 1); j++, value++)
                *value = (row + 2 * cell) % 7 == 0 ? NAN
                         : net->sizes[cell]        ? (double)(j == row * row % net->sizes[cell])
                                                   : *value;
        for (size_t member = 0; member < MEMBERS; member++)
            *value++ = row % 3 == member ? NAN : 0;
    }
}

TESTS(each_member_has_the_gradient_of_its_own_rows_hidden_cells, AE_COUNT(TABLES) * ENGINE_COUNT) {
    ae_compute *compute = open_compute((engine_kind)(_i % ENGINE_COUNT));
    twin *net = scratch(1, sizeof *net);
    ae_masked_networks *networks = scratch(1, sizeof *networks);
    ae_training_step step;
    net->sizes = TABLES[_i / ENGINE_COUNT];
    shape_table(net);
    make_rows(net);
    const ae_rows rows = put_rows(compute, net->rows, BATCH, net->width + MEMBERS);
    OK(ae_masked_create(networks, &compute->queue, &net->shape, &error));
    for (size_t i = 0; i < (size_t)MEMBERS * AE_MASKED_LAYERS; i++) {
        const size_t member = i / AE_MASKED_LAYERS, l = i % AE_MASKED_LAYERS;
        const ae_layer *layer = &networks->layers[member][l];
        if (!ae_is_matrix(layer->bias))
            continue;
        put_matrix(compute, layer->weights,
                   net->weights[member][l] =
                       random_values(10 + i, layer->weights.rows * layer->weights.columns, -0.4, 0.4));
        put_matrix(compute, layer->bias,
                   net->biases[member][l] = random_values(30 + i, layer->bias.columns, -0.2, 0.6));
    }
    /* A full batch goes first, so that the short one meets its leftovers. */
    OK(ae_training_step_open(&step, &rows, BATCH, NULL, &error) &&
       ae_masked_plan_step(networks, &step, (ae_stream){SEED, AE_DRAW_HIDDEN_CELLS, 0},
                           (ae_update_rule){.method = AE_KEEP_GRADIENT}, &error));
    ae_loader_aim(&step.loader, step.plan, 0, 0);
    OK(ae_loader_run(&step.loader, step.plan, &error));
    step.loader.steps[0].rows = ROWS;
    ae_tally tally = {0};
    OK(ae_plan_run(step.plan, step.loader.steps, 1, NULL, &error) &&
       ae_row_errors_tally(&step.errors, &step.loader, &tally, NULL, 0, &error));
    for (size_t member = 0; member < MEMBERS; member++) {
        loss_of(net, member, true);
        for (const ae_layer *first = networks->layers[member], *layer = first;
             layer < first + AE_MASKED_LAYERS; layer++) {
            if (!ae_is_matrix(layer->bias))
                continue;
            check_gradient(net, member, net->weights[member][layer - first],
                           get_matrix(compute, ae_optimizer_gradient(&step.optimizer, layer->weights)),
                           layer->weights.rows * layer->weights.columns);
            check_gradient(net, member, net->biases[member][layer - first],
                           get_matrix(compute, ae_optimizer_gradient(&step.optimizer, layer->bias)),
                           layer->bias.columns);
        }
    }
    ck_assert_double_eq_tol(tally.sum, net->first_error, 1e-4 * net->first_error);
    ae_training_step_close(&step);
}
