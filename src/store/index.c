#include "store/index.h"

#include <string.h>

#include "base/memory.h"

enum { FORMAT_VERSION = 1 };

static const char *const ARRAYS[AE_IVF_ARRAYS] = {"index.codes", "index.rows", "index.starts",
                                                  "index.centres"};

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

bool ae_index_add_arrays(ae_bundle *tensors, ae_ivf_index *ivf, ae_error *error) {
    for (size_t i = 0; i < AE_IVF_ARRAYS; i++)
        if (!(*array_of(ivf, i) = ae_bundle_add(tensors, layout_of(ivf, i), error, "%s", ARRAYS[i])))
            return false;
    return true;
}

bool ae_index_write(const char *path, const ae_model *model, ae_bundle *tensors, const char *texts,
                    size_t size, ae_error *error) {
    uint32_t *version = ae_bundle_add(tensors, (ae_tensor){AE_I32, 1, {1}, NULL}, error, "index.version");
    char *copy = version
                     ? ae_bundle_add(tensors, (ae_tensor){AE_U8, 1, {size}, NULL}, error, "index.identifiers")
                     : NULL;
    ae_model whole = *model;
    ae_bundle *all = &whole.tensors;
    *all = (ae_bundle){
        copy ? ae_alloc(model->tensors.count + tensors->count, sizeof *all->items, error) : NULL, 0};
    if (!all->items)
        return false;
    memcpy(copy, texts, size);
    for (size_t i = 0; i < model->tensors.count; i++)
        if (strncmp(model->tensors.items[i].name, "index.", strlen("index.")) != 0 &&
            strncmp(model->tensors.items[i].name, "rbms.", strlen("rbms.")) != 0)
            all->items[all->count++] = model->tensors.items[i];
    for (size_t i = 0; i < tensors->count; i++)
        all->items[all->count++] = tensors->items[i];
    *version = FORMAT_VERSION;
    const bool ok = ae_model_write(&whole, path, error);
    free(all->items);
    return ok;
}

static bool damaged(ae_error *error) {
    return ae_fail(error, AE_BAD_INPUT, "is damaged; make it again with `aetrain index`");
}

static bool read_arrays(ae_index *index, ae_error *error) {
    const ae_bundle *tensors = &index->model->tensors;
    const ae_tensor *rows = ae_bundle_find(tensors, "index.rows"),
                    *starts = ae_bundle_find(tensors, "index.starts");
    if (!rows || !starts || !ae_tensor_count(rows) || ae_tensor_count(starts) < 2)
        return damaged(error);
    ae_ivf_index *ivf = &index->ivf;
    *ivf = ae_index_shape(index->model, ae_tensor_count(rows));
    ivf->bins = ae_tensor_count(starts) - 1;
    for (size_t i = 0; i < AE_IVF_ARRAYS; i++) {
        const ae_tensor *tensor = ae_bundle_find(tensors, "%s", ARRAYS[i]), layout = layout_of(ivf, i);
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

static bool read_identifiers(ae_index *index, ae_error *error) {
    const ae_tensor *tensor = ae_bundle_find(&index->model->tensors, "index.identifiers");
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
    const ae_tensor *tensor = ae_bundle_find(&index->model->tensors, "index.version");
    if (!tensor || ae_tensor_bytes(tensor) < sizeof(uint32_t))
        return ae_fail(error, AE_BAD_INPUT, "is a model, and no index; make one with `aetrain index`");
    const uint32_t *version = tensor->data;
    if (*version > FORMAT_VERSION)
        return ae_fail(error, AE_BAD_INPUT,
                       "has index format version %u, and this aetrain reads up to %d; upgrade aetrain",
                       *version, FORMAT_VERSION);
    return read_arrays(index, error) && read_identifiers(index, error);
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
