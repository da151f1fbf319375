/* The public functions that load, save, describe and export a model. */
#include "infer/description.h"
#include "infer/export.h"
#include "store/model.h"

ae_status ae_model_load(const char *path, ae_model **model, ae_error *error) {
    *model = ae_model_read(path, error);
    return ae_status_of(*model != NULL, error);
}

ae_status ae_model_save(const ae_model *model, const char *path, ae_error *error) {
    return ae_status_of(ae_model_write(model, path, error), error);
}

void ae_model_destroy(ae_model *model) {
    ae_model_free(model);
}

ae_status ae_model_describe(const ae_model *model, ae_result **result, ae_error *error) {
    *result = NULL;
    return ae_status_of(ae_describe_model(model, result, error), error);
}

ae_status ae_model_tensor(const ae_model *model, const char *name, ae_array *array, ae_error *error) {
    return ae_status_of(ae_model_find_array(model, name, array, error), error);
}

ae_status ae_export(const ae_config *config, const ae_model *model, const char *path, ae_result **result,
                    ae_error *error) {
    *result = NULL;
    return ae_status_of(ae_export_model(config, model, path, result, error), error);
}
