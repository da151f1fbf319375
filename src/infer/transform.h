/* The calls that write one row of features or codes for each row that they read. */
#ifndef AE_INFER_TRANSFORM_H
#define AE_INFER_TRANSFORM_H

#include "infer/predictor.h"

ae_inference ae_encode_rows;
ae_inference ae_decode_rows; /* The data are codes. */
ae_inference ae_reconstruct_rows;

#endif
