#include "api/result.h"

#include "base/memory.h"

struct ae_result {
    json_t *json;
    char *json_text, *text;
};

bool ae_result_create(ae_result **result, json_t *json, ae_writer *describe, ae_error *error) {
    if (!(*result = ae_alloc(1, sizeof **result, error))) {
        json_decref(json);
        return false;
    }
    (*result)->json = json;
    if (((*result)->json_text = ae_write_string(ae_json_write, json, NULL, error)) &&
        ((*result)->text = ae_write_string(describe, json, NULL, error)))
        return true;
    ae_result_destroy(*result);
    *result = NULL;
    return false;
}

const char *ae_json_get_text(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

const char *ae_result_text(const ae_result *result) {
    return result->text;
}

const char *ae_result_json(const ae_result *result) {
    return result->json_text;
}

double ae_result_number(const ae_result *result, const char *name) {
    return ae_json_get_number(result->json, name);
}

void ae_result_destroy(ae_result *result) {
    if (result) {
        json_decref(result->json);
        free(result->json_text);
        free(result->text);
    }
    free(result);
}
