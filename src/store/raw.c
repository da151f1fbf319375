/* A model as headerless little-endian arrays. */
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "formats/json_file.h"
#include "store/model.h"

/* `stem` and `suffix` make the file's name, as in "weight" and "0". */
static bool save_array(const ae_tensor *tensor, const char *folder, const char *stem, const char *suffix,
                       json_t *files, ae_error *error) {
    char name[32];
    snprintf(name, sizeof name, "%s%s.bin", stem, suffix);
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

bool ae_model_save_raw(const ae_model *model, const char *folder, ae_error *error) {
    const ae_bundle *tensors = &model->tensors;
    json_t *files = json_object(), *activations = json_array();
    bool ok = ae_make_folder(folder, error) &&
              save_array(ae_bundle_find(tensors, "input.offset"), folder, "offset", "", files, error) &&
              save_array(ae_bundle_find(tensors, "input.scale"), folder, "scale", "", files, error) &&
              save_array(ae_bundle_find(tensors, "input.mean"), folder, "mean", "", files, error);
    for (size_t i = 0; ok && i < AE_MAX_LAYERS; i++) {
        char number[8];
        snprintf(number, sizeof number, "%zu", i);
        ok = save_array(ae_bundle_find(tensors, "layers.%zu.weight", i), folder, "weight", number, files,
                        error) &&
             save_array(ae_bundle_find(tensors, "layers.%zu.bias", i), folder, "bias", number, files, error);
        if (i < model->shape.layers)
            json_array_append_new(activations, json_string(ae_units_name(model->shape.units[i])));
    }
    json_t *manifest = json_pack("{si ss so so}", "format_version", 1, "byte_order", "little", "activations",
                                 activations, "files", files);
    ae_path path;
    ok = ok && ae_path_format(&path, error, "%s/manifest.json", folder) &&
         ae_write_file(path.text, ae_json_write, manifest, error);
    json_decref(manifest);
    return ok;
}
