/* Matrices in device buffers. Rows are padded to AE_ROW_ALIGN floats, and the padding is always zero. */
#ifndef AE_OPS_MATRIX_H
#define AE_OPS_MATRIX_H

#include "device/queue.h"
#include "ops/record.h"
#include "spec/limits.h"

/* A view that owns nothing. Offset and stride count 32-bit words. A NULL buffer means "no matrix". */
typedef struct {
    cl_mem buffer;
    size_t offset, stride, rows, columns;
} ae_matrix;

#define AE_NO_MATRIX ((ae_matrix){0})

static inline bool ae_is_matrix(ae_matrix matrix) {
    return matrix.buffer != NULL;
}

static inline size_t ae_matrix_words(ae_matrix matrix) {
    return matrix.rows * matrix.stride;
}

static inline bool ae_same_matrix(ae_matrix a, ae_matrix b) {
    return a.buffer == b.buffer && a.offset == b.offset && a.stride == b.stride && a.rows == b.rows &&
           a.columns == b.columns;
}

static inline bool ae_matrices_overlap(ae_matrix a, ae_matrix b) {
    return ae_is_matrix(a) && a.buffer == b.buffer && a.offset < b.offset + ae_matrix_words(b) &&
           b.offset < a.offset + ae_matrix_words(a);
}

static inline ae_matrix ae_matrix_rows(ae_matrix matrix, size_t first, size_t count) {
    matrix.offset += first * matrix.stride;
    matrix.rows = count;
    return matrix;
}

/* `first` is a multiple of AE_ROW_ALIGN. */
static inline ae_matrix ae_matrix_columns(ae_matrix matrix, size_t first, size_t count) {
    matrix.offset += first;
    matrix.columns = count;
    return matrix;
}

/* The host side is dense, with 32-bit elements. */
bool ae_matrix_write(ae_queue *queue, ae_matrix matrix, const void *host, ae_error *error);
bool ae_matrix_read(ae_queue *queue, ae_matrix matrix, void *host, ae_error *error);

/* Adds up the elements in double precision. For small matrices. */
bool ae_matrix_total(ae_queue *queue, ae_matrix matrix, double *total, ae_error *error);

/* Queues a copy between matrices of one stride. */
bool ae_matrix_copy(ae_queue *queue, ae_matrix from, ae_matrix to, ae_error *error);

/* As the first two, where the host holds the transpose. */
bool ae_matrix_write_transposed(ae_queue *queue, ae_matrix matrix, const float *host, ae_error *error);
bool ae_matrix_read_transposed(ae_queue *queue, ae_matrix matrix, float *host, ae_error *error);

/* One buffer that backs many matrices. Start it zeroed, add the matrices, and then commit it. */
typedef struct {
    cl_mem buffer;
    size_t words, count;
    ae_matrix *members[8 * AE_MAX_LAYERS];
} ae_arena;

/* `matrix` must stay where it is until the commit, which gives it its buffer. */
void ae_arena_add(ae_arena *arena, ae_matrix *matrix, size_t rows, size_t columns);

/* Allocates the matrices, zeroed. `what` is a plural noun for the message if they do not fit. */
bool ae_arena_commit(ae_arena *arena, ae_queue *queue, const char *what, ae_error *error);

/* The whole arena as one row. */
ae_matrix ae_arena_flat(const ae_arena *arena);

/* One row as many, so that its elements can be shared out. Call ae_arena_pad before an arena's commit to make
 * its row fit; one that does not stays as it is. */
enum { AE_GRID_COLUMNS = 1024 };
void ae_arena_pad(ae_arena *arena);
ae_matrix ae_matrix_grid(ae_matrix row);

void ae_arena_release(ae_arena *arena);

/* A matrix with a buffer of its own. */
bool ae_matrix_create(ae_matrix *matrix, ae_queue *queue, size_t rows, size_t columns, const char *what,
                      ae_error *error);
void ae_matrix_destroy(ae_matrix *matrix);

#endif
