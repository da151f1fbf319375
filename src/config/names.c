#include "config/names.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "spec/limits.h"

enum { LONGEST_NAME = 64 };

static int fold(char letter) {
    return letter == '-' || letter == ' ' ? '_' : tolower((unsigned char)letter);
}

/* Levenshtein's, on the first LONGEST_NAME letters of what was typed. */
static size_t distance(const char *typed, const char *name) {
    const size_t length = strnlen(typed, LONGEST_NAME);
    size_t row[LONGEST_NAME + 1];
    for (size_t i = 0; i <= length; i++)
        row[i] = i;
    for (; *name; name++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            const size_t replaced = diagonal + (fold(typed[i - 1]) != *name);
            diagonal = row[i];
            row[i] = ae_min(replaced, 1 + ae_min(row[i], row[i - 1]));
        }
    }
    return row[length];
}

bool ae_names_match(const char *typed, const char *name) {
    for (; *typed && fold(*typed) == *name; typed++)
        name++;
    return !*typed && !*name;
}

/* What other tools call things. These are suggested, and not accepted. */
static const char *const SYNONYMS[][2] = {
    {"sigmoid", "logistic"}, {"mse", "squared_error"}, {"bce", "cross_entropy"},
    {"lr", "learning_rate"}, {"beta1", "momentum"},    {"hidden", "layers"},
    {"zscore", "standard"},  {"float32", "fp32"},      {"dae", "autoencoder"}};

/* "batch" is nearer to batch_size than its count of edits says. */
static size_t remoteness(const char *typed, const char *name) {
    const size_t edits = distance(typed, name);
    for (size_t i = 0; i < AE_COUNT(SYNONYMS); i++)
        if (ae_names_match(typed, SYNONYMS[i][0]) && strcmp(name, SYNONYMS[i][1]) == 0)
            return 1;
    return strlen(typed) > 2 && strcasestr(name, typed) ? ae_min(edits, 2) : edits;
}

bool ae_names_resemble(const char *typed, const char *name) {
    return remoteness(typed, name) <= ae_max(strlen(name), strlen(typed)) / 2;
}

size_t ae_nearest_name(const char *typed, const char *const *names) {
    size_t best = 0;
    for (size_t i = 1; names[i]; i++)
        if (remoteness(typed, names[i]) < remoteness(typed, names[best]))
            best = i;
    return best;
}

bool ae_find_section(const char *typed, ae_section *section, ae_error *error) {
    const char *names[AE_KEY_COUNT + 1] = {0};
    for (ae_key key = 0; key < AE_KEY_COUNT; key++)
        names[key] = AE_KEYS[key].section;

    char base[LONGEST_NAME], rest[2];
    char digits[8] = "";
    const int parts = sscanf(typed, " %63[^. ] .%7[0-9] %1s", base, digits, rest);
    if (parts < 1)
        return ae_fail(error, AE_BAD_INPUT, "a key belongs in a section, such as [data]");
    const size_t nearest = ae_nearest_name(base, names);
    *section = (ae_section){names[nearest], parts > 1 ? (int)strtol(digits, NULL, 10) : AE_ALL_LAYERS};
    if (!ae_names_match(base, section->name) || parts > 2 ||
        (parts == 1 && sscanf(typed, " %*[^. ] %1s", rest) == 1))
        return ae_fail(error, AE_BAD_INPUT, "unknown section [%s]; did you mean [%s]%s?", typed,
                       section->name,
                       ae_key_is_per_layer((ae_key)nearest) ? ", or [pretrain.N] for layer N" : "");
    if (parts > 1 && !ae_key_is_per_layer((ae_key)nearest))
        return ae_fail(error, AE_BAD_INPUT, "only [pretrain] takes a layer number, and [%s] does not",
                       section->name);
    if (section->layer >= AE_MAX_DEPTH)
        return ae_fail(error, AE_BAD_INPUT, "[%s] is past the limit of %d layers", typed, AE_MAX_DEPTH);
    return true;
}

bool ae_find_key(ae_section section, const char *typed, ae_key *key, ae_error *error) {
    size_t best = SIZE_MAX;
    for (ae_key candidate = 0; candidate < AE_KEY_COUNT; candidate++) {
        /* Another section's key is suggested only if it is much nearer. */
        const size_t edits = remoteness(typed, AE_KEYS[candidate].name);
        const size_t score =
            strcmp(AE_KEYS[candidate].section, section.name) == 0 ? 2 * edits : 4 * edits + 5;
        if (score < best) {
            best = score;
            *key = candidate;
        }
    }
    if (best == 0)
        return true;
    const ae_key_info *near = &AE_KEYS[*key];
    if (strcmp(near->section, section.name) == 0)
        return ae_fail(error, AE_BAD_INPUT, "unknown key '%s' in [%s]; did you mean '%s'?", typed,
                       section.name, near->name);
    return ae_fail(error, AE_BAD_INPUT, "unknown key '%s' in [%s]; did you mean '%s' in [%s]?", typed,
                   section.name, near->name, near->section);
}
