/* ae_evaluate: a model's error on a data set. */
#include "api/inputs.h"
#include "api/result.h"
#include "api/workbench.h"
#include "model/network.h"
#include "model/pass.h"

static bool describe(FILE *stream, const void *json, ae_error *error) {
    (void)error;
    fprintf(stream, "error %.4g on %.0f rows\n", ae_json_get_number(json, "error"),
            ae_json_get_number(json, "rows"));
    return true;
}

ae_status ae_evaluate(const ae_config *config, const ae_model *model, const ae_data *data,
                      const ae_listener *listener, ae_result **result, ae_error *error) {
    *result = NULL;
    ae_view view;
    ae_feed feed = {0};
    ae_network network = {0};
    ae_rows rows = {0};
    ae_workbench bench;
    ae_queue *queue = &bench.compute.queue;
    double mean;
    ae_workbench_start(&bench, config);
    const bool ok =
        ae_view_open(&view, data, &model->schema, error) && ae_data_announce(data, listener, error) &&
        ae_feed_open(&feed, ae_subset_all(&view), error) &&
        ae_feed_check(&feed, model, "", listener, error) &&
        ae_workbench_ready(&bench, false, listener, error) &&
        ae_network_create(&network, queue, &model->shape, error) &&
        ae_network_import(&network, queue, &model->tensors, error) &&
        ae_feed_rows(&feed, model, &bench.compute, &rows, error) &&
        ae_chain_error((ae_chain){network.layers, model->shape.layers}, &rows, &mean, NULL, error) &&
        ae_result_create(result,
                         json_pack("{so sI}", "error", ae_json_number(mean), "rows",
                                   (json_int_t)(data->rows - feed.survey.empty_rows)),
                         describe, error);
    ae_rows_destroy(&rows);
    ae_feed_close(&feed);
    ae_view_close(&view);
    ae_network_destroy(&network);
    ae_workbench_close(&bench, listener);
    return ae_status_of(ok, error);
}
