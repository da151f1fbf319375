/* Encodes rows, and writes an IVF index in which their codes can be searched. */
#ifndef AE_INFER_BUILD_INDEX_H
#define AE_INFER_BUILD_INDEX_H

#include "infer/predictor.h"

ae_inference ae_index_rows;

#endif
