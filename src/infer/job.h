/* A job is a predictor with one data set that is checked, scaled and ready to go through it. */
#ifndef AE_INFER_JOB_H
#define AE_INFER_JOB_H

#include "base/notify.h"
#include "infer/predictor.h"
#include "model/pass.h"
#include "run/labels.h"
#include "run/upload.h"

typedef struct {
    const ae_config *config;
    const ae_model *model;
    const ae_listener *listener;
    ae_compute *compute;       /* the predictor's */
    const ae_network *network; /* the predictor's, or NULL if the job goes without it */
    ae_view view;
    ae_scaled_data scaled;
    ae_rows rows;
    double started;       /* when the rows were ready */
    ae_progress progress; /* through the rows, once the job runs */
} ae_job;

/* Zeroed means "rows like those of training, for the network". */
typedef struct {
    const ae_model *input_format; /* whose schema and scaling replace the model's */
    bool without_network;         /* the rows are for the RBMs, so the network is not uploaded */
    bool all_text; /* keep the text of all a table's columns, and not only of its identifiers and labels */
    bool quiet_on_gaps; /* the caller tells of gaps and unseen categories itself */
} ae_job_options;

/* Close the job even if this fails, and before the predictor. */
bool ae_job_open(ae_job *job, ae_predictor *predictor, const ae_request *request, ae_job_options options,
                 ae_error *error);
void ae_job_close(ae_job *job);

static inline bool ae_job_list_columns(const ae_job *job, ae_role role, ae_texts *texts, ae_error *error) {
    return ae_list_columns(&job->view, job->config, role, texts, error);
}

/* Starts zeroed. The texts have one column, or none if the rows have no labels. */
typedef struct {
    ae_texts texts;
    ae_data *file; /* NULL unless apply.labels names one */
    ae_view view;  /* of that file */
} ae_job_labels;

/* Opens the labels in apply.labels, which must not be the output, or else those in the data. Close them even
 * if this fails. */
bool ae_job_open_labels(const ae_job *job, const char *output, ae_job_labels *labels, ae_error *error);
void ae_job_close_labels(ae_job_labels *labels);

/* What a job computes for each row. */
typedef enum { AE_CODES, AE_RECONSTRUCTIONS, AE_FILLINGS, AE_DECODINGS } ae_output_kind;

/* Gives the sink the network's outputs, still scaled, and refined as the [apply] keys say. A classifier's
 * reconstructions are its probabilities. The errors of reconstructions are added to `tally`, unless it is
 * NULL. */
bool ae_job_run(ae_job *job, ae_output_kind kind, ae_host_sink host_sink, ae_tally *tally, ae_error *error);

/* Gives the sink a top-k model's codes, which are never written in full. The sink tells the progress. */
bool ae_job_run_top_k(ae_job *job, ae_code_sink *sink, void *user, ae_error *error);

/* Fails on the first row with a gap, as ae_refuse_gap does. */
bool ae_job_refuse_gaps(const ae_job *job, const char *subject, const char *consequence, ae_error *error);

#endif
