#include "infer/export.h"

#include <dirent.h>
#include <unistd.h>

#include "infer/preconditions.h"
#include "run/result.h"
#include "run/run_folder.h"
#include "store/export.h"

static bool describe(FILE *stream, const void *json, ae_error *error) {
    (void)error;
    fprintf(stream, "wrote %.0f layers as %s", ae_json_get_number(json, "layers"),
            ae_json_get_text(json, "format"));
    if (json_object_get(json, "row_type"))
        fprintf(stream, ", for rows of %s", ae_json_get_text(json, "row_type"));
    fputc('\n', stream);
    return true;
}

static bool holds_files(const char *folder) {
    DIR *listing = opendir(folder);
    size_t entries = 0;
    while (listing && entries < 3 && readdir(listing))
        entries++;
    if (listing)
        closedir(listing);
    return entries > 2;
}

/* An export replaces only an earlier one. */
static bool check_folder(const char *folder, ae_error *error) {
    ae_path weights, model;
    if (!ae_path_format(&weights, error, "%s/../" AE_WEIGHTS_FOLDER, folder) ||
        !ae_path_format(&model, error, "%s/../" AE_MODEL_FILE, folder))
        return false;
    if (ae_same_file(folder, weights.text) && access(model.text, F_OK) == 0)
        return ae_fail(error, AE_BAD_INPUT, "%s belongs to a run; choose another output", folder);
    json_t *manifest = ae_read_manifest(folder);
    const bool free_to_use = manifest || !holds_files(folder);
    json_decref(manifest);
    return free_to_use ||
           ae_fail(error, AE_BAD_INPUT, "%s holds other files; choose a new or empty folder", folder);
}

static size_t count_layers(const ae_model *model, ae_part part) {
    size_t count = 0;
    for (ae_masked_layer i = 0; i < AE_MASKED_LAYERS; i++)
        count += model->masked.outputs[i] ? model->masked.members : 0;
    return part == AE_SCORE_PART ? count
                                 : ae_part_end(&model->shape, part) - ae_part_start(&model->shape, part);
}

static bool check_score(const ae_model *model, size_t format, ae_error *error) {
    if (!model->masked.members)
        return ae_fail(error, AE_BAD_INPUT,
                       "--part score needs masked networks, and %s has none; a table gets them with "
                       "network.masked = yes",
                       ae_model_name(model));
    return format == AE_FORMAT_ONNX || ae_fail(error, AE_BAD_INPUT, "--part score needs --format onnx");
}

static bool export_sae_lens(const ae_model *model, ae_part part, const char *folder, ae_error *error) {
    ae_path weights;
    if (!model->shape.active || part != AE_BOTH_PARTS)
        return ae_fail(error, AE_BAD_INPUT,
                       "--format saelens needs both parts of a model with network.code = topk");
    if (model->log_unit || ae_window(&model->schema) > 1)
        return ae_fail(error, AE_BAD_INPUT,
                       "SAELens takes no logarithms and no windows; train %s with data.scale = centre",
                       ae_model_name(model));
    return ae_path_format(&weights, error, "%s/" AE_SAE_LENS_WEIGHTS, folder) &&
           (!holds_files(folder) || access(weights.text, F_OK) == 0 ||
            ae_fail(error, AE_BAD_INPUT, "%s holds other files; choose a new or empty folder", folder)) &&
           ae_export_sae_lens(model, folder, error);
}

bool ae_export_model(const ae_config *config, const ae_model *model, const char *path, ae_result **result,
                     ae_error *error) {
    const ae_part part = (ae_part)ae_config_whole(config, AE_KEY_PART);
    const char *dot = path ? strrchr(path, '.') : NULL;
    size_t format = ae_config_whole(config, AE_KEY_FORMAT);
    if (format == AE_FORMAT_AUTO && dot && strcasecmp(dot, ".onnx") == 0)
        format = AE_FORMAT_ONNX;
    const bool doubles = ae_config_is_default(config, AE_KEY_ROW_TYPE)
                             ? ae_rows_need_doubles(model)
                             : strcmp(ae_config_text(config, AE_KEY_ROW_TYPE), "float64") == 0;
    return ((path && *path) || ae_fail(error, AE_BAD_INPUT, "the export has no name")) &&
           (format != AE_FORMAT_AUTO ||
            ae_fail(error, AE_BAD_INPUT,
                    "choose --format raw, npy, onnx or saelens, or a name that ends with .onnx")) &&
           (part != AE_DECODER_PART || ae_check_decoder(model, error)) &&
           (part != AE_SCORE_PART || check_score(model, format, error)) &&
           ae_check_output(path, model, NULL, error) &&
           (format == AE_FORMAT_ONNX ? ae_export_onnx(model, part, doubles, path, error)
            : format == AE_FORMAT_SAE_LENS
                ? export_sae_lens(model, part, path, error)
                : check_folder(path, error) &&
                      ae_export_arrays(model, part, format == AE_FORMAT_NPY, path, error)) &&
           ae_result_create(
               result,
               json_pack("{ss ss* sI}", "format", AE_KEYS[AE_KEY_FORMAT].choices[format], "row_type",
                         format == AE_FORMAT_ONNX ? ae_type_name(doubles ? AE_F64 : AE_F32) : NULL, "layers",
                         (json_int_t)count_layers(model, part)),
               describe, error);
}
