#include "infer/calibrate.h"

#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "base/plural.h"
#include "formats/safetensors.h"
#include "infer/preconditions.h"
#include "infer/row_scores.h"
#include "run/result.h"
#include "run/score_basis.h"

typedef struct {
    ae_host_buffer errors, scores;
} measurements;

static bool take_row(void *user, ae_row_score row, ae_error *error) {
    (void)error;
    const measurements *all = user;
    ((float *)all->errors.bytes)[row.row] = (float)row.error;
    ((float *)all->scores.bytes)[row.row] = (float)row.score;
    return true;
}

static bool check_ending(const char *path, ae_error *error) {
    static const char *const OF_DATA[] = {".csv",  ".tsv",  ".txt",     ".npy", ".npz", ".idx", ".mtx",
                                          ".json", ".xlsx", ".parquet", ".gz",  ".bz2", ".xz",  ".zst",
                                          ".zip",  ".png",  ".html",    ".ini", ".onnx"};
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; dot && i < AE_COUNT(OF_DATA); i++)
        if (strcasecmp(dot, OF_DATA[i]) == 0)
            return ae_fail(error, AE_BAD_INPUT,
                           "calibrate writes a model, and '%s' is no name for one; end it with .safetensors",
                           path);
    return true;
}

/* Whether the file has the same model, with whichever thresholds. */
static bool holds_model(const char *path, const ae_model *model) {
    ae_error ignored;
    ae_model *other = ae_model_read(path, &ignored);
    json_t *own = other ? ae_safetensors_checksum("", &model->tensors) : NULL,
           *found = other ? ae_safetensors_checksum("", &other->tensors) : NULL;
    const bool same = json_equal(own, found);
    json_decref(own);
    json_decref(found);
    ae_model_free(other);
    return same;
}

static bool check_replaceable(const char *path, const ae_model *model, ae_error *error) {
    struct stat status;
    return stat(path, &status) != 0 || (S_ISREG(status.st_mode) && holds_model(path, model)) ||
           ae_fail(error, AE_BAD_INPUT,
                   "%s exists, and is not this model; name a new file, or the model that is calibrated",
                   path);
}

/* The output may be the model's own file or run folder, or a copy of those. */
static bool find_output(const ae_model *model, const ae_request *request, ae_path *file, ae_error *error) {
    if (!request->path || !*request->path)
        return ae_fail(error, AE_BAD_INPUT, "the calibrated model needs a file name");
    if (!ae_path_format(file, error, "%s%s", request->path,
                        ae_is_folder(request->path) ? "/" AE_MODEL_FILE : ""))
        return false;
    return (model->path && ae_same_file(file->text, model->path)) ||
           (ae_check_output(file->text, model, request->data, error) && check_ending(file->text, error) &&
            check_replaceable(file->text, model, error));
}

/* An unseen category is left out of its row's score, or no later one could be above the threshold. */
static bool measure(const ae_job *job, ae_calibration *calibration, ae_error *error) {
    const ae_model *model = job->model;
    const size_t rows = job->rows.count, code = ae_code_width(&model->shape);
    measurements all = {0};
    bool ok = ae_host_buffer_create(&all.errors, rows * sizeof(float), job->view.data->budget, error) &&
              ae_host_buffer_create(&all.scores, rows * sizeof(float), job->view.data->budget, error) &&
              ae_score_each(job, (ae_scoring){!model->masked.members, NAN, take_row, &all}, error) &&
              ae_calibration_create(calibration, code, error);
    if (ok) {
        memcpy(calibration->code, model->calibration.code, 2 * code * sizeof *calibration->code);
        calibration->share = model->calibration.share;
        calibration->has_share = model->calibration.has_share;
        calibration->is_recalibrated = true;
        ae_calibration_set_errors(calibration, all.errors.bytes, rows);
        ok = !model->masked.members || ae_calibration_set_scores(calibration, all.scores.bytes, rows, error);
    }
    ae_host_buffer_release(&all.errors);
    ae_host_buffer_release(&all.scores);
    return ok;
}

static bool describe(FILE *stream, const void *json, ae_error *error) {
    (void)error;
    fprintf(stream, "calibrated on %.0f row%s: the threshold for the quantile %g was %.4g, and is now %.4g\n",
            AE_COUNTED(ae_json_get_number(json, "rows")), ae_json_get_number(json, "quantile"),
            ae_json_get_number(json, "old_threshold"), ae_json_get_number(json, "threshold"));
    return true;
}

static double usual_threshold(const ae_calibration *calibration) {
    return calibration->score_quantiles ? ae_score_threshold(calibration, ae_calibration_share(calibration))
                                        : ae_calibration_quantile(calibration, AE_USUAL_QUANTILE);
}

bool ae_calibrate_model(ae_predictor *predictor, const ae_request *request, ae_result **result,
                        ae_error *error) {
    const ae_model *model = predictor->model;
    ae_model copy = *model; /* which owns only its calibration */
    ae_job job = {0};
    ae_path file;
    copy.calibration = (ae_calibration){0};
    const bool ok =
        ae_check_decoder(model, error) &&
        (model->calibration.code ||
         ae_fail(error, AE_BAD_INPUT, "%s holds no thresholds to replace", ae_model_name(model))) &&
        find_output(model, request, &file, error) &&
        ae_job_open(&job, predictor, request, (ae_job_options){0}, error) &&
        measure(&job, &copy.calibration, error) &&
        ae_note_few_rows(copy.calibration.error_rows, ae_calibration_share(&copy.calibration),
                         request->listener, error) &&
        ae_model_write(&copy, file.text, error) &&
        ae_result_create(result,
                         json_pack("{sI sf sf sf}", "rows", (json_int_t)copy.calibration.error_rows,
                                   "threshold", usual_threshold(&copy.calibration), "old_threshold",
                                   usual_threshold(&model->calibration), "quantile",
                                   ae_calibration_share(&copy.calibration)),
                         describe, error);
    ae_calibration_clear(&copy.calibration);
    ae_job_close(&job);
    return ok;
}
