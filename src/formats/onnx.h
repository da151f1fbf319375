/* Writes an ONNX graph of operator set 13, through protobuf-c. Values are known by their names. */
#ifndef AE_FORMATS_ONNX_H
#define AE_FORMATS_ONNX_H

#include "base/tensor.h"

typedef struct ae_onnx ae_onnx;

/* It has room for four nodes and constants a layer and a few hundred more, and for four inputs and outputs in
 * all. */
ae_onnx *ae_onnx_create(ae_error *error);
void ae_onnx_destroy(ae_onnx *graph);

/* These return the value's name, which lives as long as the graph. Types are AE_F32, AE_F64 or AE_I64. An
 * input or an output is [batch, width], for any batch. */
const char *ae_onnx_input(ae_onnx *graph, const char *name, ae_type type, size_t width);
const char *ae_onnx_constant(ae_onnx *graph, const char *name,
                             const ae_tensor *tensor); /* whose data must last */
const char *ae_onnx_cast(ae_onnx *graph, const char *value, ae_type type);

/* `inputs` ends with NULL. The product of a Gemm is with its second input transposed, and elements are
 * gathered and scattered along rows. */
const char *ae_onnx_node(ae_onnx *graph, const char *operation, const char *const *inputs);

#define AE_ONNX(graph, operation, ...) ae_onnx_node(graph, operation, (const char *[]){__VA_ARGS__, NULL})

/* The columns with these numbers; and for each row the places of its `count` largest, the largest first. */
const char *ae_onnx_columns(ae_onnx *graph, const char *value, const char *numbers);
const char *ae_onnx_top_places(ae_onnx *graph, const char *value, const char *count);

void ae_onnx_output(ae_onnx *graph, const char *value, const char *name, ae_type type, size_t width);

/* `schema` becomes the property of that name. */
bool ae_onnx_save(ae_onnx *graph, const char *schema, const char *path, ae_error *error);

#endif
