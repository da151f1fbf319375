/* Matching names as people type them, and suggesting the nearest when none matches. */
#ifndef AE_CONFIG_NAMES_H
#define AE_CONFIG_NAMES_H

#include "base/error.h"
#include "config/keys.h"

enum { AE_ALL_LAYERS = -1 };

/* Ignores letter case, and takes '-' and ' ' for '_'. */
bool ae_names_match(const char *typed, const char *name);

/* Whether the one may be a slip for the other. */
bool ae_names_resemble(const char *typed, const char *name);

/* The index of the nearest of `names`, which ends with NULL. */
size_t ae_nearest_name(const char *typed, const char *const *names);

typedef struct {
    const char *name;
    int layer; /* the N of [pretrain.N], or AE_ALL_LAYERS */
} ae_section;

bool ae_find_section(const char *typed, ae_section *section, ae_error *error);
bool ae_find_key(ae_section section, const char *typed, ae_key *key, ae_error *error);

#endif
