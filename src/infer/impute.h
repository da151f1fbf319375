/* Fills gaps: from the masked networks if a model has them, and else from the code that fits a row's known
 * values. */
#ifndef AE_INFER_IMPUTE_H
#define AE_INFER_IMPUTE_H

#include "infer/predictor.h"

ae_inference ae_impute_rows;

#endif
