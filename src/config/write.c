/* Writing a config as an INI file. */
#include <string.h>

#include "config/config.h"

static int write_entry(FILE *stream, const ae_key_info *key, const char *text) {
    const bool plain = !strpbrk(text, "#;\"'") && (!*text || !strchr(" \t", text[strlen(text) - 1]));
    const char *quote = plain ? "" : strchr(text, '"') || ae_is_list(key->kind) ? "'" : "\"";
    return fprintf(stream, "%s =%s%s%s%s", key->name, *text ? " " : "", quote, text, quote);
}

static const char *shortened(const ae_config_draft *draft, const ae_value *value, ae_value_kind kind) {
    const size_t length = draft->folder ? strlen(draft->folder) : 0;
    return length && kind == AE_VALUE_PATH && strncmp(value->text, draft->folder, length) == 0 &&
                   value->text[length]
               ? value->text + length
               : value->text;
}

static void write_layer(FILE *stream, const ae_config_draft *draft, int layer) {
    enum { COMMENT_COLUMN = 30 };
    const char *section = "";
    for (ae_key key = 0; key < AE_KEY_COUNT; key++) {
        const ae_key_info *info = &AE_KEYS[key];
        const ae_value *value = &draft->config->values[1 + layer][key];
        const bool general = layer == AE_ALL_LAYERS;
        const char *comment = general && draft->comments ? draft->comments[key] : NULL;
        if (!value->text || !ae_key_is_of_runs(key) || (key == AE_KEY_LAYERS && !*value->text) ||
            (general && draft->comments && !comment && ae_config_is_default(draft->config, key)))
            continue;
        if (strcmp(section, info->section) != 0 && general)
            fprintf(stream, "\n[%s]\n", info->section);
        else if (strcmp(section, info->section) != 0)
            fprintf(stream, "\n[%s.%d]\n", info->section, layer);
        section = info->section;
        const int width = write_entry(stream, info, shortened(draft, value, info->kind));
        if (comment && *comment)
            fprintf(stream, "%*s ; %s", width < COMMENT_COLUMN ? COMMENT_COLUMN - width : 0, "", comment);
        fputc('\n', stream);
    }
}

bool ae_config_write_draft(FILE *stream, const void *content, ae_error *error) {
    (void)error;
    const ae_config_draft *draft = content;
    fprintf(stream, "; %s\n", draft->heading);
    for (int layer = AE_ALL_LAYERS; layer < AE_MAX_DEPTH; layer++)
        write_layer(stream, draft, layer);
    return true;
}

bool ae_config_write(FILE *stream, const void *config, ae_error *error) {
    return ae_config_write_draft(
        stream,
        &(ae_config_draft){config, "Every setting of this run. Give this file to aetrain to repeat it.", NULL,
                           NULL},
        error);
}
