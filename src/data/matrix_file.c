#include "data/matrix_file.h"

#include "base/memory.h"
#include "data/sparse_builder.h"
#include "data/tenx.h"
#include "formats/matrix_market.h"
#include "formats/sparse_npz.h"
#include "formats/svmlight.h"

bool ae_refuse_transposition(const char *path, const char *what, ae_read_options options, ae_error *error) {
    return options.transposition != AE_TRANSPOSED ||
           ae_fail(error, AE_BAD_INPUT, "%s is %s, and data.transpose is only for matrices and arrays", path,
                   what);
}

/* Starts a job for a file's matrix, whose size is turned if the options say so. */
static bool plan(ae_sparse_job *job, ae_loaded_matrix *matrix, const char *path, ae_matrix_size size,
                 ae_read_options options, ae_error *error) {
    job->path = path;
    job->budget = options.budget;
    job->transposes = options.transposition == AE_TRANSPOSED;
    job->size = job->transposes ? (ae_matrix_size){size.columns, size.rows, size.entries} : size;
    matrix->transposed = job->transposes;
    matrix->rows = job->size.rows;
    matrix->columns = job->size.columns;
    return ae_sparse_check_size(job->size, path, error);
}

static bool convert(const ae_sparse_job *job, size_t size,
                    bool (*fill)(const ae_converted *, const void *, ae_error *), ae_loaded_matrix *matrix,
                    ae_error *error) {
    return ae_convert_once(&(ae_conversion){job->path, "matrix", job->transposes, size,
                                            ae_host_buffer_is_large(size, job->budget), fill, job},
                           &matrix->storage, error);
}

static bool fill_sparse(const ae_converted *result, const void *job, ae_error *error) {
    return ae_sparse_build(job, result->content.bytes, error);
}

static bool load_sparse(const ae_sparse_job *job, ae_loaded_matrix *matrix, ae_error *error) {
    if (!convert(job, ae_sparse_bytes(job->size), fill_sparse, matrix, error))
        return false;
    matrix->sparse = ae_sparse_within(matrix->storage.content.bytes, job->size);
    return true;
}

typedef struct {
    const ae_sparse_job *job;
    double *values;
} dense_rows;

static bool put_value(void *user, size_t row, size_t column, double value, ae_error *error) {
    (void)error;
    const dense_rows *rows = user;
    const size_t width = rows->job->size.columns;
    rows->values[rows->job->transposes ? column * width + row : row * width + column] = value;
    return true;
}

static bool fill_dense(const ae_converted *result, const void *user, ae_error *error) {
    const ae_sparse_job *job = user;
    return job->read(job->source, (ae_entry_sink){put_value, &(dense_rows){job, result->content.bytes}},
                     error);
}

static bool read_matrix_market(void *reader, ae_entry_sink sink, ae_error *error) {
    return ae_matrix_market_read(reader, sink, error);
}

/* A file in 10x's layout must not be trained on by genes just because a key was forgotten. */
static bool heed_tenx(const ae_tenx *lists, const char *path, ae_matrix_size size, ae_transposition *choice,
                      ae_error *error) {
    if (!ae_tenx_fits(lists, size.columns, size.rows))
        return true;
    *choice = *choice == AE_TRANSPOSED_IF_TENX ? AE_TRANSPOSED : *choice;
    return *choice != AE_TRANSPOSITION_UNSAID ||
           ae_fail(
               error, AE_BAD_INPUT,
               "%s is in 10x's layout, with a row for each of %zu genes and a column for each of %zu cells. "
               "Set data.transpose = yes to take the cells as rows, or no to take the genes",
               path, size.rows, size.columns);
}

static bool name_from_tenx(ae_loaded_matrix *matrix, const ae_tenx *lists, size_t budget, ae_error *error) {
    return !ae_tenx_fits(lists, matrix->rows, matrix->columns) ||
           (ae_tenx_read_barcodes(lists, budget, &matrix->tags, error) &&
            (matrix->columns > AE_MOST_NAMED_COLUMNS || ae_tenx_read_genes(lists, &matrix->names, error)));
}

bool ae_load_matrix_market(ae_loaded_matrix *matrix, ae_text_file *file, ae_read_options options,
                           ae_error *error) {
    ae_matrix_market reader;
    ae_tenx lists;
    ae_sparse_job job = {.read = read_matrix_market, .source = &reader};
    const bool ok = ae_matrix_market_open(&reader, file, error) && ae_tenx_find(&lists, file->path, error) &&
                    heed_tenx(&lists, file->path, reader.size, &options.transposition, error) &&
                    plan(&job, matrix, file->path, reader.size, options, error) &&
                    (reader.dense ? convert(&job, matrix->rows * matrix->columns * sizeof(double), fill_dense,
                                            matrix, error)
                                  : load_sparse(&job, matrix, error));
    ae_matrix_market_close(&reader);
    return ok && name_from_tenx(matrix, &lists, options.budget, error);
}

static bool read_npz(void *archive, ae_entry_sink sink, ae_error *error) {
    return ae_sparse_npz_read(archive, sink, error);
}

bool ae_load_sparse_npz(ae_loaded_matrix *matrix, ae_text_file *file, ae_read_options options,
                        ae_error *error) {
    ae_sparse_npz archive;
    ae_sparse_job job = {.read = read_npz, .source = &archive};
    return ae_sparse_npz_open(&archive, file->path, error) &&
           plan(&job, matrix, file->path, archive.size, options, error) && load_sparse(&job, matrix, error);
}

/* ---- SVMlight, whose labels follow the matrix in the storage ---- */

typedef struct {
    ae_text_file *file;
    ae_svmlight survey;
    char *labels;
} svmlight_source;

static bool fill_survey(const ae_converted *result, const void *file, ae_error *error) {
    return ae_svmlight_measure(result->content.bytes, (ae_text_file *)file, error);
}

static bool take_survey(svmlight_source *source, size_t budget, ae_error *error) {
    const ae_text_file *file = source->file;
    ae_converted result;
    const bool ok = ae_convert_once(&(ae_conversion){file->path, "survey", 0, sizeof source->survey,
                                                     ae_host_buffer_is_large(file->input.file_size, budget),
                                                     fill_survey, file},
                                    &result, error);
    if (ok)
        source->survey = *(const ae_svmlight *)result.content.bytes;
    ae_converted_release(&result);
    return ok;
}

static bool read_svmlight(void *user, ae_entry_sink sink, ae_error *error) {
    const svmlight_source *source = user;
    return ae_svmlight_read(&source->survey, source->file, sink, source->labels, error);
}

static bool fill_labelled(const ae_converted *result, const void *user, ae_error *error) {
    const ae_sparse_job *job = user;
    ((svmlight_source *)job->source)->labels = (char *)result->content.bytes + ae_sparse_bytes(job->size);
    return fill_sparse(result, job, error);
}

bool ae_load_svmlight(ae_loaded_matrix *matrix, ae_text_file *file, ae_read_options options,
                      ae_error *error) {
    svmlight_source source = {.file = file};
    const ae_svmlight *survey = &source.survey;
    ae_sparse_job job = {.read = read_svmlight, .source = &source};
    if (!ae_refuse_transposition(file->path, "an SVMlight file", options, error) ||
        !take_survey(&source, options.budget, error) ||
        !plan(&job, matrix, file->path, survey->size, options, error) ||
        !convert(&job, ae_sparse_bytes(job.size) + job.size.rows * survey->label_bytes, fill_labelled, matrix,
                 error))
        return false;
    const char *bytes = matrix->storage.content.bytes;
    matrix->sparse = ae_sparse_within(bytes, job.size);
    matrix->tags =
        (ae_row_tags){AE_LABEL, "label", bytes + ae_sparse_bytes(job.size), .pitch = survey->label_bytes};
    matrix->indices = (ae_column_indices){true, survey->first_index, .sure = survey->first_index_is_sure};
    return true;
}
