#include "config/config.h"

#include <stdarg.h>
#include <string.h>

#include "base/memory.h"

ae_config *ae_config_new(ae_error *error) {
    ae_config *config = ae_alloc(1, sizeof *config, error);
    bool ok = config != NULL;
    for (ae_key key = 0; ok && key < AE_KEY_COUNT; key++) {
        const ae_key_info *info = &AE_KEYS[key];
        ae_value *value = &config->values[0][key];
        ok = *info->fallback ? ae_value_parse(info, info->fallback, NULL, value, error)
                             : (value->text = ae_format(error, "%s", "")) != NULL;
    }
    if (ok)
        return config;
    ae_config_free(config);
    return NULL;
}

void ae_config_free(ae_config *config) {
    for (size_t row = 0; config && row < AE_COUNT(config->values); row++)
        for (ae_key key = 0; key < AE_KEY_COUNT; key++)
            ae_value_clear(&config->values[row][key]);
    free(config);
}

ae_config *ae_config_copy(const ae_config *config, ae_error *error) {
    ae_config *copy = ae_alloc(1, sizeof *copy, error);
    for (size_t row = 0; copy && row < AE_COUNT(config->values); row++)
        for (ae_key key = 0; key < AE_KEY_COUNT; key++) {
            const ae_value *from = &config->values[row][key];
            ae_value *to = &copy->values[row][key];
            to->number = from->number;
            to->given = from->given;
            if ((from->text && !(to->text = ae_format(error, "%s", from->text))) ||
                (from->origin && !(to->origin = ae_format(error, "%s", from->origin)))) {
                ae_config_free(copy);
                return NULL;
            }
        }
    if (copy)
        copy->file = config->file;
    return copy;
}

const ae_value *ae_config_layer_value(const ae_config *config, ae_key key, int layer) {
    const ae_value *override = &config->values[1 + layer][key];
    return override->text ? override : &config->values[0][key];
}

bool ae_config_put(ae_config *config, ae_key key, int layer, const char *typed, const char *file, size_t line,
                   ae_error *error) {
    ae_value value;
    if (!ae_value_parse(&AE_KEYS[key], typed, file, &value, error) ||
        (file && !(value.origin = ae_format(error, "%s:%zu", file, line)))) {
        ae_value_clear(&value);
        return false;
    }
    value.given = true;
    ae_value_clear(&config->values[1 + layer][key]);
    config->values[1 + layer][key] = value;
    return true;
}

bool ae_config_resolve(ae_config *config, ae_key key, ae_error *error, const char *format, ...) {
    char text[10 * AE_MAX_DEPTH + 64];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return ae_config_put(config, key, AE_ALL_LAYERS, text, NULL, 0, error);
}

bool ae_config_blame(const ae_value *value, ae_error *error) {
    return value->origin ? ae_fail_within(error, "%s: ", value->origin) : false;
}

/* A key that is set by hand outranks a file's [pretrain.N] sections: those that override it, and those of
 * layers that it removes. */
static void drop_outranked(ae_config *config, ae_key changed, ae_error *error) {
    size_t widths[AE_MAX_DEPTH];
    const size_t depth = changed == AE_KEY_LAYERS
                             ? ae_widths_parse(ae_config_text(config, changed), widths, error)
                             : AE_MAX_DEPTH;
    for (size_t layer = 0; layer < AE_MAX_DEPTH; layer++)
        for (ae_key key = 0; key < AE_KEY_COUNT; key++)
            if (config->values[1 + layer][key].origin && (key == changed || layer >= depth))
                ae_value_clear(&config->values[1 + layer][key]);
}

bool ae_config_put_named(ae_config *config, const char *key, const char *value, ae_error *error) {
    const char *dot = strrchr(key, '.');
    if (!dot)
        return ae_fail(error, AE_BAD_INPUT, "'%s' lacks its section, as in finetune.epochs", key);
    char *typed_section = ae_format(error, "%.*s", (int)(dot - key), key);
    ae_section section;
    ae_key found;
    const bool ok = typed_section && ae_find_section(typed_section, &section, error) &&
                    ae_find_key(section, dot + 1, &found, error) &&
                    ae_config_put(config, found, section.layer, value, NULL, 0, error);
    if (ok && section.layer == AE_ALL_LAYERS)
        drop_outranked(config, found, error);
    free(typed_section);
    return ok;
}
