/* The public functions that load and search an index. Building one applies a model, and is in applying.c. */
#include "infer/search.h"
#include "base/locale.h"
#include "store/index.h"

ae_status ae_index_load(const char *path, ae_index **index, ae_error *error) {
    *index = ae_index_read(path, error);
    return ae_status_of(*index != NULL, error);
}

void ae_index_destroy(ae_index *index) {
    ae_index_free(index);
}

const ae_model *ae_index_model(const ae_index *index) {
    return index->model;
}

ae_status ae_search(const ae_config *config, const ae_index *index, const ae_data *queries, const char *path,
                    const ae_listener *listener, ae_result **result, ae_error *error) {
    AE_USE_PLAIN_LOCALE;
    ae_predictor predictor;
    *result = NULL;
    ae_predictor_init(&predictor, config, index->model);
    const bool ok =
        ae_search_index(&predictor, index, &(ae_request){config, queries, path, listener}, result, error);
    ae_predictor_close(&predictor, listener);
    return ae_status_of(ok, error);
}
