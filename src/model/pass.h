/* Inference in fp32: every row of a set goes through a chain of layers. */
#ifndef AE_MODEL_PASS_H
#define AE_MODEL_PASS_H

#include "model/batch.h"

/* Zeroed for a set with no rows. */
typedef struct {
    ae_batch_loader loader;
    ae_arena workspace;
    ae_matrix output; /* [batch, width] */
    ae_plan *plan;
} ae_pass;

/* Measures how well a chain reconstructs rows, or what share of them it puts in the wrong class. The ranks
 * share the work, and it can run many times. Close it even if opening fails. With no rows, the error is NaN.
 */
bool ae_error_pass_open(ae_pass *pass, ae_layer_span span, const ae_rows *rows, ae_error *error);
bool ae_error_pass_run(ae_pass *pass, double *mean_error, ae_error *error);
void ae_pass_close(ae_pass *pass);

/* The same, once and on this rank alone. `row_errors` may be NULL. */
bool ae_span_error(ae_layer_span span, const ae_rows *rows, double *mean_error, float *row_errors,
                   ae_error *error);

/* Is given the outputs of the rows from `first` on, batch by batch. Softmax units give probabilities. */
typedef bool ae_output_sink(void *user, size_t first, ae_matrix outputs, ae_queue *queue, ae_error *error);
bool ae_span_each(ae_layer_span span, const ae_rows *rows, ae_output_sink *sink, void *user, ae_error *error);

/* These two are for a chain that reconstructs. It runs several times, each with the last output in the rows'
 * gaps, so that these fit the known values. Rows without gaps give what they always do. */
bool ae_span_each_refilled(ae_layer_span span, const ae_rows *rows, ae_output_sink *sink, void *user,
                           ae_error *error);
bool ae_span_errors_refilled(ae_layer_span span, const ae_rows *rows, float *row_errors, ae_error *error);

/* An ae_output_sink that passes the outputs on as dense floats. Its user data is one of these. */
typedef struct {
    bool (*take)(void *user, size_t first, size_t count, size_t width, const float *outputs, ae_error *error);
    void *user;
} ae_host_sink;

ae_output_sink ae_sink_to_host;

/* The first of the largest, which is the class that the error pass takes too. */
static inline size_t ae_likeliest(const float *outputs, size_t count) {
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        best = outputs[i] > outputs[best] ? i : best;
    return best;
}

/* Replaces `output`, which is zeroed or may be `rows`, with rows of the chain's outputs. The caller destroys
 * them even on failure. No rows give no rows. */
bool ae_span_apply(ae_layer_span span, const ae_rows *rows, ae_rows *output, ae_error *error);

/* A batch size that keeps the device busy, and `floats_a_row` floats for each row within bounds. */
size_t ae_inference_batch(const ae_rows *rows, size_t floats_a_row);

/* Adds the rows, with their gaps filled, to the one row of `sums`. `batch` is scratch for a step's. */
bool ae_loader_sum(ae_batch_loader *loader, ae_matrix batch, ae_matrix sums, ae_error *error);

/* Runs a plan over all of a batch loader's rows. */
bool ae_loader_all(ae_batch_loader *loader, ae_plan *plan, ae_error *error);

#endif
