/* Takes inputs on the host through trained masked networks, and gives each cell's distribution. */
#ifndef AE_ANALYSIS_MASKED_PASS_H
#define AE_ANALYSIS_MASKED_PASS_H

#include "engine/plan.h"
#include "model/masked.h"

enum { AE_ALL_MEMBERS = AE_MAX_MEMBERS };

/* Starts zeroed, and must stay where it is. */
typedef struct {
    const ae_masked_shape *shape;
    size_t batch;
    float *rows; /* [batch, width], for the caller to fill, with NaN for the cells that are hidden */

    /* Private. */
    ae_compute *compute;
    ae_masked_networks networks;
    ae_arena workspace;
    ae_matrix device_rows, inputs, outputs[AE_MAX_MEMBERS][AE_MASKED_LAYERS];
    float *heads[AE_MAX_MEMBERS][AE_MASKED_LAYERS];
    ae_plan *plans[AE_ALL_MEMBERS + 1]; /* each is made when it is first needed */
} ae_masked_pass;

/* How many inputs to take at once, where each is to go through `passes` times. */
size_t ae_masked_batch(const ae_masked_shape *shape, size_t rows, size_t passes);

/* Close it even if this fails. */
bool ae_masked_pass_open(ae_masked_pass *pass, ae_compute *compute, const ae_masked_shape *shape,
                         const ae_bundle *tensors, size_t batch, ae_error *error);
void ae_masked_pass_close(ae_masked_pass *pass);

/* Runs the first `count` rows through one member, or through AE_ALL_MEMBERS. */
bool ae_masked_pass_run(ae_masked_pass *pass, size_t member, size_t count, ae_error *error);

/* What a member has made of a cell in a row of the last run. */
typedef struct {
    double mean, deviation;
} ae_gaussian;

ae_gaussian ae_masked_number(const ae_masked_pass *pass, size_t member, size_t row,
                             const ae_masked_cell *cell);

/* The log of a category's probability is its logit less the total. */
typedef struct {
    const float *logits;
    double total;
} ae_softmax;

ae_softmax ae_masked_category(const ae_masked_pass *pass, size_t member, size_t row,
                              const ae_masked_cell *cell);

#endif
