/* The file of a search index, which is a model file with some more tensors. docs/using.md describes them. */
#ifndef AE_STORE_INDEX_H
#define AE_STORE_INDEX_H

#include "analysis/ivf_index.h"
#include "store/model.h"

struct ae_index {
    ae_model *model;
    ae_ivf_index ivf;
    /* The names of the identifier columns, and then each row's cells of them. */
    size_t identifier_count;
    const char **texts;
};

ae_index *ae_index_read(const char *path, ae_error *error);
void ae_index_free(ae_index *index);

/* Gives the sizes of an IVF index of this many of a model's codes. */
ae_ivf_index ae_index_shape(const ae_model *model, size_t rows);

/* Adds the tensors that the IVF index's arrays then point into. */
bool ae_index_add_arrays(ae_bundle *tensors, ae_ivf_index *ivf, ae_error *error);

/* Writes the model, those tensors, and `size` bytes of texts that each end with a zero byte. */
bool ae_index_write(const char *path, const ae_model *model, ae_bundle *tensors, const char *texts,
                    size_t size, ae_error *error);

#endif
