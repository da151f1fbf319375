#include "ops/sweep.h"

#include <math.h>

#include "base/memory.h"

static bool streams(const ae_sweep *sweep) {
    return !sweep->rows->values.buffer;
}

static bool create_buffer(const ae_sweep *sweep, ae_sweep_buffer *buffer, size_t rows, ae_error *error) {
    return (buffer->numbers = ae_alloc(rows, sizeof *buffer->numbers, error)) &&
           ae_matrix_create(&buffer->device, &sweep->compute->queue, streams(sweep) ? rows : 1,
                            streams(sweep) ? ae_rows_words(sweep->rows) : rows, "a block's rows", error);
}

bool ae_sweep_open(ae_sweep *sweep, const ae_rows *rows, size_t batch, const ae_stream *shuffle,
                   ae_error *error) {
    enum { MOST_ROWS = 1 << 17 };
    *sweep = (ae_sweep){.compute = rows->compute, .rows = rows, .batch = ae_min(batch, rows->count)};
    const size_t room = streams(sweep) ? ae_min(ae_rows_in_a_block(rows), MOST_ROWS) : MOST_ROWS;
    sweep->most_steps = ae_min(ae_max(room / sweep->batch, 1), ae_sweep_steps_an_epoch(sweep));
    const size_t most = sweep->most_steps * sweep->batch;
    return (!shuffle || ae_order_create(&sweep->order, *shuffle, rows->count, rows->columns, error)) &&
           (sweep->steps = ae_alloc(sweep->most_steps, sizeof *sweep->steps, error)) &&
           (sweep->host_errors = ae_alloc(most, sizeof(float), error)) &&
           ae_matrix_create(&sweep->errors, &sweep->compute->queue, 1, most, "the errors", error) &&
           create_buffer(sweep, &sweep->current, most, error) &&
           create_buffer(sweep, &sweep->spare, most, error) &&
           (!streams(sweep) ||
            (sweep->staged = ae_alloc(ae_matrix_words(sweep->spare.device), sizeof(float), error))) &&
           ae_queue_finish(&sweep->compute->queue, error); /* an upload could overtake the buffers' zeroing */
}

void ae_sweep_close(ae_sweep *sweep) {
    ae_order_destroy(&sweep->order);
    ae_matrix_destroy(&sweep->errors);
    ae_matrix_destroy(&sweep->current.device);
    ae_matrix_destroy(&sweep->spare.device);
    free(sweep->current.numbers);
    free(sweep->spare.numbers);
    free(sweep->steps);
    free(sweep->staged);
    free(sweep->host_errors);
    *sweep = (ae_sweep){0};
}

ae_op ae_op_gather(const ae_sweep *sweep, ae_matrix batch, bool fill) {
    const ae_rows *rows = sweep->rows;
    ae_op op = {.name = "gather",
                .source = rows->kind == AE_BYTE_ROWS ? AE_FROM_BYTE_ROWS : AE_FROM_ROWS,
                .a = {streams(sweep) ? sweep->current.device : rows->values},
                .b = {streams(sweep) ? (ae_matrix){0} : sweep->current.device},
                .out = {batch},
                .batched = true};
    if (rows->kind == AE_BYTE_ROWS || (rows->kind == AE_GAPPY_ROWS && fill)) {
        op.math.epilogue = rows->kind == AE_BYTE_ROWS ? AE_SCALE : AE_FILL;
        for (size_t port = 0; port < rows->constants.rows; port++)
            op.in[port] = ae_matrix_rows(rows->constants, port, 1);
    }
    return op;
}

void ae_sweep_aim(ae_sweep *sweep, const ae_plan *plan, size_t epoch, size_t first) {
    const size_t rows = sweep->rows->count,
                 most = ae_min(sweep->most_steps, ae_plan_brief_steps(plan)) * sweep->batch;
    const ae_block block = sweep->block = (ae_block){epoch, first, ae_min(most, rows - first)};
    const size_t end = first + block.count;
    /* Only training, which shuffles, is sure to come round again. */
    sweep->following = end < rows          ? (ae_block){epoch, end, ae_min(most, rows - end)}
                       : sweep->order.rows ? (ae_block){epoch + 1, 0, ae_min(most, rows)}
                                           : (ae_block){0};
    sweep->step_count = ae_divide_up(block.count, sweep->batch);
    for (size_t i = 0; i < sweep->step_count; i++) {
        const uint64_t number = epoch * ae_sweep_steps_an_epoch(sweep) + first / sweep->batch + i;
        sweep->steps[i] = (ae_step){.first_row = (ae_word)(i * sweep->batch),
                                    .rows = (ae_word)ae_min(sweep->batch, block.count - i * sweep->batch),
                                    .counter = {(ae_word)number, (ae_word)(number >> 32)}};
    }
}

static bool holds(const ae_sweep_buffer *buffer, ae_block block) {
    return buffer->block.epoch == block.epoch && buffer->block.first == block.first &&
           buffer->block.count == block.count;
}

static bool load_spare(ae_sweep *sweep, ae_block block, ae_error *error) {
    ae_sweep_buffer *spare = &sweep->spare;
    if (!block.count || holds(spare, block))
        return true;
    spare->block = block;
    if (sweep->order.rows)
        ae_order_fill(&sweep->order, block.epoch, block.first, block.count, spare->numbers);
    for (size_t i = 0; !sweep->order.rows && i < block.count; i++)
        spare->numbers[i] = (uint32_t)(block.first + i);
    if (streams(sweep))
        ae_rows_stage(sweep->rows, spare->numbers, block.count, sweep->staged);
    return ae_buffer_write_ahead(
        &sweep->compute->queue, spare->device.buffer, streams(sweep) ? sweep->staged : spare->numbers,
        block.count * (streams(sweep) ? spare->device.stride : 1) * sizeof(uint32_t), error);
}

static bool load_following(void *user, ae_error *error) {
    ae_sweep *sweep = user;
    return load_spare(sweep, sweep->following, error);
}

bool ae_sweep_run(ae_sweep *sweep, ae_plan *plan, ae_error *error) {
    if (!holds(&sweep->current, sweep->block)) {
        if (!load_spare(sweep, sweep->block, error))
            return false;
        const ae_sweep_buffer used = sweep->current;
        sweep->current = sweep->spare;
        sweep->spare = used;
        ae_plan_replace_buffer(plan, used.device.buffer, sweep->current.device.buffer);
    }
    return ae_plan_run(plan, sweep->steps, sweep->step_count, &(ae_errand){load_following, sweep}, error);
}

bool ae_sweep_tally(const ae_sweep *sweep, ae_tally *tally, float *row_errors, ae_error *error) {
    const ae_rows *rows = sweep->rows;
    ae_matrix written = sweep->errors;
    written.columns = sweep->block.count;
    if (!ae_matrix_read(&sweep->compute->queue, written, sweep->host_errors, error))
        return false;
    ae_tally sums = *tally;
    for (size_t i = 0; i < sweep->block.count; i++) {
        const uint32_t row = sweep->current.numbers[i];
        const ae_flaws flaws = rows->flaws ? rows->flaws[row] : (ae_flaws){0};
        /* An unseen category is a feature that the network lacks: it is 1, and comes back as 0. */
        double value = (double)sweep->host_errors[i] + flaws.unseen;
        if (flaws.gaps)
            value = flaws.gaps < rows->cells
                        ? value * (double)rows->cells / (double)(rows->cells - flaws.gaps)
                        : NAN;
        if (row_errors)
            row_errors[row] = (float)value;
        if (!flaws.gaps || flaws.gaps < rows->cells) {
            sums.sum += value;
            sums.rows++;
        }
    }
    *tally = sums;
    return true;
}
