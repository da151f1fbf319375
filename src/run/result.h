/* What a public function hands back: one JSON object, and the same for people. */
#ifndef AE_RUN_RESULT_H
#define AE_RUN_RESULT_H

#include "base/file.h"
#include "base/tensor.h"
#include "formats/json_file.h"

/* Takes over `json`, where NULL means that memory ran out. `describe` is given it to write the text. */
bool ae_result_create(ae_result **result, json_t *json, ae_writer *describe, ae_error *error);

/* The same, and on success it takes over the data of `array`, which is a matrix or has none. */
bool ae_result_with_array(ae_result **result, json_t *json, ae_writer *describe, ae_tensor *array,
                          ae_error *error);

/* A string in an object, or "" if there is none. */
const char *ae_json_get_text(const json_t *object, const char *key);

#endif
