/* The file of a search index, which is a model file with some more tensors. docs/using.md describes them. */
#ifndef AE_STORE_INDEX_H
#define AE_STORE_INDEX_H

#include "analysis/ivf_index.h"
#include "store/model.h"

/* Zeroed if the rows had no labels. */
typedef struct {
    uint32_t *of_rows; /* the number of each row's label, or AE_NO_LABEL */
    const char *keys;  /* each label once, as ae_label_key gives it, and with a zero byte after it */
    size_t key_bytes;
    uint32_t fingerprint; /* of the rows' values */
} ae_index_labels;

/* The baseline of a search: a PCA of the rows, and an index of their PCA codes. Zeroed if there is none. */
typedef struct {
    size_t components;
    float *weights, *bias; /* [components, inputs] and [components] */
    ae_ivf_index ivf;
} ae_index_pca;

/* The arrays point into tensors. */
struct ae_index {
    ae_model *model;
    ae_ivf_index ivf;
    ae_index_labels labels;
    ae_index_pca pca;
    /* The names of the identifier columns, and then each row's cells of them. */
    size_t identifier_count;
    const char **texts;
};

ae_index *ae_index_read(const char *path, ae_error *error);
void ae_index_free(ae_index *index);

/* Gives the sizes of an IVF index of this many of a model's codes. */
ae_ivf_index ae_index_shape(const ae_model *model, size_t rows);

/* Adds the tensors that the IVF index's arrays then point into. Binary codes ignore the metric. */
bool ae_index_add_arrays(ae_bundle *tensors, ae_ivf_index *ivf, ae_metric metric, ae_error *error);

/* Adds zeroed tensors for a PCA, whose IVF index is of the same kind as `ivf`. */
bool ae_index_add_pca(ae_bundle *tensors, const ae_model *model, const ae_ivf_index *ivf, ae_index_pca *pca,
                      ae_error *error);

/* How many components that PCA has. */
size_t ae_index_components(const ae_model *model);

/* Adds copies of the labels of so many rows. */
bool ae_index_add_labels(ae_bundle *tensors, const ae_index_labels *labels, size_t rows, ae_error *error);

/* Writes the model, those tensors, and `size` bytes of texts that each end with a zero byte. */
bool ae_index_write(const char *path, const ae_model *model, ae_bundle *tensors, const char *texts,
                    size_t size, ae_error *error);

#endif
