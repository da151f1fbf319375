#include "data/matrix_file.h"

#include "base/memory.h"
#include "data/sparse_builder.h"
#include "formats/matrix_market.h"
#include "formats/sparse_npz.h"

/* Starts a job for a file's matrix, whose size is turned if the options say so. */
static bool plan(ae_sparse_job *job, ae_loaded_matrix *matrix, const char *path, ae_matrix_size size,
                 ae_read_options options, ae_error *error) {
    job->path = path;
    job->budget = options.budget;
    job->transposes = options.transposition == AE_TRANSPOSED;
    job->size = job->transposes ? (ae_matrix_size){size.columns, size.rows, size.entries} : size;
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

bool ae_load_matrix_market(ae_loaded_matrix *matrix, ae_text_file *file, ae_read_options options,
                           ae_error *error) {
    ae_matrix_market reader;
    ae_sparse_job job = {.read = read_matrix_market, .source = &reader};
    const bool ok = ae_matrix_market_open(&reader, file, error) &&
                    plan(&job, matrix, file->path, reader.size, options, error) &&
                    (reader.dense ? convert(&job, matrix->rows * matrix->columns * sizeof(double), fill_dense,
                                            matrix, error)
                                  : load_sparse(&job, matrix, error));
    ae_matrix_market_close(&reader);
    return ok;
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
