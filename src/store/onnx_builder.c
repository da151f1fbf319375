#include "store/onnx_builder.h"

#include "base/memory.h"

const char *ae_onnx_table(ae_onnx_builder *builder, ae_tensor like) {
    char name[32];
    snprintf(name, sizeof name, "constant_%zu", builder->constants.count);
    like.data = builder->failed ? NULL : ae_bundle_add(&builder->constants, like, builder->error, "%s", name);
    builder->failed = !like.data;
    return ae_onnx_constant(builder->graph, name, &like);
}

void ae_onnx_set(ae_onnx_builder *builder, size_t index, double value) {
    if (builder->failed)
        return;
    const ae_tensor *last = &builder->constants.items[builder->constants.count - 1].tensor;
    if (last->type == AE_F32)
        ((float *)last->data)[index] = (float)value;
    else if (last->type == AE_I64)
        ((int64_t *)last->data)[index] = (int64_t)value;
    else
        ((double *)last->data)[index] = value;
}

const char *ae_onnx_scalar(ae_onnx_builder *builder, ae_type type, double value) {
    const char *name = ae_onnx_table(builder, (ae_tensor){.type = type});
    ae_onnx_set(builder, 0, value);
    return name;
}

const char *ae_onnx_tensor(ae_onnx_builder *builder, const char *prefix, const char *kind) {
    char name[48];
    snprintf(name, sizeof name, "%.24s.%s", prefix, kind);
    return ae_onnx_constant(builder->graph, name, ae_bundle_find(&builder->model->tensors, "%s", name));
}

/* A value for each feature, repeated for each row of a window. A zero becomes `for_zero`. */
static const char *add_vector(ae_onnx_builder *builder, ae_type type, const double *values, double for_zero) {
    const ae_schema *schema = &builder->model->schema;
    const char *name = ae_onnx_table(builder, (ae_tensor){type, 1, {ae_schema_width(schema)}, NULL});
    for (size_t j = 0; j < ae_schema_width(schema); j++)
        ae_onnx_set(builder, j, values[j % schema->features] == 0 ? for_zero : values[j % schema->features]);
    return name;
}

/* A feature without a log gets the unit 1, so that the branch that it does not take stays finite. */
bool ae_onnx_builder_open(ae_onnx_builder *builder) {
    const ae_model *model = builder->model;
    ae_onnx *graph = builder->graph = ae_onnx_create(builder->error);
    if (!graph)
        return false;
    builder->offset = add_vector(builder, builder->type, model->offset, 0);
    builder->scale = add_vector(builder, builder->type, model->scale, 0);
    if (model->log_unit) {
        const char *signs = AE_ONNX(graph, "Sign", add_vector(builder, AE_F64, model->log_unit, 0));
        builder->log_unit = add_vector(builder, AE_F64, model->log_unit, 1);
        builder->is_logged = AE_ONNX(graph, "Greater", ae_onnx_cast(graph, signs, AE_F32),
                                     ae_onnx_scalar(builder, AE_F32, 0.5));
    }
    return true;
}

bool ae_onnx_builder_save(const ae_onnx_builder *builder, const char *path) {
    json_t *json = ae_model_schema(builder->model);
    char *schema = json_dumps(json, AE_SCHEMA_FLAGS);
    const bool ok = ((schema && !builder->failed) || ae_out_of_memory(builder->error)) &&
                    ae_onnx_save(builder->graph, schema, path, builder->error);
    free(schema);
    json_decref(json);
    return ok;
}

void ae_onnx_builder_close(ae_onnx_builder *builder) {
    ae_onnx_destroy(builder->graph);
    ae_bundle_clear(&builder->constants);
}

/* The two directions of spec/scaling.h, in doubles. */
static const char *add_logs(ae_onnx_builder *builder, const char *rows, bool undoes) {
    ae_onnx *graph = builder->graph;
    if (!builder->log_unit)
        return rows;
    const char *one = ae_onnx_scalar(builder, AE_F64, 1),
               *value = builder->type == AE_F64 ? rows : ae_onnx_cast(graph, rows, AE_F64),
               *size = AE_ONNX(graph, "Abs", value);
    size = undoes ? AE_ONNX(graph, "Mul", AE_ONNX(graph, "Sub", AE_ONNX(graph, "Exp", size), one),
                            builder->log_unit)
                  : AE_ONNX(graph, "Log",
                            AE_ONNX(graph, "Add", AE_ONNX(graph, "Div", size, builder->log_unit), one));
    value = AE_ONNX(graph, "Where", builder->is_logged,
                    AE_ONNX(graph, "Mul", AE_ONNX(graph, "Sign", value), size), value);
    return builder->type == AE_F64 ? value : ae_onnx_cast(graph, value, AE_F32);
}

const char *ae_onnx_whole_numbers(ae_onnx_builder *builder, size_t count, const int64_t *numbers) {
    const char *name = ae_onnx_table(builder, (ae_tensor){AE_I64, 1, {count}, NULL});
    for (size_t i = 0; i < count; i++)
        ae_onnx_set(builder, i, (double)numbers[i]);
    return name;
}

static const char *add_feature_scaling(ae_onnx_builder *builder, const char *rows) {
    ae_onnx *graph = builder->graph;
    return AE_ONNX(graph, "Mul", AE_ONNX(graph, "Sub", add_logs(builder, rows, false), builder->offset),
                   builder->scale);
}

static const char *add_row_sums(ae_onnx_builder *builder, const char *rows) {
    return AE_ONNX(builder->graph, "ReduceSum", rows,
                   ae_onnx_whole_numbers(builder, 1, (const int64_t[]){1}));
}

/* An empty row stays as it is. */
static const char *divide_rows(ae_onnx_builder *builder, const char *rows, const char *sizes) {
    return AE_ONNX(builder->graph, "Div", rows,
                   AE_ONNX(builder->graph, "Max", sizes, ae_onnx_scalar(builder, builder->type, 1e-30)));
}

static const char *add_row_scaling(ae_onnx_builder *builder, const char *rows, ae_scaling scaling) {
    ae_onnx *graph = builder->graph;
    const char *filled = AE_ONNX(graph, "Where", AE_ONNX(graph, "IsNaN", ae_onnx_cast(graph, rows, AE_F32)),
                                 add_vector(builder, builder->type, scaling.mean, 0), rows);
    builder->size = add_row_sums(builder, filled);
    if (scaling.counts == AE_TOTALS)
        rows = AE_ONNX(graph, "Mul", divide_rows(builder, rows, builder->size),
                       ae_onnx_scalar(builder, builder->type, scaling.total));
    rows = add_feature_scaling(builder, rows);
    if (scaling.counts != AE_TF_IDF)
        return rows;
    filled = add_feature_scaling(builder, filled);
    const char *length = AE_ONNX(graph, "Sqrt", add_row_sums(builder, AE_ONNX(graph, "Mul", filled, filled)));
    builder->size = scaling.gives_shares ? builder->size : length;
    return divide_rows(builder, rows, length);
}

const char *ae_onnx_scaled_rows(ae_onnx_builder *builder) {
    const ae_scaling scaling = ae_model_scaling(builder->model);
    const char *rows = ae_onnx_input(builder->graph, "rows", builder->type, builder->model->shape.widths[0]),
               *value = ae_scales_by_row(scaling) ? add_row_scaling(builder, rows, scaling)
                                                  : add_feature_scaling(builder, rows);
    return builder->type == AE_F32 ? value : ae_onnx_cast(builder->graph, value, AE_F32);
}

const char *ae_onnx_scaled_means(ae_onnx_builder *builder) {
    const ae_model *model = builder->model;
    const size_t features = model->schema.features;
    const char *name = ae_onnx_table(builder, (ae_tensor){AE_F32, 1, {model->shape.widths[0]}, NULL});
    for (size_t j = 0; j < model->shape.widths[0]; j++)
        ae_onnx_set(builder, j,
                    ae_scale_value(ae_model_scaling(model), j % features, model->mean[j % features]));
    return name;
}

/* A decoder alone has no rows, and takes the usual size. */
const char *ae_onnx_unscale(ae_onnx_builder *builder, const char *scaled) {
    ae_onnx *graph = builder->graph;
    const ae_scaling scaling = ae_model_scaling(builder->model);
    const char *value = scaling.counts && !scaling.gives_shares ? AE_ONNX(graph, "Relu", scaled) : scaled;
    value = builder->type == AE_F32 ? value : ae_onnx_cast(graph, value, AE_F64);
    if (scaling.gives_shares)
        return AE_ONNX(graph, "Mul", value,
                       builder->size ? builder->size : ae_onnx_scalar(builder, builder->type, scaling.total));
    if (scaling.counts == AE_TF_IDF && builder->size)
        value = AE_ONNX(graph, "Mul", value, builder->size);
    value = add_logs(
        builder, AE_ONNX(graph, "Add", AE_ONNX(graph, "Div", value, builder->scale), builder->offset), true);
    if (scaling.counts == AE_TOTALS && builder->size)
        value = AE_ONNX(
            graph, "Mul", value,
            divide_rows(builder, builder->size, ae_onnx_scalar(builder, builder->type, scaling.total)));
    return value;
}
