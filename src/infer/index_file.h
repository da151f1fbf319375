/* An index is a model file with some more tensors. docs/using.md describes them. */
#ifndef AE_INFER_INDEX_FILE_H
#define AE_INFER_INDEX_FILE_H

#include "analysis/ivf_index.h"
#include "store/model.h"

struct ae_index {
    ae_model *model;
    ae_ivf_index ivf;
    /* The names of the identifier columns, and then each row's cells of them. */
    size_t identifier_count;
    const char **texts;
};

/* The shape for a model's codes. */
ae_ivf_index ae_index_shape(const ae_model *model, size_t rows);

/* Adds the tensors that the IVF index's arrays then point into. */
bool ae_index_add_arrays(ae_bundle *tensors, ae_ivf_index *ivf, ae_error *error);

/* Writes the model, those tensors, and `size` bytes of texts that each end with a zero byte. */
bool ae_index_save(const char *path, const ae_model *model, ae_bundle *tensors, const char *texts,
                   size_t size, ae_error *error);

#endif
