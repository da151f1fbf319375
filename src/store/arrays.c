/* A model as a folder of little-endian arrays. */
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "formats/array_file.h"
#include "formats/json_file.h"
#include "store/export.h"

#define MANIFEST "manifest.json"

typedef struct {
    const ae_bundle *tensors;
    const char *folder;
    bool npy;
    json_t *files;
} array_folder;

static bool write_npy(FILE *stream, const void *content, ae_error *error) {
    (void)error;
    const ae_tensor *tensor = content;
    ae_npy_write_header(stream, tensor);
    fwrite(tensor->data, 1, ae_tensor_bytes(tensor), stream);
    return true;
}

/* `number` ends the file's stem, unless it is negative. `tensor` may be NULL. */
static bool save_array(const array_folder *self, const ae_tensor *tensor, const char *stem, int number,
                       ae_error *error) {
    char digits[12] = "", name[48];
    if (number >= 0)
        snprintf(digits, sizeof digits, "%d", number);
    snprintf(name, sizeof name, "%s%s.%s", stem, digits, self->npy ? "npy" : "bin");
    ae_path path;
    if (!ae_path_format(&path, error, "%s/%s", self->folder, name))
        return false;
    if (!tensor)
        return true;
    json_t *shape = json_array();
    for (size_t axis = 0; axis < tensor->rank; axis++)
        json_array_append_new(shape, json_integer((json_int_t)tensor->shape[axis]));
    if (json_object_set_new(self->files, name,
                            json_pack("{ss so}", "type", ae_type_name(tensor->type), "shape", shape)))
        return ae_out_of_memory(error);
    return self->npy ? ae_write_file(path.text, write_npy, tensor, error)
                     : ae_write_bytes(path.text, tensor->data, ae_tensor_bytes(tensor), error);
}

/* A part's layers count from 0, and a classifier's head is the last. */
static bool save_layers(const array_folder *self, const ae_architecture *shape, ae_part part,
                        json_t *activations, ae_error *error) {
    bool ok = true;
    for (size_t i = 0, layer = ae_part_start(shape, part); ok && layer < ae_part_end(shape, part);
         i++, layer++) {
        const ae_architecture_text name = ae_layer_name(shape, layer);
        ok = save_array(self, ae_bundle_find(self->tensors, "%s.weight", name.text), "weight", (int)i,
                        error) &&
             save_array(self, ae_bundle_find(self->tensors, "%s.bias", name.text), "bias", (int)i, error) &&
             save_array(self, ae_bundle_find(self->tensors, "%s.shortcut", name.text), "shortcut", (int)i,
                        error) &&
             save_array(self, ae_bundle_find(self->tensors, "%s.log_size", name.text), "log_size", (int)i,
                        error);
        json_array_append_new(activations, json_string(ae_units_name(shape->units[layer])));
    }
    return ok;
}

static bool save_rbms(const array_folder *self, ae_error *error) {
    static const char *const STEMS[] = {"rbm_weight", "rbm_visible_bias", "rbm_hidden_bias",
                                        "rbm_visible_mean", "rbm_visible_deviation"};
    bool ok = true;
    for (int layer = 0; layer < AE_MAX_DEPTH; layer++)
        for (size_t i = 0; ok && i < AE_COUNT(STEMS); i++)
            ok = save_array(self, ae_bundle_find(self->tensors, "rbms.%d.%s", layer, STEMS[i] + sizeof "rbm"),
                            STEMS[i], layer, error);
    return ok;
}

json_t *ae_read_manifest(const char *folder) {
    ae_error ignored;
    ae_path path;
    json_t *manifest =
        ae_path_format(&path, &ignored, "%s/" MANIFEST, folder) ? ae_json_read(path.text, &ignored) : NULL;
    if (json_object_get(manifest, "byte_order") && json_object_get(manifest, "activations"))
        return manifest;
    json_decref(manifest);
    return NULL;
}

static void remove_stale_files(const array_folder *self, json_t *earlier) {
    ae_error ignored;
    const char *name;
    const json_t *entry;
    json_object_foreach(earlier, name, entry) {
        ae_path path;
        if (!json_object_get(self->files, name) && !strchr(name, '/') &&
            ae_path_format(&path, &ignored, "%s/%s", self->folder, name))
            unlink(path.text);
    }
}

bool ae_export_arrays(const ae_model *model, ae_part part, bool npy, const char *folder, ae_error *error) {
    static const char *const SCALING[] = {"offset", "scale", "mean", "log_unit"}, *const PARTS[] = {
                                                                                      "both", "encoder",
                                                                                      "decoder"};
    const array_folder self = {&model->tensors, folder, npy, json_object()};
    json_t *activations = json_array(), *schema = ae_model_schema(model), *earlier = ae_read_manifest(folder);
    bool ok = ae_make_folder(folder, error) && save_layers(&self, &model->shape, part, activations, error) &&
              (part != AE_BOTH_PARTS || save_rbms(&self, error));
    for (size_t i = 0; ok && i < AE_COUNT(SCALING); i++)
        ok = save_array(&self, ae_bundle_find(self.tensors, "input.%s", SCALING[i]), SCALING[i], -1, error);
    json_t *manifest = json_pack(
        "{si ss ss so so sO* sO* sO* sO* sO* sO*}", "format_version",
        ae_model_version(model) == 4                             ? 4
        : model->shape.shortcut || ae_window(&model->schema) > 1 ? 3
        : model->log_unit                                        ? 2
                                                                 : 1,
        "byte_order", "little", "part", PARTS[part], "activations", activations, "files", self.files,
        "columns", json_object_get(schema, "columns"), "classes", json_object_get(schema, "classes"),
        "markers", json_object_get(schema, "markers"), "window", json_object_get(schema, "window"), "counts",
        json_object_get(schema, "counts"), "active", json_object_get(schema, "active"));
    ae_path path;
    ok = ok && ae_path_format(&path, error, "%s/" MANIFEST, folder) &&
         ae_write_file(path.text, ae_json_write, manifest, error);
    if (ok)
        remove_stale_files(&self, json_object_get(earlier, "files"));
    json_decref(earlier);
    json_decref(manifest);
    json_decref(schema);
    return ok;
}
