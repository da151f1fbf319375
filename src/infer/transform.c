#include "infer/transform.h"

#include <float.h>
#include <math.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/plural.h"
#include "infer/codes.h"
#include "infer/job.h"
#include "infer/output.h"
#include "infer/preconditions.h"
#include "run/result.h"

typedef struct {
    ae_output_kind kind;
    ae_job job;
    ae_code_format codes;
    const ae_model *output_model; /* the schema and scaling of the output */
    ae_texts texts, times;
    ae_output output;
    double *features;
    ae_tally errors;
} transform_job;

static bool take_rows(void *user, size_t first, size_t count, size_t width, const float *outputs,
                      ae_error *error) {
    (void)error;
    transform_job *self = user;
    const ae_model *output_model = self->output_model;
    for (size_t row = first; row < first + count; row++, outputs += width) {
        /* A code comes from no row of a series, and stands for the last of its window. */
        if (self->kind == AE_RECONSTRUCTIONS)
            ae_view_unscale(&self->job.view, ae_model_scaling(output_model), row, outputs, self->features);
        else
            ae_unscale(output_model, outputs + ae_place_in_window(&output_model->schema, AE_MAX_WINDOW),
                       self->features);
        ae_output_row(&self->output, self->features);
    }
    return true;
}

static int by_unit(const void *a, const void *b) {
    return (int)((const ae_active_unit *)a)->unit - (int)((const ae_active_unit *)b)->unit;
}

static bool take_sparse_code(void *user, size_t row, ae_active_unit *units, size_t count, ae_error *error) {
    enum { ROWS_A_REPORT = 1024 };
    transform_job *self = user;
    qsort(units, count, sizeof *units, by_unit);
    for (size_t i = 0; i < count; i++)
        ae_sparse_writer_add(&self->output.sparse, units[i].unit, units[i].value);
    ae_sparse_writer_end_row(&self->output.sparse);
    return (self->output.rows - row - 1) % ROWS_A_REPORT ||
           ae_progress_tell(&self->job.progress, row + 1, error);
}

static bool run(transform_job *self, ae_error *error) {
    if (self->kind == AE_CODES && self->job.model->shape.active && ae_output_is_sparse(&self->output) &&
        !ae_config_whole(self->job.config, AE_KEY_REFINE))
        return ae_job_run_top_k(&self->job, take_sparse_code, self, error);
    return ae_job_run(&self->job, self->kind, (ae_host_sink){take_rows, self},
                      self->kind == AE_RECONSTRUCTIONS ? &self->errors : NULL, error);
}

static bool write_rows(FILE *stream, void *state, ae_error *error) {
    transform_job *self = state;
    const bool ok = ae_output_start(&self->output, stream, error) && run(self, error);
    return ae_output_end(&self->output, ok, error);
}

/* Floats would lose what a large offset adds to a table's values. */
static bool floats_suffice(const transform_job *self) {
    return self->kind == AE_CODES || self->output_model->schema.image.height;
}

static bool prepare_output(transform_job *self, ae_error *error) {
    const ae_job *job = &self->job;
    const ae_architecture *shape = &job->model->shape;
    const ae_schema *schema = &self->output_model->schema;
    ae_output *output = &self->output;
    const bool packed = self->kind == AE_CODES && ae_config_whole(job->config, AE_KEY_PACKED);
    if (packed && ((output->format != AE_TO_NPY && output->format != AE_TO_MEMORY) ||
                   ae_code_units(shape) != AE_UNITS_BINARY))
        return ae_fail(error, AE_BAD_INPUT,
                       "--packed needs a binary code, and an output that ends with .npy");
    *output = (ae_output){.format = output->format,
                          .model = self->output_model,
                          .rows = job->rows.count,
                          .type = packed                 ? AE_U8
                                  : floats_suffice(self) ? AE_F32
                                                         : AE_F64,
                          .digits = floats_suffice(self) ? FLT_DECIMAL_DIG : AE_TABLE_DIGITS,
                          .identifiers = &self->texts,
                          .times = &self->times};
    return (self->features = ae_alloc(schema->features, sizeof(double), error)) &&
           (!ae_output_is_text(output) || (ae_job_list_columns(job, AE_IDENTIFIER, &self->texts, error) &&
                                           ae_job_list_columns(job, AE_TIME, &self->times, error)));
}

static bool describe(FILE *stream, const void *json, ae_error *error) {
    (void)error;
    fprintf(stream, "wrote %.0f row%s", AE_COUNTED(ae_json_get_number(json, "rows")));
    if (!isnan(ae_json_get_number(json, "error")))
        fprintf(stream, ", with error %.4g", ae_json_get_number(json, "error"));
    fputc('\n', stream);
    return true;
}

static json_t *summarise(const transform_job *self) {
    return json_pack("{sI sf so*}", "rows", (json_int_t)self->job.rows.count, "seconds",
                     ae_now() - self->job.started, "error",
                     self->errors.rows ? ae_json_number(self->errors.sum / (double)self->errors.rows) : NULL);
}

static bool transform_rows(ae_output_kind kind, ae_predictor *predictor, ae_request request,
                           ae_result **result, ae_error *error) {
    const ae_model *model = predictor->model;
    const bool decodes = kind == AE_DECODINGS;
    transform_job self = {.kind = kind};
    self.output_model = kind == AE_CODES ? &self.codes.model : model;
    const bool ok =
        (kind == AE_CODES || ae_check_decoder(model, error)) &&
        ae_output_format_of(request.path, &self.output.format, error) &&
        ae_check_output(request.path, model, request.data, error) &&
        ae_code_format_create(&self.codes, &model->shape, decodes ? &request.data : NULL, error) &&
        ae_job_open(&self.job, predictor, &request,
                    (ae_job_options){.input_format = decodes ? &self.codes.model : NULL}, error) &&
        (!decodes || ae_job_refuse_gaps(&self.job, "the code in row", "cannot be decoded", error)) &&
        prepare_output(&self, error) && ae_write_output(request.path, write_rows, &self, error) &&
        ae_result_with_array(result, summarise(&self), describe, &self.output.array, error);
    ae_texts_clear(&self.texts);
    ae_texts_clear(&self.times);
    ae_job_close(&self.job);
    ae_code_format_clear(&self.codes);
    free(self.output.array.data);
    free(self.features);
    return ok;
}

bool ae_encode_rows(ae_predictor *predictor, const ae_request *request, ae_result **result, ae_error *error) {
    return transform_rows(AE_CODES, predictor, *request, result, error);
}

bool ae_decode_rows(ae_predictor *predictor, const ae_request *request, ae_result **result, ae_error *error) {
    return transform_rows(AE_DECODINGS, predictor, *request, result, error);
}

bool ae_reconstruct_rows(ae_predictor *predictor, const ae_request *request, ae_result **result,
                         ae_error *error) {
    return transform_rows(AE_RECONSTRUCTIONS, predictor, *request, result, error);
}
