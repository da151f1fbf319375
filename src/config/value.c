#include "config/value.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "config/names.h"

static bool takes_auto(const ae_key_info *key) {
    return strcmp(key->fallback, "auto") == 0;
}

ae_range_text ae_describe_range(const ae_key_info *key) {
    static const char *const WORDS[] = {
        [AE_VALUE_SWITCH] = "yes or no",
        [AE_VALUE_WIDTHS] = "widths such as 500, 100, 10",
        [AE_VALUE_SHAPE] = "auto, or height x width x 1 or 3",
        [AE_VALUE_BYTES] = "auto, or a size such as 500M or 2G",
        [AE_VALUE_COLUMNS] = "names, or positions from 0",
        [AE_VALUE_CELLS] = "cells such as -9999",
        [AE_VALUE_TEXT] = "text",
        [AE_VALUE_PATH] = "a path",
        [AE_VALUE_SHARE_OR_PATH] = "a share below 1, or a path",
    };
    ae_range_text range = {""};
    const size_t size = sizeof range.text;
    if (key->kind == AE_VALUE_INTEGER) {
        snprintf(range.text, size, "%sa whole number from %.0f to %.0f", takes_auto(key) ? "auto, or " : "",
                 key->low, key->high);
    } else if (key->kind == AE_VALUE_REAL) {
        snprintf(range.text, size, "%sa number %s %.10g %s %.10g", takes_auto(key) ? "auto, or " : "",
                 key->above_low ? "above" : "from", key->low, key->below_high ? "to below" : "up to",
                 key->high);
    } else if (key->kind == AE_VALUE_CHOICE) {
        const ae_choices choices = ae_key_choices(key);
        for (size_t i = 0, used = 0; choices.names[i]; i++)
            used += (size_t)snprintf(range.text + used, size - used, "%s%s",
                                     !i                     ? ""
                                     : choices.names[i + 1] ? ", "
                                                            : " or ",
                                     choices.names[i]);
    } else {
        snprintf(range.text, size, "%s", WORDS[key->kind]);
    }
    return range;
}

static bool refuse(const ae_key_info *key, const char *typed, const char *hint, ae_error *error) {
    return ae_fail(error, AE_BAD_INPUT, "%s.%s must be %s, not '%.200s'%s", key->section, key->name,
                   ae_describe_range(key).text, typed, hint);
}

static bool looks_numeric(const char *typed) {
    return *typed && typed[strspn(typed, "0123456789+-.,eE% ")] == '\0' && strpbrk(typed, "0123456789");
}

static bool parse_number(const ae_key_info *key, const char *typed, double *number, ae_error *error) {
    char *end;
    *number = strtod(typed, &end);
    if (looks_numeric(typed) && !*end && (key->above_low ? *number > key->low : *number >= key->low) &&
        (key->below_high ? *number < key->high : *number <= key->high) &&
        (key->kind != AE_VALUE_INTEGER || *number == floor(*number)))
        return true;
    const char *hint = *end == '%'                                    ? "; write 10% as 0.1"
                       : *end == ',' && key->kind == AE_VALUE_INTEGER ? "; leave out the comma"
                       : *end == ','                                  ? "; write a decimal point, not a comma"
                                                                      : "";
    return refuse(key, typed, hint, error);
}

static bool parse_choice(const ae_key_info *key, const char *typed, double *index, ae_error *error) {
    const ae_choices choices = ae_key_choices(key);
    const size_t nearest = ae_nearest_name(typed, choices.names);
    char hint[64] = "";
    if (ae_names_resemble(typed, choices.names[nearest]))
        snprintf(hint, sizeof hint, "; did you mean '%s'?", choices.names[nearest]);
    *index = (double)nearest;
    return ae_names_match(typed, choices.names[nearest]) || refuse(key, typed, hint, error);
}

static bool parse_switch(const ae_key_info *key, const char *typed, double *on, ae_error *error) {
    static const char *const SPELLINGS[] = {"no", "yes", "false", "true", "off", "on", "0", "1", NULL};
    const size_t nearest = ae_nearest_name(typed, SPELLINGS);
    *on = (double)(nearest % 2);
    return ae_names_match(typed, SPELLINGS[nearest]) || refuse(key, typed, "", error);
}

size_t ae_widths_parse(const char *typed, size_t widths[AE_MAX_DEPTH], ae_error *error) {
    const ae_key_info *key = &AE_KEYS[AE_KEY_LAYERS];
    size_t count = 0;
    for (const char *next = typed + strspn(typed, "[( \t"); *next || !count; count++) {
        char *end;
        const unsigned long long width = strtoull(next, &end, 10);
        if (*next == '0' && isdigit((unsigned char)next[1]))
            return refuse(key, typed, "; commas separate layers, so write 1000 without one", error);
        if (!isdigit((unsigned char)*next))
            return refuse(key, typed, "", error);
        if (width < 1 || width > AE_MAX_WIDTH)
            return ae_fail(error, AE_BAD_INPUT,
                           "network.layers has a width of %.*s, and the range is 1 to %d", (int)(end - next),
                           next, AE_MAX_WIDTH);
        if (count == AE_MAX_DEPTH)
            return ae_fail(error, AE_BAD_INPUT, "network.layers has more than the limit of %d layers",
                           AE_MAX_DEPTH);
        widths[count] = (size_t)width;
        /* A dash separates as in 500-100, and is a minus sign as in "500, -100". */
        next = end + strspn(end, " \t");
        next += *next == '-' ? 1 + strspn(next + 1, " \t") : strspn(next, ",;]) \t");
    }
    return count;
}

bool ae_shape_parse(const char *typed, ae_image_shape *shape, ae_error *error) {
    size_t sizes[3] = {0, 0, 1}, count = 0;
    *shape = (ae_image_shape){0};
    if (ae_names_match(typed, "auto"))
        return true;
    char *end = (char *)typed;
    while (count < AE_COUNT(sizes) && isdigit((unsigned char)*end)) {
        sizes[count++] = strtoull(end, &end, 10);
        end += strspn(end, " xX*,\u00D7");
    }
    *shape = (ae_image_shape){sizes[0], sizes[1], sizes[2]};
    if (*end || !ae_image_values(*shape) || (sizes[2] != 1 && sizes[2] != 3))
        return refuse(&AE_KEYS[AE_KEY_IMAGE_SHAPE], typed, "", error);
    return ae_image_values(*shape) <= AE_MAX_WIDTH ||
           ae_fail(error, AE_BAD_INPUT, "data.image_shape is past the limit of %d values", AE_MAX_WIDTH);
}

static bool parse_bytes(const ae_key_info *key, const char *typed, double *bytes, ae_error *error) {
    static const char UNITS[] = "KMGT";
    char *end;
    *bytes = strtod(typed, &end);
    end += strspn(end, " ");
    const char *unit = *end ? strchr(UNITS, toupper((unsigned char)*end)) : NULL;
    *bytes = ldexp(*bytes, unit ? 10 * (int)(1 + unit - UNITS) : 0);
    end += unit != NULL;
    return ((!*end || strcasecmp(end, "b") == 0 || strcasecmp(end, "ib") == 0) && *bytes >= key->low &&
            *bytes <= key->high) ||
           refuse(key, typed, "", error);
}

bool ae_value_parse(const ae_key_info *key, const char *typed, const char *beside, ae_value *value,
                    ae_error *error) {
    const char *text = typed;
    size_t widths[AE_MAX_DEPTH];
    ae_path path;
    ae_image_shape shape;
    bool ok = true;
    *value = (ae_value){.number = NAN};
    if (strpbrk(typed, "\r\n"))
        return ae_fail(error, AE_BAD_INPUT, "%s.%s cannot hold a line break", key->section, key->name);

    if (key->kind == AE_VALUE_SHARE_OR_PATH && (!*typed || ae_names_match(typed, "none"))) {
        text = "0";
        value->number = 0;
    } else if (key->kind == AE_VALUE_PATH || (key->kind == AE_VALUE_SHARE_OR_PATH && !looks_numeric(typed))) {
        ok = !*typed || ae_path_resolve(&path, typed, beside, error);
        text = *typed ? path.text : "";
    } else if (key->kind == AE_VALUE_CHOICE) {
        ok = parse_choice(key, typed, &value->number, error);
        text = ae_key_choices(key).names[(size_t)value->number];
    } else if (key->kind == AE_VALUE_SWITCH) {
        ok = parse_switch(key, typed, &value->number, error);
        text = value->number ? "yes" : "no";
    } else if (key->kind == AE_VALUE_WIDTHS) {
        ok = ae_widths_parse(typed, widths, error) > 0;
    } else if (takes_auto(key) && ae_names_match(typed, "auto")) {
        text = "auto";
    } else if (key->kind == AE_VALUE_TEXT) {
        ok = *typed || refuse(key, typed, "", error);
    } else if (key->kind == AE_VALUE_SHAPE) {
        ok = ae_shape_parse(typed, &shape, error);
    } else if (key->kind == AE_VALUE_BYTES) {
        ok = parse_bytes(key, typed, &value->number, error);
    } else if (!ae_is_list(key->kind)) {
        ok = parse_number(key, typed, &value->number, error);
    }
    return ok && (value->text = ae_format(error, "%s", text));
}

void ae_value_clear(ae_value *value) {
    free(value->text);
    free(value->origin);
    *value = (ae_value){0};
}
