/* Reads and writes JSON files, through Jansson. */
#ifndef AE_FORMATS_JSON_FILE_H
#define AE_FORMATS_JSON_FILE_H

#include <jansson.h>
#include <stdio.h>

#include "base/error.h"

/* An ae_writer for a json_t, indented. NULL, which is how Jansson reports no memory, fails. */
bool ae_json_write(FILE *stream, const void *json, ae_error *error);

json_t *ae_json_read(const char *path, ae_error *error);

/* JSON has no NaN, so null stands for it in both directions. */
json_t *ae_json_number(double value);
double ae_json_get_number(const json_t *object, const char *key);

/* Gives a string in an object, or "" if there is none. */
const char *ae_json_get_text(const json_t *object, const char *key);

#endif
