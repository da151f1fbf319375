#include "ops/rows.h"

#include "base/memory.h"

bool ae_rows_create_floats(ae_rows *rows, ae_queue *queue, size_t count, size_t columns, ae_error *error) {
    *rows = (ae_rows){.count = count, .columns = columns};
    return ae_matrix_create(&rows->values, queue, count, columns, "the data rows", error);
}

bool ae_rows_create_bytes(ae_rows *rows, ae_queue *queue, size_t count, size_t columns, const double *offset,
                          const double *scale, ae_error *error) {
    *rows = (ae_rows){.count = count, .columns = columns};
    float *scaling = ae_alloc(2 * columns, sizeof *scaling, error);
    for (size_t i = 0; scaling && i < columns; i++) {
        scaling[i] = (float)offset[i];
        scaling[columns + i] = (float)scale[i];
    }
    const bool ok = scaling && ae_matrix_create(&rows->scaling, queue, 2, columns, "the scales", error) &&
                    ae_matrix_write(queue, rows->scaling, scaling, error) &&
                    ae_matrix_create(&rows->values, queue, count, ae_divide_up(columns, sizeof(float)),
                                     "the data rows", error);
    free(scaling);
    return ok;
}

bool ae_rows_write(const ae_rows *rows, ae_queue *queue, size_t first, size_t count, const void *host,
                   ae_error *error) {
    const size_t pitch = rows->values.stride * sizeof(float);
    const size_t width = rows->columns * (rows->scaling.buffer ? 1 : sizeof(float));
    return ae_region_write(queue, (ae_region){rows->values.buffer, first * pitch, pitch, width, count}, host,
                           error);
}

void ae_rows_destroy(ae_rows *rows) {
    ae_matrix_destroy(&rows->values);
    ae_matrix_destroy(&rows->scaling);
    *rows = (ae_rows){0};
}

ae_op ae_op_gather(const ae_rows *rows, ae_matrix order, ae_matrix batch) {
    ae_op op = {.name = "gather",
                .source = AE_FROM_ROWS,
                .a = {rows->values},
                .b = {order},
                .out = {batch},
                .batched = true};
    if (rows->scaling.buffer) {
        op.source = AE_FROM_BYTE_ROWS;
        op.math.epilogue = AE_SCALE;
        op.in[0] = ae_matrix_rows(rows->scaling, 0, 1);
        op.in[1] = ae_matrix_rows(rows->scaling, 1, 1);
    }
    return op;
}
