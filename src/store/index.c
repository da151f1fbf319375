#include "store/index.h"

#include <string.h>

#include "base/memory.h"

/* A reader of version 1 would misread cosine codes. It can ignore labels and a PCA, so those need no other.
 */
enum { FIRST_VERSION = 1, METRIC_VERSION = 2, NEWEST_VERSION = METRIC_VERSION };

/* What the names of an IVF index's tensors start with. */
#define OWN "index."
#define PCA "index.pca."

static const char *const ARRAYS[AE_IVF_ARRAYS] = {"codes", "rows", "starts", "centres"};

ae_ivf_index ae_index_shape(const ae_model *model, size_t rows) {
    const ae_architecture *shape = &model->shape;
    return ae_ivf_shape(rows, ae_code_width(shape), ae_code_units(shape) == AE_UNITS_BINARY);
}

static ae_tensor layout_of(const ae_ivf_index *ivf, size_t array) {
    const ae_type type = ivf->bits ? AE_I32 : AE_F32;
    return (ae_tensor[]){{type, 2, {ivf->count, ivf->words}, NULL},
                         {AE_I32, 1, {ivf->count}, NULL},
                         {AE_I32, 1, {ivf->bins + 1}, NULL},
                         {type, 2, {ivf->bins, ivf->words}, NULL}}[array];
}

static uint32_t **array_of(ae_ivf_index *ivf, size_t array) {
    return (uint32_t * *[]){&ivf->codes, &ivf->order, &ivf->starts, &ivf->centres}[array];
}

static ae_tensor vector_of(ae_type type, size_t length) {
    return (ae_tensor){type, 1, {length}, NULL};
}

static bool add_copy(ae_bundle *tensors, const char *name, ae_tensor layout, const void *data,
                     ae_error *error) {
    void *copy = ae_bundle_add(tensors, layout, error, OWN "%s", name);
    if (copy)
        memcpy(copy, data, ae_tensor_bytes(&layout));
    return copy != NULL;
}

static bool add_number(ae_bundle *tensors, const char *name, uint32_t number, ae_error *error) {
    return add_copy(tensors, name, vector_of(AE_I32, 1), &number, error);
}

static bool add_ivf(ae_bundle *tensors, const char *prefix, ae_ivf_index *ivf, bool cosine, ae_error *error) {
    for (size_t i = 0; i < AE_IVF_ARRAYS; i++)
        if (!(*array_of(ivf, i) =
                  ae_bundle_add(tensors, layout_of(ivf, i), error, "%s%s", prefix, ARRAYS[i])))
            return false;
    return !cosine ||
           (ivf->mean = ae_bundle_add(tensors, vector_of(AE_F32, ivf->words), error, "%smean", prefix));
}

bool ae_index_add_arrays(ae_bundle *tensors, ae_ivf_index *ivf, ae_metric metric, ae_error *error) {
    const bool cosine = metric == AE_COSINE && !ivf->bits;
    return add_ivf(tensors, OWN, ivf, cosine, error) &&
           (!cosine || add_number(tensors, "metric", metric, error));
}

size_t ae_index_components(const ae_model *model) {
    return ae_min(ae_code_width(&model->shape), model->shape.widths[0]);
}

static ae_index_pca pca_shape(const ae_model *model, const ae_ivf_index *ivf) {
    const size_t components = ae_index_components(model);
    return (ae_index_pca){.components = components, .ivf = ae_ivf_shape(ivf->count, components, ivf->bits)};
}

bool ae_index_add_pca(ae_bundle *tensors, const ae_model *model, const ae_ivf_index *ivf, ae_index_pca *pca,
                      ae_error *error) {
    *pca = pca_shape(model, ivf);
    const ae_tensor weights = {AE_F32, 2, {pca->components, model->shape.widths[0]}, NULL};
    return (pca->weights = ae_bundle_add(tensors, weights, error, PCA "weight")) &&
           (pca->bias = ae_bundle_add(tensors, vector_of(AE_F32, pca->components), error, PCA "bias")) &&
           add_ivf(tensors, PCA, &pca->ivf, ivf->mean != NULL, error);
}

bool ae_index_add_labels(ae_bundle *tensors, const ae_index_labels *labels, size_t rows, ae_error *error) {
    return add_copy(tensors, "labels", vector_of(AE_I32, rows), labels->of_rows, error) &&
           add_copy(tensors, "label_names", vector_of(AE_U8, labels->key_bytes), labels->keys, error) &&
           add_number(tensors, "fingerprint", labels->fingerprint, error);
}

bool ae_index_write(const char *path, const ae_model *model, ae_bundle *tensors, const char *texts,
                    size_t size, ae_error *error) {
    const uint32_t version = ae_bundle_find(tensors, OWN "metric") ? METRIC_VERSION : FIRST_VERSION;
    if (!add_number(tensors, "version", version, error) ||
        !add_copy(tensors, "identifiers", vector_of(AE_U8, size), texts, error))
        return false;
    ae_model whole = *model;
    ae_bundle *all = &whole.tensors;
    *all = (ae_bundle){ae_alloc(model->tensors.count + tensors->count, sizeof *all->items, error), 0};
    if (!all->items)
        return false;
    for (size_t i = 0; i < model->tensors.count; i++)
        if (strncmp(model->tensors.items[i].name, OWN, strlen(OWN)) != 0 &&
            strncmp(model->tensors.items[i].name, "rbms.", strlen("rbms.")) != 0)
            all->items[all->count++] = model->tensors.items[i];
    for (size_t i = 0; i < tensors->count; i++)
        all->items[all->count++] = tensors->items[i];
    const bool ok = ae_model_write(&whole, path, error);
    free(all->items);
    return ok;
}

static bool damaged(ae_error *error) {
    return ae_fail(error, AE_BAD_INPUT, "is damaged; make it again with `aetrain index`");
}

/* Gives NULL unless the tensor is there, and is such a vector. */
static void *find_vector(const ae_bundle *tensors, const char *prefix, const char *name, ae_type type,
                         size_t length) {
    const ae_tensor *tensor = ae_bundle_find(tensors, "%s%s", prefix, name);
    return ae_tensor_is_vector(tensor, type, length) ? tensor->data : NULL;
}

/* Fills in an IVF index that has its shape. */
static bool read_ivf(const ae_bundle *tensors, const char *prefix, ae_ivf_index *ivf, bool cosine,
                     ae_error *error) {
    const ae_tensor *starts = ae_bundle_find(tensors, "%sstarts", prefix);
    if (!starts || ae_tensor_count(starts) < 2 ||
        (cosine && (ivf->bits || !(ivf->mean = find_vector(tensors, prefix, "mean", AE_F32, ivf->words)))))
        return damaged(error);
    ivf->bins = ae_tensor_count(starts) - 1;
    for (size_t i = 0; i < AE_IVF_ARRAYS; i++) {
        const ae_tensor *tensor = ae_bundle_find(tensors, "%s%s", prefix, ARRAYS[i]),
                        layout = layout_of(ivf, i);
        if (!tensor || ae_tensor_bytes(tensor) != ae_tensor_bytes(&layout))
            return damaged(error);
        *array_of(ivf, i) = tensor->data;
    }
    bool ok = ivf->starts[0] == 0 && ivf->starts[ivf->bins] == ivf->count;
    for (size_t i = 0; ok && i < ivf->bins; i++)
        ok = ivf->starts[i] <= ivf->starts[i + 1];
    for (size_t i = 0; ok && i < ivf->count; i++)
        ok = ivf->order[i] < ivf->count;
    return ok || damaged(error);
}

static bool read_codes(ae_index *index, uint32_t version, ae_error *error) {
    const ae_bundle *tensors = &index->model->tensors;
    const ae_tensor *rows = ae_bundle_find(tensors, OWN "rows");
    const uint32_t *metric = version < METRIC_VERSION ? &(const uint32_t){AE_EUCLIDEAN}
                                                      : find_vector(tensors, OWN, "metric", AE_I32, 1);
    if (!rows || !ae_tensor_count(rows) || !metric || *metric >= AE_METRIC_COUNT)
        return damaged(error);
    index->ivf = ae_index_shape(index->model, ae_tensor_count(rows));
    return read_ivf(tensors, OWN, &index->ivf, *metric == AE_COSINE, error);
}

/* A row's label is only ever compared, so any number is safe. */
static bool read_labels(ae_index *index, ae_error *error) {
    const ae_bundle *tensors = &index->model->tensors;
    if (!ae_bundle_find(tensors, OWN "labels"))
        return true;
    const ae_tensor *keys = ae_bundle_find(tensors, OWN "label_names");
    const size_t bytes = keys ? ae_tensor_bytes(keys) : 0;
    uint32_t *of_rows = find_vector(tensors, OWN, "labels", AE_I32, index->ivf.count);
    const uint32_t *fingerprint = find_vector(tensors, OWN, "fingerprint", AE_I32, 1);
    if (!of_rows || !fingerprint || !bytes || ((const char *)keys->data)[bytes - 1])
        return damaged(error);
    index->labels = (ae_index_labels){of_rows, keys->data, bytes, *fingerprint};
    return true;
}

static bool read_pca(ae_index *index, ae_error *error) {
    const ae_bundle *tensors = &index->model->tensors;
    const ae_tensor *weights = ae_bundle_find(tensors, PCA "weight");
    ae_index_pca *pca = &index->pca;
    if (!weights)
        return true;
    *pca = pca_shape(index->model, &index->ivf);
    pca->weights = weights->data;
    if (!ae_tensor_is_matrix(weights, AE_F32, pca->components, index->model->shape.widths[0]) ||
        !(pca->bias = find_vector(tensors, PCA, "bias", AE_F32, pca->components)))
        return damaged(error);
    return read_ivf(tensors, PCA, &pca->ivf, index->ivf.mean != NULL, error);
}

static bool read_identifiers(ae_index *index, ae_error *error) {
    const ae_tensor *tensor = ae_bundle_find(&index->model->tensors, OWN "identifiers");
    if (!tensor)
        return damaged(error);
    const char *text = tensor->data;
    size_t count = 0;
    for (size_t i = 0; i < ae_tensor_bytes(tensor); i++)
        count += !text[i];
    index->identifier_count = count / (index->ivf.count + 1);
    if (!(index->texts = ae_alloc(count, sizeof *index->texts, error)))
        return false;
    for (size_t i = 0; i < count; i++, text += strlen(text) + 1)
        index->texts[i] = text;
    return true;
}

static bool interpret(ae_index *index, ae_error *error) {
    const ae_tensor *tensor = ae_bundle_find(&index->model->tensors, OWN "version");
    if (!tensor || ae_tensor_bytes(tensor) < sizeof(uint32_t))
        return ae_fail(error, AE_BAD_INPUT, "is a model, and no index; make one with `aetrain index`");
    const uint32_t *version = tensor->data;
    if (*version > NEWEST_VERSION)
        return ae_fail(error, AE_BAD_INPUT,
                       "has index format version %u, and this aetrain reads up to %d; upgrade aetrain",
                       *version, NEWEST_VERSION);
    return read_codes(index, *version, error) && read_identifiers(index, error) &&
           read_labels(index, error) && read_pca(index, error);
}

ae_index *ae_index_read(const char *path, ae_error *error) {
    ae_index *index = ae_alloc(1, sizeof *index, error);
    if (index && (index->model = ae_model_read(path, error)) &&
        (interpret(index, error) || ae_fail_within(error, "%s ", path)))
        return index;
    ae_index_free(index);
    return NULL;
}

void ae_index_free(ae_index *index) {
    if (index) {
        ae_model_free(index->model);
        free(index->texts);
    }
    free(index);
}
