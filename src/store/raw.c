/* A model as headerless little-endian arrays. */
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "formats/json_file.h"
#include "store/model.h"

/* Removes the file if there is no tensor. */
static bool save_array(const ae_tensor *tensor, const char *folder, const char *name, json_t *files,
                       ae_error *error) {
    ae_path path;
    if (!ae_path_format(&path, error, "%s/%s", folder, name))
        return false;
    if (!tensor) {
        unlink(path.text);
        return true;
    }
    json_t *shape = json_array();
    for (size_t axis = 0; axis < tensor->rank; axis++)
        json_array_append_new(shape, json_integer((json_int_t)tensor->shape[axis]));
    if (json_object_set_new(files, name,
                            json_pack("{ss so}", "type", ae_type_name(tensor->type), "shape", shape)))
        return ae_out_of_memory(error);
    return ae_write_bytes(path.text, tensor->data, ae_tensor_bytes(tensor), error);
}

/* What stands around the number in the names of a tensor and of its file. */
static const struct {
    const char *owner, *part, *file;
} NUMBERED[] = {{"layers", "weight", "weight"},
                {"layers", "bias", "bias"},
                {"rbms", "weight", "rbm_weight"},
                {"rbms", "visible_bias", "rbm_visible_bias"},
                {"rbms", "hidden_bias", "rbm_hidden_bias"}};

static const char *const SINGLE[][2] = {{"input.offset", "offset.bin"},
                                        {"input.scale", "scale.bin"},
                                        {"input.mean", "mean.bin"},
                                        {"head.weight", "head_weight.bin"},
                                        {"head.bias", "head_bias.bin"}};

bool ae_model_save_raw(const ae_model *model, const char *folder, ae_error *error) {
    const ae_bundle *tensors = &model->tensors;
    json_t *files = json_object(), *activations = json_array();
    bool ok = ae_make_folder(folder, error);
    for (size_t i = 0; ok && i < AE_COUNT(SINGLE); i++)
        ok = save_array(ae_bundle_find(tensors, "%s", SINGLE[i][0]), folder, SINGLE[i][1], files, error);
    for (size_t layer = 0; layer < AE_MAX_LAYERS; layer++) {
        for (size_t i = 0; ok && i < AE_COUNT(NUMBERED); i++) {
            char name[32];
            snprintf(name, sizeof name, "%s%zu.bin", NUMBERED[i].file, layer);
            ok = save_array(ae_bundle_find(tensors, "%s.%zu.%s", NUMBERED[i].owner, layer, NUMBERED[i].part),
                            folder, name, files, error);
        }
        if (layer < model->shape.layers)
            json_array_append_new(activations, json_string(ae_units_name(model->shape.units[layer])));
    }
    json_t *manifest = json_pack("{si ss so so}", "format_version", 1, "byte_order", "little", "activations",
                                 activations, "files", files);
    ae_path path;
    ok = ok && ae_path_format(&path, error, "%s/manifest.json", folder) &&
         ae_write_file(path.text, ae_json_write, manifest, error);
    json_decref(manifest);
    return ok;
}
