/* Checking one typed value against its key. */
#ifndef AE_CONFIG_VALUE_H
#define AE_CONFIG_VALUE_H

#include "base/error.h"
#include "config/keys.h"
#include "spec/architecture.h"

typedef struct {
    char *text;    /* in its usual spelling, and absolute if it is a path; NULL if not set */
    double number; /* a number, the index of a choice, or 0 or 1 for a switch; NaN for "auto" or a path */
    char *origin;  /* "file:line", or NULL if it did not come from a file */
    bool given;    /* it was set, if only to its default */
} ae_value;

/* Sets the text and the number. A relative path starts from the folder of the file `beside`, or from the
 * current folder if that is NULL. */
bool ae_value_parse(const ae_key_info *key, const char *typed, const char *beside, ae_value *value,
                    ae_error *error);
void ae_value_clear(ae_value *value);

/* Returns how many widths there are, or 0 on failure. */
size_t ae_widths_parse(const char *typed, size_t widths[AE_MAX_DEPTH], ae_error *error);

/* "auto" gives a zeroed shape. */
bool ae_shape_parse(const char *typed, ae_image_shape *shape, ae_error *error);

/* What a key accepts, in words. */
typedef struct {
    char text[128];
} ae_range_text;

ae_range_text ae_describe_range(const ae_key_info *key);

#endif
