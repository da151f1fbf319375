/* A kept pass takes a batch of one size through a span of layers, call after call. It is the pass of
 * model/pass.h without the batch loader: the upload, the plan and the download share one wait. */
#ifndef AE_INFER_KEPT_PASS_H
#define AE_INFER_KEPT_PASS_H

#include "engine/host_plan.h"
#include "engine/plan.h"
#include "model/layer.h"

typedef enum {
    AE_GIVES_OUTPUTS,
    AE_GIVES_ERRORS,         /* the device's sum for each row; see ae_row_error_complete */
    AE_GIVES_REFILLED_ERRORS /* the same, once repeated reconstruction has filled the gaps */
} ae_pass_goal;

typedef struct {
    ae_layer_span span;
    ae_pass_goal goal;
    size_t batch, columns; /* of the input */
    const float *means;    /* scaled, for the gaps */
    bool prefers_host;     /* to the device, if a host plan can do the work */
} ae_kept_pass_shape;

typedef struct {
    ae_compute *compute;
    ae_arena inputs, workspace;
    ae_matrix input, means, output;
    size_t pitch; /* the floats from one row's outputs to the next's */
    float *outputs;
    ae_plan *plan; /* or else the next */
    ae_host_plan *host_plan;
} ae_kept_pass;

/* Returns NULL on failure. */
ae_kept_pass *ae_kept_pass_create(ae_compute *compute, ae_kept_pass_shape shape, ae_error *error);
void ae_kept_pass_destroy(ae_kept_pass *pass);

/* Takes up to a batch of scaled rows, padded with zeros to AE_ROW_ALIGN floats, and fills in `outputs`. */
bool ae_kept_pass_run(ae_kept_pass *pass, const float *rows, size_t count, ae_error *error);

#endif
