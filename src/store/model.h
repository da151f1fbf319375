/* A trained model as named host tensors, and its file. docs/run-folder.md describes the format. */
#ifndef AE_STORE_MODEL_H
#define AE_STORE_MODEL_H

#include "base/tensor.h"
#include "spec/schema.h"
#include "store/calibration.h"

#define AE_MODEL_FILE "model.safetensors"
#define AE_CHECKPOINT_FILE "checkpoint.safetensors"

struct ae_model {
    ae_architecture shape;
    ae_schema schema;
    ae_calibration calibration;
    char *path;        /* the file that it was loaded from, or NULL */
    ae_bundle tensors; /* input.offset, input.scale, input.mean, and then the RBMs' and the layers' */
    double *offset, *scale, *mean; /* the data of the first three */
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

/* Adds the first three tensors, zeroed, to a model that has a schema and no tensors yet. */
bool ae_model_add_scaling(ae_model *model, ae_error *error);

/* Counts the RBMs that the model keeps, from the first up to the first that is missing. */
size_t ae_model_rbms(const ae_model *model);

/* Removes the layers' tensors, and the calibration that went with them. The RBMs stay. */
void ae_model_drop_layers(ae_model *model);

/* Gives the schema as the file has it, or NULL if memory ran out. */
json_t *ae_model_schema(const ae_model *model);

#endif
