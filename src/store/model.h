/* A trained model as named host tensors, and its file. docs/run-folder.md describes the format. */
#ifndef AE_STORE_MODEL_H
#define AE_STORE_MODEL_H

#include "base/tensor.h"
#include "spec/masked.h"
#include "spec/scaling.h"
#include "spec/schema.h"
#include "store/calibration.h"

#define AE_MODEL_FILE "model.safetensors"
#define AE_CHECKPOINT_FILE "checkpoint.safetensors"

struct ae_model {
    ae_architecture shape;
    ae_schema schema;
    ae_calibration calibration;
    ae_masked_shape masked;
    ae_score_basis basis;                     /* if there are masked networks */
    char *path;                               /* the file that it was loaded from, or NULL */
    ae_bundle tensors;                        /* the input's, and then all others */
    double *offset, *scale, *mean, *log_unit; /* the data of the input's; the last may be NULL */
    ae_count_scaling counts;
    double total; /* of the means */
};

/* `path` is a model file or a run folder. */
ae_model *ae_model_read(const char *path, ae_error *error);
bool ae_model_write(const ae_model *model, const char *path, ae_error *error);
void ae_model_free(ae_model *model);

/* Gives a floating-point tensor as a matrix that points into the model. A vector has one row. */
bool ae_model_find_array(const ae_model *model, const char *name, ae_array *array, ae_error *error);

/* Names the model in a message. */
static inline const char *ae_model_name(const ae_model *model) {
    return model->path ? model->path : "the model";
}

static inline ae_scaling ae_model_scaling(const ae_model *model) {
    return (ae_scaling){model->offset,
                        model->scale,
                        model->mean,
                        model->log_unit,
                        model->counts,
                        model->total,
                        ae_are_counts(model->shape.input)};
}

/* Adds the input's tensors, zeroed, to a model that has a schema and no tensors yet. */
bool ae_model_add_scaling(ae_model *model, bool with_logs, ae_error *error);

/* Call this once the means are known. */
void ae_model_total_means(ae_model *model);

/* Counts the RBMs that the model keeps, from the first up to the first that is missing. */
size_t ae_model_rbms(const ae_model *model);

/* Removes the layers' tensors, and the calibration that went with them. The RBMs and the masked networks
 * stay. */
void ae_model_drop_layers(ae_model *model);

/* Removes the masked networks, if there are any. */
void ae_model_drop_masked(ae_model *model);

/* A model is written in the oldest version whose readers would get the same results from it. */
int ae_model_version(const ae_model *model);

/* How the schema is written. A range needs all the digits that a table may have. */
#define AE_SCHEMA_FLAGS (JSON_COMPACT | JSON_REAL_PRECISION(15))

/* Gives the schema as the file has it, or NULL if memory ran out. */
json_t *ae_model_schema(const ae_model *model);

#endif
