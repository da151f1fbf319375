/* A model as an ONNX graph, from the file's units to the file's units. */
#include <math.h>

#include "store/export.h"
#include "store/onnx_score.h"
#include "store/onnx_units.h"

/* A float cannot hold a value that is far larger than its spread. */
bool ae_rows_need_doubles(const ae_model *model) {
    bool needs = false;
    for (size_t j = 0; j < model->schema.features; j++)
        needs = needs || fabs(model->offset[j] * model->scale[j]) > 100 || fabs(log10(model->scale[j])) > 30;
    return needs;
}

/* `start` is the input of the layer's half. */
static const char *add_layer(ae_onnx_builder *builder, size_t layer, const char *value, const char *start) {
    const ae_architecture *shape = &builder->model->shape;
    const ae_architecture_text name = ae_layer_name(shape, layer);
    const ae_units units = shape->units[layer];
    ae_onnx *graph = builder->graph;
    const char *operation = units == AE_UNITS_SOFTMAX || ae_are_counts(units)
                                ? "Softmax"
                                : AE_ACTIVATIONS[ae_activation_of(units)].onnx_operator;
    const char *weight = ae_onnx_tensor(builder, name.text, "weight"),
               *bias = ae_onnx_tensor(builder, name.text, "bias");
    if (ae_has_shortcut(shape, layer))
        bias = AE_ONNX(graph, "Gemm", start, ae_onnx_tensor(builder, name.text, "shortcut"), bias);
    value = AE_ONNX(graph, "Gemm", value, weight, bias);
    if (units == AE_UNITS_TOP_K || units == AE_UNITS_GROUPS)
        return (units == AE_UNITS_TOP_K ? ae_onnx_top_k : ae_onnx_groups)(builder, value);
    value = operation ? AE_ONNX(graph, operation, value) : value;
    if (AE_UNITS[units].state != AE_ROUNDED)
        return value;
    return ae_onnx_cast(graph, AE_ONNX(graph, "Greater", value, ae_onnx_scalar(builder, AE_F32, 0.5)),
                        AE_F32);
}

static const char *add_filled_rows(ae_onnx_builder *builder) {
    const char *rows = ae_onnx_scaled_rows(builder), *gaps = AE_ONNX(builder->graph, "IsNaN", rows);
    return AE_ONNX(builder->graph, "Where", gaps, ae_onnx_scaled_means(builder), rows);
}

static void add_network(ae_onnx_builder *builder, ae_part part) {
    const ae_architecture *shape = &builder->model->shape;
    ae_onnx *graph = builder->graph;
    const char *value = part == AE_DECODER_PART ? ae_onnx_input(graph, "codes", AE_F32, ae_code_width(shape))
                                                : add_filled_rows(builder),
               *start = value;
    for (size_t layer = ae_part_start(shape, part); layer < ae_part_end(shape, part); layer++) {
        value = add_layer(builder, layer, value, start);
        if (layer + 1 == ae_depth(shape))
            ae_onnx_output(graph, start = value, "codes", AE_F32, ae_code_width(shape));
    }
    if (part == AE_ENCODER_PART)
        return;
    if (ae_classifies(shape))
        ae_onnx_output(graph, value, "probabilities", AE_F32, shape->widths[shape->layers]);
    else
        ae_onnx_output(graph, ae_onnx_unscale(builder, value), "reconstructions", builder->type,
                       shape->widths[0]);
}

bool ae_export_onnx(const ae_model *model, ae_part part, bool doubles, const char *path, ae_error *error) {
    ae_onnx_builder builder = {model, .type = doubles ? AE_F64 : AE_F32, .error = error};
    bool ok = ae_onnx_builder_open(&builder);
    if (ok && part == AE_SCORE_PART)
        ae_onnx_add_score(&builder);
    else if (ok)
        add_network(&builder, part);
    ok = ok && ae_onnx_builder_save(&builder, path);
    ae_onnx_builder_close(&builder);
    return ok;
}
