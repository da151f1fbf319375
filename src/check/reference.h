/* Every operation in double precision on the host, written for plainness and sharing no code with cl/. */
#ifndef AE_CHECK_REFERENCE_H
#define AE_CHECK_REFERENCE_H

#include <math.h>

#include "engine/compute.h"
#include "ops/op.h"

/* The values that a correct fp32 kernel may give. */
typedef struct {
    double low, high;
} ae_interval;

#define AE_A_GAP ((ae_interval){INFINITY, -INFINITY}) /* the value must be NaN */

/* All of the op's matrices lie in one buffer, of which `memory` is a copy. Sets the element of `expected`
 * for each word that the op writes. A product's operands are first rounded to `precision`. */
bool ae_reference_run(const ae_op *op, const ae_step *step, ae_precision precision, const float *memory,
                      ae_interval *expected, ae_error *error);

/* The loss of one element. For the cross-entropy, `output` is the logit. */
double ae_reference_loss(ae_loss loss, double output, double target);

/* One element. `drawn` is its random number, if the epilogue takes one. */
void ae_reference_epilogue(const ae_epilogue *epilogue, const ae_step *step, double sum, const double *in,
                           double drawn, double *out);

#endif
