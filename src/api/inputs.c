#include "api/inputs.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/notify.h"

static bool read_file(ae_inputs *inputs, const ae_config *config, ae_key key, ae_set set, ae_error *error) {
    const ae_value *value = ae_config_layer_value(config, key, AE_ALL_LAYERS);
    if (!*value->text)
        return true;
    const ae_data *data = inputs->files[set] = ae_data_read(value->text, error),
                  *first = inputs->files[AE_TRAINING];
    inputs->subsets[set] = ae_subset_all(data);
    return (data && (data->columns == first->columns ||
                     ae_fail(error, AE_BAD_INPUT, "%s has %zu columns, and the training rows in %s have %zu",
                             data->path, data->columns, first->path, first->columns))) ||
           ae_config_blame(value, error);
}

bool ae_inputs_read(ae_inputs *inputs, const ae_config *config, ae_error *error) {
    const ae_value *validation = ae_config_layer_value(config, AE_KEY_VALIDATION, AE_ALL_LAYERS);
    if (!*ae_config_text(config, AE_KEY_TRAIN))
        return ae_fail(error, AE_BAD_INPUT, "data.train is not set: name the training rows in [data]");
    if (!read_file(inputs, config, AE_KEY_TRAIN, AE_TRAINING, error) ||
        !read_file(inputs, config, AE_KEY_TEST, AE_TEST, error))
        return false;
    if (isnan(validation->number))
        return read_file(inputs, config, AE_KEY_VALIDATION, AE_VALIDATION, error);
    if (validation->number == 0)
        return true;
    inputs->split =
        ae_data_split(inputs->files[AE_TRAINING], validation->number, ae_config_whole(config, AE_KEY_SEED),
                      &inputs->subsets[AE_TRAINING], &inputs->subsets[AE_VALIDATION], error);
    return inputs->split || ae_config_blame(validation, error);
}

bool ae_data_suits(const ae_data *data, const ae_model *model, ae_error *error) {
    return data->columns == model->shape.widths[0] ||
           ae_fail(error, AE_BAD_INPUT, "%s has %zu columns, and the model takes %zu", data->path,
                   data->columns, model->shape.widths[0]);
}

bool ae_note_odd_scale(const ae_data *data, const ae_model *model, const ae_listener *listener,
                       ae_error *error) {
    const size_t rows = ae_min(ae_divide_up(1 << 18, data->columns), data->rows);
    if (model->shape.units[model->shape.layers - 1] != AE_UNITS_LOGISTIC)
        return true;
    float *scaled = ae_alloc(rows * data->columns, sizeof *scaled, error), largest = 0;
    const bool ok =
        scaled && ae_scale_rows(ae_subset_all(data), ae_model_scaling(model), 0, rows, scaled, error);
    for (size_t i = 0; ok && i < rows * data->columns; i++)
        largest = fmaxf(largest, fabsf(scaled[i]));
    free(scaled);
    return ok && (largest == 0 || (largest > 0.01F && largest < 10) ||
                  ae_say(listener, error,
                         "note: once scaled, the first rows of %s reach %.3g, and the model expects 0 to 1. "
                         "Check the file's units and data.scale.",
                         data->path, largest));
}

static bool stage_rows(ae_subset subset, ae_scaling scaling, size_t first, size_t count, void *staged,
                       ae_error *error) {
    const ae_data *data = subset.data;
    if (data->values.type != AE_U8)
        return ae_scale_rows(subset, scaling, first, count, staged, error);
    for (size_t i = 0; i < count; i++)
        memcpy((char *)staged + i * data->columns,
               (const char *)data->values.data + ae_subset_number(subset, first + i) * data->columns,
               data->columns);
    return true;
}

bool ae_upload_rows(ae_queue *queue, ae_subset subset, ae_scaling scaling, ae_rows *rows, ae_error *error) {
    enum { STAGED_VALUES = 1 << 22 };
    *rows = (ae_rows){0};
    if (!subset.count)
        return true;
    const size_t columns = subset.data->columns,
                 block = ae_min(ae_divide_up(STAGED_VALUES, columns), subset.count);
    void *staged = ae_alloc(block * columns, sizeof(float), error);
    bool ok = staged && (subset.data->values.type == AE_U8
                             ? ae_rows_create_bytes(rows, queue, subset.count, columns, scaling.offset,
                                                    scaling.scale, error)
                             : ae_rows_create_floats(rows, queue, subset.count, columns, error));
    for (size_t first = 0; ok && first < subset.count; first += block) {
        const size_t count = ae_min(block, subset.count - first);
        ok = stage_rows(subset, scaling, first, count, staged, error) &&
             ae_rows_write(rows, queue, first, count, staged, error);
    }
    free(staged);
    return ok;
}

bool ae_inputs_upload(ae_inputs *inputs, ae_queue *queue, const ae_model *model, ae_error *error) {
    bool ok = true;
    for (ae_set set = 0; ok && set < AE_SET_COUNT; set++)
        ok = ae_upload_rows(queue, inputs->subsets[set], ae_model_scaling(model), &inputs->rows[set], error);
    return ok;
}

void ae_inputs_clear(ae_inputs *inputs) {
    for (ae_set set = 0; set < AE_SET_COUNT; set++) {
        ae_data_destroy(inputs->files[set]);
        ae_rows_destroy(&inputs->rows[set]);
    }
    free(inputs->split);
    *inputs = (ae_inputs){0};
}
