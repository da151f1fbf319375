/* Gives each row's likeliest class, and the probabilities of all classes. */
#ifndef AE_INFER_CLASSIFY_H
#define AE_INFER_CLASSIFY_H

#include "infer/predictor.h"

ae_inference ae_classify_rows;

#endif
