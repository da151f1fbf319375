/* The public functions that open a data set. */
#include "base/locale.h"
#include "data/memory_rows.h"
#include "run/data_settings.h"
#include "store/model.h"

ae_status ae_data_open(const ae_config *config, const char *path, ae_data **data, ae_error *error) {
    AE_USE_PLAIN_LOCALE;
    *data = ae_data_from_config(config, path, error);
    return ae_status_of(*data != NULL, error);
}

ae_status ae_data_open_for(const ae_config *config, const ae_model *model, const char *path, ae_data **data,
                           ae_error *error) {
    AE_USE_PLAIN_LOCALE;
    *data = ae_data_for_schema(config, &model->schema, path, error);
    return ae_status_of(*data != NULL, error);
}

ae_status ae_data_from_array(const ae_array *array, const char *const *names, ae_data **data,
                             ae_error *error) {
    *data = ae_data_wrap(array, names, error);
    return ae_status_of(*data != NULL, error);
}

ae_status ae_data_from_csr(const ae_csr *matrix, const char *const *names, ae_data **data, ae_error *error) {
    *data = ae_data_wrap_csr(matrix, names, error);
    return ae_status_of(*data != NULL, error);
}

ae_status ae_data_set_words(ae_data *data, size_t column, const char *const *words, size_t count,
                            ae_error *error) {
    return ae_status_of(ae_data_attach_words(data, column, words, count, error), error);
}

void ae_data_destroy(ae_data *data) {
    ae_data_free(data);
}
