#include "run/data_settings.h"

#include "base/notify.h"
#include "data/columns.h"
#include "data/patches.h"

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

static ae_read_options read_options_of(const ae_config *config) {
    if (!config)
        return (ae_read_options){.decimal = AE_DECIMAL_COUNT, .budget = ae_default_budget()};
    const size_t decimal = ae_config_whole(config, AE_KEY_DECIMAL);
    return (ae_read_options){.separator = "\0,;\t| "[ae_config_whole(config, AE_KEY_SEPARATOR)],
                             .header = (ae_header_choice)ae_config_whole(config, AE_KEY_HEADER),
                             .decimal = decimal ? (ae_decimal)(decimal - 1) : AE_DECIMAL_COUNT,
                             .budget = ae_config_is_default(config, AE_KEY_MEMORY)
                                           ? ae_default_budget()
                                           : ae_config_whole(config, AE_KEY_MEMORY)};
}

ae_data *ae_data_from_config(const ae_config *config, const char *path, ae_error *error) {
    ae_data *data = ae_data_read(path, read_options_of(config), error);
    return !config || ae_apply_patch_settings(&data, config, error) ? data : NULL;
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
            ae_say(listener, error, "note: %zu files in %s are not PNG, JPEG, TIFF or PNM, and are skipped.",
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
