/* The public functions that read a result. */
#include "run/result.h"

const char *ae_result_text(const ae_result *result) {
    return result->text;
}

const char *ae_result_json(const ae_result *result) {
    return result->json_text;
}

double ae_result_number(const ae_result *result, const char *name) {
    return ae_json_get_number(result->json, name);
}

const ae_array *ae_result_array(const ae_result *result) {
    return result->values ? &result->array : NULL;
}

void ae_result_destroy(ae_result *result) {
    ae_result_free(result);
}
