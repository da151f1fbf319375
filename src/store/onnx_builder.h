/* What all of a model's ONNX graphs share: their constants, and the scaling between the file's units and the
 * network's. With a window, a row of the graph is a whole window. */
#ifndef AE_STORE_ONNX_BUILDER_H
#define AE_STORE_ONNX_BUILDER_H

#include "formats/onnx.h"
#include "store/model.h"

typedef struct {
    const ae_model *model;
    ae_onnx *graph;
    ae_type type; /* of rows */
    ae_error *error;

    /* Private. */
    ae_bundle constants;
    bool failed; /* memory ran out, which saving reports */
    const char *offset, *scale, *log_unit, *is_logged;
    const char *size; /* of each row, as ae_row_size gives it, once the rows have been scaled */
} ae_onnx_builder;

/* Set the public fields first, but for the graph. Close it even if this fails. */
bool ae_onnx_builder_open(ae_onnx_builder *builder);
bool ae_onnx_builder_save(const ae_onnx_builder *builder, const char *path);
void ae_onnx_builder_close(ae_onnx_builder *builder);

/* Adds a constant like this one, and returns its name. Its values start as zeros, and ae_onnx_set changes
 * those of the last that was added. */
const char *ae_onnx_table(ae_onnx_builder *builder, ae_tensor like);
void ae_onnx_set(ae_onnx_builder *builder, size_t index, double value);
const char *ae_onnx_scalar(ae_onnx_builder *builder, ae_type type, double value);

const char *ae_onnx_whole_numbers(ae_onnx_builder *builder, size_t count, const int64_t *numbers);

/* One of the model's own tensors, PREFIX.KIND. */
const char *ae_onnx_tensor(ae_onnx_builder *builder, const char *prefix, const char *kind);

/* The first adds the input "rows", and gives them scaled, as float32 with NaN for gaps. The second gives the
 * scaled means, and the third takes scaled rows back. */
const char *ae_onnx_scaled_rows(ae_onnx_builder *builder);
const char *ae_onnx_scaled_means(ae_onnx_builder *builder);
const char *ae_onnx_unscale(ae_onnx_builder *builder, const char *scaled);

#endif
