#include "run/result.h"

#include "base/memory.h"

struct ae_result {
    json_t *json;
    char *json_text, *text;
    void *values; /* of the array */
    ae_array array;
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

bool ae_result_with_array(ae_result **result, json_t *json, ae_writer *describe, ae_tensor *array,
                          ae_error *error) {
    if (!ae_result_create(result, json, describe, error))
        return false;
    (*result)->values = array->data;
    (*result)->array = (ae_array){array->data, ae_element_of(array->type), array->shape[0], array->shape[1]};
    array->data = NULL;
    return true;
}

const ae_array *ae_result_array(const ae_result *result) {
    return result->values ? &result->array : NULL;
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
        free(result->values);
    }
    free(result);
}
