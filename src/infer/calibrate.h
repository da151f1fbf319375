/* Writes a model again, with the thresholds that newer ordinary rows give it. */
#ifndef AE_INFER_CALIBRATE_H
#define AE_INFER_CALIBRATE_H

#include "infer/predictor.h"

ae_inference ae_calibrate_model;

#endif
