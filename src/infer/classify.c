#include "infer/classify.h"

#include <math.h>

#include "base/memory.h"
#include "base/plural.h"
#include "infer/preconditions.h"
#include "infer/row_writer.h"
#include "run/result.h"

typedef struct {
    ae_job job;
    ae_row_writer writer;
    ae_host_buffer truth; /* as ae_labelling_number gives it, if the rows have labels */
    size_t labelled, wrong;
} classify_job;

static bool take_rows(void *user, size_t first, size_t count, size_t width, const float *outputs,
                      ae_error *error) {
    (void)error;
    classify_job *self = user;
    const uint32_t *truth = self->truth.bytes;
    for (size_t row = first; row < first + count; row++, outputs += width) {
        const size_t best = ae_likeliest(outputs, width);
        ae_row_writer_begin_row(&self->writer);
        ae_row_writer_put_text(&self->writer, self->job.model->schema.classes.categories[best]);
        if (self->writer.line.stream)
            ae_row_writer_put_number(&self->writer, outputs[best], 6);
        ae_row_writer_put_identifiers(&self->writer);
        for (size_t i = 0; i < width; i++)
            ae_row_writer_put_number(&self->writer, outputs[i], 6);
        ae_row_writer_end_row(&self->writer);
        self->labelled += truth && truth[row] != AE_NO_LABEL;
        self->wrong += truth && truth[row] != AE_NO_LABEL && truth[row] != best;
    }
    return true;
}

static bool write_classes(FILE *stream, void *state, ae_error *error) {
    classify_job *self = state;
    const ae_column *classes = &self->job.model->schema.classes;
    if (!ae_row_writer_start(&self->writer, &self->job, stream, classes->category_count, error))
        return false;
    ae_csv_header header =
        ae_row_writer_begin_header(&self->writer, (const char *[]){"label", "probability", NULL});
    for (size_t i = 0; i < classes->category_count; i++)
        ae_csv_header_add(&header, AE_OWN_NAME, "p_", classes->categories[i]);
    return ae_row_writer_end_header(&self->writer, &header, error) &&
           ae_job_run(&self->job, AE_RECONSTRUCTIONS, (ae_host_sink){take_rows, self}, NULL, error);
}

static bool read_truth(classify_job *self, const char *path, ae_error *error) {
    const ae_job *job = &self->job;
    ae_job_labels labels = {0};
    ae_labelling labelling = {0};
    const bool ok =
        ae_job_open_labels(job, path, &labels, error) &&
        (!labels.texts.count || (ae_labelling_read(&labelling, &labels.texts, error) &&
                                 ae_labelling_number(&labelling, job->scaled.subset,
                                                     &job->model->schema.classes, &self->truth, error)));
    ae_labelling_clear(&labelling);
    ae_job_close_labels(&labels);
    return ok && ae_classes_announce(&self->truth, &job->model->schema.classes, "", job->listener, error);
}

static bool describe(FILE *stream, const void *json, ae_error *error) {
    (void)error;
    const double share = ae_json_get_number(json, "error");
    fprintf(stream, "classified %.0f row%s", AE_COUNTED(ae_json_get_number(json, "rows")));
    if (!isnan(share))
        fprintf(stream, "; %.0f of the %.0f with a label are wrong (%.2f%%)",
                ae_json_get_number(json, "wrong"), ae_json_get_number(json, "labelled"), 100 * share);
    fputc('\n', stream);
    return true;
}

static json_t *summarise(const classify_job *self) {
    return json_pack("{sI sI sI so}", "rows", (json_int_t)self->job.rows.count, "labelled",
                     (json_int_t)self->labelled, "wrong", (json_int_t)self->wrong, "error",
                     ae_json_number(self->labelled ? (double)self->wrong / (double)self->labelled : NAN));
}

bool ae_classify_rows(ae_predictor *predictor, const ae_request *request, ae_result **result,
                      ae_error *error) {
    const ae_model *model = predictor->model;
    classify_job self = {0};
    const bool ok = ae_check_classifier(model, error) &&
                    ae_row_writer_check_path(&self.writer, request->path, model, request->data, error) &&
                    ae_job_open(&self.job, predictor, request, (ae_job_options){0}, error) &&
                    read_truth(&self, request->path, error) &&
                    ae_write_output(request->path, write_classes, &self, error) &&
                    ae_result_with_array(result, summarise(&self), describe, &self.writer.array, error);
    ae_row_writer_clear(&self.writer);
    ae_host_buffer_release(&self.truth);
    ae_job_close(&self.job);
    return ok;
}
