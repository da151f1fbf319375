#include "formats/json_file.h"

#include <math.h>

#include "base/memory.h"

bool ae_json_write(FILE *stream, const void *json, ae_error *error) {
    if (!json)
        return ae_out_of_memory(error);
    json_dumpf(json, stream, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
    fputc('\n', stream);
    return true;
}

json_t *ae_json_read(const char *path, ae_error *error) {
    json_error_t problem;
    json_t *json = json_load_file(path, 0, &problem);
    if (!json && problem.line < 1)
        ae_error_set(error, AE_BAD_INPUT, "%s", problem.text);
    else if (!json)
        ae_error_set(error, AE_BAD_INPUT, "%s:%d: %s", path, problem.line, problem.text);
    return json;
}

json_t *ae_json_number(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

double ae_json_get_number(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *ae_json_get_text(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}
