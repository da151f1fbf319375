/* The units whose outputs depend on each other, as parts of an ONNX graph. Each takes a layer's net inputs.
 */
#ifndef AE_STORE_ONNX_UNITS_H
#define AE_STORE_ONNX_UNITS_H

#include "store/onnx_builder.h"

const char *ae_onnx_top_k(ae_onnx_builder *builder, const char *net_inputs);
const char *ae_onnx_groups(ae_onnx_builder *builder, const char *net_inputs);

#endif
