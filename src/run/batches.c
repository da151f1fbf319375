#include "run/batches.h"

#include "base/memory.h"
#include "data/columns.h"
#include "data/label_file.h"

static bool read_column(ae_labelling *labelling, const ae_view *view, size_t column, ae_error *error) {
    ae_texts texts = {.view = view};
    const bool ok = ae_texts_add(&texts, column, error) && ae_labelling_read(labelling, &texts, error);
    ae_texts_clear(&texts);
    return ok;
}

static bool read_file(ae_labelling *labelling, const ae_data *data, const char *path, ae_error *error) {
    ae_view view = {0};
    ae_data *file = ae_labels_read(path, data, error);
    const bool ok = file && ae_view_open_labels(&view, file, error) &&
                    read_column(labelling, &view, file->columns - 1, error);
    ae_view_close(&view);
    ae_data_free(file);
    return ok;
}

/* The view has that column as its label, and nothing to learn. */
static bool read_named_column(ae_labelling *labelling, const ae_data *data, const char *name,
                              ae_error *error) {
    ae_schema schema = {0};
    ae_view view = {0};
    size_t named = 0;
    bool ok = ae_schema_start(&schema, data, (ae_image_shape){0}, error) &&
              ae_schema_assign(&schema, data, name, AE_LABEL, error);
    for (size_t i = 0; ok && i < schema.count; i++) {
        named += schema.columns[i].role == AE_LABEL;
        schema.columns[i].role = schema.columns[i].role == AE_LABEL ? AE_LABEL : AE_IGNORED;
    }
    ae_schema_lay_out(&schema);
    ok = ok && (named == 1 || ae_fail(error, AE_BAD_INPUT, "data.batch must name one column")) &&
         ae_view_open(&view, data, &schema, NULL, error) &&
         read_column(labelling, &view, ae_schema_find(&schema, AE_LABEL), error);
    ae_view_close(&view);
    ae_schema_clear(&schema);
    return ok;
}

bool ae_batches_read(ae_labelling *labelling, const ae_data *data, const ae_config *config, ae_error *error) {
    const ae_key key = ae_config_is_default(config, AE_KEY_BATCH) ? AE_KEY_TRAIN_BATCHES : AE_KEY_BATCH;
    return ((key == AE_KEY_BATCH ? read_named_column : read_file)(labelling, data,
                                                                  ae_config_text(config, key), error) &&
            (labelling->keys.count ||
             ae_fail(error, AE_BAD_INPUT, "no row of %s has a batch", data->path))) ||
           ae_config_blame_key(config, key, error);
}

float *ae_batch_shares(const ae_host_buffer *numbers, size_t batches, ae_error *error) {
    float *shares = ae_alloc(batches, sizeof *shares, error);
    const size_t known = numbers->size / sizeof(uint32_t) - ae_count_class(numbers, AE_NO_LABEL);
    for (uint32_t i = 0; shares && i < batches; i++)
        shares[i] = (float)((double)ae_count_class(numbers, i) / (double)known);
    return shares;
}
