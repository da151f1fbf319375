#include "spec/masked.h"

#include <math.h>
#include <stdio.h>

#include "base/memory.h"
#include "spec/scaling.h"

static void list_cells(ae_masked_shape *shape, const ae_schema *schema) {
    for (size_t i = 0; i < ae_window(schema) * schema->count; i++) {
        const ae_column *column = &schema->columns[i % schema->count];
        const bool is_category = column->role == AE_CATEGORY;
        size_t *outputs = &shape->outputs[is_category ? AE_LOGITS : AE_MEANS];
        if (!ae_column_is_input(column))
            continue;
        shape->cells[shape->cell_count++] =
            (ae_masked_cell){i % schema->count, i / schema->count * schema->features + column->first_feature,
                             ae_column_features(column), *outputs, is_category};
        *outputs += ae_column_features(column);
        shape->categories += is_category;
    }
    shape->outputs[AE_DEVIATIONS] = shape->outputs[AE_MEANS];
}

/* Until the arrays are there, this only counts. */
static void add_input(ae_masked_shape *shape, size_t *count, size_t feature, float centre, float gain,
                      float limit) {
    if (shape->ramps) {
        shape->features[*count] = (uint32_t)feature;
        shape->ramps[AE_RAMP_CENTRE * shape->inputs + *count] = centre;
        shape->ramps[AE_RAMP_GAIN * shape->inputs + *count] = gain;
        shape->ramps[AE_RAMP_LIMIT * shape->inputs + *count] = limit;
    }
    ++*count;
}

/* A value is cut off a little past those of training, so that one wild cell does not make all the others look
 * wrong. */
static void add_number(ae_masked_shape *shape, size_t *count, size_t feature, const float *knots,
                       size_t knot_count) {
    const float NARROWEST = 1e-4F, lowest = knots[0], highest = knots[knot_count - 1];
    add_input(shape, count, feature, 0, 1, fmaxf(fabsf(lowest), fabsf(highest)) + 1);
    add_input(shape, count, feature, (float)(-2 * AE_LARGEST_SCALED), 1, 1);
    for (size_t i = 1; i < knot_count; i++) {
        const float length = knots[i] - knots[i - 1];
        if (length > NARROWEST && length < highest - lowest)
            add_input(shape, count, feature, knots[i - 1] + length / 2, 1 / length, 0.5F);
    }
}

static size_t list_inputs(ae_masked_shape *shape, const ae_tensor *knots) {
    size_t count = 0;
    for (const ae_masked_cell *cell = shape->cells; cell < shape->cells + shape->cell_count; cell++) {
        for (size_t j = 0; cell->is_category && j < cell->width; j++)
            add_input(shape, &count, cell->feature + j, 0, 1, 1);
        if (!cell->is_category)
            add_number(shape, &count, cell->feature,
                       (const float *)knots->data + cell->feature % knots->shape[0] * knots->shape[1],
                       knots->shape[1]);
    }
    return count;
}

bool ae_masked_shape_create(ae_masked_shape *shape, const ae_schema *schema, size_t members, size_t units,
                            const ae_tensor *knots, ae_error *error) {
    *shape = (ae_masked_shape){members, ae_schema_width(schema), .outputs = {units, units}};
    if (!(shape->cells = ae_alloc(ae_window(schema) * schema->cells, sizeof *shape->cells, error)))
        return false;
    list_cells(shape, schema);
    shape->inputs = list_inputs(shape, knots);
    return (shape->features = ae_alloc(shape->inputs, sizeof *shape->features, error)) &&
           (shape->ramps = ae_alloc(AE_RAMP_FIELDS * shape->inputs, sizeof *shape->ramps, error)) &&
           list_inputs(shape, knots) == shape->inputs;
}

void ae_masked_shape_clear(ae_masked_shape *shape) {
    free(shape->cells);
    free(shape->features);
    free(shape->ramps);
    *shape = (ae_masked_shape){0};
}

ae_phrase ae_masked_layer_name(size_t member, ae_masked_layer layer) {
    static const char *const NAMES[AE_MASKED_LAYERS] = {"first", "second", "means", "deviations", "logits"};
    ae_phrase name;
    snprintf(name.text, sizeof name.text, "masked.%zu.%s", member, NAMES[layer]);
    return name;
}

void ae_masked_hide_unseen(const ae_masked_shape *shape, float *input, bool *columns) {
    for (const ae_masked_cell *cell = shape->cells;
         shape->categories && cell < shape->cells + shape->cell_count; cell++) {
        float *own = input + cell->feature;
        bool unseen = cell->is_category;
        for (size_t j = 0; unseen && j < cell->width; j++)
            unseen = own[j] == 0;
        for (size_t j = 0; unseen && j < cell->width; j++)
            own[j] = NAN;
        if (unseen && columns)
            columns[cell->column] = true;
    }
}
