#include "run/result.h"

#include "base/memory.h"

bool ae_result_create(ae_result **result, json_t *json, ae_writer *describe, ae_error *error) {
    if (!(*result = ae_alloc(1, sizeof **result, error))) {
        json_decref(json);
        return false;
    }
    (*result)->json = json;
    if (((*result)->json_text = ae_write_string(ae_json_write, json, NULL, error)) &&
        ((*result)->text = ae_write_string(describe, json, NULL, error)))
        return true;
    ae_result_free(*result);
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

void ae_result_free(ae_result *result) {
    if (result) {
        json_decref(result->json);
        free(result->json_text);
        free(result->text);
        free(result->values);
    }
    free(result);
}
