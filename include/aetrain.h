/* aetrain: trains stacked autoencoders on any OpenCL device.
 *
 * The library never prints, and exits only in ae_ranks_leave. A function that can fail returns an ae_status
 * and explains itself in the ae_error that it is given. No pointer may be NULL unless that is said. Every
 * destroy function accepts NULL. Threads may make calls at once, as long as none changes a handle that
 * another uses. Once a process has used a device, a child that it forks cannot, and gets an error.
 * docs/c-api.md has an example. */
#ifndef AETRAIN_H
#define AETRAIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

#define AE_VERSION "0.1.0"

/* The version of the library that is linked. */
const char *ae_version(void);

/* Optional; call it first in main, with main's arguments. It lets the library start copies of this
 * executable, which compile kernels side by side and so shorten the first run on an NVIDIA GPU. In such a
 * copy it does that work and returns 1, and main must then return. Otherwise it returns 0 at once. */
int ae_serve_as_compiler(int argc, char *const *argv);

/* Releases the OpenCL contexts and programs that the library keeps for the whole process. Optional; call it
 * only while no other call is running. */
void ae_shutdown(void);

/* ---- Errors ---- */

typedef enum {
    AE_OK = 0,
    AE_BAD_INPUT, /* a config, a data file, a model or an argument is at fault */
    AE_SYSTEM,    /* memory or the file system failed */
    AE_DEVICE,    /* there is no OpenCL device, or it failed */
    AE_DIVERGED,  /* training blew up; no model was saved */
    AE_CANCELLED  /* the listener asked to stop */
} ae_status;

typedef struct {
    ae_status status;
    char message[8192];
} ae_error;

/* ---- Settings: see docs/config.md for the keys ---- */

typedef struct ae_config ae_config;

/* Makes a config that holds every key's default. */
ae_status ae_config_create(ae_config **config, ae_error *error);
void ae_config_destroy(ae_config *config);

/* Reads an INI file on top of the current values. Paths in it are relative to the file. */
ae_status ae_config_load(ae_config *config, const char *path, ae_error *error);

/* Sets a key such as "finetune.epochs" or "pretrain.3.epochs". Paths are relative to the current folder. */
ae_status ae_config_set(ae_config *config, const char *key, const char *value, ae_error *error);

/* ---- Progress ---- */

typedef enum {
    AE_EVENT_MESSAGE,  /* `text` is something the user should know */
    AE_EVENT_PROGRESS, /* part of an epoch, or of other work, is done */
    AE_EVENT_EPOCH,    /* an epoch is done, and the errors are set */
    AE_EVENT_PROFILE   /* `text` is the table that device.profile asks for */
} ae_event_kind;

/* Valid during the callback only. Later versions may add kinds, and fields at the end. */
typedef struct {
    ae_event_kind kind;
    const char *text;
    const char *stage;      /* "masked", "pretrain", "finetune", or a word for work that has no epochs */
    int layer;              /* that is being pretrained, from 0; or -1 */
    int epoch, epochs;      /* epochs count from 1; both are 0 where there are none */
    size_t rows_done, rows; /* in this epoch, or of that work */
    /* Squared error, summed over features and averaged over rows; or the share that a classifier gets
     * wrong. NaN where there are no such rows. */
    double train_error, validation_error, test_error;
    double learning_rate;     /* at the epoch's last step */
    double seconds;           /* spent in this epoch so far */
    double pseudo_likelihood; /* at an epoch's end: the log of an RBM's on the validation rows, or NaN */
} ae_event;

/* `notify` returns 0 to carry on, and anything else to cancel. Functions accept NULL for a listener. */
typedef struct {
    int (*notify)(const ae_event *event, void *user);
    void *user;
} ae_listener;

/* ---- Results ---- */

typedef enum { AE_UINT8, AE_FLOAT32, AE_FLOAT64 } ae_element;

/* A matrix in memory, row after row. */
typedef struct {
    const void *values;
    ae_element element;
    size_t rows, columns;
} ae_array;

typedef struct ae_result ae_result;

/* The result for people, and as one JSON object. Both strings live as long as the result. */
const char *ae_result_text(const ae_result *result);
const char *ae_result_json(const ae_result *result);

/* A number at the top level of the JSON, such as "test_error". NaN if there is none. */
double ae_result_number(const ae_result *result, const char *name);

/* The output of a call that was given no path, or else NULL. It lives as long as the result. */
const ae_array *ae_result_array(const ae_result *result);
void ae_result_destroy(ae_result *result);

/* ---- Training ---- */

enum {
    AE_INIT_FORCE = 1 /* replace a file that is in the way */
};

/* Inspects the data, and writes a short config that suits it. Keys that `config` sets are kept. The result
 * says what was found. */
ae_status ae_init(const ae_config *config, const char *data_path, const char *config_path, unsigned flags,
                  const ae_listener *listener, ae_result **result, ae_error *error);

enum {
    AE_TRAIN_FORCE = 1, /* replace the run that the folder already holds */
    AE_TRAIN_RESUME = 2 /* go on from the folder's checkpoint, if it has one */
};

/* Pretrains, unrolls and fine-tunes, then writes the run folder. The result's JSON is summary.json, or empty
 * on ranks above 0. A listener that cancels at a progress or epoch event leaves a checkpoint. */
ae_status ae_train(const ae_config *config, const char *folder, unsigned flags, const ae_listener *listener,
                   ae_result **result, ae_error *error);

/* Rebuilds a run folder's report.html from its model, metrics and data. Uses the [device] keys. */
ae_status ae_report(const ae_config *config, const char *folder, const ae_listener *listener,
                    ae_result **result, ae_error *error);

/* ---- Models and data ---- */

typedef struct ae_model ae_model;
typedef struct ae_data ae_data;

/* `path` is a model file or a run folder. */
ae_status ae_model_load(const char *path, ae_model **model, ae_error *error);
ae_status ae_model_save(const ae_model *model, const char *path, ae_error *error);
void ae_model_destroy(ae_model *model);

/* The result's JSON is the model's schema, with its "widths", and the counts "features", "depth", "code",
 * "rbms" and "members", which are masked networks. */
ae_status ae_model_describe(const ae_model *model, ae_result **result, ae_error *error);

/* One of the tensors that docs/run-folder.md lists; a vector has one row. It lives as long as the model. */
ae_status ae_model_tensor(const ae_model *model, const char *name, ae_array *array, ae_error *error);

/* Writes the network for other tools, as apply.format and apply.part say: an ONNX file, or a folder of
 * arrays. */
ae_status ae_export(const ae_config *config, const ae_model *model, const char *path, ae_result **result,
                    ae_error *error);

/* A table, an array, a sparse matrix or a folder of pictures. Uses run.memory, and the [data] keys for
 * header, separator, decimal mark, encoding, markers, transposing, the tensor and patches. `config` may be
 * NULL. */
ae_status ae_data_open(const ae_config *config, const char *path, ae_data **data, ae_error *error);

/* Opens data for a model to take. What the config leaves open is read as the model's training table was. */
ae_status ae_data_open_for(const ae_config *config, const ae_model *model, const char *path, ae_data **data,
                           ae_error *error);

/* Rows in memory, with NaN for gaps. The values are not copied, and must outlive the data. `names` is NULL,
 * or has one for each column. */
ae_status ae_data_from_array(const ae_array *array, const char *const *names, ae_data **data,
                             ae_error *error);

/* Makes a column of such an array text: each of its values is then the index of a word, or NaN. The words are
 * copied. */
ae_status ae_data_set_words(ae_data *data, size_t column, const char *const *words, size_t count,
                            ae_error *error);

/* A sparse matrix in CSR form. Row i has the entries from starts[i] up to starts[i + 1], and starts[0] is 0.
 */
typedef struct {
    const uint64_t *starts;  /* one more than the rows */
    const uint32_t *indices; /* the column of each entry */
    const float *values;     /* which must be finite */
    size_t rows, columns;
} ae_csr;

/* Sparse rows in memory. The arrays must outlive the data, and stay as they are. They are copied only if a
 * row has stored zeros, or indices that repeat or do not ascend; repeated entries are added. `names` is as
 * above. */
ae_status ae_data_from_csr(const ae_csr *matrix, const char *const *names, ae_data **data, ae_error *error);
void ae_data_destroy(ae_data *data);

enum {
    AE_FIT_PROPOSE = 1 /* choose the keys that were never set, as ae_init would */
};

/* Trains as ae_train does, but on `rows` in place of data.train, and writes no file. `labels` is NULL, or one
 * column that stands for data.train_labels. The result has "train_error", "validation_error" and
 * "test_error"; and with masked networks the "threshold" of their score at apply.quantile. */
ae_status ae_fit(const ae_config *config, const ae_data *rows, const ae_data *labels, unsigned flags,
                 const ae_listener *listener, ae_model **model, ae_result **result, ae_error *error);

/* Measures the reconstruction error. Uses the [device] keys. The result has "error" and "rows". */
ae_status ae_evaluate(const ae_config *config, const ae_model *model, const ae_data *data,
                      const ae_listener *listener, ae_result **result, ae_error *error);

/* These run data through a model and write the file `path`, in the format that its extension names; on
 * failure they leave it as it was. If `path` is NULL, the result has the output as an array. They use the
 * [device] and [apply] keys. docs/using.md and docs/rbms.md describe each. */
typedef ae_status ae_application(const ae_config *config, const ae_model *model, const ae_data *data,
                                 const char *path, const ae_listener *listener, ae_result **result,
                                 ae_error *error);

/* Each result has "rows", and what is named here. */
ae_application ae_encode;
ae_application ae_decode;      /* the data is codes */
ae_application ae_reconstruct; /* "error" */
ae_application ae_impute;      /* "filled" */
ae_application ae_classify;    /* "error"; the array is the probabilities */

/* The result has "anomalies", "threshold" and "roc_auc". The array is the errors, and those three then go by
 * the error too. With apply.details they go by the score, as for a file, and the array has the error, the
 * score, the flag, and the share of each of the model's columns. */
ae_application ae_score;

/* Writes the model with thresholds from these rows. It needs a path, which may be the model's own. The result
 * has "rows" and "threshold". */
ae_application ae_calibrate;

/* The result has the means "free_energy", "pseudo_likelihood", which is a log too, and "log_likelihood". The
 * array has each row's. */
ae_application ae_likelihood;

/* Draws rows from the model's RBMs. Also uses run.seed. */
ae_status ae_sample(const ae_config *config, const ae_model *model, const char *path,
                    const ae_listener *listener, ae_result **result, ae_error *error);

/* ---- Predictors: many quick calls on rows in memory ---- */

/* Keeps a device, a model's weights on it, and the work that calls have prepared. It serves one call at a
 * time, from any thread; threads that predict at once need one each, and can share the model. In a forked
 * child it can only be destroyed. Destroy it before ae_shutdown. */
typedef struct ae_predictor ae_predictor;

/* Uses the [device] keys, and refuses apply.refine. The config is not kept, and the model must outlive the
 * predictor's last call. */
ae_status ae_predictor_create(const ae_config *config, const ae_model *model, ae_predictor **predictor,
                              ae_error *error);
void ae_predictor_destroy(ae_predictor *predictor);

/* Each gives the array of the function named beside it. */
typedef enum {
    AE_PREDICT_CODES,           /* ae_encode */
    AE_PREDICT_DECODINGS,       /* ae_decode; the rows are codes */
    AE_PREDICT_RECONSTRUCTIONS, /* ae_reconstruct */
    AE_PREDICT_SCORES,          /* ae_score, and so the errors */
    AE_PREDICT_PROBABILITIES,   /* ae_classify */
    AE_PREDICT_ANOMALY_SCORES   /* the column "score" of ae_score's file */
} ae_prediction;

/* How many numbers a prediction has for each row, or 0 if the model cannot make it. */
size_t ae_predictor_columns(const ae_predictor *predictor, ae_prediction prediction);

/* The caller's room for `count` numbers, which are AE_FLOAT32 or AE_FLOAT64. */
typedef struct {
    void *values;
    ae_element element;
    size_t count;
} ae_buffer;

/* Takes rows in the data's own units, with NaN for gaps, and writes their predictions row after row. The
 * first call of each kind and size prepares a plan, and later ones reuse it. After a failure the output is
 * unspecified, and the predictor can still be used. */
ae_status ae_predict(ae_predictor *predictor, ae_prediction prediction, const ae_array *rows,
                     const ae_buffer *output, ae_error *error);

/* The same for a data set, whose columns may be named and may be text. Each call matches them to the model's.
 */
ae_status ae_predict_data(ae_predictor *predictor, ae_prediction prediction, const ae_data *data,
                          const ae_buffer *output, ae_error *error);

/* What a listener would have been told about the last call's rows, such as values outside the model's range:
 * a line for each note, or "". It lasts until the next call. */
const char *ae_predictor_notes(const ae_predictor *predictor);

/* ---- Search ---- */

typedef struct ae_index ae_index;

/* Writes an index of the rows' codes, which holds the model too. It needs a path. The result has "rows" and
 * "bins". */
ae_application ae_index_build;

ae_status ae_index_load(const char *path, ae_index **index, ae_error *error);
void ae_index_destroy(ae_index *index);

/* The model that an index holds. It lives as long as the index. */
const ae_model *ae_index_model(const ae_index *index);

/* Writes each query's nearest rows to a CSV file. If `path` is NULL, the result has that file's first four
 * columns as a float64 array: query, rank, row and distance. Uses the [device] and [apply] keys. The result
 * has "queries", "neighbours", "metric" and "search_seconds". If both sides have labels, "precision" and
 * "pca_precision" are the shares of neighbours with their query's label, over the "labelled" queries. */
ae_status ae_search(const ae_config *config, const ae_index *index, const ae_data *queries, const char *path,
                    const ae_listener *listener, ae_result **result, ae_error *error);

/* ---- Several processes: see docs/mpi.md ---- */

/* If a launcher such as mpirun started several ranks, this joins them, and they must then call ae_train and
 * ae_fit together. Otherwise it does nothing, and `rank` is 0. Call it once, before all else, from the thread
 * that will train. */
ae_status ae_ranks_join(int *rank, int *ranks, ae_error *error);

/* With 0, waits for the other ranks and leaves. After a failure, give an exit code: then this is the one
 * function that ends the process, and all ranks with it. It does nothing if there is only one. */
void ae_ranks_leave(int exit_code);

/* ---- Devices ---- */

/* Lists the devices of all platforms. Fails with advice if there is none. */
ae_status ae_devices(ae_result **result, ae_error *error);

/* Compares every kernel with the host and times both. The result's "failed" counts the mismatches. */
ae_status ae_check(const ae_config *config, const ae_listener *listener, ae_result **result, ae_error *error);

/* Times the benchmark's training jobs on data.train, or on random rows if that key is not set. `job_name` is
 * the name of one job, or NULL for all. */
ae_status ae_bench(const ae_config *config, const char *job_name, const ae_listener *listener,
                   ae_result **result, ae_error *error);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif

#ifdef __cplusplus
}
#endif

#endif
