#include "ops/matrix.h"

#include "base/memory.h"

static ae_region region_of(ae_matrix matrix) {
    const size_t word = sizeof(float);
    return (ae_region){matrix.buffer, matrix.offset * word, matrix.stride * word, matrix.columns * word,
                       matrix.rows};
}

bool ae_matrix_write(ae_queue *queue, ae_matrix matrix, const void *host, ae_error *error) {
    return ae_region_write(queue, region_of(matrix), host, error);
}

bool ae_matrix_read(ae_queue *queue, ae_matrix matrix, void *host, ae_error *error) {
    return ae_region_read(queue, region_of(matrix), host, error);
}

bool ae_matrix_total(ae_queue *queue, ae_matrix matrix, double *total, ae_error *error) {
    matrix.columns = matrix.stride; /* a dense read is faster, and the padding is zero */
    float *host = ae_alloc(ae_matrix_words(matrix), sizeof *host, error);
    const bool ok = host && (!matrix.rows || ae_matrix_read(queue, matrix, host, error));
    *total = 0;
    for (size_t i = 0; ok && i < ae_matrix_words(matrix); i++)
        *total += host[i];
    free(host);
    return ok;
}

bool ae_matrix_copy(ae_queue *queue, ae_matrix from, ae_matrix to, ae_error *error) {
    return AE_CL(error, clEnqueueCopyBuffer, queue->commands, from.buffer, to.buffer,
                 from.offset * sizeof(float), to.offset * sizeof(float),
                 ae_matrix_words(from) * sizeof(float), 0, NULL, NULL);
}

/* `from` is [rows, columns]. Bands keep both sides in the cache. */
static void transpose(const float *from, size_t rows, size_t columns, float *to) {
    enum { BAND = 16 };
    for (size_t band = 0; band < rows; band += BAND)
        for (size_t column = 0; column < columns; column++)
            for (size_t row = band; row < ae_min(band + BAND, rows); row++)
                to[column * rows + row] = from[row * columns + column];
}

bool ae_matrix_write_transposed(ae_queue *queue, ae_matrix matrix, const float *host, ae_error *error) {
    float *staged = ae_alloc(matrix.rows * matrix.columns, sizeof *staged, error);
    if (staged)
        transpose(host, matrix.columns, matrix.rows, staged);
    const bool ok = staged && ae_matrix_write(queue, matrix, staged, error);
    free(staged);
    return ok;
}

bool ae_matrix_read_transposed(ae_queue *queue, ae_matrix matrix, float *host, ae_error *error) {
    float *staged = ae_alloc(matrix.rows * matrix.columns, sizeof *staged, error);
    const bool ok = staged && ae_matrix_read(queue, matrix, staged, error);
    if (ok)
        transpose(staged, matrix.rows, matrix.columns, host);
    free(staged);
    return ok;
}

void ae_arena_add(ae_arena *arena, ae_matrix *matrix, size_t rows, size_t columns) {
    *matrix = (ae_matrix){NULL, arena->words, ae_round_up(columns, AE_ROW_ALIGN), rows, columns};
    if (arena->count < AE_COUNT(arena->members))
        arena->members[arena->count] = matrix;
    arena->count++;
    arena->words += ae_matrix_words(*matrix);
}

bool ae_arena_commit(ae_arena *arena, ae_queue *queue, const char *what, ae_error *error) {
    /* The spare words let a kernel load a whole vector from any element. */
    const size_t bytes = ae_times(arena->words + AE_ROW_ALIGN, sizeof(float));
    if (arena->count > AE_COUNT(arena->members))
        return ae_fail(error, AE_DEVICE, "%s are %zu matrices, and the limit is %zu", what, arena->count,
                       AE_COUNT(arena->members));
    /* Kernels take offsets as 32-bit words, and CLBlast takes them as int. */
    if (arena->count > 1 && arena->words > INT32_MAX)
        return ae_fail(error, AE_DEVICE, "%s need %zu bytes, and the limit is %zu", what, bytes,
                       INT32_MAX * sizeof(float));
    arena->buffer = ae_buffer_create(queue, bytes, what, error);
    for (size_t i = 0; i < arena->count; i++)
        arena->members[i]->buffer = arena->buffer;
    return arena->buffer != NULL;
}

ae_matrix ae_arena_flat(const ae_arena *arena) {
    return (ae_matrix){arena->buffer, 0, arena->words, 1, arena->words};
}

void ae_arena_pad(ae_arena *arena) {
    arena->words = ae_round_up(arena->words, AE_GRID_COLUMNS);
}

ae_matrix ae_matrix_grid(ae_matrix row) {
    if (row.columns % AE_GRID_COLUMNS)
        return row;
    return (ae_matrix){row.buffer, row.offset, AE_GRID_COLUMNS, row.columns / AE_GRID_COLUMNS,
                       AE_GRID_COLUMNS};
}

void ae_arena_release(ae_arena *arena) {
    ae_buffer_destroy(arena->buffer);
    arena->buffer = NULL;
    arena->words = arena->count = 0;
}

bool ae_matrix_create(ae_matrix *matrix, ae_queue *queue, size_t rows, size_t columns, const char *what,
                      ae_error *error) {
    ae_arena arena = {0};
    ae_arena_add(&arena, matrix, rows, columns);
    return ae_arena_commit(&arena, queue, what, error);
}

void ae_matrix_destroy(ae_matrix *matrix) {
    ae_buffer_destroy(matrix->buffer);
    *matrix = (ae_matrix){0};
}
