/* A top-k model in the layout of SAELens. The scaling is folded into the weights, so that it takes and gives
 * the file's units. */
#include "base/file.h"
#include "formats/json_file.h"
#include "formats/safetensors.h"
#include "store/export.h"

static const float *values_of(const ae_model *model, const char *name) {
    return ae_bundle_find(&model->tensors, "layers.%s", name)->data;
}

static bool add_tensors(const ae_model *model, ae_bundle *tensors, ae_error *error) {
    const size_t width = model->shape.widths[0], units = model->shape.widths[1];
    const float *encoder = values_of(model, "0.weight"), *code_bias = values_of(model, "0.bias"),
                *decoder = values_of(model, "1.weight"), *output_bias = values_of(model, "1.bias");
    float *w_enc, *w_dec, *b_enc, *b_dec;
    if (!(w_enc = ae_bundle_add(tensors, (ae_tensor){AE_F32, 2, {width, units}, NULL}, error, "W_enc")) ||
        !(w_dec = ae_bundle_add(tensors, (ae_tensor){AE_F32, 2, {units, width}, NULL}, error, "W_dec")) ||
        !(b_enc = ae_bundle_add(tensors, (ae_tensor){AE_F32, 1, {units}, NULL}, error, "b_enc")) ||
        !(b_dec = ae_bundle_add(tensors, (ae_tensor){AE_F32, 1, {width}, NULL}, error, "b_dec")))
        return false;
    for (size_t j = 0; j < width; j++)
        b_dec[j] = (float)ae_unscale_value(ae_model_scaling(model), j, output_bias[j]);
    /* SAELens subtracts b_dec from its input, which keeps a large offset out of the products. */
    for (size_t unit = 0; unit < units; unit++) {
        double bias = code_bias[unit];
        for (size_t j = 0; j < width; j++) {
            w_enc[j * units + unit] = (float)(encoder[unit * width + j] * model->scale[j]);
            w_dec[unit * width + j] = (float)(decoder[j * units + unit] / model->scale[j]);
            bias += encoder[unit * width + j] * ae_scale_value(ae_model_scaling(model), j, b_dec[j]);
        }
        b_enc[unit] = (float)bias;
    }
    return true;
}

bool ae_export_sae_lens(const ae_model *model, const char *folder, ae_error *error) {
    ae_bundle tensors = {0};
    ae_path path;
    json_t *metadata = json_pack("{ss}", "format", "pt"),
           *config = json_pack(
               "{ss sI sI sI ss ss sb ss ss sb s{ss}}", "architecture", "topk", "d_in",
               (json_int_t)model->shape.widths[0], "d_sae", (json_int_t)model->shape.widths[1], "k",
               (json_int_t)model->shape.active, "dtype", "float32", "device", "cpu", "apply_b_dec_to_input",
               true, "normalize_activations", "none", "reshape_activations", "none",
               "rescale_acts_by_decoder_norm", false, "metadata", "sae_lens_version", "6.0.0");
    const bool ok = add_tensors(model, &tensors, error) && ae_make_folder(folder, error) &&
                    ae_path_format(&path, error, "%s/" AE_SAE_LENS_WEIGHTS, folder) &&
                    ae_safetensors_write(path.text, &tensors, metadata, error) &&
                    ae_path_format(&path, error, "%s/" AE_SAE_LENS_CONFIG, folder) &&
                    ae_write_file(path.text, ae_json_write, config, error);
    json_decref(metadata);
    json_decref(config);
    ae_bundle_clear(&tensors);
    return ok;
}
