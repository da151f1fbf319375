#include "check/cases.h"

#include "base/memory.h"

enum {
    FORWARD = AE_CASE_BATCHED,
    BACKWARD = AE_CASE_BATCHED | AE_CASE_TRANSPOSE_B,
    GRADIENT = AE_CASE_TRANSPOSE_A,
    SHUFFLED = AE_CASE_BATCHED | AE_CASE_ORDERED
};

#define PLAIN AE_LINEAR, AE_NO_SECOND

const ae_case AE_CASES[] = {
    {"uniform numbers", AE_FROM_NOTHING, AE_UNIFORM, 0, PLAIN},
    {"normal numbers", AE_FROM_NOTHING, AE_NORMAL, 0, PLAIN},
    {"gather floats", AE_FROM_ROWS, AE_STORE, AE_CASE_BATCHED, PLAIN},
    {"gather shuffled floats", AE_FROM_ROWS, AE_STORE, SHUFFLED, PLAIN},
    {"gather shuffled bytes", AE_FROM_BYTE_ROWS, AE_SCALE, SHUFFLED, PLAIN},
    {"gather and fill gaps", AE_FROM_ROWS, AE_FILL, SHUFFLED | AE_CASE_GAPS, PLAIN},
    {"update from a gradient", AE_FROM_MATRIX, AE_ADAM, 0, PLAIN},
    {"row errors", AE_FROM_ROW_ERROR, AE_STORE, AE_CASE_GAPS, PLAIN},
    {"batch sum", AE_FROM_COLUMN_SUM, AE_ACCUMULATE, 0, PLAIN},
    {"batch sum, Adam", AE_FROM_COLUMN_SUM, AE_ADAM, 0, PLAIN},
    {"batch difference, momentum", AE_FROM_COLUMN_SUM, AE_MOMENTUM, AE_CASE_TWO_TERMS, PLAIN},
    {"product", AE_FROM_PRODUCT, AE_STORE, 0, PLAIN},
    {"forward, sigmoid", AE_FROM_PRODUCT, AE_ACTIVATE, FORWARD, AE_LOGISTIC, AE_NO_SECOND},
    {"forward, sparse", AE_FROM_PRODUCT, AE_ACTIVATE, FORWARD | AE_CASE_SPARSE, PLAIN},
    {"forward, rounded", AE_FROM_PRODUCT, AE_ACTIVATE, FORWARD, AE_LOGISTIC, AE_ROUNDED},
    {"forward, sampled", AE_FROM_PRODUCT, AE_ACTIVATE, FORWARD, AE_LOGISTIC, AE_BERNOULLI},
    {"forward, Gaussian", AE_FROM_PRODUCT, AE_ACTIVATE, FORWARD, AE_LINEAR, AE_GAUSSIAN},
    {"forward, cross-entropy", AE_FROM_PRODUCT, AE_ACTIVATE, FORWARD | AE_CASE_GAPS, AE_LOGISTIC,
     AE_CROSS_ENTROPY_DELTA},
    {"forward, squared error", AE_FROM_PRODUCT, AE_ACTIVATE, FORWARD | AE_CASE_GAPS, AE_LOGISTIC,
     AE_SQUARED_ERROR_DELTA},
    {"downward, squared error", AE_FROM_PRODUCT, AE_ACTIVATE, BACKWARD, AE_LINEAR, AE_SQUARED_ERROR_DELTA},
    {"backward, sigmoid", AE_FROM_PRODUCT, AE_DERIVE, BACKWARD, AE_LOGISTIC, AE_NO_SECOND},
    {"backward, linear", AE_FROM_PRODUCT, AE_DERIVE, BACKWARD, PLAIN},
    {"gradient, accumulated", AE_FROM_PRODUCT, AE_ACCUMULATE, GRADIENT, PLAIN},
    {"gradient, Nesterov", AE_FROM_PRODUCT, AE_NESTEROV, GRADIENT, PLAIN},
    {"gradient, Adam", AE_FROM_PRODUCT, AE_ADAM, GRADIENT, PLAIN},
    {"contrast, momentum", AE_FROM_PRODUCT, AE_MOMENTUM, GRADIENT | AE_CASE_TWO_TERMS, PLAIN},
    {"contrast, sparse", AE_FROM_PRODUCT, AE_MOMENTUM, GRADIENT | AE_CASE_TWO_TERMS | AE_CASE_SPARSE, PLAIN},
};

const size_t AE_CASE_COUNT = AE_COUNT(AE_CASES);
