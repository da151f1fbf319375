/* A result is what a public function hands back: one JSON object, the same as text for people, and perhaps an
 * array. */
#ifndef AE_RUN_RESULT_H
#define AE_RUN_RESULT_H

#include "base/file.h"
#include "base/tensor.h"
#include "formats/json_file.h"

struct ae_result {
    json_t *json;
    char *json_text, *text;
    void *values; /* which the array points to, or NULL if there is no array */
    ae_array array;
};

/* Takes over `json`, where NULL means that memory ran out. `describe` is given it to write the text. */
bool ae_result_create(ae_result **result, json_t *json, ae_writer *describe, ae_error *error);

/* Does the same, and on success also takes over the data of `array`, which is a matrix or has none. */
bool ae_result_with_array(ae_result **result, json_t *json, ae_writer *describe, ae_tensor *array,
                          ae_error *error);

void ae_result_free(ae_result *result);

#endif
