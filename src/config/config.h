/* Settings by key, each checked as it is set. The run module turns them into each module's options. */
#ifndef AE_CONFIG_CONFIG_H
#define AE_CONFIG_CONFIG_H

#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "config/names.h"
#include "config/value.h"

struct ae_config {
    /* Row 0 holds every key. Row 1 + N holds what [pretrain.N] overrides. */
    ae_value values[1 + AE_MAX_DEPTH][AE_KEY_COUNT];
    ae_path file; /* the last one loaded, or empty */
};

/* Makes a config that holds every key's default. */
ae_config *ae_config_new(ae_error *error);
void ae_config_free(ae_config *config);

/* Reads an INI file on top of the current values. */
bool ae_config_read(ae_config *config, const char *path, ae_error *error);

/* Sets a key by its full name, such as "pretrain.3.epochs". */
bool ae_config_put_named(ae_config *config, const char *key, const char *value, ae_error *error);

/* The value that holds for one layer, or for AE_ALL_LAYERS. */
const ae_value *ae_config_layer_value(const ae_config *config, ae_key key, int layer);

static inline const char *ae_config_text(const ae_config *config, ae_key key) {
    return config->values[0][key].text;
}

static inline double ae_config_number(const ae_config *config, ae_key key) {
    return config->values[0][key].number;
}

/* An integer, a switch or the index of a choice. */
static inline size_t ae_config_whole(const ae_config *config, ae_key key) {
    return (size_t)config->values[0][key].number;
}

static inline bool ae_config_is_default(const ae_config *config, ae_key key) {
    return strcmp(ae_config_text(config, key), AE_KEYS[key].fallback) == 0;
}

/* Checks and stores a value. `file` and `line` say where it was written; `file` may be NULL. */
bool ae_config_put(ae_config *config, ae_key key, int layer, const char *typed, const char *file, size_t line,
                   ae_error *error);

/* Puts the file and line of a value, if it has them, before the error's message. Returns false. */
bool ae_config_blame(const ae_value *value, ae_error *error);

static inline bool ae_config_blame_key(const ae_config *config, ae_key key, ae_error *error) {
    return ae_config_blame(&config->values[0][key], error);
}

/* Sets a key for all layers, printf style. */
bool ae_config_resolve(ae_config *config, ae_key key, ae_error *error, const char *format, ...) AE_PRINTF(4);

static inline bool ae_config_choose(ae_config *config, ae_key key, size_t choice, ae_error *error) {
    return ae_config_resolve(config, key, error, "%s", AE_KEYS[key].choices[choice]);
}

ae_config *ae_config_copy(const ae_config *config, ae_error *error);

/* An ae_writer for an INI file with every key. */
bool ae_config_write(FILE *stream, const void *config, ae_error *error);

typedef struct {
    const ae_config *config;
    const char *heading;
    const char *const *comments; /* for each key; one with none is left out if it has its default */
    const char *folder;          /* absolute, with a final slash: paths within it are written from there */
} ae_config_draft;

/* An ae_writer for a short INI file. */
bool ae_config_write_draft(FILE *stream, const void *content, ae_error *error);

#endif
