#include "engine/rows.h"

#include <string.h>

#include "base/memory.h"
#include "engine/stager.h"
#include "ops/epilogues.h"
#include "ops/sparse.h"

_Static_assert(AE_PLANE_ALIGN % AE_ROW_ALIGN == 0, "each plane of a sparse row is a matrix's row");

size_t ae_rows_words(const ae_rows *rows) {
    if (ae_source_is_sparse(&rows->source))
        return rows->source.encoding == AE_COUNT_ROWS ? AE_TOTAL_PLANE * rows->source.plane + 1
                                                      : AE_COUNT_PLANE * rows->source.plane;
    return rows->source.encoding == AE_BYTE_ROWS ? ae_divide_up(rows->columns, sizeof(float)) : rows->columns;
}

ae_matrix ae_rows_plane(const ae_rows *rows, ae_matrix stored, ae_sparse_plane plane) {
    return ae_matrix_columns(stored, plane * rows->source.plane,
                             plane == AE_TOTAL_PLANE ? 1 : rows->source.plane);
}

ae_op ae_rows_expand(const ae_rows *rows, ae_matrix stored, ae_matrix order, ae_sparse_plane plane,
                     ae_matrix batch) {
    const ae_sparse_matrix listed = {ae_rows_plane(rows, stored, AE_COLUMN_PLANE),
                                     ae_rows_plane(rows, stored, plane), 0};
    return ae_op_batched(ae_op_store("gather", ae_gathered_sparse_rows(listed, order), batch));
}

ae_op ae_rows_gather(const ae_rows *rows, ae_matrix stored, ae_matrix order, bool fill, ae_matrix batch) {
    if (ae_source_is_sparse(&rows->source))
        return ae_rows_expand(rows, stored, order, AE_VALUE_PLANE, batch);
    if (rows->source.encoding == AE_BYTE_ROWS)
        return ae_op_batched(ae_op_scale("gather", ae_gathered_bytes(stored, order),
                                         ae_matrix_rows(rows->constants, 0, 1),
                                         ae_matrix_rows(rows->constants, 1, 1), batch));
    const ae_source gathered = ae_gathered_rows(stored, order);
    return ae_op_batched(rows->source.encoding == AE_GAPPY_ROWS && fill
                             ? ae_op_fill("gather", gathered, rows->constants, batch)
                             : ae_op_store("gather", gathered, batch));
}

size_t ae_rows_pitch(const ae_rows *rows) {
    return ae_round_up(ae_rows_words(rows), AE_ROW_ALIGN) * sizeof(float);
}

/* Half the budget is for rows that stay. The rest covers three batch loaders of three blocks each, and host
 * buffers. */
size_t ae_rows_in_a_block(const ae_rows *rows) {
    return ae_divide_up(ae_min(rows->compute->budget / 40, rows->source.read_once ? 1 << 20 : 1 << 26) + 1,
                        ae_rows_pitch(rows));
}

bool ae_rows_may_stay(const ae_rows *rows) {
    const ae_compute *compute = rows->compute;
    const size_t bytes = ae_times(rows->count, ae_rows_pitch(rows));
    /* Sparse rows are all as long as the longest, so a copy of unequal ones would be mostly padding. */
    const bool padded = rows->source.plane > 4 * rows->source.usual_entries + AE_PLANE_ALIGN;
    return !rows->source.read_once && !rows->source.overlapping && !padded &&
           bytes <= compute->budget / 2 - compute->held &&
           bytes + AE_ROW_ALIGN * sizeof(float) <= ae_compute_device(compute)->largest_buffer;
}

typedef struct {
    size_t columns;
    float values[];
} spill_file;

static void read_spilled(const void *user, const uint32_t *numbers, size_t count, char *staged, size_t pitch,
                         double *scratch) {
    (void)scratch;
    const spill_file *spill = user;
    for (size_t i = 0; i < count; i++)
        memcpy(staged + i * pitch, spill->values + numbers[i] * spill->columns,
               spill->columns * sizeof(float));
}

/* The reader's data lies in the spill itself, so that the rows may be moved. */
static bool create_spill(ae_rows *rows, ae_error *error) {
    const size_t bytes = ae_times(rows->count, rows->columns * sizeof(float));
    if (!ae_host_buffer_create(&rows->spill, sizeof(spill_file) + bytes, rows->compute->budget, error))
        return false;
    ((spill_file *)rows->spill.bytes)->columns = rows->columns;
    rows->source.reader = read_spilled;
    rows->source.user = rows->spill.bytes;
    return true;
}

static bool upload(const ae_rows *rows, ae_error *error) {
    const size_t pitch = ae_rows_pitch(rows),
                 block = ae_min(ae_min(ae_rows_in_a_block(rows), 4096), rows->count);
    ae_stager stager = {0};
    uint32_t *numbers = ae_alloc(block, sizeof *numbers, error);
    bool ok = numbers && ae_stager_open(&stager, rows->compute, &rows->source, block, pitch, error);
    for (size_t first = 0; ok && first < rows->count; first += block) {
        const size_t count = ae_min(block, rows->count - first);
        for (size_t i = 0; i < count; i++)
            numbers[i] = (uint32_t)(first + i);
        ok = ae_region_write(&rows->compute->queue,
                             ae_byte_range(rows->values.buffer, first * pitch, count * pitch),
                             ae_stager_read(&stager, &rows->source, numbers, count), error);
    }
    free(numbers);
    ae_stager_close(&stager);
    return ok;
}

bool ae_rows_open(ae_rows *rows, ae_compute *compute, ae_row_source source, ae_error *error) {
    ae_queue *queue = &compute->queue;
    *rows = (ae_rows){source.count, source.columns, source, .compute = compute};
    if ((source.encoding == AE_BYTE_ROWS || source.encoding == AE_GAPPY_ROWS) &&
        !(ae_matrix_create(&rows->constants, queue, rows->source.encoding == AE_BYTE_ROWS ? 2 : 1,
                           rows->columns, "the scales", error) &&
          ae_matrix_write(queue, rows->constants, source.constants, error)))
        return false;
    if (!ae_rows_may_stay(rows))
        return rows->source.reader || create_spill(rows, error);
    if (!ae_matrix_create(&rows->values, queue, rows->count, ae_rows_words(rows), "the data rows", error))
        return false;
    compute->held += rows->count * ae_rows_pitch(rows);
    return !rows->source.reader || upload(rows, error);
}

ae_rows ae_rows_derived(const ae_row_recipe *recipe) {
    const ae_row_source source = {.count = recipe->origin->count,
                                  .columns = recipe->widths[recipe->depth - 1]};
    return (ae_rows){source.count, source.columns, source, recipe->origin->compute, .recipe = *recipe};
}

void ae_rows_destroy(ae_rows *rows) {
    if (rows->values.buffer)
        rows->compute->held -= rows->count * ae_rows_pitch(rows);
    ae_matrix_destroy(&rows->values);
    ae_matrix_destroy(&rows->constants);
    ae_host_buffer_release(&rows->spill);
    *rows = (ae_rows){0};
}

bool ae_rows_store(const ae_rows *rows, size_t first, ae_matrix block, ae_error *error) {
    ae_queue *queue = &rows->compute->queue;
    return rows->values.buffer
               ? ae_matrix_copy(queue, block, ae_matrix_rows(rows->values, first, block.rows), error)
               : ae_matrix_read(queue, block,
                                ((spill_file *)rows->spill.bytes)->values + first * rows->columns, error);
}
