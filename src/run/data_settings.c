#include "run/data_settings.h"

#include "base/memory.h"
#include "base/notify.h"
#include "data/columns.h"
#include "data/markers.h"
#include "data/outliers.h"
#include "data/patches.h"
#include "data/reading.h"

bool ae_apply_patch_settings(ae_data **data, const ae_config *config, ae_error *error) {
    ae_patching how = {.side = ae_config_whole(config, AE_KEY_PATCH),
                       .count = ae_config_whole(config, AE_KEY_PATCHES),
                       .stream = {ae_config_whole(config, AE_KEY_SEED), AE_DRAW_PATCHES, 0}};
    ae_data *whole = *data;
    if (!whole || !how.side || whole->patches)
        return true;
    *data = ae_shape_parse(ae_config_text(config, AE_KEY_IMAGE_SHAPE), &how.whole, error)
                ? ae_cut_patches(whole, how, error)
                : NULL;
    ae_data_free(whole);
    return *data != NULL;
}

static ae_transposition transposition_of(const ae_config *config) {
    return ae_config_whole(config, AE_KEY_TRANSPOSE)   ? AE_TRANSPOSED
           : config->values[0][AE_KEY_TRANSPOSE].given ? AE_NOT_TRANSPOSED
                                                       : AE_TRANSPOSITION_UNSAID;
}

static ae_read_options read_options_of(const ae_config *config) {
    if (!config)
        return (ae_read_options){.decimal = AE_DECIMAL_COUNT, .budget = ae_default_budget()};
    const size_t decimal = ae_config_whole(config, AE_KEY_DECIMAL);
    const char *encoding = ae_config_text(config, AE_KEY_ENCODING);
    return (ae_read_options){
        .encoding = ae_config_is_default(config, AE_KEY_ENCODING) ? NULL : encoding,
        .separator = "\0,;\t| "[ae_config_whole(config, AE_KEY_SEPARATOR)],
        .header = (ae_header_choice)ae_config_whole(config, AE_KEY_HEADER),
        .decimal = decimal ? (ae_decimal)(decimal - 1) : AE_DECIMAL_COUNT,
        .transposition = transposition_of(config),
        .tensor = ae_config_is_default(config, AE_KEY_TENSOR) ? NULL : ae_config_text(config, AE_KEY_TENSOR),
        .budget = ae_config_is_default(config, AE_KEY_MEMORY) ? ae_default_budget()
                                                              : ae_config_whole(config, AE_KEY_MEMORY)};
}

ae_data *ae_data_for_schema(const ae_config *config, const ae_schema *schema, const char *path,
                            ae_error *error) {
    const ae_read_options options = read_options_of(config);
    ae_data *data =
        schema ? ae_data_read_for(schema, path, options, error) : ae_data_read(path, options, error);
    if (!config || !ae_apply_patch_settings(&data, config, error) || !data)
        return data;
    if (ae_config_is_default(config, AE_KEY_MISSING) ||
        (data->missing = ae_format(error, "%s", ae_config_text(config, AE_KEY_MISSING))))
        return data;
    ae_data_free(data);
    return NULL;
}

static bool announce_errors(const ae_data *data, const ae_listener *listener, ae_error *error) {
    const ae_table_profile *profile = data->table.profile;
    if (!profile || !profile->errors)
        return true;
    const ae_cell_note *first = &profile->first_error;
    return ae_say(
        listener, error,
        "note: %s has %zu %s with a spreadsheet's error, first '%s' in %s of line %zu. Such a cell is a gap.",
        data->path, profile->errors, profile->errors == 1 ? "cell" : "cells", first->text,
        ae_describe_column(ae_data_name(data, first->column), first->column).text, first->line);
}

bool ae_training_view_announce(const ae_view *view, const ae_listener *listener, ae_error *error) {
    const ae_table_profile *table = view->data->table.profile;
    for (size_t i = 0; table && i < view->schema->count; i++) {
        const ae_column *column = &view->schema->columns[i];
        const ae_column_profile *profile =
            column->role == AE_CATEGORY && !column->listed && view->sources[i] < view->data->columns
                ? &table->columns[view->sources[i]]
                : NULL;
        if (profile && profile->quantities == table->rows - profile->gaps && profile->quantities &&
            !*profile->units[1] &&
            !ae_say(listener, error,
                    "note: %s has the unit %s, and is learnt as categories. To learn it as a number, list it "
                    "in data.numbers.",
                    ae_describe_column(column->name, i).text, profile->units[0]))
            return false;
    }
    return ae_outliers_announce(view, listener, error);
}

bool ae_data_announce(const ae_data *data, const ae_listener *listener, ae_error *error) {
    const ae_dialect *dialect = &data->table.dialect;
    const size_t long_cell = data->table.profile ? data->table.profile->long_cell_line : 0;
    return announce_errors(data, listener, error) &&
           (!long_cell ||
            ae_say(listener, error,
                   "note: %s:%zu: a quoted cell spans several lines. If those are rows, a quote "
                   "has strayed.",
                   data->path, long_cell)) &&
           (!data->image_folder.strays ||
            ae_say(listener, error, "note: %zu files in %s are not PNG, JPEG, TIFF or PNM, and are skipped.",
                   data->image_folder.strays, data->path)) &&
           (!data->indices.in_doubt || ae_say(listener, error,
                                              "note: %s has no index 0, so its indices are taken to count "
                                              "from 1. If they count from 0, start "
                                              "it with the line '# Column indices are zero-based'.",
                                              data->path)) &&
           (!dialect->titles ||
            ae_say(listener, error, "note: what stands above line %zu of %s is taken for a title.",
                   dialect->header_line ? dialect->header_line : dialect->first_line, data->path));
}

ae_key ae_key_of_role(ae_role role) {
    static const ae_key KEYS[AE_ROLE_COUNT] = {
        [AE_NUMBER] = AE_KEY_NUMBERS, [AE_CATEGORY] = AE_KEY_CATEGORIES, [AE_IDENTIFIER] = AE_KEY_ID,
        [AE_LABEL] = AE_KEY_LABEL,    [AE_IGNORED] = AE_KEY_IGNORE,      [AE_TIME] = AE_KEY_TIME};
    return KEYS[role];
}

bool ae_markers_from_config(ae_schema *schema, const ae_data *data, const ae_config *config,
                            ae_error *error) {
    return ae_markers_parse(&schema->markers, ae_config_text(config, AE_KEY_MISSING), schema, data, error) ||
           ae_config_blame_key(config, AE_KEY_MISSING, error);
}

bool ae_schema_from_config(ae_schema *schema, const ae_data *data, const ae_config *config, ae_error *error) {
    ae_image_shape shape;
    if (!ae_shape_parse(ae_config_text(config, AE_KEY_IMAGE_SHAPE), &shape, error) ||
        !ae_schema_start(schema, data, ae_config_whole(config, AE_KEY_PATCH) ? (ae_image_shape){0} : shape,
                         error))
        return false;
    for (ae_role role = 0; role < AE_ROLE_COUNT; role++)
        if (!ae_schema_assign(schema, data, ae_config_text(config, ae_key_of_role(role)), role, error)) {
            ae_error_prefix(error, "data.%s: ", AE_KEYS[ae_key_of_role(role)].name);
            return ae_config_blame_key(config, ae_key_of_role(role), error);
        }
    if (!ae_schema_assign(schema, data, ae_config_text(config, AE_KEY_BATCH), AE_IGNORED, error)) {
        ae_error_prefix(error, "data.batch: ");
        return ae_config_blame_key(config, AE_KEY_BATCH, error);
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

bool ae_schema_fit(ae_schema *schema, const ae_data *data, const ae_config *config, ae_error *error) {
    if (!ae_schema_from_config(schema, data, config, error) ||
        !ae_markers_from_config(schema, data, config, error) ||
        !ae_reading_remember(&schema->reading, data, error) || !ae_schema_infer_roles(schema, data, error))
        return false;
    schema->window = ae_config_whole(config, AE_KEY_WINDOW);
    if (schema->image.height && schema->window > 1) {
        ae_error_set(error, AE_BAD_INPUT, "data.window is for series, and the rows of %s are pictures",
                     data->path);
        return ae_config_blame_key(config, AE_KEY_WINDOW, error);
    }
    if (schema->image.height || ae_config_is_default(config, AE_KEY_IMAGE_SHAPE))
        return true;
    ae_error_set(error, AE_BAD_INPUT, "data.image_shape does not fit the %zu columns of %s that are learnt",
                 schema->cells, data->path);
    return ae_config_blame_key(config, AE_KEY_IMAGE_SHAPE, error);
}
