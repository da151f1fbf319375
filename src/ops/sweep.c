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

/* The spare row is for classes, since a plan has few buffers. */
static bool create_errors(ae_sweep *sweep, size_t rows, ae_error *error) {
    const bool ok = ae_matrix_create(&sweep->errors, &sweep->compute->queue, 2, rows, "the errors", error);
    sweep->errors.rows = 1;
    return ok;
}

static bool open_for(ae_sweep *sweep, const ae_rows *rows, size_t batch, const ae_stream *shuffle,
                     ae_team team, ae_error *error) {
    enum { MOST_ROWS = 1 << 17 };
    const size_t whole = ae_min(batch, rows->count), share = ae_divide_up(whole, 1 + team.others);
    *sweep = (ae_sweep){rows->compute, rows, share, whole, .rows_before = team.rank * share};
    const size_t room = streams(sweep) ? ae_min(ae_rows_in_a_block(rows), MOST_ROWS) : MOST_ROWS;
    sweep->most_steps = ae_min(ae_max(room / sweep->batch, 1), ae_sweep_steps_an_epoch(sweep));
    const size_t most = sweep->most_steps * sweep->batch;
    return (!shuffle || ae_order_create(&sweep->order, *shuffle, rows->count, rows->columns, error)) &&
           (sweep->steps = ae_alloc(sweep->most_steps, sizeof *sweep->steps, error)) &&
           (sweep->host_words = ae_alloc(most, sizeof(float), error)) && create_errors(sweep, most, error) &&
           create_buffer(sweep, &sweep->current, most, error) &&
           create_buffer(sweep, &sweep->spare, most, error) &&
           (!streams(sweep) ||
            (sweep->staged = ae_alloc(ae_matrix_words(sweep->spare.device), sizeof(float), error))) &&
           ae_queue_finish(&sweep->compute->queue, error); /* an upload could overtake the buffers' zeroing */
}

bool ae_sweep_open(ae_sweep *sweep, const ae_rows *rows, size_t batch, const ae_stream *shuffle,
                   ae_error *error) {
    return open_for(sweep, rows, batch, shuffle, (ae_team){0}, error);
}

bool ae_sweep_open_shared(ae_sweep *sweep, const ae_rows *rows, size_t batch, const ae_stream *shuffle,
                          ae_error *error) {
    return open_for(sweep, rows, batch, shuffle, rows->compute->team, error);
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
    free(sweep->host_words);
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

ae_op ae_op_gather_classes(ae_sweep *sweep, ae_matrix batch) {
    sweep->classes = ae_matrix_rows(sweep->errors, 1, 1);
    return (ae_op){.name = "classes", .source = AE_FROM_CLASSES, .a = {sweep->classes}, .out = {batch}};
}

/* This rank's part of a block's step. */
static ae_step step_of(const ae_sweep *sweep, ae_block block, size_t index) {
    const uint64_t number =
        block.epoch * ae_sweep_steps_an_epoch(sweep) + block.first / sweep->whole_batch + index;
    const size_t all = ae_min(sweep->whole_batch, block.count - index * sweep->whole_batch),
                 own = ae_min(sweep->batch, all - ae_min(all, sweep->rows_before));
    return (ae_step){.first_row = (ae_word)(index * sweep->batch),
                     .rows = (ae_word)own,
                     .counter = {(ae_word)number, (ae_word)(number >> 32)},
                     .rows_before = (ae_word)sweep->rows_before,
                     .other_rows = (ae_word)(all - own)};
}

void ae_sweep_aim(ae_sweep *sweep, const ae_plan *plan, size_t epoch, size_t first) {
    const size_t rows = sweep->rows->count,
                 most = ae_min(sweep->most_steps, ae_plan_brief_steps(plan)) * sweep->whole_batch;
    const ae_block block = sweep->block = (ae_block){epoch, first, ae_min(most, rows - first)};
    const size_t end = first + block.count;
    /* Only training, which shuffles, is sure to come round again. */
    sweep->following = end < rows          ? (ae_block){epoch, end, ae_min(most, rows - end)}
                       : sweep->order.rows ? (ae_block){epoch + 1, 0, ae_min(most, rows)}
                                           : (ae_block){0};
    sweep->step_count = ae_divide_up(block.count, sweep->whole_batch);
    for (size_t i = 0; i < sweep->step_count; i++)
        sweep->steps[i] = step_of(sweep, block, i);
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
    size_t count = 0;
    for (size_t i = 0; i * sweep->whole_batch < block.count; i++) {
        const ae_step step = step_of(sweep, block, i);
        const size_t first = block.first + i * sweep->whole_batch + sweep->rows_before;
        if (sweep->order.rows)
            ae_order_fill(&sweep->order, block.epoch, first, step.rows, spare->numbers + step.first_row);
        for (size_t j = 0; !sweep->order.rows && j < step.rows; j++)
            spare->numbers[step.first_row + j] = (uint32_t)(first + j);
        count = step.first_row + ae_max(step.rows, 1);
    }
    if (streams(sweep))
        ae_rows_stage(sweep->rows, spare->numbers, count, sweep->staged);
    return ae_buffer_write_ahead(
        &sweep->compute->queue, spare->device.buffer, streams(sweep) ? sweep->staged : spare->numbers,
        count * (streams(sweep) ? spare->device.stride : 1) * sizeof(uint32_t), error);
}

/* The part of the errors or the classes that the block uses. */
static ae_matrix in_block(const ae_sweep *sweep, ae_matrix row) {
    row.columns = sweep->step_count * sweep->batch;
    return row;
}

static bool load_classes(const ae_sweep *sweep, ae_error *error) {
    const ae_matrix used = in_block(sweep, sweep->classes);
    uint32_t *classes = sweep->host_words;
    for (size_t i = 0; i < used.columns; i++)
        classes[i] = sweep->rows->classes[sweep->current.numbers[i]];
    return ae_matrix_write(&sweep->compute->queue, used, classes, error);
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
    return (!sweep->classes.buffer || load_classes(sweep, error)) &&
           ae_plan_run(plan, sweep->steps, sweep->step_count, &(ae_errand){load_following, sweep}, error);
}

/* Returns false for a row that has no error. */
static bool adjust_error(const ae_sweep *sweep, uint32_t row, double *value) {
    const ae_rows *rows = sweep->rows;
    if (sweep->classes.buffer)
        return rows->classes[row] != AE_NO_CLASS;
    const ae_flaws flaws = rows->flaws ? rows->flaws[row] : (ae_flaws){0};
    /* An unseen category is a feature that the network lacks: it is 1, and comes back as 0. */
    *value += flaws.unseen;
    if (flaws.gaps && flaws.gaps < rows->cells)
        *value = *value * (double)rows->cells / (double)(rows->cells - flaws.gaps);
    return !flaws.gaps || flaws.gaps < rows->cells;
}

bool ae_sweep_tally(const ae_sweep *sweep, ae_tally *tally, float *row_errors, ae_error *error) {
    float *errors = sweep->host_words;
    if (!ae_matrix_read(&sweep->compute->queue, in_block(sweep, sweep->errors), errors, error))
        return false;
    ae_tally sums = *tally;
    for (const ae_step *step = sweep->steps; step < sweep->steps + sweep->step_count; step++)
        for (size_t i = step->first_row; i < step->first_row + step->rows; i++) {
            double value = errors[i];
            const bool counts = adjust_error(sweep, sweep->current.numbers[i], &value);
            if (row_errors)
                row_errors[sweep->current.numbers[i]] = counts ? (float)value : NAN;
            sums.sum += counts ? value : 0;
            sums.rows += counts;
        }
    *tally = sums;
    return true;
}

bool ae_tally_share(ae_tally *tally, const ae_team *team, ae_error *error) {
    double both[] = {tally->sum, (double)tally->rows};
    const bool ok = ae_team_add(team, both, AE_COUNT(both), AE_F64, error);
    *tally = (ae_tally){both[0], (size_t)both[1]};
    return ok;
}
