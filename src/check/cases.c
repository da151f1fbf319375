#include "check/cases.h"

#include "base/memory.h"

enum {
    FORWARD = AE_CASE_BATCHED,
    BACKWARD = AE_CASE_BATCHED | AE_CASE_TRANSPOSE_B,
    GRADIENT = AE_CASE_TRANSPOSE_A,
    SHUFFLED = AE_CASE_BATCHED | AE_CASE_ORDERED
};

const ae_case AE_CASES[] = {
    {"uniform numbers", AE_FROM_NOTHING, AE_UNIFORM, .flags = 0},
    {"normal numbers", AE_FROM_NOTHING, AE_NORMAL, .flags = 0},
    {"gather floats", AE_FROM_ROWS, AE_STORE, .flags = AE_CASE_BATCHED},
    {"gather shuffled floats", AE_FROM_ROWS, AE_STORE, .flags = SHUFFLED},
    {"gather shuffled bytes", AE_FROM_BYTE_ROWS, AE_SCALE, .flags = SHUFFLED},
    {"gather and fill gaps", AE_FROM_ROWS, AE_FILL, .flags = SHUFFLED | AE_CASE_GAPS},
    {"update from a gradient", AE_FROM_MATRIX, AE_ADAM_UPDATE, .flags = 0},
    {"row errors", AE_FROM_ROW_ERROR, AE_STORE, .flags = AE_CASE_GAPS},
    {"column errors", AE_FROM_GROUP_ERRORS, AE_STORE, .flags = AE_CASE_GAPS},
    {"batch sum", AE_FROM_COLUMN_SUM, AE_ACCUMULATE, .flags = 0},
    {"batch sum, Adam", AE_FROM_COLUMN_SUM, AE_ADAM_UPDATE, .flags = 0},
    {"batch difference, momentum", AE_FROM_COLUMN_SUM, AE_MOMENTUM_UPDATE, .flags = AE_CASE_TWO_TERMS},
    {"product", AE_FROM_PRODUCT, AE_STORE, .flags = 0},
    {"forward, sigmoid", AE_FROM_PRODUCT, AE_ACTIVATE, FORWARD, .activation = AE_LOGISTIC},
    {"forward, sparse", AE_FROM_PRODUCT, AE_ACTIVATE, .flags = FORWARD | AE_CASE_SPARSE},
    {"downward, sparse", AE_FROM_PRODUCT, AE_ACTIVATE, BACKWARD | AE_CASE_SPARSE, .activation = AE_LOGISTIC},
    {"forward, rounded", AE_FROM_PRODUCT, AE_ACTIVATE, FORWARD, AE_LOGISTIC, .state = AE_ROUNDED},
    {"forward, sampled", AE_FROM_PRODUCT, AE_ACTIVATE, FORWARD, AE_LOGISTIC, .state = AE_BERNOULLI},
    {"forward, Gaussian", AE_FROM_PRODUCT, AE_ACTIVATE, FORWARD, AE_LINEAR, .state = AE_GAUSSIAN},
    {"forward, cross-entropy", AE_FROM_PRODUCT, AE_LOSS_GRADIENT, FORWARD | AE_CASE_GAPS, AE_LOGISTIC,
     .loss = AE_CROSS_ENTROPY},
    {"forward, squared error", AE_FROM_PRODUCT, AE_LOSS_GRADIENT, FORWARD | AE_CASE_GAPS, AE_LOGISTIC,
     .loss = AE_SQUARED_ERROR},
    {"downward, squared error", AE_FROM_PRODUCT, AE_LOSS_GRADIENT, BACKWARD, AE_LINEAR,
     .loss = AE_SQUARED_ERROR},
    {"backward, sigmoid", AE_FROM_PRODUCT, AE_ACTIVATION_GRADIENT, BACKWARD, .activation = AE_LOGISTIC},
    {"backward, linear", AE_FROM_PRODUCT, AE_ACTIVATION_GRADIENT, .flags = BACKWARD},
    {"gradient, accumulated", AE_FROM_PRODUCT, AE_ACCUMULATE, .flags = GRADIENT},
    {"gradient, Nesterov", AE_FROM_PRODUCT, AE_NESTEROV_UPDATE, .flags = GRADIENT},
    {"gradient, Adam", AE_FROM_PRODUCT, AE_ADAM_UPDATE, .flags = GRADIENT},
    {"contrast, momentum", AE_FROM_PRODUCT, AE_MOMENTUM_UPDATE, .flags = GRADIENT | AE_CASE_TWO_TERMS},
    {"contrast, sparse", AE_FROM_PRODUCT, AE_MOMENTUM_UPDATE,
     .flags = GRADIENT | AE_CASE_TWO_TERMS | AE_CASE_SPARSE},
    {"backward, within a step", AE_FROM_PRODUCT, AE_STORE, .flags = BACKWARD | AE_CASE_IN_STEP},
    {"contrast, within a step", AE_FROM_PRODUCT, AE_STORE,
     .flags = GRADIENT | AE_CASE_TWO_TERMS | AE_CASE_IN_STEP},
    {"forward, noisy rectified", AE_FROM_PRODUCT, AE_ACTIVATE, FORWARD, AE_RECTIFIED,
     .state = AE_NOISY_RECTIFIED},
    {"forward, tanh", AE_FROM_PRODUCT, AE_LOSS_GRADIENT, FORWARD, AE_TANH, .loss = AE_SQUARED_ERROR},
    {"backward, rectified", AE_FROM_PRODUCT, AE_ACTIVATION_GRADIENT, BACKWARD, .activation = AE_RECTIFIED},
    {"backward, tanh", AE_FROM_PRODUCT, AE_ACTIVATION_GRADIENT, BACKWARD, .activation = AE_TANH},
    {"noise", AE_FROM_MATRIX, AE_NOISE, .flags = AE_CASE_BATCHED},
    {"mask", AE_FROM_MATRIX, AE_MASK, .flags = AE_CASE_BATCHED},
    {"blend", AE_FROM_MATRIX, AE_BLEND, .flags = 0},
    {"clip", AE_FROM_FIRST_COLUMN, AE_CLIP, .flags = 0},
    {"sparsity", AE_FROM_MATRIX, AE_SPARSITY, .flags = 0},
    {"added activation gradient", AE_FROM_MATRIX, AE_ADD_ACTIVATION_GRADIENT, AE_CASE_BATCHED,
     .activation = AE_LOGISTIC},
    {"softmax", AE_FROM_FIRST_COLUMN, AE_SOFTMAX, .flags = AE_CASE_BATCHED | AE_CASE_GAPS},
    {"tempered bits", AE_FROM_MATRIX, AE_TEMPER, 0, AE_LOGISTIC, .state = AE_BERNOULLI},
    {"tempered Gaussian", AE_FROM_MATRIX, AE_TEMPER, 0, AE_LINEAR, .state = AE_GAUSSIAN},
    {"accept", AE_FROM_MATRIX, AE_ACCEPT, .flags = 0},
    {"swap", AE_FROM_FIRST_COLUMN, AE_SWAP, .flags = AE_CASE_SPARSE},
    {"classes", AE_FROM_CLASSES, AE_STORE, .flags = 0},
    {"shift and flip", AE_FROM_PICTURES, AE_STORE, .flags = AE_CASE_BATCHED},
    {"row dots", AE_FROM_ROW_SUM, AE_ACCUMULATE, 0, .reduction = AE_DOT},
    {"row distances", AE_FROM_ROW_SUM, AE_STORE, AE_CASE_GAPS, .loss = AE_SQUARED_ERROR,
     .reduction = AE_LOSS},
    {"row logistic losses", AE_FROM_ROW_SUM, AE_STORE, AE_CASE_GAPS, .loss = AE_CROSS_ENTROPY,
     .reduction = AE_LOSS},
    {"row masses, logistic", AE_FROM_ROW_SUM, AE_STORE, 0, AE_LOGISTIC, .reduction = AE_MASS_GAIN},
    {"row masses, Gaussian", AE_FROM_ROW_SUM, AE_STORE, 0, .reduction = AE_MASS_GAIN},
    {"row log-sum-exps", AE_FROM_ROW_SUM, AE_STORE, 0, .reduction = AE_LOG_SUM_EXP},
    {"row softmax losses", AE_FROM_ROW_SUM, AE_STORE, 0, .reduction = AE_SOFTMAX_LOSS},
    {"row mistakes", AE_FROM_ROW_SUM, AE_STORE, AE_CASE_BATCHED, .reduction = AE_MISCLASSIFIED},
};

const size_t AE_CASE_COUNT = AE_COUNT(AE_CASES);

const ae_check_size AE_CHECK_SIZES[] = {
    {{1, 1, 1}, 0},        {{7, 19, 5}, 0},      {{37, 67, 131}, 0},   {{203, 997, 35}, 0},
    {{501, 973, 67}, 0},   {{601, 973, 261}, 0}, {{61, 59, 9001}, 16}, {{123, 251, 1101}, 16},
    {{203, 211, 901}, 16}, {{203, 211, 397}, 8}, {{203, 211, 397}, 4}, {{203, 371, 397}, 4},
    {{203, 499, 397}, 2},  {{5, 531, 523}, 0},   {{83, 509, 2101}, 0}, {{101, 1001, 785}, 0}};

const size_t AE_CHECK_SIZE_COUNT = AE_COUNT(AE_CHECK_SIZES);
