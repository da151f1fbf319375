/* What a public function hands back: one JSON object, and the same for people. */
#ifndef AE_API_RESULT_H
#define AE_API_RESULT_H

#include "base/file.h"
#include "formats/json_file.h"

/* Takes over `json`, where NULL means that memory ran out. `describe` is given it to write the text. */
bool ae_result_create(ae_result **result, json_t *json, ae_writer *describe, ae_error *error);

/* A string in an object, or "" if there is none. */
const char *ae_json_get_text(const json_t *object, const char *key);

#endif
