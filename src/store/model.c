#include "store/model.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "formats/safetensors.h"
#include "store/columns.h"
#include "store/masked.h"

enum { FORMAT_VERSION = 4 };

bool ae_model_add_scaling(ae_model *model, bool with_logs, ae_error *error) {
    const ae_tensor like = {AE_F64, 1, {model->schema.features}, NULL};
    return (model->offset = ae_bundle_add(&model->tensors, like, error, "input.offset")) &&
           (model->scale = ae_bundle_add(&model->tensors, like, error, "input.scale")) &&
           (model->mean = ae_bundle_add(&model->tensors, like, error, "input.mean")) &&
           (!with_logs || (model->log_unit = ae_bundle_add(&model->tensors, like, error, "input.log_unit")));
}

void ae_model_total_means(ae_model *model) {
    model->total = 0;
    for (size_t j = 0; j < model->schema.features; j++)
        model->total += model->mean[j];
}

size_t ae_model_rbms(const ae_model *model) {
    size_t count = 0;
    while (count < ae_depth(&model->shape) && ae_bundle_find(&model->tensors, "rbms.%zu.weight", count))
        count++;
    return count;
}

bool ae_model_find_array(const ae_model *model, const char *name, ae_array *array, ae_error *error) {
    const ae_tensor *tensor = ae_bundle_find(&model->tensors, "%s", name);
    if (!tensor || (tensor->type != AE_F32 && tensor->type != AE_F64) || !ae_tensor_count(tensor))
        return ae_fail(error, AE_BAD_INPUT, "%s has no tensor '%s'", ae_model_name(model), name);
    const size_t rows = tensor->rank > 1 ? tensor->shape[0] : 1;
    *array = (ae_array){tensor->data, ae_element_of(tensor->type), rows, ae_tensor_count(tensor) / rows};
    return true;
}

void ae_model_drop_layers(ae_model *model) {
    ae_bundle_remove(&model->tensors, "layers.");
    ae_bundle_remove(&model->tensors, "head.");
    ae_calibration_clear(&model->calibration);
}

void ae_model_drop_masked(ae_model *model) {
    ae_bundle_remove(&model->tensors, "masked.");
    ae_bundle_remove(&model->tensors, "score.");
    ae_masked_shape_clear(&model->masked);
    model->basis = (ae_score_basis){0};
}

json_t *ae_model_schema(const ae_model *model) {
    json_t *activations = json_array();
    for (size_t i = 0; i < model->shape.layers; i++)
        json_array_append_new(activations, json_string(ae_units_name(model->shape.units[i])));
    const ae_image_shape image = model->schema.image;
    json_t *schema =
        json_pack("{so ss sI ss* so}", "activations", activations, "task", ae_task_name(model->shape.task),
                  "encoder_layers", (json_int_t)ae_depth(&model->shape), "input",
                  ae_classifies(&model->shape) ? ae_units_name(model->shape.input) : NULL, "image_shape",
                  image.height ? json_pack("[III]", (json_int_t)image.height, (json_int_t)image.width,
                                           (json_int_t)image.channels)
                               : json_null());
    if ((!model->counts ||
         json_object_set_new(schema, "counts", json_string(ae_count_scaling_name(model->counts))) == 0) &&
        (!model->shape.active ||
         json_object_set_new(schema, "active", json_integer((json_int_t)model->shape.active)) == 0) &&
        ae_columns_to_json(&model->schema, schema) &&
        ae_calibration_to_json(&model->calibration, ae_code_width(&model->shape), schema))
        return schema;
    json_decref(schema);
    return NULL;
}

int ae_model_version(const ae_model *model) {
    if (model->counts || model->shape.active || model->shape.learns_variance ||
        model->shape.input > AE_UNITS_LOGISTIC)
        return 4;
    if (model->shape.shortcut || model->masked.members || ae_window(&model->schema) > 1)
        return 3;
    return model->log_unit || ae_columns_need_version_2(&model->schema) ? 2 : 1;
}

bool ae_model_write(const ae_model *model, const char *path, ae_error *error) {
    json_t *json = ae_model_schema(model);
    char *schema = json_dumps(json, AE_SCHEMA_FLAGS);
    json_t *metadata =
        schema ? json_pack("{so ss so}", "format_version", json_sprintf("%d", ae_model_version(model)),
                           "schema", schema, "crc32", ae_safetensors_checksum(schema, &model->tensors))
               : NULL;
    const bool ok =
        metadata ? ae_safetensors_write(path, &model->tensors, metadata, error) : ae_out_of_memory(error);
    json_decref(metadata);
    json_decref(json);
    free(schema);
    return ok;
}

static bool damaged(ae_error *error, const char *part) {
    return ae_fail(error, AE_BAD_INPUT, "is damaged: %s is missing or wrong", part);
}

static bool unknown(ae_error *error, const char *part) {
    return ae_fail(error, AE_BAD_INPUT, "has %s that this aetrain does not know; a newer one may open it",
                   part);
}

/* Early files lack both entries, and the layers allow only one value for each. */
static bool read_task(ae_architecture *shape, const json_t *schema) {
    const json_t *task = json_object_get(schema, "task"), *depth = json_object_get(schema, "encoder_layers");
    const bool has_head = shape->units[shape->layers - 1] == AE_UNITS_SOFTMAX;
    shape->task = has_head ? AE_CLASSIFY : AE_RECONSTRUCT;
    shape->encoder_layers = has_head ? shape->layers - 1 : shape->layers / 2;
    return (!task ||
            (json_is_string(task) && strcmp(json_string_value(task), ae_task_name(shape->task)) == 0)) &&
           (!depth || json_integer_value(depth) == (json_int_t)shape->encoder_layers);
}

static bool read_schema(ae_model *model, json_t *schema, ae_error *error) {
    ae_architecture *shape = &model->shape;
    const json_t *activations = json_object_get(schema, "activations");
    shape->layers = json_array_size(activations);
    if (shape->layers < 2 || shape->layers > AE_MAX_LAYERS)
        return damaged(error, "the list of activations");
    for (size_t i = 0; i < shape->layers; i++) {
        shape->units[i] = ae_units_named(json_string_value(json_array_get(activations, i)));
        if (shape->units[i] == AE_UNITS_COUNT)
            return unknown(error, "an activation");
        if (shape->units[i] >= AE_UNITS_SOFTMAX &&
            i + 1 + (shape->units[i] == AE_UNITS_TOP_K) != shape->layers)
            return damaged(error, "an activation");
    }
    if (!read_task(shape, schema))
        return unknown(error, "a task, or an order of layers,");
    shape->input = ae_classifies(shape) ? ae_units_named(json_string_value(json_object_get(schema, "input")))
                                        : shape->units[shape->layers - 1];
    shape->schema = &model->schema;
    if (shape->input == AE_UNITS_COUNT || !AE_UNITS[shape->input].input_name ||
        (ae_classifies(shape) && ae_are_counts(shape->input)) || ae_depth(shape) > AE_MAX_DEPTH ||
        (!ae_classifies(shape) && shape->layers % 2))
        return damaged(error, "the list of activations");
    json_int_t height, width, channels;
    if (json_unpack(schema, "{s[III!]}", "image_shape", &height, &width, &channels) == 0)
        model->schema.image = (ae_image_shape){(size_t)height, (size_t)width, (size_t)channels};
    return true;
}

static bool read_layers(ae_model *model, ae_error *error) {
    size_t *widths = model->shape.widths;
    for (size_t i = 0; i < model->shape.layers; i++) {
        const ae_architecture_text name = ae_layer_name(&model->shape, i);
        const ae_tensor *weight = ae_bundle_find(&model->tensors, "%s.weight", name.text);
        if (!weight || weight->type != AE_F32 || weight->rank != 2 || !ae_tensor_count(weight) ||
            ae_max(weight->shape[0], weight->shape[1]) > AE_MAX_WIDTH ||
            (i && weight->shape[1] != widths[i]) ||
            !ae_tensor_is_vector(ae_bundle_find(&model->tensors, "%s.bias", name.text), AE_F32,
                                 weight->shape[0]))
            return ae_fail(error, AE_BAD_INPUT, "is damaged: layer %zu is missing or has the wrong shape", i);
        widths[i] = weight->shape[1];
        widths[i + 1] = weight->shape[0];
    }
    return true;
}

/* What top-k codes, counts and learnt deviations add. */
static bool read_unit_settings(ae_model *model, const json_t *schema, ae_error *error) {
    ae_architecture *shape = &model->shape;
    const json_t *counts = json_object_get(schema, "counts");
    const ae_tensor *deviations = ae_bundle_find(&model->tensors, "rbms.0.visible_deviation");
    const bool top_k = shape->units[shape->layers - 2] == AE_UNITS_TOP_K;
    shape->active = top_k ? (size_t)json_integer_value(json_object_get(schema, "active")) : 0;
    if (top_k && (shape->layers != 2 || shape->units[1] != AE_UNITS_LINEAR || !shape->active ||
                  shape->active > ae_min(shape->widths[1], AE_MAX_ACTIVE)))
        return damaged(error, "the count of active units");
    for (ae_count_scaling i = AE_LOG1P; json_is_string(counts) && i < AE_COUNT_SCALINGS; i++)
        model->counts = strcmp(json_string_value(counts), ae_count_scaling_name(i)) == 0 ? i : model->counts;
    if (counts && !model->counts)
        return unknown(error, "a scaling");
    shape->learns_variance = deviations != NULL;
    return (!deviations ||
            (shape->layers == 2 && ae_tensor_is_vector(deviations, AE_F32, shape->widths[0])) ||
            damaged(error, "the list of deviations")) &&
           (shape->input != AE_UNITS_NEGATIVE_BINOMIAL ||
            ae_tensor_is_vector(ae_bundle_find(&model->tensors, "layers.%zu.log_size", shape->layers - 1),
                                AE_F32, shape->widths[0]) ||
            damaged(error, "the list of dispersions"));
}

static bool read_shortcuts(ae_model *model, ae_error *error) {
    ae_architecture *shape = &model->shape;
    shape->shortcut = ae_bundle_find(&model->tensors, "layers.%zu.shortcut", ae_depth(shape) - 1) != NULL;
    for (size_t i = 0; i < shape->layers; i++) {
        const ae_tensor *weight = ae_bundle_find(&model->tensors, "layers.%zu.shortcut", i);
        if (ae_has_shortcut(shape, i) &&
            !((shape->units[i] == AE_UNITS_LINEAR || shape->units[i] == AE_UNITS_GROUPS) &&
              ae_tensor_is_matrix(weight, AE_F32, shape->widths[i + 1],
                                  shape->widths[ae_half_start(shape, i)])))
            return damaged(error, "a shortcut");
    }
    return true;
}

static bool check_rbms(const ae_model *model, ae_error *error) {
    const size_t *widths = model->shape.widths;
    for (size_t i = 0; i < ae_model_rbms(model); i++) {
        const ae_tensor *weight = ae_bundle_find(&model->tensors, "rbms.%zu.weight", i);
        if (weight->type != AE_F32 || weight->rank != 2 || weight->shape[0] != widths[i + 1] ||
            weight->shape[1] != widths[i] ||
            !ae_tensor_is_vector(ae_bundle_find(&model->tensors, "rbms.%zu.visible_bias", i), AE_F32,
                                 widths[i]) ||
            !ae_tensor_is_vector(ae_bundle_find(&model->tensors, "rbms.%zu.visible_mean", i), AE_F32,
                                 widths[i]) ||
            !ae_tensor_is_vector(ae_bundle_find(&model->tensors, "rbms.%zu.hidden_bias", i), AE_F32,
                                 widths[i + 1]))
            return ae_fail(error, AE_BAD_INPUT, "is damaged: RBM %zu has the wrong shape", i);
    }
    return true;
}

/* Where there are no means, gaps are filled with the offsets. */
static bool read_input(ae_model *model, const json_t *json, ae_error *error) {
    const ae_tensor *offset = ae_bundle_find(&model->tensors, "input.offset"),
                    *scale = ae_bundle_find(&model->tensors, "input.scale"),
                    *mean = ae_bundle_find(&model->tensors, "input.mean"),
                    *log_unit = ae_bundle_find(&model->tensors, "input.log_unit");
    const ae_image_shape image = model->schema.image;
    if (!ae_columns_from_json(json, model->shape.widths[0], &model->schema, error))
        return damaged(error, "the list of columns");
    const size_t width = model->schema.features;
    if (model->shape.widths[model->shape.layers] !=
        (ae_classifies(&model->shape) ? model->schema.classes.category_count : model->shape.widths[0]))
        return damaged(error, "the width of the output");
    if (image.height && (ae_image_values(image) != model->shape.widths[0] || ae_window(&model->schema) > 1 ||
                         model->schema.cells != width || (image.channels != 1 && image.channels != 3)))
        return damaged(error, "the shape of its pictures");
    if (!ae_tensor_is_vector(offset, AE_F64, width) || !ae_tensor_is_vector(scale, AE_F64, width) ||
        (mean && !ae_tensor_is_vector(mean, AE_F64, width)) ||
        (log_unit && !ae_tensor_is_vector(log_unit, AE_F64, width)))
        return damaged(error, "the scaling");
    if (!ae_calibration_from_json(json, ae_code_width(&model->shape), &model->calibration, error))
        return damaged(error, "the threshold");
    model->offset = offset->data;
    model->scale = scale->data;
    model->log_unit = log_unit ? log_unit->data : NULL;
    model->mean = (mean ? mean : offset)->data;
    ae_model_total_means(model);
    return !ae_scales_by_row(ae_model_scaling(model)) || ae_window(&model->schema) == 1 ||
           damaged(error, "the window");
}

static bool read_masked(ae_model *model, ae_error *error) {
    return ae_masked_from_tensors(&model->tensors, &model->schema, &model->masked, &model->basis, error) &&
           (!model->masked.members == !model->calibration.score_quantiles || damaged(error, "the threshold"));
}

static bool check_finite(const ae_bundle *tensors, ae_error *error) {
    for (const ae_named_tensor *item = tensors->items; item < tensors->items + tensors->count; item++)
        for (size_t i = 0, count = ae_tensor_count(&item->tensor); i < count; i++) {
            double value;
            ae_read_doubles((const char *)item->tensor.data + i * ae_type_size(item->tensor.type),
                            item->tensor.type, false, 1, &value);
            if (!isfinite(value))
                return ae_fail(error, AE_BAD_INPUT, "is damaged: %s holds a value that is not finite",
                               item->name);
        }
    return true;
}

static bool check_sum(const ae_model *model, const char *schema, const json_t *stored, ae_error *error) {
    json_t *actual = stored ? ae_safetensors_checksum(schema, &model->tensors) : NULL;
    const bool ok = !stored || json_equal(actual, stored);
    json_decref(actual);
    return ok ||
           ae_fail(error, AE_BAD_INPUT,
                   "is damaged: its checksum is wrong. If you edited it, take crc32 out of its metadata");
}

static bool interpret(ae_model *model, json_t *metadata, ae_error *error) {
    const char *version, *text;
    if (json_unpack(metadata, "{ss ss}", "format_version", &version, "schema", &text) != 0)
        return ae_fail(error, AE_BAD_INPUT, "is a safetensors file, but not an aetrain model");
    if (!ae_check_format_version(version, FORMAT_VERSION, error))
        return false;
    json_t *schema = json_loads(text, 0, NULL);
    const bool ok = read_schema(model, schema, error) && read_layers(model, error) &&
                    read_unit_settings(model, schema, error) && read_shortcuts(model, error) &&
                    check_rbms(model, error) && read_input(model, schema, error) &&
                    read_masked(model, error) && check_finite(&model->tensors, error) &&
                    check_sum(model, text, json_object_get(metadata, "crc32"), error);
    json_decref(schema);
    return ok;
}

static bool check_finished(const char *path, const char *file, ae_error *error) {
    ae_path checkpoint;
    return access(file, F_OK) == 0 || !ae_path_format(&checkpoint, error, "%s/" AE_CHECKPOINT_FILE, path) ||
           access(checkpoint.text, F_OK) != 0 ||
           ae_fail(error, AE_BAD_INPUT,
                   "the run in %s has no model yet; if it has stopped, finish it with --resume", path);
}

ae_model *ae_model_read(const char *path, ae_error *error) {
    ae_path file;
    json_t *metadata = NULL;
    ae_model *model = ae_alloc(1, sizeof *model, error);
    const bool ok =
        model && ae_path_format(&file, error, "%s%s", path, ae_is_folder(path) ? "/" AE_MODEL_FILE : "") &&
        check_finished(path, file.text, error) && (model->path = ae_format(error, "%s", file.text)) &&
        ae_safetensors_read(file.text, &model->tensors, &metadata, error) &&
        (interpret(model, metadata, error) || ae_fail_within(error, "%s ", file.text));
    json_decref(metadata);
    if (ok)
        return model;
    ae_model_free(model);
    return NULL;
}

void ae_model_free(ae_model *model) {
    if (model) {
        ae_bundle_clear(&model->tensors);
        ae_schema_clear(&model->schema);
        ae_calibration_clear(&model->calibration);
        ae_masked_shape_clear(&model->masked);
        free(model->path);
    }
    free(model);
}
