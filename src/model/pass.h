/* Inference in fp32: every row of a set goes through a span of layers. */
#ifndef AE_MODEL_PASS_H
#define AE_MODEL_PASS_H

#include "model/batch.h"
#include "model/loss.h"

/* Is given the outputs of the rows from `first` on, batch by batch. A softmax layer gives probabilities. */
typedef bool ae_output_sink(void *user, size_t first, ae_matrix outputs, ae_queue *queue, ae_error *error);

/* Is given the errors of `count` rows from `first` on, and their parts, [count, the schema's columns]. */
typedef bool ae_score_sink(void *user, size_t first, size_t count, const float *errors, const float *parts,
                           ae_error *error);

typedef struct {
    uint32_t unit;
    float value;
} ae_active_unit;

/* Is given one row of a top-k code, the largest value first. It may change their order. */
typedef bool ae_code_sink(void *user, size_t row, ae_active_unit *units, size_t count, ae_error *error);

/* What a pass is to give. Leave zeroed what is not wanted. */
typedef struct {
    /* For a span that reconstructs: it runs several times, each with the last output in the rows' gaps, so
     * that these fit the known values. Rows without gaps give what they always do. */
    bool refills;
    ae_output_sink *outputs;
    ae_code_sink *codes;   /* of the first layer, which must be top-k */
    ae_score_sink *scores; /* which needs the schema */
    const ae_schema *schema;
    void *user;        /* for all three */
    ae_tally *tally;   /* is added the rows' errors */
    float *row_errors; /* gets each row's; not together with `scores` */
} ae_pass_request;

/* Runs once, on this rank alone. */
bool ae_span_run(ae_layer_span span, const ae_rows *rows, ae_pass_request request, ae_error *error);

static inline bool ae_span_each(ae_layer_span span, const ae_rows *rows, ae_output_sink *sink, void *user,
                                ae_error *error) {
    return ae_span_run(span, rows, (ae_pass_request){.outputs = sink, .user = user}, error);
}

/* The mean error, which is NaN with no rows. `row_errors` may be NULL. */
bool ae_span_error(ae_layer_span span, const ae_rows *rows, double *mean_error, float *row_errors,
                   ae_error *error);

/* Zeroed for a set with no rows. */
typedef struct {
    ae_batch_loader loader;
    ae_arena workspace;
    ae_matrix output; /* [batch, width] */
    ae_sparse_matrix code;
    ae_row_errors errors;
    ae_column_errors columns;
    ae_plan *plan;
} ae_pass;

/* The mean error again, from a pass that the ranks share and that can run many times. Close it even if
 * opening fails. */
bool ae_error_pass_open(ae_pass *pass, ae_layer_span span, const ae_rows *rows, ae_error *error);
bool ae_error_pass_run(ae_pass *pass, double *mean_error, ae_error *error);
void ae_pass_close(ae_pass *pass);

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

/* Replaces `output`, which is zeroed or may be `rows`, with rows of the span's outputs. The caller destroys
 * them even on failure. No rows give no rows, and no layers leave `output` as it is. */
bool ae_span_apply(ae_layer_span span, const ae_rows *rows, ae_rows *output, ae_error *error);

/* A batch size that keeps the device busy, and `floats_a_row` floats for each row within bounds. */
size_t ae_inference_batch(const ae_rows *rows, size_t floats_a_row);

/* Adds the rows, with their gaps filled, to the one row of `sums`. `batch` is scratch for a step's. */
bool ae_loader_sum(ae_batch_loader *loader, ae_matrix batch, ae_matrix sums, ae_error *error);

/* Runs a plan over all of a batch loader's rows. */
bool ae_loader_all(ae_batch_loader *loader, ae_plan *plan, ae_error *error);

#endif
