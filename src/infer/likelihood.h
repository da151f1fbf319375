/* Measures how probable rows are under one of a model's RBMs: exactly, or by annealed importance sampling. */
#ifndef AE_INFER_LIKELIHOOD_H
#define AE_INFER_LIKELIHOOD_H

#include "infer/predictor.h"

ae_inference ae_measure_likelihood;

#endif
