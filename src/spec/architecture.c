#include "spec/architecture.h"

#include <stdio.h>

#include "base/memory.h"

size_t ae_image_values(ae_image_shape shape) {
    return ae_times(ae_times(shape.height, shape.width), shape.channels);
}

ae_architecture ae_architecture_mirror(size_t inputs, const size_t *encoder, size_t depth,
                                       ae_unit_choice units) {
    ae_architecture shape = {
        .layers = 2 * depth, .input = units.input, .encoder_layers = depth, .task = AE_RECONSTRUCT};
    for (size_t i = 0; i <= depth; i++)
        shape.widths[i] = shape.widths[shape.layers - i] = i ? encoder[i - 1] : inputs;
    for (size_t i = 0; i < shape.layers; i++)
        shape.units[i] = i + 1 == depth ? units.code : i + 1 == shape.layers ? units.input : units.hidden;
    return shape;
}

void ae_architecture_classify(ae_architecture *shape, size_t classes) {
    shape->task = AE_CLASSIFY;
    shape->layers = ae_depth(shape) + 1;
    shape->units[shape->layers - 1] = AE_UNITS_SOFTMAX;
    shape->widths[shape->layers] = classes;
}

size_t ae_weight_count(const ae_architecture *shape) {
    size_t count = 0;
    for (size_t i = 0; i < shape->layers; i++)
        count +=
            (shape->widths[i] + (ae_has_shortcut(shape, i) ? shape->widths[ae_half_start(shape, i)] : 0)) *
            shape->widths[i + 1];
    return count;
}

const char *ae_task_name(ae_task task) {
    static const char *const NAMES[AE_TASK_COUNT] = {"reconstruct", "classify"};
    return NAMES[task];
}

ae_architecture_text ae_architecture_describe(const ae_architecture *shape) {
    ae_architecture_text result;
    size_t used = 0;
    for (size_t i = 0; i <= shape->layers; i++)
        used += (size_t)snprintf(result.text + used, sizeof result.text - used, "%s%zu", i ? "-" : "",
                                 shape->widths[i]);
    return result;
}

ae_architecture_text ae_layer_name(const ae_architecture *shape, size_t layer) {
    ae_architecture_text name = {"head"};
    if (!ae_classifies(shape) || layer < ae_depth(shape))
        snprintf(name.text, sizeof name.text, "layers.%zu", layer);
    return name;
}
