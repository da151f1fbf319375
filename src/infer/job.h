/* A model on a device, with a data set ready to go through it. */
#ifndef AE_INFER_JOB_H
#define AE_INFER_JOB_H

#include "model/network.h"
#include "model/pass.h"
#include "run/device_session.h"
#include "run/labels.h"
#include "run/scaled_data.h"

typedef struct {
    const ae_config *config;
    const ae_model *model;
    const ae_listener *listener;
    ae_device_session session;
    ae_view view;
    ae_scaled_data scaled_data;
    ae_rows rows;
    ae_network network;
    double started; /* when the rows were ready */
} ae_job;

/* `reader` has the schema and scaling that the data is read with: most often it is the model. Close the job
 * even if this fails. */
bool ae_job_open(ae_job *job, const ae_config *config, const ae_model *model, const ae_model *reader,
                 const ae_data *data, const ae_listener *listener, ae_error *error);
void ae_job_close(ae_job *job);

static inline bool ae_job_list_columns(const ae_job *job, ae_role role, ae_texts *texts, ae_error *error) {
    return ae_list_columns(&job->view, job->config, role, texts, error);
}

/* Starts zeroed. The texts have one column, or none if the rows have no labels. */
typedef struct {
    ae_texts texts;
    ae_data *file;
} ae_job_labels;

/* From apply.labels, which must not be the output, or else from the data. Close them even if this fails. */
bool ae_job_open_labels(const ae_job *job, const char *output, ae_job_labels *labels, ae_error *error);
void ae_job_close_labels(ae_job_labels *labels);

/* AE_REFILLED are reconstructions, for which a row's gaps were filled by earlier ones. */
typedef enum { AE_CODES, AE_RECONSTRUCTIONS, AE_REFILLED, AE_FILLINGS, AE_DECODINGS } ae_product;

/* A classifier's reconstructions are its probabilities. Gives the sink the network's outputs, still scaled.
 * The [apply] keys say how they are refined. */
bool ae_job_run(ae_job *job, ae_product product, ae_host_sink taker, ae_error *error);

/* The texts go before the row's number, and after "has a gap, and". */
bool ae_job_refuse_gaps(const ae_job *job, const char *subject, const char *consequence, ae_error *error);

/* Refuses apply.refine. `subject` goes before "of unrefined codes". */
bool ae_check_unrefined(const ae_config *config, const char *subject, ae_error *error);

/* Refuses a classifier. */
bool ae_check_decoder(const ae_model *model, ae_error *error);

/* Refuses an output that is also an input, or a file of the model's run. `path` and `data` may be NULL. */
bool ae_check_output(const char *path, const ae_model *model, const ae_data *data, ae_error *error);

#endif
