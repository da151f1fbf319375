/* Puts entries that come in any order into CSR form. Duplicates are added, and zeros are dropped. */
#ifndef AE_DATA_SPARSE_BUILDER_H
#define AE_DATA_SPARSE_BUILDER_H

#include "base/host_buffer.h"
#include "data/sparse.h"
#include "formats/entries.h"

/* Empty rows cost a file nothing, so without a limit a few bytes could ask for gigabytes. */
enum { AE_MAX_SPARE_ROWS = 1 << 24 };

/* Holds a size against the limits. `path` is for messages. */
bool ae_sparse_check_size(ae_matrix_size size, const char *path, ae_error *error);

/* How many bytes hold a matrix of a size that was checked, and where its parts lie in them. */
size_t ae_sparse_bytes(ae_matrix_size size);
ae_sparse ae_sparse_within(const void *bytes, ae_matrix_size size);

typedef struct {
    const char *path;
    ae_matrix_size size; /* of the result */
    size_t budget;
    bool transposes; /* the entries' rows are the result's columns */
    bool (*read)(void *source, ae_entry_sink sink, ae_error *error);
    void *source;
} ae_sparse_job;

/* `bytes` are zeroed. */
bool ae_sparse_build(const ae_sparse_job *job, void *bytes, ae_error *error);

/* Builds the matrix in a new buffer. Release that even if this fails. */
bool ae_sparse_create(const ae_sparse_job *job, ae_host_buffer *buffer, ae_sparse *matrix, ae_error *error);

#endif
