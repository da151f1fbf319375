/* Writes a model, or a part of it, in forms that other tools read. docs/export.md describes them. */
#ifndef AE_STORE_EXPORT_H
#define AE_STORE_EXPORT_H

#include "store/model.h"

/* The score is that of masked networks, and only ONNX can hold it. */
typedef enum { AE_BOTH_PARTS, AE_ENCODER_PART, AE_DECODER_PART, AE_SCORE_PART } ae_part;

/* The layers of a part run from the first to before the second. */
static inline size_t ae_part_start(const ae_architecture *shape, ae_part part) {
    return part == AE_DECODER_PART ? ae_depth(shape) : 0;
}

static inline size_t ae_part_end(const ae_architecture *shape, ae_part part) {
    return part == AE_ENCODER_PART ? ae_depth(shape) : shape->layers;
}

/* Writes the tensors into a folder, headerless or as NPY, with a manifest. Removes the other files of an
 * earlier one. */
bool ae_export_arrays(const ae_model *model, ae_part part, bool npy, const char *folder, ae_error *error);

/* Returns NULL unless the folder has such a manifest. */
json_t *ae_read_manifest(const char *folder);

/* Whether a float is too coarse for some column of the model's rows. */
bool ae_rows_need_doubles(const ae_model *model);

bool ae_export_onnx(const ae_model *model, ae_part part, bool doubles, const char *path, ae_error *error);

/* Writes a top-k model into a folder, as SAELens loads it. Its scaling must be linear. */
#define AE_SAE_LENS_CONFIG "cfg.json"
#define AE_SAE_LENS_WEIGHTS "sae_weights.safetensors"
bool ae_export_sae_lens(const ae_model *model, const char *folder, ae_error *error);

#endif
