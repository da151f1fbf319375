#include "infer/transform.h"

#include <float.h>
#include <math.h>

#include "base/clock.h"
#include "base/memory.h"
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
    bool verbatim;          /* a table's gaps are filled in a copy of its text */
    size_t *schema_columns; /* in that case, the schema's column for each of the table's, or SIZE_MAX */
    double *features, *given;
    ae_tally errors;
} transform_job;

/* One of two values is spelt with as many decimals as the column's own cells, and a quantity keeps its unit.
 */
static void write_filling(transform_job *self, const ae_column *column, size_t source) {
    enum { MOST_DECIMALS = 15 };
    const ae_data *data = self->job.view.data;
    ae_csv_line *line = &self->output.line;
    if (column->kind != AE_TWO_VALUES && !column->unit) {
        ae_csv_feature(line, column, self->features, self->output.digits);
        return;
    }
    const double value = self->features[column->first_feature];
    const size_t decimals = source < data->columns ? data->table.profile->columns[source].decimals : 0;
    ae_phrase number, cell;
    snprintf(number.text, sizeof number.text, "%.*f", (int)ae_min(decimals, MOST_DECIMALS), value);
    if (column->kind != AE_TWO_VALUES || strtod(number.text, NULL) != value)
        snprintf(number.text, sizeof number.text, "%.*g", self->output.digits, value);
    char *point = strchr(number.text, '.');
    if (point && line->decimal == AE_DECIMAL_COMMA)
        *point = ',';
    snprintf(cell.text, sizeof cell.text, "%.60s%s%.30s", number.text, column->unit ? " " : "",
             column->unit ? column->unit : "");
    ae_csv_text(line, cell.text);
}

static void write_verbatim(transform_job *self) {
    ae_csv_line *line = &self->output.line;
    for (size_t i = 0; i < self->texts.count; i++) {
        const char *text = ae_texts_next(&self->texts);
        const ae_column *column = self->schema_columns[i] == SIZE_MAX
                                      ? NULL
                                      : &self->output_model->schema.columns[self->schema_columns[i]];
        if (column && isnan(self->given[column->first_feature]))
            write_filling(self, column, i);
        else if (column)
            ae_csv_category(line, text);
        else
            ae_csv_text(line, text);
    }
    ae_csv_end(line);
}

/* Fewer known values than the code has units cannot settle it, so such a row's fillings lean towards the
 * means. */
static void keep_known_values(const transform_job *self, size_t width) {
    size_t known = 0;
    for (size_t j = 0; j < width; j++)
        known += !isnan(self->given[j]);
    const double trust =
        fmin(1, (double)known / fmin((double)ae_code_width(&self->output_model->shape), (double)width / 2));
    for (size_t j = 0; j < width; j++)
        self->features[j] = isnan(self->given[j])
                                ? trust * self->features[j] + (1 - trust) * self->output_model->mean[j]
                                : self->given[j];
    const ae_schema *schema = &self->output_model->schema;
    for (const ae_column *column = schema->columns; column < schema->columns + schema->count; column++)
        if (ae_column_is_input(column) && isnan(self->given[column->first_feature]))
            ae_column_make_valid(column, self->features);
}

static bool take_rows(void *user, size_t first, size_t count, size_t width, const float *outputs,
                      ae_error *error) {
    (void)error;
    transform_job *self = user;
    const ae_model *output_model = self->output_model;
    for (size_t row = first; row < first + count; row++, outputs += width) {
        ae_unscale(output_model, outputs, self->features);
        if (self->kind == AE_FILLINGS) {
            ae_subset_row(self->job.scaled.subset, row, self->given);
            keep_known_values(self, width);
        }
        if (self->verbatim)
            write_verbatim(self);
        else
            ae_output_row(&self->output, self->features);
    }
    return true;
}

static void start_verbatim(transform_job *self, FILE *stream) {
    const ae_table *table = &self->job.view.data->table;
    const ae_decimal decimal = self->job.view.decimal;
    const bool semicolons = decimal == AE_DECIMAL_COMMA || table->dialect.separator == ';';
    ae_csv_line *line = &self->output.line;
    *line = (ae_csv_line){stream,
                          (char)(self->output.format == AE_TO_TSV ? '\t'
                                 : semicolons                     ? ';'
                                                                  : ','),
                          decimal, 0};
    fputs(table->has_bom ? AE_BOM : "", stream);
    for (size_t i = 0; table->names && i < self->texts.count; i++)
        ae_csv_text(line, ae_texts_name(&self->texts, i));
    if (table->names)
        ae_csv_end(line);
}

static bool write_rows(FILE *stream, void *state, ae_error *error) {
    transform_job *self = state;
    if (self->verbatim)
        start_verbatim(self, stream);
    const bool ok = (self->verbatim || ae_output_start(&self->output, stream, error)) &&
                    ae_job_run(&self->job, self->kind, (ae_host_sink){take_rows, self},
                               self->kind == AE_RECONSTRUCTIONS ? &self->errors : NULL, error);
    return ae_output_end(&self->output, ok, error);
}

static bool list_every_column(transform_job *self, ae_error *error) {
    const ae_view *view = &self->job.view;
    size_t count = view->data->columns;
    for (size_t i = 0; i < view->schema->count; i++)
        count = view->sources[i] == SIZE_MAX ? count : ae_max(count, view->sources[i] + 1);
    self->texts.view = view;
    bool ok = (self->schema_columns = ae_alloc(count, sizeof *self->schema_columns, error));
    for (size_t i = 0; ok && i < count; i++) {
        self->schema_columns[i] = SIZE_MAX;
        ok = ae_texts_add(&self->texts, i, error);
    }
    for (size_t i = 0; ok && i < view->schema->count; i++)
        if (ae_column_is_input(&view->schema->columns[i]))
            self->schema_columns[view->sources[i]] = i;
    return ok;
}

/* Floats would lose what a large offset adds to a table's values, and some of the known values among
 * fillings. */
static bool floats_suffice(const transform_job *self) {
    return self->kind == AE_CODES || (self->output_model->schema.image.height &&
                                      (self->kind != AE_FILLINGS || self->job.view.values.type == AE_F32));
}

/* Floats, and an array's known values, must read back as they were. */
static int digits_of(const transform_job *self) {
    if (floats_suffice(self))
        return FLT_DECIMAL_DIG;
    return self->kind == AE_FILLINGS && self->job.view.data->kind != AE_DATA_TABLE ? DBL_DECIMAL_DIG : 12;
}

static bool writes_text(const transform_job *self) {
    return self->output.format == AE_TO_CSV || self->output.format == AE_TO_TSV;
}

static bool open_job(transform_job *self, ae_predictor *predictor, const ae_request *request,
                     ae_error *error) {
    self->verbatim = writes_text(self) && self->kind == AE_FILLINGS && request->data->kind == AE_DATA_TABLE;
    const ae_job_options options = {.input_format = self->kind == AE_DECODINGS ? &self->codes.model : NULL,
                                    .all_text = self->verbatim};
    return ae_job_open(&self->job, predictor, request, options, error);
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
                          .digits = digits_of(self),
                          .identifiers = &self->texts,
                          .times = &self->times};
    return (self->features = ae_alloc(schema->features, sizeof(double), error)) &&
           (self->given = ae_alloc(schema->features, sizeof(double), error)) &&
           (!writes_text(self) ||
            (self->verbatim ? list_every_column(self, error)
                            : ae_job_list_columns(job, AE_IDENTIFIER, &self->texts, error) &&
                                  ae_job_list_columns(job, AE_TIME, &self->times, error)));
}

static bool describe(FILE *stream, const void *json, ae_error *error) {
    (void)error;
    fprintf(stream, "wrote %.0f rows", ae_json_get_number(json, "rows"));
    if (!isnan(ae_json_get_number(json, "error")))
        fprintf(stream, ", with error %.4g", ae_json_get_number(json, "error"));
    if (!isnan(ae_json_get_number(json, "filled")))
        fprintf(stream, ", with %.0f gaps filled", ae_json_get_number(json, "filled"));
    fputc('\n', stream);
    return true;
}

static json_t *summarise(const transform_job *self) {
    return json_pack(
        "{sI sf so* so*}", "rows", (json_int_t)self->job.rows.count, "seconds", ae_now() - self->job.started,
        "error", self->errors.rows ? ae_json_number(self->errors.sum / (double)self->errors.rows) : NULL,
        "filled",
        self->kind == AE_FILLINGS ? json_integer((json_int_t)self->job.scaled.statistics.gaps) : NULL);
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
        open_job(&self, predictor, &request, error) &&
        (!decodes || ae_job_refuse_gaps(&self.job, "the code in row", "cannot be decoded", error)) &&
        prepare_output(&self, error) && ae_write_output(request.path, write_rows, &self, error) &&
        ae_result_with_array(result, summarise(&self), describe, &self.output.array, error);
    ae_texts_clear(&self.texts);
    ae_texts_clear(&self.times);
    ae_job_close(&self.job);
    ae_code_format_clear(&self.codes);
    free(self.output.array.data);
    free(self.schema_columns);
    free(self.features);
    free(self.given);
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

bool ae_impute_rows(ae_predictor *predictor, const ae_request *request, ae_result **result, ae_error *error) {
    return transform_rows(AE_FILLINGS, predictor, *request, result, error);
}
