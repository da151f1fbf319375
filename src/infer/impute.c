#include "infer/impute.h"

#include <float.h>

#include "analysis/filling.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/plural.h"
#include "formats/encoded_stream.h"
#include "infer/filled_array.h"
#include "infer/filled_table.h"
#include "infer/gap_spellings.h"
#include "infer/job.h"
#include "infer/output.h"
#include "infer/preconditions.h"
#include "model/pass.h"
#include "run/result.h"
#include "run/series_notes.h"

typedef struct {
    ae_job job;
    bool gives_means;
    size_t draws;
    ae_output output;
    ae_texts identifiers, times;
    ae_spelling *spellings;
    ae_filled_table table;   /* in place of the output, if it has a view */
    ae_filled_array details; /* the same */
    bool has_ranges;         /* some column has one, so a column without one had no value in training */
    size_t fillings;         /* over all draws */
    double *given, *filled;  /* one row's features */
} impute_job;

static bool has_ranges(const ae_schema *schema) {
    for (size_t i = 0; i < schema->count; i++)
        if (schema->columns[i].kind != AE_UNMEASURED)
            return true;
    return false;
}

/* Masked networks have learnt nothing about a column that was empty in training. */
static bool can_fill(const impute_job *self, const ae_column *column) {
    return ae_column_is_input(column) && !(self->job.model->masked.members && self->has_ranges &&
                                           column->role == AE_NUMBER && column->kind == AE_UNMEASURED);
}

/* Takes the row's fillings from `filled`, and writes it. */
static bool write_row(impute_job *self, ae_error *error) {
    const ae_schema *schema = &self->job.model->schema;
    for (const ae_column *column = schema->columns; column < schema->columns + schema->count; column++) {
        const size_t first = column->first_feature, width = ae_column_features(column);
        const bool fills = can_fill(self, column) && isnan(self->given[first]);
        self->fillings += fills;
        if (!fills)
            memcpy(self->filled + first, self->given + first, width * sizeof *self->given);
        else if (!self->gives_means)
            ae_column_make_valid(column, self->filled + first);
        else if (ae_output_is_text(&self->output))
            ae_column_shun_pooled(column, self->filled + first);
    }
    if (self->details.view)
        return ae_filled_array_row(&self->details, self->given, self->filled, error);
    if (self->table.view)
        ae_filled_table_row(&self->table, self->given, self->filled);
    else
        ae_output_row(&self->output, self->filled);
    return true;
}

/* ---- From the code ---- */

/* Fewer known values than the code has units cannot settle it, so such a row's fillings lean towards the
 * means. */
static bool take_reconstructions(void *user, size_t first, size_t count, size_t width, const float *outputs,
                                 ae_error *error) {
    impute_job *self = user;
    const ae_model *model = self->job.model;
    const size_t features = model->schema.features;
    for (size_t row = first; row < first + count; row++, outputs += width) {
        ae_unscale(model, outputs + ae_place_in_window(&model->schema, row), self->filled);
        ae_subset_row(self->job.scaled.subset, row, self->given);
        size_t known = width - features; /* the rest of a window */
        for (size_t j = 0; j < features; j++)
            known += !isnan(self->given[j]);
        const double trust =
            fmin(1, (double)known / fmin((double)ae_code_width(&model->shape), (double)width / 2));
        for (size_t j = 0; j < features; j++)
            self->filled[j] = trust * self->filled[j] + (1 - trust) * model->mean[j];
        if (!write_row(self, error))
            return false;
    }
    return true;
}

/* ---- From masked networks ---- */

static void choose_categories(const ae_schema *schema, double *features) {
    for (const ae_column *column = schema->columns; column < schema->columns + schema->count; column++) {
        double *own = features + column->first_feature;
        size_t best = 0;
        ae_column_shun_pooled(column, own);
        for (size_t j = 1; j < column->category_count; j++)
            best = own[j] > own[best] ? j : best;
        for (size_t j = 0; j < column->category_count; j++)
            own[j] = j == best;
    }
}

static bool take_fillings(impute_job *self, size_t row, const double *fillings, ae_error *error) {
    const ae_schema *schema = &self->job.model->schema;
    memcpy(self->filled, fillings, schema->features * sizeof *self->filled);
    if (!self->gives_means)
        choose_categories(schema, self->filled);
    ae_subset_row(self->job.scaled.subset, row, self->given);
    return write_row(self, error);
}

static bool draws_row_by_row(const impute_job *self) {
    return self->draws && ae_window(&self->job.model->schema) > 1;
}

static bool fill_batch(impute_job *self, ae_filler *filler, size_t draw, size_t first, size_t count,
                       ae_error *error) {
    const ae_view *view = &self->job.view;
    const ae_schema *schema = view->schema;
    const uint64_t seed = ae_config_whole(self->job.config, AE_KEY_SEED);
    const double *fillings = NULL;
    if (draws_row_by_row(self))
        return ae_filler_draw_next(filler, first, seed, draw, &fillings, error) &&
               take_fillings(self, first, fillings, error);
    for (size_t i = 0; i < count; i++)
        ae_filler_stage(filler, i, ae_centring_row(view, first + i));
    bool ok = self->draws ? ae_filler_draw(filler, count, seed, draw, first, error)
                          : ae_filler_expect(filler, count, error);
    for (size_t i = 0; ok && i < count; i++) {
        const size_t place = first + i - ae_window_start(schema, ae_centring_row(view, first + i));
        ok = take_fillings(self, first + i,
                           filler->fillings + i * ae_schema_width(schema) + place * schema->features, error);
    }
    return ok;
}

static bool fill_from_masked(impute_job *self, ae_error *error) {
    const ae_job *job = &self->job;
    const size_t rows = job->rows.count;
    const ae_progress progress = {job->listener, "rows", self->output.rows, ae_now()};
    ae_filler filler = {&job->model->masked, &job->view, .scaling = ae_model_scaling(job->model)};
    bool ok =
        ae_filler_open(&filler, job->compute, &job->model->tensors, draws_row_by_row(self) ? 1 : rows, error);
    for (size_t draw = 0; ok && draw < ae_max(self->draws, 1); draw++) {
        ae_texts_rewind(&self->identifiers);
        ae_texts_rewind(&self->times);
        for (size_t first = 0; ok && first < rows; first += filler.batch) {
            const size_t count = ae_min(filler.batch, rows - first);
            ok = fill_batch(self, &filler, draw, first, count, error) &&
                 ae_progress_tell(&progress, draw * rows + first + count, error);
        }
    }
    ae_filler_close(&filler);
    return ok;
}

/* ---- The job ---- */

static bool start_output(impute_job *self, FILE *stream, ae_error *error) {
    if (self->details.view)
        return ae_filled_array_start(&self->details, self->output.rows, error);
    return self->table.view
               ? ae_filled_table_start(&self->table, stream, self->output.format == AE_TO_TSV, error)
               : ae_output_start(&self->output, stream, error);
}

static bool write_rows(FILE *stream, void *state, ae_error *error) {
    impute_job *self = state;
    const bool ok =
        start_output(self, stream, error) &&
        (self->job.model->masked.members
             ? fill_from_masked(self, error)
             : ae_job_run(&self->job, AE_FILLINGS, (ae_host_sink){take_reconstructions, self}, NULL, error));
    return ae_output_end(&self->output, ok, error);
}

/* A copy of a table keeps its encoding, so that the model reads it as it read the table. */
static bool write_output(FILE *stream, void *state, ae_error *error) {
    impute_job *self = state;
    return ae_write_encoded(stream, self->table.view ? self->job.view.data->table.encoding : NULL, write_rows,
                            self, error);
}

static bool check_request(const impute_job *self, const ae_model *model, const ae_data *data,
                          ae_error *error) {
    if (self->draws && self->gives_means)
        return ae_fail(error, AE_BAD_INPUT, "--means and --draws ask for different fillings; leave one out");
    if (self->draws && !model->masked.members)
        return ae_fail(
            error, AE_BAD_INPUT,
            "--draws needs masked networks, and %s has none; a table gets them with network.masked = yes",
            ae_model_name(model));
    return ae_times(self->draws, data->rows) <= AE_MAX_ROWS ||
           ae_fail(error, AE_BAD_INPUT, "%zu draws of %zu rows are past the limit of %d rows", self->draws,
                   data->rows, AE_MAX_ROWS);
}

/* An array's known values must read back as they were. */
static bool prepare_output(impute_job *self, bool copies_table, bool with_details, ae_error *error) {
    const ae_job *job = &self->job;
    const ae_schema *schema = &job->model->schema;
    const bool floats_suffice = schema->image.height && job->view.values.type == AE_F32;
    self->output = (ae_output){.format = self->output.format,
                               .model = job->model,
                               .rows = job->rows.count * ae_max(self->draws, 1),
                               .type = floats_suffice ? AE_F32 : AE_F64,
                               .digits = floats_suffice ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG,
                               .identifiers = &self->identifiers,
                               .times = &self->times,
                               .rows_a_draw = self->draws ? job->rows.count : 0};
    if ((copies_table || with_details) && !(self->spellings = ae_find_spellings(&job->scaled, error)))
        return false;
    self->table = (ae_filled_table){copies_table ? &job->view : NULL, self->spellings, !self->gives_means,
                                    .counts_draws = self->draws > 0};
    self->details =
        (ae_filled_array){with_details ? &job->view : NULL, self->spellings, .rounds = !self->gives_means};
    return (self->given = ae_alloc(schema->features, sizeof(double), error)) &&
           (self->filled = ae_alloc(schema->features, sizeof(double), error)) &&
           (copies_table || !ae_output_is_text(&self->output) ||
            (ae_job_list_columns(job, AE_IDENTIFIER, &self->identifiers, error) &&
             ae_job_list_columns(job, AE_TIME, &self->times, error)));
}

static bool is_learnt(const ae_view *view, size_t source) {
    for (size_t i = 0; i < view->schema->count; i++)
        if (view->sources[i] == source && ae_column_is_input(&view->schema->columns[i]))
            return true;
    return false;
}

static bool name_columns_left(const ae_job *job, ae_error *error) {
    const ae_data *data = job->view.data;
    const ae_table_profile *profile = data->columns > job->view.schema->cells ? data->table.profile : NULL;
    for (size_t i = 0; profile && i < data->columns; i++) {
        const size_t gaps = profile->columns[i].gaps;
        if (gaps && !is_learnt(&job->view, i) &&
            !ae_say(job->listener, error, "note: %s is not learnt, so its %zu %s left.",
                    ae_describe_column(ae_data_name(data, i), i).text, gaps,
                    gaps == 1 ? "gap is" : "gaps are"))
            return false;
    }
    return true;
}

static bool name_columns_unknown(const impute_job *self, ae_error *error) {
    const ae_job *job = &self->job;
    const ae_schema *schema = job->view.schema;
    for (size_t i = 0; i < schema->count; i++) {
        const ae_column *column = &schema->columns[i];
        const size_t gaps =
            column->role == AE_NUMBER && !can_fill(self, column)
                ? job->rows.count - job->scaled.statistics.features[column->first_feature].known
                : 0;
        if (gaps &&
            !ae_say(job->listener, error, "note: %s was empty in the training rows, so its %zu %s left.",
                    ae_describe_column(column->name, i).text, gaps, gaps == 1 ? "gap is" : "gaps are"))
            return false;
    }
    return true;
}

/* The usual notes tell what gaps and new categories do to a reconstruction, which masked networks do not
 * make. */
static bool note_unseen(const ae_job *job, ae_error *error) {
    const size_t unseen = job->scaled.statistics.unseen;
    const char *encoding = job->view.data->table.encoding;
    return !job->model->masked.members || !unseen ||
           ae_say(
               job->listener, error,
               "note: %s has %zu cell%s with a category that training did not see. Such a cell is kept, and "
               "the fillings do not use it.%s%s%s",
               job->view.data->path, AE_COUNTED(unseen), encoding ? " The file was read as " : "",
               encoding ? encoding : "", encoding ? "; data.encoding names another encoding." : "");
}

static bool announce(const impute_job *self, ae_error *error) {
    const ae_job *job = &self->job;
    return note_unseen(job, error) && name_columns_left(job, error) && name_columns_unknown(self, error) &&
           ae_long_gap_announce(&job->view, job->listener, error);
}

static bool describe(FILE *stream, const void *json, ae_error *error) {
    (void)error;
    fprintf(stream, "wrote %.0f row%s, with %.0f gap%s filled", AE_COUNTED(ae_json_get_number(json, "rows")),
            AE_COUNTED(ae_json_get_number(json, "filled")));
    if (ae_json_get_number(json, "draws") > 1)
        fprintf(stream, ", for each of %.0f draws", ae_json_get_number(json, "draws"));
    fputc('\n', stream);
    return true;
}

static json_t *summarise(const impute_job *self) {
    const ae_job *job = &self->job;
    return json_pack("{sI sf sI so* sO*}", "rows", (json_int_t)job->rows.count, "seconds",
                     ae_now() - job->started, "filled", (json_int_t)(self->fillings / ae_max(self->draws, 1)),
                     "draws", self->draws ? json_integer((json_int_t)self->draws) : NULL, "texts",
                     self->details.texts);
}

bool ae_impute_rows(ae_predictor *predictor, const ae_request *request, ae_result **result, ae_error *error) {
    const ae_model *model = predictor->model;
    impute_job self = {.gives_means = ae_config_whole(request->config, AE_KEY_MEANS),
                       .draws = ae_config_whole(request->config, AE_KEY_DRAWS),
                       .has_ranges = has_ranges(&model->schema)};
    bool ok = ae_check_decoder(model, error) &&
              ae_output_format_of(request->path, &self.output.format, error) &&
              ae_check_output(request->path, model, request->data, error) &&
              check_request(&self, model, request->data, error);
    const bool copies_table = ae_output_is_text(&self.output) && request->data->kind == AE_DATA_TABLE,
               with_details = !request->path && ae_config_whole(request->config, AE_KEY_DETAILS);
    ok = ok &&
         ae_job_open(&self.job, predictor, request,
                     (ae_job_options){.without_network = model->masked.members > 0,
                                      .all_text = copies_table,
                                      .quiet_on_gaps = model->masked.members > 0},
                     error) &&
         announce(&self, error) && prepare_output(&self, copies_table, with_details, error) &&
         ae_write_output(request->path, write_output, &self, error) &&
         ae_result_with_array(result, summarise(&self), describe,
                              with_details ? &self.details.array : &self.output.array, error);
    ae_filled_array_clear(&self.details);
    ae_filled_table_clear(&self.table);
    ae_texts_clear(&self.identifiers);
    ae_texts_clear(&self.times);
    ae_job_close(&self.job);
    free(self.output.array.data);
    free(self.spellings);
    free(self.given);
    free(self.filled);
    return ok;
}
