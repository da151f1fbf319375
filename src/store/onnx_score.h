/* The score of analysis/anomaly.h as an ONNX graph. It takes every row for a new one, which all members
 * judge. */
#ifndef AE_STORE_ONNX_SCORE_H
#define AE_STORE_ONNX_SCORE_H

#include "store/onnx_builder.h"

/* Adds the input "rows" and the output "scores". The model must have masked networks. */
void ae_onnx_add_score(ae_onnx_builder *builder);

#endif
