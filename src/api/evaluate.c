/* ae_evaluate: a model's error on a data set. */
#include "base/locale.h"
#include "infer/job.h"
#include "run/result.h"

static bool describe(FILE *stream, const void *json, ae_error *error) {
    (void)error;
    fprintf(stream, "error %.4g on %.0f rows\n", ae_json_get_number(json, "error"),
            ae_json_get_number(json, "rows"));
    return true;
}

ae_status ae_evaluate(const ae_config *config, const ae_model *model, const ae_data *data,
                      const ae_listener *listener, ae_result **result, ae_error *error) {
    AE_USE_PLAIN_LOCALE;
    *result = NULL;
    ae_job job = {0};
    double mean;
    const bool ok =
        ae_check_decoder(model, error) && ae_job_open(&job, config, model, model, data, listener, error) &&
        ae_span_error(ae_network_layers(&job.network), &job.rows, &mean, NULL, error) &&
        ae_result_create(result,
                         json_pack("{so sI}", "error", ae_json_number(mean), "rows",
                                   (json_int_t)(data->rows - job.scaled_data.statistics.empty_rows)),
                         describe, error);
    ae_job_close(&job);
    return ae_status_of(ok, error);
}
