/* A model as an ONNX graph, from the file's units to the file's units. */
#include <math.h>

#include "base/memory.h"
#include "formats/onnx.h"
#include "store/export.h"

#define NODE(graph, operation, ...) ae_onnx_node(graph, operation, (const char *[]){__VA_ARGS__, NULL})

typedef struct {
    const ae_model *model;
    ae_onnx *graph;
    ae_type type;  /* of rows */
    float *floats; /* the offsets, the scales, and the scaled means */
    double *units; /* the divisors within the logs */
    const char *offset, *scale, *half;
    const char *log_unit, *is_logged, *one; /* if the model takes logs */
} builder;

/* A float cannot hold a value that is far larger than its spread. */
bool ae_rows_need_doubles(const ae_model *model) {
    bool needs = false;
    for (size_t j = 0; j < model->schema.features; j++)
        needs = needs || fabs(model->offset[j] * model->scale[j]) > 100 || fabs(log10(model->scale[j])) > 30;
    return needs;
}

static const char *add_vector(const builder *self, const char *name, ae_type type, void *values) {
    return ae_onnx_constant(self->graph, name, &(ae_tensor){type, 1, {self->model->schema.features}, values});
}

static const char *add_half(builder *self) {
    static float half = 0.5F;
    if (!self->half)
        self->half = ae_onnx_constant(self->graph, "half", &(ae_tensor){.type = AE_F32, .data = &half});
    return self->half;
}

static void add_scaling(builder *self) {
    const ae_model *model = self->model;
    const size_t count = model->schema.features;
    for (size_t j = 0; j < count; j++) {
        self->floats[j] = (float)model->offset[j];
        self->floats[count + j] = (float)model->scale[j];
        self->floats[2 * count + j] = (float)ae_scale_value(ae_model_scaling(model), j, model->mean[j]);
    }
    const bool doubles = self->type == AE_F64;
    self->offset =
        add_vector(self, "input.offset", self->type, doubles ? (void *)model->offset : self->floats);
    self->scale =
        add_vector(self, "input.scale", self->type, doubles ? (void *)model->scale : self->floats + count);
}

/* A feature without a log gets the unit 1, so that the branch that it does not take stays finite. */
static bool add_log_units(builder *self, ae_error *error) {
    static double one = 1;
    const size_t count = self->model->schema.features;
    if (!self->model->log_unit)
        return true;
    if (!(self->units = ae_alloc(count, sizeof *self->units, error)))
        return false;
    for (size_t j = 0; j < count; j++)
        self->units[j] = self->model->log_unit[j] > 0 ? self->model->log_unit[j] : 1;
    self->log_unit = add_vector(self, "input.log_divisor", AE_F64, self->units);
    self->is_logged =
        NODE(self->graph, "Greater",
             ae_onnx_cast(
                 self->graph,
                 NODE(self->graph, "Sign", add_vector(self, "input.log_unit", AE_F64, self->model->log_unit)),
                 AE_F32),
             add_half(self));
    self->one = ae_onnx_constant(self->graph, "one", &(ae_tensor){.type = AE_F64, .data = &one});
    return true;
}

/* The two directions of spec/scaling.h, in doubles. */
static const char *add_logs(const builder *self, const char *rows, bool undoes) {
    ae_onnx *graph = self->graph;
    if (!self->log_unit)
        return rows;
    const char *value = self->type == AE_F64 ? rows : ae_onnx_cast(graph, rows, AE_F64),
               *size = NODE(graph, "Abs", value);
    size = undoes
               ? NODE(graph, "Mul", NODE(graph, "Sub", NODE(graph, "Exp", size), self->one), self->log_unit)
               : NODE(graph, "Log", NODE(graph, "Add", NODE(graph, "Div", size, self->log_unit), self->one));
    value =
        NODE(graph, "Where", self->is_logged, NODE(graph, "Mul", NODE(graph, "Sign", value), size), value);
    return self->type == AE_F64 ? value : ae_onnx_cast(graph, value, AE_F32);
}

static const char *add_rows(const builder *self) {
    ae_onnx *graph = self->graph;
    const size_t count = self->model->schema.features;
    const char *value = NODE(
        graph, "Sub", add_logs(self, ae_onnx_input(graph, "rows", self->type, count), false), self->offset);
    value = NODE(graph, "Mul", value, self->scale);
    value = self->type == AE_F32 ? value : ae_onnx_cast(graph, value, AE_F32);
    return NODE(graph, "Where", NODE(graph, "IsNaN", value),
                add_vector(self, "input.fill", AE_F32, self->floats + 2 * count), value);
}

static const char *add_tensor(const builder *self, size_t layer, const char *kind) {
    char name[32];
    snprintf(name, sizeof name, "%.16s.%s", ae_layer_name(&self->model->shape, layer).text, kind);
    return ae_onnx_constant(self->graph, name, ae_bundle_find(&self->model->tensors, "%s", name));
}

static const char *add_layer(builder *self, size_t layer, const char *value) {
    const ae_units units = self->model->shape.units[layer];
    const char *operation =
        units == AE_UNITS_SOFTMAX ? "Softmax" : AE_ACTIVATIONS[ae_activation_of(units)].onnx_operator;
    const char *weight = add_tensor(self, layer, "weight"), *bias = add_tensor(self, layer, "bias");
    value = NODE(self->graph, "Gemm", value, weight, bias);
    value = operation ? NODE(self->graph, operation, value) : value;
    if (AE_UNITS[units].state != AE_ROUNDED)
        return value;
    return ae_onnx_cast(self->graph, NODE(self->graph, "Greater", value, add_half(self)), AE_F32);
}

static void build(builder *self, ae_part part) {
    const ae_architecture *shape = &self->model->shape;
    ae_onnx *graph = self->graph;
    add_scaling(self);
    const char *value = part == AE_DECODER_PART ? ae_onnx_input(graph, "codes", AE_F32, ae_code_width(shape))
                                                : add_rows(self);
    for (size_t layer = ae_part_start(shape, part); layer < ae_part_end(shape, part); layer++) {
        value = add_layer(self, layer, value);
        if (layer + 1 == ae_depth(shape))
            ae_onnx_output(graph, value, "codes", AE_F32, ae_code_width(shape));
    }
    if (part == AE_ENCODER_PART)
        return;
    if (ae_classifies(shape)) {
        ae_onnx_output(graph, value, "probabilities", AE_F32, shape->widths[shape->layers]);
        return;
    }
    value =
        NODE(graph, "Div", self->type == AE_F32 ? value : ae_onnx_cast(graph, value, AE_F64), self->scale);
    ae_onnx_output(graph, add_logs(self, NODE(graph, "Add", value, self->offset), true), "reconstructions",
                   self->type, shape->widths[0]);
}

bool ae_export_onnx(const ae_model *model, ae_part part, bool doubles, const char *path, ae_error *error) {
    builder self = {model, ae_onnx_create(error), doubles ? AE_F64 : AE_F32,
                    .floats = ae_alloc(3 * model->schema.features, sizeof(float), error)};
    json_t *json = ae_model_schema(model);
    char *schema = json_dumps(json, AE_SCHEMA_FLAGS);
    bool ok = self.graph && self.floats && (schema || ae_out_of_memory(error)) && add_log_units(&self, error);
    if (ok)
        build(&self, part);
    ok = ok && ae_onnx_save(self.graph, schema, path, error);
    free(schema);
    json_decref(json);
    free(self.floats);
    free(self.units);
    ae_onnx_destroy(self.graph);
    return ok;
}
