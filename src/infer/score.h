/* Gives each row's error, whether it is an anomaly, and the columns that cause most of it. */
#ifndef AE_INFER_SCORE_H
#define AE_INFER_SCORE_H

#include "infer/predictor.h"

ae_inference ae_score_rows;

#endif
