#include "run/inputs.h"

#include <math.h>

#include "base/locale.h"
#include "base/memory.h"
#include "base/notify.h"
#include "data/columns.h"
#include "data/label_file.h"
#include "data/patches.h"
#include "run/labels.h"

static bool cut_patches(ae_data **data, const ae_config *config, ae_error *error) {
    ae_patching how = {.side = ae_config_whole(config, AE_KEY_PATCH),
                       .count = ae_config_whole(config, AE_KEY_PATCHES),
                       .stream = {ae_config_whole(config, AE_KEY_SEED), AE_DRAW_PATCHES, 0}};
    ae_data *whole = *data;
    if (!whole || !how.side || whole->patches)
        return true;
    *data = ae_shape_parse(ae_config_text(config, AE_KEY_IMAGE_SHAPE), &how.whole, error)
                ? ae_cut_patches(whole, how, error)
                : NULL;
    ae_data_destroy(whole);
    return *data != NULL;
}

ae_status ae_data_open(const ae_config *config, const char *path, ae_data **data, ae_error *error) {
    AE_USE_PLAIN_LOCALE;
    ae_read_options options = {0, AE_HEADER_AUTO, AE_DECIMAL_COUNT, ae_default_budget()};
    if (config) {
        const size_t decimal = ae_config_whole(config, AE_KEY_DECIMAL);
        options.separator = "\0,;\t| "[ae_config_whole(config, AE_KEY_SEPARATOR)];
        options.header = (ae_header_choice)ae_config_whole(config, AE_KEY_HEADER);
        options.decimal = decimal ? (ae_decimal)(decimal - 1) : AE_DECIMAL_COUNT;
        options.budget = ae_config_is_default(config, AE_KEY_MEMORY) ? options.budget
                                                                     : ae_config_whole(config, AE_KEY_MEMORY);
    }
    return ae_status_of(
        (*data = ae_data_read(path, options, error)) && (!config || cut_patches(data, config, error)), error);
}

bool ae_data_announce(const ae_data *data, const ae_listener *listener, ae_error *error) {
    const ae_dialect *dialect = &data->table.dialect;
    const size_t long_cell = data->table.profile ? data->table.profile->long_cell_line : 0;
    return (!long_cell ||
            ae_say(listener, error,
                   "note: %s:%zu: a quoted cell spans several lines. If those are rows, a quote "
                   "has strayed.",
                   data->path, long_cell)) &&
           (!data->image_folder.strays ||
            ae_say(listener, error, "note: %zu files in %s are not PNG or JPEG, and are skipped.",
                   data->image_folder.strays, data->path)) &&
           (!dialect->titles ||
            ae_say(listener, error, "note: what stands above line %zu of %s is taken for a title.",
                   dialect->header_line ? dialect->header_line : dialect->first_line, data->path));
}

bool ae_schema_from_config(ae_schema *schema, const ae_data *data, const ae_config *config, ae_error *error) {
    static const ae_key KEYS[] = {[AE_CATEGORY] = AE_KEY_CATEGORIES,
                                  [AE_IDENTIFIER] = AE_KEY_ID,
                                  [AE_LABEL] = AE_KEY_LABEL,
                                  [AE_IGNORED] = AE_KEY_IGNORE};
    ae_image_shape shape;
    if (!ae_shape_parse(ae_config_text(config, AE_KEY_IMAGE_SHAPE), &shape, error) ||
        !ae_schema_start(schema, data, ae_config_whole(config, AE_KEY_PATCH) ? (ae_image_shape){0} : shape,
                         error))
        return false;
    for (ae_role role = AE_CATEGORY; role < AE_ROLE_COUNT; role++)
        if (!ae_schema_assign(schema, data, ae_config_text(config, KEYS[role]), role, error)) {
            ae_error_prefix(error, "data.%s: ", AE_KEYS[KEYS[role]].name);
            return ae_config_blame_key(config, KEYS[role], error);
        }
    size_t labels = !ae_config_is_default(config, AE_KEY_TRAIN_LABELS);
    for (size_t i = 0; i < schema->count; i++)
        labels += schema->columns[i].role == AE_LABEL;
    if (labels <= 1)
        return true;
    ae_error_set(error, AE_BAD_INPUT,
                 "rows have one label each: name one column in data.label, or a file in data.train_labels");
    return ae_config_blame_key(config, AE_KEY_LABEL, error);
}

static bool fit_schema(ae_schema *schema, const ae_data *data, const ae_config *config, ae_error *error) {
    if (!ae_schema_from_config(schema, data, config, error) || !ae_schema_settle(schema, data, error))
        return false;
    if (schema->image.height || ae_config_is_default(config, AE_KEY_IMAGE_SHAPE))
        return true;
    ae_error_set(error, AE_BAD_INPUT, "data.image_shape does not fit the %zu columns of %s that are learnt",
                 schema->cells, data->path);
    return ae_config_blame_key(config, AE_KEY_IMAGE_SHAPE, error);
}

static bool open_files(ae_inputs *inputs, const ae_config *config, ae_set set, ae_error *error) {
    const ae_key rows = (const ae_key[]){AE_KEY_TRAIN, AE_KEY_VALIDATION, AE_KEY_TEST}[set],
                 labels =
                     (const ae_key[]){AE_KEY_TRAIN_LABELS, AE_KEY_VALIDATION_LABELS, AE_KEY_TEST_LABELS}[set];
    if (!inputs->files[set] && *ae_config_text(config, rows) == '/' &&
        ae_data_open(config, ae_config_text(config, rows), &inputs->files[set], error) != AE_OK)
        return ae_config_blame_key(config, rows, error);
    if (inputs->labels[set] || ae_config_is_default(config, labels))
        return true;
    if (inputs->files[set])
        inputs->labels[set] = ae_labels_read(ae_config_text(config, labels), inputs->files[set], error);
    else
        ae_error_set(error, AE_BAD_INPUT, "data.%s needs a file in data.%s", AE_KEYS[labels].name,
                     AE_KEYS[rows].name);
    return inputs->labels[set] || ae_config_blame_key(config, labels, error);
}

bool ae_inputs_read(ae_inputs *inputs, const ae_config *config, ae_schema *schema, ae_error *error) {
    const double share = ae_config_number(config, AE_KEY_VALIDATION);
    const bool fits = !schema->count;
    ae_view *training = &inputs->views[AE_TRAINING];
    ae_subset subsets[AE_SET_COUNT] = {{0}};
    bool ok = inputs->files[AE_TRAINING] || *ae_config_text(config, AE_KEY_TRAIN) ||
              ae_fail(error, AE_BAD_INPUT, "data.train is not set: name the training rows in [data]");
    for (ae_set set = 0; ok && set < AE_SET_COUNT; set++)
        ok = open_files(inputs, config, set, error) && cut_patches(&inputs->files[set], config, error);
    if (!ok || (fits && !fit_schema(schema, inputs->files[AE_TRAINING], config, error)) ||
        !ae_view_open(training, inputs->files[AE_TRAINING], schema, error))
        return false;
    subsets[AE_TRAINING] = ae_subset_all(training);
    if (share > 0 && !ae_view_split(training, share, ae_config_whole(config, AE_KEY_SEED), &inputs->split,
                                    &subsets[AE_TRAINING], &subsets[AE_VALIDATION], error))
        return ae_config_blame_key(config, AE_KEY_VALIDATION, error);
    ok = !fits || ae_view_fit_categories(training, schema, subsets[AE_TRAINING], error);
    for (ae_set set = 0; ok && set < AE_SET_COUNT; set++) {
        if (set != AE_TRAINING && inputs->files[set]) {
            ok = ae_view_open(&inputs->views[set], inputs->files[set], schema, error);
            subsets[set] = ae_subset_all(&inputs->views[set]);
        }
        ok = ok && ae_scaled_data_open(&inputs->scaled[set], subsets[set], error);
    }
    const bool classifies = ae_config_whole(config, AE_KEY_CLASSIFIER) || schema->classes.category_count;
    return ok && (!classifies || ae_inputs_read_classes(inputs, config, schema, error));
}

bool ae_inputs_upload(ae_inputs *inputs, ae_compute *compute, const ae_model *model,
                      const ae_listener *listener, ae_error *error) {
    static const char *const WORDS[AE_SET_COUNT] = {"training ", "validation ", "test "};
    bool ok = true;
    for (ae_set set = 0; ok && set < AE_SET_COUNT; set++) {
        ok =
            (!inputs->files[set] || ae_data_announce(inputs->files[set], listener, error)) &&
            ae_scaled_data_check(&inputs->scaled[set], model, WORDS[set], listener, error) &&
            ae_classes_announce(&inputs->classes[set], &model->schema.classes, WORDS[set], listener, error) &&
            ae_scaled_data_rows(&inputs->scaled[set], model, compute, &inputs->rows[set], error);
        inputs->rows[set].classes = inputs->classes[set].bytes;
    }
    return ok;
}

void ae_inputs_clear(ae_inputs *inputs) {
    for (ae_set set = 0; set < AE_SET_COUNT; set++) {
        ae_rows_destroy(&inputs->rows[set]);
        ae_scaled_data_close(&inputs->scaled[set]);
        ae_view_close(&inputs->views[set]);
        ae_data_destroy(inputs->files[set]);
        ae_data_destroy(inputs->labels[set]);
        ae_host_buffer_release(&inputs->classes[set]);
    }
    ae_host_buffer_release(&inputs->split);
    *inputs = (ae_inputs){0};
}
