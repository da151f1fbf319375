#include "infer/evaluate.h"

#include "base/plural.h"
#include "infer/job.h"
#include "infer/preconditions.h"
#include "run/result.h"

static bool describe(FILE *stream, const void *json, ae_error *error) {
    (void)error;
    fprintf(stream, "error %.4g on %.0f row%s\n", ae_json_get_number(json, "error"),
            AE_COUNTED(ae_json_get_number(json, "rows")));
    return true;
}

bool ae_evaluate_rows(ae_predictor *predictor, const ae_request *request, ae_result **result,
                      ae_error *error) {
    ae_job job = {0};
    double mean;
    const bool ok =
        ae_check_decoder(predictor->model, error) &&
        ae_job_open(&job, predictor, request, (ae_job_options){0}, error) &&
        ae_span_error(ae_network_layers(job.network), &job.rows, &mean, NULL, error) &&
        ae_result_create(result,
                         json_pack("{so sI}", "error", ae_json_number(mean), "rows",
                                   (json_int_t)(request->data->rows - job.scaled.statistics.empty_rows)),
                         describe, error);
    ae_job_close(&job);
    return ok;
}
