#include "spec/units.h"

#include <math.h>
#include <string.h>

const ae_activation_traits AE_ACTIVATIONS[AE_ACTIVATION_COUNT] = {
    [AE_LINEAR] = {.gain = 1, .sampling = AE_GAUSSIAN},
    [AE_LOGISTIC] = {"Sigmoid", .gain = 4, .sampling = AE_BERNOULLI},
    [AE_RECTIFIED] = {"Relu", .gain = M_SQRT2, .sampling = AE_NOISY_RECTIFIED, .often_zero = true},
    [AE_TANH] = {"Tanh", .gain = 1},
};

const ae_unit_traits AE_UNITS[AE_UNITS_COUNT] = {
    [AE_UNITS_LINEAR] = {"linear", AE_LINEAR, .for_code = true, .input_name = "gaussian"},
    [AE_UNITS_LOGISTIC] = {"logistic", AE_LOGISTIC, .for_hidden = true, .for_code = true,
                           .input_name = "logistic"},
    [AE_UNITS_BINARY] = {"binary", AE_LOGISTIC, AE_ROUNDED, .for_code = true},
    [AE_UNITS_RELU] = {"relu", AE_RECTIFIED, .for_hidden = true, .for_code = true},
    [AE_UNITS_TANH] = {"tanh", AE_TANH, .for_hidden = true, .for_code = true},
    [AE_UNITS_SOFTMAX] = {"softmax", .activation = AE_LINEAR},
    [AE_UNITS_TOP_K] = {"topk", AE_RECTIFIED, .for_code = true},
    [AE_UNITS_GROUPS] = {"softmax_groups", AE_LINEAR, .input_name = "softmax"},
    [AE_UNITS_MULTINOMIAL] = {"multinomial", AE_LINEAR, .input_name = "multinomial"},
    [AE_UNITS_NEGATIVE_BINOMIAL] = {"negative_binomial", AE_LINEAR, .input_name = "negative_binomial"},
};

ae_units ae_units_named(const char *name) {
    ae_units units = 0;
    while (units < AE_UNITS_COUNT && !(name && strcmp(name, AE_UNITS[units].name) == 0))
        units++;
    return units;
}
