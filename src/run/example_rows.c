#include "run/example_rows.h"

#include <math.h>

#include "analysis/pca.h"
#include "base/memory.h"
#include "data/columns.h"
#include "data/texts.h"

static bool copy_outputs(void *host, size_t first, ae_matrix outputs, ae_queue *queue, ae_error *error) {
    return ae_matrix_read(queue, outputs, (float *)host + first * outputs.columns, error);
}

static float *outputs_of(ae_layer_span span, const ae_rows *rows, size_t width, ae_error *error) {
    float *host = ae_alloc(rows->count * width, sizeof *host, error);
    if (host && ae_span_each(span, rows, copy_outputs, host, error))
        return host;
    free(host);
    return NULL;
}

static void read_tags(const ae_evaluation_context *context, ae_role role, const uint32_t *rows, size_t count,
                      ae_phrase *tags) {
    const ae_view *view = context->shown.view;
    const ae_data *data = view->data;
    size_t column = SIZE_MAX;
    for (size_t i = 0; i < view->schema->count; i++)
        if (view->schema->columns[i].role == role && (column == SIZE_MAX || ae_is_index_column(data, column)))
            column = view->sources[i];
    if (column == SIZE_MAX && data->tags.texts && data->tags.role == role)
        column = data->columns;
    if (data->kind == AE_DATA_PICTURES)
        column = role == AE_LABEL ? AE_SUBFOLDERS : AE_FILE_NAMES;
    if (role == AE_LABEL && context->labels->data) {
        view = context->labels;
        column = view->data->columns - 1;
    }
    for (size_t i = 0; column != SIZE_MAX && i < count; i++)
        tags[i] = ae_view_cell(view, rows[i], column);
}

typedef struct {
    float *host;
    size_t columns;
} column_errors;

static bool copy_parts(void *user, size_t first, size_t count, const float *errors, const float *parts,
                       ae_error *error) {
    (void)errors;
    (void)error;
    const column_errors *all = user;
    memcpy(all->host + first * all->columns, parts, count * all->columns * sizeof *parts);
    return true;
}

static bool measure_columns(const ae_evaluation_context *context, const ae_rows *rows,
                            ae_example_rows *examples, ae_error *error) {
    const ae_schema *schema = &context->model->schema;
    return schema->image.height ||
           ((examples->column_errors = ae_alloc(rows->count * schema->count, sizeof(float), error)) &&
            ae_span_run(context->network, rows,
                        (ae_pass_request){.scores = copy_parts,
                                          .schema = schema,
                                          .user = &(column_errors){examples->column_errors, schema->count}},
                        error));
}

bool ae_example_rows_fill(const ae_evaluation_context *context, const size_t *places, size_t count,
                          ae_example_rows *examples, ae_error *error) {
    const size_t features = context->rows->columns;
    if (!(examples->values = ae_alloc(count * features, sizeof *examples->values, error)))
        return false;
    examples->count = count;
    for (size_t i = 0; i < count; i++) {
        examples->numbers[i] = (uint32_t)ae_subset_number(context->shown, places[i]);
        examples->errors[i] = context->row_errors[places[i]];
        ae_subset_row(context->shown, places[i], examples->values + i * context->model->schema.features);
    }
    ae_scaled_data scaled;
    ae_rows rows = {0};
    const bool ok =
        ae_scaled_data_open(&scaled, (ae_subset){context->shown.view, examples->numbers, count}, error) &&
        ae_upload_rows(&scaled, context->model, context->rows->compute, &rows, error) &&
        (examples->originals = outputs_of((ae_layer_span){0}, &rows, features, error)) &&
        (examples->reconstructions = outputs_of(context->network, &rows, features, error)) &&
        measure_columns(context, &rows, examples, error) &&
        (!context->baseline.count ||
         (examples->baseline = outputs_of(context->baseline, &rows, features, error)));
    read_tags(context, AE_IDENTIFIER, examples->numbers, count, examples->identifiers);
    read_tags(context, AE_LABEL, examples->numbers, count, examples->labels);
    ae_rows_destroy(&rows);
    ae_scaled_data_close(&scaled);
    return ok;
}

void ae_example_rows_clear(ae_example_rows *examples) {
    free(examples->values);
    free(examples->originals);
    free(examples->reconstructions);
    free(examples->baseline);
    free(examples->column_errors);
}

/* The nearest of the sample to some of its rows, the row itself first. */
static size_t find_neighbours(const float *codes, size_t count, size_t width, size_t *places) {
    enum { GROUP = 1 + AE_NEIGHBOURS_SHOWN, QUERIES = AE_EXAMPLE_ROWS / GROUP };
    for (size_t query = 0; count >= GROUP && query < QUERIES; query++) {
        const size_t own = query * count / QUERIES;
        double distances[GROUP + 1];
        size_t nearest[GROUP + 1];
        for (size_t row = 0; row < count; row++) {
            double distance = row == own ? -1 : 0;
            for (size_t j = 0; j < width; j++)
                distance += pow((double)codes[row * width + j] - codes[own * width + j], 2);
            size_t rank = ae_min(row, GROUP);
            for (; rank > 0 && distances[rank - 1] > distance; rank--) {
                distances[rank] = distances[rank - 1];
                nearest[rank] = nearest[rank - 1];
            }
            distances[rank] = distance;
            nearest[rank] = row;
        }
        memcpy(places + query * GROUP, nearest, GROUP * sizeof *places);
    }
    return count >= GROUP ? QUERIES * GROUP : 0;
}

/* A code of one or two numbers is its own map. */
static bool place_codes(const ae_rows *codes, ae_code_map *map, ae_error *error) {
    ae_pca pca = {0};
    const bool projects = codes->columns > 2;
    const size_t width = ae_min(codes->columns, 2);
    float *placed = !projects || ae_pca_fit(&pca, codes, 2, error)
                        ? outputs_of((ae_layer_span){pca.layers, projects}, codes, width, error)
                        : NULL;
    const bool ok = placed && (map->points = ae_alloc(codes->count, sizeof *map->points, error));
    for (size_t i = 0; ok && i < codes->count * width; i++)
        map->points[i / width][i % width] = placed[i];
    free(placed);
    ae_pca_destroy(&pca);
    return ok;
}

bool ae_map_codes(const ae_evaluation_context *context, ae_evaluation *evaluation, ae_error *error) {
    ae_code_map *map = &evaluation->map;
    uint32_t numbers[AE_MAP_ROWS];
    size_t *places = map->places, near[AE_EXAMPLE_ROWS];
    for (size_t row = 0; row < context->shown.count; row += ae_divide_up(context->shown.count, AE_MAP_ROWS))
        if (!context->network.count || !isnan(context->row_errors[row])) {
            places[map->count] = row;
            numbers[map->count++] = (uint32_t)ae_subset_number(context->shown, row);
        }
    if (!map->count)
        return true;
    ae_scaled_data scaled;
    ae_rows rows = {0}, codes = {0};
    float *host = NULL;
    const bool ok =
        ae_scaled_data_open(&scaled, (ae_subset){context->shown.view, numbers, map->count}, error) &&
        ae_upload_rows(&scaled, context->model, context->rows->compute, &rows, error) &&
        ae_span_apply(context->encoder, &rows, &codes, error) && place_codes(&codes, map, error) &&
        (host = outputs_of((ae_layer_span){0}, &codes, codes.columns, error)) &&
        (map->labels = ae_alloc(map->count, sizeof *map->labels, error));
    if (ok)
        read_tags(context, AE_LABEL, numbers, map->count, map->labels);
    const size_t shown = ok ? find_neighbours(host, map->count, codes.columns, near) : 0;
    for (size_t i = 0; i < shown; i++)
        near[i] = places[near[i]];
    free(host);
    ae_rows_destroy(&codes);
    ae_rows_destroy(&rows);
    ae_scaled_data_close(&scaled);
    return ok && (!shown || ae_example_rows_fill(context, near, shown, &evaluation->near, error));
}

void ae_spread_over_labels(const ae_code_map *map, size_t *places, size_t count) {
    size_t chosen[AE_EXAMPLE_ROWS], taken = 0;
    bool labelled = false;
    for (size_t i = 0; i < map->count; i++)
        labelled = labelled || *map->labels[i].text;
    for (size_t round = 0; labelled && round < count; round++)
        for (size_t i = 0; i < map->count && taken < count; i++) {
            size_t alike = 0;
            for (size_t j = 0; j < taken; j++)
                alike +=
                    chosen[j] == i ? count : strcmp(map->labels[chosen[j]].text, map->labels[i].text) == 0;
            if (alike <= round)
                chosen[taken++] = i;
        }
    for (size_t i = 0; taken == count && i < count; i++)
        places[i] = map->places[chosen[i]];
}
