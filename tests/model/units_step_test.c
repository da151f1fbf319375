/* The steps for sparse rows, counts, softmax groups and top-k codes, against finite differences of losses
 * that are written out here, in double precision. */
#include "model/network.h"
#include "model/top_k_step.h"
#include "support.h"

enum { ROWS = 37, BATCH = 41, WIDTH = 21, PLANE = 32, WIDEST = 40, BATCHES = 3, MOST_MATRICES = 16 };

static const struct {
    ae_units input, code;
    ae_row_encoding encoding;
    size_t depth, batches;
} KINDS[] = {{AE_UNITS_LINEAR, AE_UNITS_LINEAR, AE_SPARSE_ROWS, 2, 0},
             {AE_UNITS_MULTINOMIAL, AE_UNITS_LINEAR, AE_COUNT_ROWS, 2, 0},
             {AE_UNITS_NEGATIVE_BINOMIAL, AE_UNITS_LINEAR, AE_COUNT_ROWS, 2, BATCHES},
             {AE_UNITS_GROUPS, AE_UNITS_TANH, AE_GAPPY_ROWS, 1, BATCHES},
             {AE_UNITS_LINEAR, AE_UNITS_TOP_K, AE_FLOAT_ROWS, 1, 0}};

/* For each column of the table, its count of categories; 1 for a bit, and 0 for a number. */
static const size_t COLUMNS[] = {0, 2, 1, 16, 0};

typedef struct {
    ae_network network;
    ae_row_encoding encoding;
    double inputs[BATCH][WIDTH], targets[BATCH][WIDTH];
    uint32_t batches[BATCH];
    double *values[MOST_MATRICES]; /* of the network's parameters */
    double error;
} twin;

static double *values_of(const twin *net, const ae_matrix *matrix) {
    size_t i = 0;
    while (net->network.parameters.members[i] != matrix)
        i++;
    return net->values[i];
}

static void keep_largest(double *units, size_t count, size_t active) {
    double kept[WIDEST];
    for (size_t j = 0; j < count; j++) {
        size_t larger = 0;
        for (size_t i = 0; i < count; i++)
            larger += units[i] > units[j];
        kept[j] = larger < active ? fmax(units[j], 0) : 0;
    }
    memcpy(units, kept, count * sizeof *units);
}

/* Stops at the output's net inputs. */
static void forward(const twin *net, size_t row, double *x) {
    const ae_architecture *shape = &net->network.shape;
    memcpy(x, net->inputs[row], sizeof net->inputs[row]);
    for (size_t l = 0; l < shape->layers; l++) {
        const ae_layer *layer = &net->network.layers[l];
        const size_t inputs = shape->widths[l], outputs = shape->widths[l + 1];
        const double *weights = values_of(net, &layer->weights);
        double y[WIDEST];
        for (size_t j = 0; j < outputs; j++) {
            y[j] = values_of(net, &layer->bias)[j];
            for (size_t i = 0; i < inputs; i++)
                y[j] += x[i] * weights[layer->transposed ? j * inputs + i : i * outputs + j];
            for (size_t i = 0; i < layer->batch_weights.rows; i++)
                y[j] += values_of(net, &layer->batch_weights)[i * outputs + j] *
                        (net->batches[row] == AE_NO_CLASS ? values_of(net, &layer->batch_shares)[i]
                                                          : net->batches[row] == i);
            y[j] = shape->units[l] == AE_UNITS_TANH ? tanh(y[j]) : y[j];
        }
        if (shape->units[l] == AE_UNITS_TOP_K)
            keep_largest(y, outputs, shape->active);
        memcpy(x, y, outputs * sizeof *y);
    }
}

static double log_sum_exp(const double *x, size_t count) {
    double sum = 0;
    for (size_t j = 0; j < count; j++)
        sum += exp(x[j]);
    return log(sum);
}

static double count_loss(twin *net, const double *logits, const double *counts) {
    const ae_layer *output = &net->network.layers[net->network.shape.layers - 1];
    double total = 0, loss = 0;
    for (size_t j = 0; j < WIDTH; j++)
        total += counts[j];
    for (size_t j = 0; total > 0 && j < WIDTH; j++) {
        const double share = exp(logits[j] - log_sum_exp(logits, WIDTH)), mean = total * share, x = counts[j];
        net->error += x > 0 ? x / total * log(x / mean) : 0;
        if (!ae_is_matrix(output->log_sizes)) {
            loss -= x * log(share);
            continue;
        }
        const double size = exp(values_of(net, &output->log_sizes)[j]);
        loss -= lgamma(x + size) - lgamma(size) + size * log(size / (size + mean)) +
                x * log(mean / (size + mean));
    }
    return loss;
}

static double group_loss(twin *net, const double *x, const double *target) {
    double loss = 0;
    for (size_t i = 0; i < AE_COUNT(COLUMNS); i++) {
        const size_t width = ae_max(COLUMNS[i], 1);
        for (size_t j = 0; !isnan(*target) && j < width; j++) {
            const double mean = !COLUMNS[i]  ? *x
                                : width == 1 ? 1 / (1 + exp(-*x))
                                             : exp(x[j] - log_sum_exp(x, width));
            net->error += pow(mean - target[j], 2);
            loss += !COLUMNS[i] ? pow(mean - *target, 2)
                                : -target[j] * log(mean) - (width == 1 ? (1 - *target) * log(1 - mean) : 0);
        }
        x += width;
        target += width;
    }
    return loss;
}

static double loss_of(twin *net) {
    const ae_units input = net->network.shape.input;
    double loss = net->error = 0, x[WIDEST];
    for (size_t row = 0; row < ROWS; row++) {
        forward(net, row, x);
        if (input != AE_UNITS_LINEAR)
            loss += (input == AE_UNITS_GROUPS ? group_loss : count_loss)(net, x, net->targets[row]);
        for (size_t j = 0; input == AE_UNITS_LINEAR && j < WIDTH; j++)
            net->error = loss += pow(x[j] - net->targets[row][j], 2);
    }
    return loss;
}

static void make_table_row(twin *net, size_t row, const double *draws) {
    for (size_t i = 0, first = 0; i < AE_COUNT(COLUMNS); first += ae_max(COLUMNS[i++], 1))
        for (size_t j = 0; j < ae_max(COLUMNS[i], 1); j++) {
            const double value = !COLUMNS[i]       ? (float)draws[i]
                                 : COLUMNS[i] == 1 ? (float)(draws[i] < 0.5)
                                                   : (float)(j == (size_t)(draws[i] * (double)COLUMNS[i]));
            net->targets[row][first + j] = (row + i) % 7 ? value : NAN;
            net->inputs[row][first + j] = (row + i) % 7 ? value : 0;
        }
}

/* The first row is empty, and so is the last column. */
static void make_rows(twin *net) {
    for (size_t row = 0; row < BATCH; row++) {
        const double *draws = random_values(100 + row, WIDTH, 0, 1);
        net->batches[row] = row % 5 ? (uint32_t)row % BATCHES : AE_NO_CLASS;
        if (net->encoding == AE_GAPPY_ROWS)
            make_table_row(net, row, draws);
        for (size_t j = 0; net->encoding != AE_GAPPY_ROWS && row && j + 1 < WIDTH; j++) {
            const double count = floor(40 * pow(draws[j], 12));
            net->inputs[row][j] = (float)(net->encoding == AE_FLOAT_ROWS ? draws[j] - 0.5 : log1p(count) / 2);
            net->targets[row][j] = net->encoding == AE_COUNT_ROWS ? count : net->inputs[row][j];
        }
    }
}

static void read_rows(const void *user, const uint32_t *numbers, size_t count, char *staged, size_t pitch,
                      double *unused) {
    (void)unused;
    const twin *net = user;
    const bool sparse = net->encoding == AE_SPARSE_ROWS || net->encoding == AE_COUNT_ROWS;
    memset(staged, 0, count * pitch);
    for (size_t i = 0; i < count; i++) {
        float *row = (float *)(staged + i * pitch);
        for (size_t j = 0, entry = 0; j < WIDTH; j++) {
            const float target = (float)net->targets[numbers[i]][j];
            if (!sparse)
                row[j] = target;
            if (!sparse || target == 0)
                continue;
            if (net->encoding == AE_COUNT_ROWS) {
                row[(size_t)AE_COUNT_PLANE * PLANE + entry] = target;
                row[(size_t)AE_TOTAL_PLANE * PLANE] += target;
            }
            row[PLANE + entry] = (float)net->inputs[numbers[i]][j];
            row[entry++] = (float)(j + 1);
        }
    }
}

static const ae_schema *make_schema(void) {
    ae_schema *schema = scratch(1, sizeof *schema);
    *schema = (ae_schema){scratch(AE_COUNT(COLUMNS), sizeof(ae_column)), .count = AE_COUNT(COLUMNS)};
    for (size_t i = 0; i < AE_COUNT(COLUMNS); i++)
        schema->columns[i] = (ae_column){.role = COLUMNS[i] > 1 ? AE_CATEGORY : AE_NUMBER,
                                         .category_count = COLUMNS[i] > 1 ? COLUMNS[i] : 0,
                                         .kind = COLUMNS[i] == 1 ? AE_TWO_VALUES : AE_FRACTIONS};
    ae_schema_lay_out(schema);
    return schema;
}

static void check_gradient(twin *net, double *parameters, const double *gradient, size_t count) {
    double largest = 0, worst = 0;
    for (size_t i = 0; i < count; i++) {
        const double kept = parameters[i], nudge = 1e-7;
        parameters[i] = kept + nudge;
        const double above = loss_of(net);
        parameters[i] = kept - nudge;
        const double miss = fabs(gradient[i] - (above - loss_of(net)) / (2 * nudge));
        parameters[i] = kept;
        worst = miss <= worst ? worst : isnan(miss) ? INFINITY : miss;
        largest = fmax(largest, fabs(gradient[i]));
    }
    ck_assert_double_gt(largest, 1e-2);
    ck_assert_double_lt(worst, 1e-4 * largest);
}

TESTS(each_kind_of_output_and_code_has_the_gradient_of_its_loss, AE_COUNT(KINDS) * ENGINE_COUNT) {
    ae_compute *compute = open_compute((engine_kind)(_i % ENGINE_COUNT));
    const size_t kind = (size_t)_i / ENGINE_COUNT, depth = KINDS[kind].depth;
    const bool top_k = KINDS[kind].code == AE_UNITS_TOP_K;
    ae_architecture shape =
        ae_architecture_mirror(WIDTH, (size_t[]){top_k ? 35 : 9, 4}, depth,
                               (ae_unit_choice){KINDS[kind].input, AE_UNITS_TANH, KINDS[kind].code});
    shape.active = top_k ? 11 : 0;
    shape.batches = KINDS[kind].batches;
    shape.schema = make_schema();
    compute->compiles_all_ops = true;
    twin *net = scratch(1, sizeof *net);
    net->encoding = KINDS[kind].encoding;
    make_rows(net);
    OK(ae_network_create(&net->network, &compute->queue, &shape, false, &error));
    const ae_arena *parameters = &net->network.parameters;
    for (size_t i = 0; i < parameters->count; i++)
        put_matrix(compute, *parameters->members[i],
                   net->values[i] = random_values(
                       i, parameters->members[i]->rows * parameters->members[i]->columns, -0.6, 0.5));

    ae_rows rows;
    ae_training_step step;
    const ae_objective objective = {ae_network_layers(&net->network), depth, parameters,
                                    .loss = AE_SQUARED_ERROR};
    OK(ae_rows_open(&rows, compute,
                    (ae_row_source){BATCH, WIDTH, net->encoding, (float[WIDTH]){0}, .classes = net->batches,
                                    .reader = read_rows, .user = net, .plane = PLANE, .usual_entries = 8},
                    &error) &&
       ae_training_step_open(&step, &rows, BATCH, NULL, &error) &&
       (top_k ? ae_top_k_plan_step : ae_backprop_plan_step)(
           &objective, &step, (ae_update_rule){.method = AE_KEEP_GRADIENT}, &error));
    /* A full batch goes first, so that the short one meets its leftovers. */
    ae_loader_aim(&step.loader, step.plan, 0, 0);
    OK(ae_loader_run(&step.loader, step.plan, &error));
    step.loader.steps[0].rows = ROWS;
    ae_tally tally = {0};
    OK(ae_plan_run(step.plan, step.loader.steps, 1, NULL, &error) &&
       ae_row_errors_tally(&step.errors, &step.loader, &tally, NULL, 0, &error));
    loss_of(net);
    ck_assert_double_eq_tol(tally.sum, net->error, 1e-4 * net->error);
    for (size_t i = 0; i < parameters->count; i++) {
        const ae_matrix *matrix = parameters->members[i];
        if (matrix != &net->network.layers[depth].batch_shares && matrix != &net->network.layers[0].idleness)
            check_gradient(net, net->values[i],
                           get_matrix(compute, ae_optimizer_gradient(&step.optimizer, *matrix)),
                           matrix->rows * matrix->columns);
    }
    ae_training_step_close(&step);
    ae_rows_destroy(&rows);
    ae_network_destroy(&net->network);
}
