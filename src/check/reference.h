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
#define AE_ANYTHING ((ae_interval){-INFINITY, INFINITY})

/* All of the op's matrices lie in one buffer, of which `memory` is a copy. Sets the element of `expected`
 * for each word that the op writes. A product's operands are first rounded to `precision`. */
bool ae_reference_run(const ae_op *op, const ae_step *step, ae_precision precision, const float *memory,
                      ae_interval *expected, ae_error *error);

/* The loss of one element. For the cross-entropy, `output` is the logit. */
double ae_reference_loss(ae_loss loss, double output, double target);

/* One element. `drawn` is its random number, if the epilogue takes one. */
void ae_reference_epilogue(const ae_epilogue *epilogue, const ae_step *step, double sum, const double *in,
                           double drawn, double *out);

static inline bool ae_reference_is_sparse(ae_source_kind source) {
    return AE_SOURCES[source].has_length || source == AE_FROM_SPARSE_ROWS || source == AE_FROM_ENTRIES;
}

/* For such a source: adds to each sum and to the magnitudes of its terms; or if it scatters, sets `expected`.
 */
void ae_reference_sparse_sums(const ae_op *op, const ae_step *step, const float *memory, double *sums,
                              double *magnitudes);
void ae_reference_scatter(const ae_op *op, const float *memory, ae_interval *expected);
bool ae_reference_count_loss(const ae_op *op, const ae_step *step, const float *memory, ae_interval *expected,
                             ae_error *error);

#endif
