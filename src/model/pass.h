/* Inference in fp32: every row of a data set goes through a chain of layers. */
#ifndef AE_MODEL_PASS_H
#define AE_MODEL_PASS_H

#include "model/layer.h"
#include "ops/plan.h"
#include "ops/rows.h"

typedef struct {
    const ae_layer *layers;
    size_t count;
} ae_chain;

/* Measures how well a chain that ends as wide as it starts reconstructs rows. It can run many times. */
typedef struct {
    ae_compute *compute;
    size_t rows, batch;
    ae_arena workspace;
    ae_matrix errors; /* [1, rows] */
    ae_plan *plan;
} ae_error_pass;

/* Close it even if this fails. With no rows, the error is NaN. */
bool ae_error_pass_open(ae_error_pass *pass, ae_compute *compute, ae_chain chain, const ae_rows *rows,
                        ae_error *error);
bool ae_error_pass_run(ae_error_pass *pass, double *mean_error, ae_error *error);
void ae_error_pass_close(ae_error_pass *pass);

/* The same, once. `row_errors` may be NULL. */
bool ae_chain_error(ae_compute *compute, ae_chain chain, const ae_rows *rows, double *mean_error,
                    float *row_errors, ae_error *error);

/* Creates `output` and fills it with the chain's output for each row. No rows give no rows. */
bool ae_chain_apply(ae_compute *compute, ae_chain chain, const ae_rows *rows, ae_rows *output,
                    ae_error *error);

/* A batch size that keeps the device busy, and `floats_a_row` floats for each row within bounds. */
size_t ae_inference_batch(const ae_compute *compute, size_t rows, size_t floats_a_row);

/* Runs a plan over `rows` rows in their stored order. */
bool ae_run_batches(ae_plan *plan, size_t rows, size_t batch, ae_error *error);

#endif
