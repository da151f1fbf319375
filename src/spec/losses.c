#include "spec/losses.h"

#include <string.h>

const ae_loss_traits AE_LOSSES[AE_LOSS_COUNT] = {
    [AE_CROSS_ENTROPY] = {"cross_entropy", .of_probabilities = true},
    [AE_SQUARED_ERROR] = {"squared_error", .of_probabilities = false},
    [AE_MULTINOMIAL] = {"multinomial", .of_counts = true},
    [AE_NEGATIVE_BINOMIAL] = {"negative_binomial", .of_counts = true},
};

ae_loss ae_loss_named(const char *name) {
    ae_loss loss = 0;
    while (loss < AE_LOSS_COUNT && strcmp(name, AE_LOSSES[loss].name) != 0)
        loss++;
    return loss;
}
