/* Measures a model's mean reconstruction error on a data set. */
#ifndef AE_INFER_EVALUATE_H
#define AE_INFER_EVALUATE_H

#include "infer/predictor.h"

ae_inference ae_evaluate_rows;

#endif
