/* The losses that training can minimise. Kernels compile the enum too, and cl/common/loss.cl has each one's
 * value and gradient. */
#ifndef AE_SPEC_LOSSES_H
#define AE_SPEC_LOSSES_H

typedef enum {
    AE_CROSS_ENTROPY,
    AE_SQUARED_ERROR,
    AE_MULTINOMIAL,
    AE_NEGATIVE_BINOMIAL,
    AE_LOSS_COUNT
} ae_loss;

#ifndef __OPENCL_VERSION__

#include <stdbool.h>

typedef struct {
    const char *name; /* as finetune.loss spells it */
    /* It needs logistic or softmax outputs, and its value is computed from their net inputs. */
    bool of_probabilities;
    bool of_counts; /* it goes with the input units of the same name */
} ae_loss_traits;

extern const ae_loss_traits AE_LOSSES[AE_LOSS_COUNT];

/* AE_LOSS_COUNT if no loss has that name. */
ae_loss ae_loss_named(const char *name);

#endif

#endif
