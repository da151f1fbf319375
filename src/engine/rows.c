#include "engine/rows.h"

#include <string.h>

#include "base/memory.h"
#include "ops/epilogues.h"

size_t ae_rows_words(const ae_rows *rows) {
    return rows->source.encoding == AE_BYTE_ROWS ? ae_divide_up(rows->columns, sizeof(float)) : rows->columns;
}

ae_op ae_rows_gather(const ae_rows *rows, ae_matrix stored, ae_matrix order, bool fill, ae_matrix batch) {
    if (rows->source.encoding == AE_BYTE_ROWS)
        return ae_op_batched(ae_op_scale("gather", ae_gathered_bytes(stored, order),
                                         ae_matrix_rows(rows->constants, 0, 1),
                                         ae_matrix_rows(rows->constants, 1, 1), batch));
    const ae_source gathered = ae_gathered_rows(stored, order);
    return ae_op_batched(rows->source.encoding == AE_GAPPY_ROWS && fill
                             ? ae_op_fill("gather", gathered, rows->constants, batch)
                             : ae_op_store("gather", gathered, batch));
}

static size_t pitch_of(const ae_rows *rows) {
    return ae_round_up(ae_rows_words(rows), AE_ROW_ALIGN) * sizeof(float);
}

/* Half the budget is for rows that stay. The rest covers three batch loaders of three blocks each, and host
 * buffers. */
size_t ae_rows_in_a_block(const ae_rows *rows) {
    return ae_divide_up(ae_min(rows->compute->budget / 40, rows->source.read_once ? 1 << 20 : 1 << 26) + 1,
                        pitch_of(rows));
}

static bool may_stay(const ae_rows *rows) {
    const ae_compute *compute = rows->compute;
    const size_t bytes = ae_times(rows->count, pitch_of(rows));
    return !rows->source.read_once && bytes <= compute->budget / 2 - compute->held &&
           bytes + AE_ROW_ALIGN * sizeof(float) <= ae_compute_device(compute)->largest_buffer;
}

void ae_rows_stage(const ae_rows *rows, const uint32_t *numbers, size_t count, void *staged) {
    const size_t pitch = pitch_of(rows), width = rows->columns * sizeof(float);
    if (rows->source.reader)
        rows->source.reader(rows->source.user, numbers, count, staged, pitch);
    for (size_t i = 0; !rows->source.reader && i < count; i++)
        memcpy((char *)staged + i * pitch, (const char *)rows->spill.bytes + numbers[i] * width, width);
}

static bool upload(const ae_rows *rows, ae_error *error) {
    const size_t pitch = pitch_of(rows), block = ae_min(ae_min(ae_rows_in_a_block(rows), 4096), rows->count);
    uint32_t *numbers = ae_alloc(block, sizeof *numbers, error);
    void *staged = numbers ? ae_alloc(block, pitch, error) : NULL;
    bool ok = staged != NULL;
    for (size_t first = 0; ok && first < rows->count; first += block) {
        const size_t count = ae_min(block, rows->count - first);
        for (size_t i = 0; i < count; i++)
            numbers[i] = (uint32_t)(first + i);
        ae_rows_stage(rows, numbers, count, staged);
        ok = ae_region_write(&rows->compute->queue,
                             ae_byte_range(rows->values.buffer, first * pitch, count * pitch), staged, error);
    }
    free(numbers);
    free(staged);
    return ok;
}

bool ae_rows_open(ae_rows *rows, ae_compute *compute, ae_row_source source, ae_error *error) {
    ae_queue *queue = &compute->queue;
    *rows = (ae_rows){source.count, source.columns, source, .compute = compute};
    if (rows->source.encoding != AE_FLOAT_ROWS &&
        !(ae_matrix_create(&rows->constants, queue, rows->source.encoding == AE_BYTE_ROWS ? 2 : 1,
                           rows->columns, "the scales", error) &&
          ae_matrix_write(queue, rows->constants, source.constants, error)))
        return false;
    if (!may_stay(rows))
        return rows->source.reader ||
               ae_host_buffer_create(&rows->spill, ae_times(rows->count, rows->columns * sizeof(float)),
                                     compute->budget, error);
    if (!ae_matrix_create(&rows->values, queue, rows->count, ae_rows_words(rows), "the data rows", error))
        return false;
    compute->held += rows->count * pitch_of(rows);
    return !rows->source.reader || upload(rows, error);
}

void ae_rows_destroy(ae_rows *rows) {
    if (rows->values.buffer)
        rows->compute->held -= rows->count * pitch_of(rows);
    ae_matrix_destroy(&rows->values);
    ae_matrix_destroy(&rows->constants);
    ae_host_buffer_release(&rows->spill);
    *rows = (ae_rows){0};
}

bool ae_rows_store(const ae_rows *rows, size_t first, ae_matrix block, ae_error *error) {
    ae_queue *queue = &rows->compute->queue;
    return rows->values.buffer
               ? ae_matrix_copy(queue, block, ae_matrix_rows(rows->values, first, block.rows), error)
               : ae_matrix_read(queue, block, (float *)rows->spill.bytes + first * rows->columns, error);
}
