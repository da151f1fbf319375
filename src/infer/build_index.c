#include "infer/build_index.h"

#include "analysis/pca.h"
#include "base/clock.h"
#include "base/memory.h"
#include "infer/index_labels.h"
#include "infer/index_pca.h"
#include "infer/output.h"
#include "infer/preconditions.h"
#include "run/result.h"
#include "store/index.h"

/* The largest PCA that labels bring about when nobody named them. */
enum { MOST_UNASKED_ROWS = 100000, MOST_UNASKED_COMPONENTS = 128 };

static bool take_codes(void *user, size_t first, size_t count, size_t width, const float *codes,
                       ae_error *error) {
    (void)error;
    const ae_ivf_index *ivf = user;
    for (size_t i = 0; i < count; i++)
        ae_ivf_pack(ivf, codes + i * width, width, ivf->codes + (first + i) * ivf->words);
    return true;
}

static bool sort_codes(const ae_ivf_index *ivf, bool centred, const ae_job *job, ae_error *error) {
    const ae_progress progress = {job->listener, "k-means", AE_IVF_ROUNDS, ae_now()};
    if (ivf->mean && centred && !ae_ivf_find_mean(ivf, error))
        return false;
    ae_ivf_normalise(ivf, ivf->codes, ivf->count);
    return ae_ivf_build(ivf, ae_slicer_for(job->compute, &progress), error);
}

/* A rectified code is not centred, because its zeros mean that a feature is absent. */
static bool add_codes(ae_job *job, ae_bundle *tensors, ae_ivf_index *ivf, ae_error *error) {
    const ae_metric metric = ae_config_whole(job->config, AE_KEY_METRIC);
    const bool rectified = ae_activation_of(ae_code_units(&job->model->shape)) == AE_RECTIFIED;
    return (!ivf->bits || metric == AE_EUCLIDEAN ||
            ae_say(job->listener, error,
                   "note: the codes are binary, so the index uses Hamming distance.")) &&
           ae_index_add_arrays(tensors, ivf, metric, error) &&
           ae_job_run(job, AE_CODES, (ae_host_sink){take_codes, ivf}, NULL, error) &&
           sort_codes(ivf, !rectified, job, error);
}

static bool add_pca(ae_job *job, ae_bundle *tensors, const ae_ivf_index *ivf, ae_error *error) {
    const size_t components = ae_index_components(job->model);
    if (components > AE_MAX_PCA_COMPONENTS)
        return ae_say(job->listener, error,
                      "note: the index keeps the labels but no PCA, which is limited to %d components.",
                      AE_MAX_PCA_COMPONENTS);
    if (ae_config_is_default(job->config, AE_KEY_LABELS) && ae_config_is_default(job->config, AE_KEY_LABEL) &&
        (ivf->count > MOST_UNASKED_ROWS || components > MOST_UNASKED_COMPONENTS))
        return ae_say(job->listener, error,
                      "note: the index keeps the labels but no PCA, which would take long. For one, name the "
                      "labels with --labels or data.label.");
    ae_index_pca pca;
    return ae_index_add_pca(tensors, job->model, ivf, &pca, error) && ae_index_pca_fit(&pca, job, error) &&
           ae_index_pca_run(&pca, job, (ae_host_sink){take_codes, &pca.ivf}, error) &&
           sort_codes(&pca.ivf, true, job, error);
}

static bool write_identifiers(FILE *stream, const void *content, ae_error *error) {
    const ae_job *job = content;
    ae_texts texts = {0};
    const bool ok = ae_job_list_columns(job, AE_IDENTIFIER, &texts, error);
    for (size_t i = 0; ok && i < (job->rows.count + 1) * texts.count; i++) {
        const char *text = i < texts.count ? ae_texts_name(&texts, i) : ae_texts_next(&texts);
        fwrite(text, 1, strlen(text) + 1, stream);
    }
    ae_texts_clear(&texts);
    return ok;
}

static bool describe(FILE *stream, const void *json, ae_error *error) {
    (void)error;
    const double labelled = ae_json_get_number(json, "labelled");
    fprintf(stream, "indexed %.0f rows in %.0f bins\n", ae_json_get_number(json, "rows"),
            ae_json_get_number(json, "bins"));
    if (labelled > 0)
        fprintf(stream, "kept the labels of %.0f rows\n", labelled);
    return true;
}

static bool check_name(const char *path, ae_error *error) {
    ae_output_format format;
    if (!path)
        return ae_fail(error, AE_BAD_INPUT, "an index is a file, and needs a path");
    return !ae_output_format_of(path, &format, error) ||
           ae_fail(error, AE_BAD_INPUT,
                   "'%s' is named like data, and an index has its own format; choose a name such as my.index",
                   path);
}

bool ae_index_rows(ae_predictor *predictor, const ae_request *request, ae_result **result, ae_error *error) {
    const ae_model *model = predictor->model;
    ae_job job = {0};
    ae_bundle tensors = {0};
    ae_ivf_index ivf = ae_index_shape(model, request->data->rows);
    char *texts = NULL;
    size_t size, labelled = 0;
    const bool ok =
        check_name(request->path, error) && ae_check_unrefined(request->config, "an index is", error) &&
        ae_check_output(request->path, model, request->data, error) &&
        ae_job_open(&job, predictor, request, (ae_job_options){0}, error) &&
        ae_index_keep_labels(&job, request->path, &tensors, &labelled, error) &&
        add_codes(&job, &tensors, &ivf, error) && (!labelled || add_pca(&job, &tensors, &ivf, error)) &&
        (texts = ae_write_string(write_identifiers, &job, &size, error)) &&
        ae_index_write(request->path, model, &tensors, texts, size, error) &&
        ae_result_create(result,
                         json_pack("{sI sI ss sI}", "rows", (json_int_t)ivf.count, "bins",
                                   (json_int_t)ivf.bins, "metric", ae_ivf_metric_name(&ivf), "labelled",
                                   (json_int_t)labelled),
                         describe, error);
    free(texts);
    ae_bundle_clear(&tensors);
    ae_job_close(&job);
    return ok;
}
