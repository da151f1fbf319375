/* Draws new rows from a model's RBMs by Gibbs sampling. */
#ifndef AE_INFER_SAMPLE_H
#define AE_INFER_SAMPLE_H

#include "infer/predictor.h"

/* The request has no data. */
ae_inference ae_sample_rows;

#endif
