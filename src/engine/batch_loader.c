#include "engine/batch_loader.h"

#include "base/memory.h"
#include "ops/epilogues.h"

static bool derives(const ae_batch_loader *loader) {
    return loader->rows->recipe.origin != NULL;
}

/* Those that the host prepares. */
static const ae_rows *fetched_rows(const ae_batch_loader *loader) {
    return derives(loader) ? loader->rows->recipe.origin : loader->rows;
}

static bool streams(const ae_batch_loader *loader) {
    return !ae_rows_stay(fetched_rows(loader));
}

/* A GPU idles between blocks, so the one loader that trains on it also takes the part of the budget that rows
 * have left free by not staying. A fetched row is held three times: by the stager and by both buffers. */
static size_t rows_in_a_block(const ae_batch_loader *loader, bool trains) {
    enum { MOST_ROWS = 1 << 17, MOST_FETCHED_BYTES = 1 << 26, MOST_DERIVED_BATCHES = 8 };
    const ae_compute *compute = loader->compute;
    const size_t fetched = streams(loader) ? ae_rows_pitch(fetched_rows(loader)) : sizeof(uint32_t),
                 derived = derives(loader) ? ae_rows_pitch(loader->rows) : 0,
                 unused = trains && !ae_compute_on_cpu(compute) ? compute->budget / 2 - compute->held : 0,
                 more = ae_min(unused / (3 * fetched + derived), MOST_FETCHED_BYTES / fetched);
    if (derives(loader)) {
        const size_t batch = loader->rows->recipe.batch;
        /* The first batch counts among the activations, which are not part of the budget. */
        return ae_min(1 + more / batch, MOST_DERIVED_BATCHES) * batch;
    }
    return streams(loader) ? ae_min(ae_max(ae_rows_in_a_block(loader->rows), more), MOST_ROWS) : MOST_ROWS;
}

static bool create_buffer(const ae_batch_loader *loader, ae_loader_buffer *buffer, size_t rows,
                          ae_error *error) {
    return (buffer->numbers = ae_alloc(rows, sizeof *buffer->numbers, error)) &&
           ae_matrix_create(&buffer->device, &loader->compute->queue, streams(loader) ? rows : 1,
                            streams(loader) ? ae_rows_words(fetched_rows(loader)) : rows, "a block's rows",
                            error);
}

static bool create_buffers(ae_batch_loader *loader, size_t most, ae_error *error) {
    const ae_rows *rows = loader->rows, *fetched = fetched_rows(loader);
    const size_t room = derives(loader) ? ae_round_up(most, rows->recipe.batch) : most;
    return create_buffer(loader, &loader->current, room, error) &&
           create_buffer(loader, &loader->spare, room, error) &&
           (!streams(loader) || ae_stager_open(&loader->stager, loader->compute, &fetched->source, most,
                                               ae_rows_pitch(fetched), error)) &&
           (!derives(loader) || (ae_matrix_create(&loader->derived, &loader->compute->queue, room,
                                                  rows->columns, "a block's rows", error) &&
                                 ae_derivation_open(&loader->derivation, &rows->recipe,
                                                    loader->current.device, loader->derived, error)));
}

static bool open_for(ae_batch_loader *loader, const ae_rows *rows, size_t batch, const ae_stream *shuffle,
                     ae_communicator communicator, ae_error *error) {
    const size_t whole = ae_min(batch, rows->count), share = ae_divide_up(whole, 1 + communicator.others);
    *loader = (ae_batch_loader){rows->compute, rows, share, whole, .rows_before = communicator.rank * share};
    const size_t room = rows_in_a_block(loader, shuffle != NULL);
    loader->most_steps = ae_min(ae_max(room / loader->batch, 1), ae_loader_steps_an_epoch(loader));
    const size_t most = loader->most_steps * loader->batch;
    return (!shuffle || ae_row_order_create(&loader->order, *shuffle, rows->count, rows->columns, error)) &&
           (loader->steps = ae_alloc(loader->most_steps, sizeof *loader->steps, error)) &&
           (loader->host_words = ae_alloc(most, sizeof(float), error)) &&
           ae_matrix_create(&loader->errors, &loader->compute->queue, 1, most, "the errors", error) &&
           (!rows->source.classes ||
            ae_matrix_create(&loader->classes, &loader->compute->queue, 1, most, "the classes", error)) &&
           create_buffers(loader, most, error) &&
           ae_queue_finish(&loader->compute->queue,
                           error); /* an upload could overtake the buffers' zeroing */
}

bool ae_loader_open(ae_batch_loader *loader, const ae_rows *rows, size_t batch, const ae_stream *shuffle,
                    ae_error *error) {
    return open_for(loader, rows, batch, shuffle, (ae_communicator){0}, error);
}

bool ae_loader_open_shared(ae_batch_loader *loader, const ae_rows *rows, size_t batch,
                           const ae_stream *shuffle, ae_error *error) {
    return open_for(loader, rows, batch, shuffle, rows->compute->communicator, error);
}

void ae_loader_close(ae_batch_loader *loader) {
    ae_worker_close(&loader->prefetch.worker);
    ae_derivation_close(&loader->derivation);
    ae_stager_close(&loader->stager);
    ae_row_order_destroy(&loader->order);
    ae_matrix_destroy(&loader->derived);
    ae_matrix_destroy(&loader->errors);
    ae_matrix_destroy(&loader->classes);
    ae_matrix_destroy(&loader->current.device);
    ae_matrix_destroy(&loader->spare.device);
    free(loader->current.numbers);
    free(loader->spare.numbers);
    free(loader->steps);
    free(loader->host_words);
    *loader = (ae_batch_loader){0};
}

static ae_matrix stored_rows(const ae_batch_loader *loader) {
    return ae_rows_stay(loader->rows) ? loader->rows->values
           : derives(loader)          ? loader->derived
                                      : loader->current.device;
}

static ae_matrix row_order(const ae_batch_loader *loader) {
    return ae_rows_stay(loader->rows) ? loader->current.device : AE_NO_MATRIX;
}

ae_op ae_op_gather(const ae_batch_loader *loader, ae_matrix batch, bool fill) {
    return ae_rows_gather(loader->rows, stored_rows(loader), row_order(loader), fill, batch);
}

ae_op ae_op_gather_plane(const ae_batch_loader *loader, ae_sparse_plane plane, ae_matrix batch) {
    const ae_matrix stored = ae_rows_plane(loader->rows, stored_rows(loader), plane);
    return ae_op_batched(ae_op_store("gather", ae_gathered_rows(stored, row_order(loader)), batch));
}

ae_op ae_op_gather_counts(const ae_batch_loader *loader, ae_matrix batch) {
    return ae_rows_expand(loader->rows, stored_rows(loader), row_order(loader), AE_COUNT_PLANE, batch);
}

ae_op ae_op_gather_classes(ae_batch_loader *loader, ae_matrix batch) {
    loader->loads_classes = true;
    return ae_op_store("classes", ae_one_hot(loader->classes), batch);
}

/* This rank's part of a block's step. */
static ae_step step_of(const ae_batch_loader *loader, ae_block block, size_t index) {
    const uint64_t number =
        block.epoch * ae_loader_steps_an_epoch(loader) + block.first / loader->whole_batch + index;
    const size_t all = ae_min(loader->whole_batch, block.count - index * loader->whole_batch),
                 own = ae_min(loader->batch, all - ae_min(all, loader->rows_before));
    return (ae_step){.first_row = (ae_word)(index * loader->batch),
                     .rows = (ae_word)own,
                     .counter = {(ae_word)number, (ae_word)(number >> 32)},
                     .rows_before = (ae_word)loader->rows_before,
                     .other_rows = (ae_word)(all - own)};
}

static void aim(ae_batch_loader *loader, size_t steps, size_t epoch, size_t first) {
    const size_t rows = loader->rows->count, most = steps * loader->whole_batch;
    const ae_block block = loader->block = (ae_block){epoch, first, ae_min(most, rows - first)};
    const size_t end = first + block.count;
    /* Only training, which shuffles, is sure to come round again. */
    loader->following = end < rows           ? (ae_block){epoch, end, ae_min(most, rows - end)}
                        : loader->order.rows ? (ae_block){epoch + 1, 0, ae_min(most, rows)}
                                             : (ae_block){0};
    loader->step_count = ae_divide_up(block.count, loader->whole_batch);
    for (size_t i = 0; i < loader->step_count; i++)
        loader->steps[i] = step_of(loader, block, i);
}

void ae_loader_aim(ae_batch_loader *loader, const ae_plan *plan, size_t epoch, size_t first) {
    aim(loader, ae_min(loader->most_steps, ae_plan_steps_a_launch(plan)), epoch, first);
}

static bool holds(const ae_loader_buffer *buffer, ae_block block) {
    return buffer->block.epoch == block.epoch && buffer->block.first == block.first &&
           buffer->block.count == block.count;
}

static bool load_spare(ae_batch_loader *loader, ae_block block, ae_error *error) {
    ae_loader_buffer *spare = &loader->spare;
    if (!block.count || holds(spare, block))
        return true;
    spare->block = block;
    size_t count = 0;
    for (size_t i = 0; i * loader->whole_batch < block.count; i++) {
        const ae_step step = step_of(loader, block, i);
        const size_t first = block.first + i * loader->whole_batch + loader->rows_before;
        if (loader->order.rows)
            ae_row_order_fill(&loader->order, block.epoch, first, step.rows, spare->numbers + step.first_row);
        for (size_t j = 0; !loader->order.rows && j < step.rows; j++)
            spare->numbers[step.first_row + j] = (uint32_t)(first + j);
        count = step.first_row + ae_max(step.rows, 1);
    }
    const void *host = streams(loader) ? ae_stager_read(&loader->stager, &fetched_rows(loader)->source,
                                                        spare->numbers, count)
                                       : spare->numbers;
    return ae_buffer_write_ahead(&loader->compute->queue, spare->device.buffer, host,
                                 count * (streams(loader) ? spare->device.stride : 1) * sizeof(uint32_t),
                                 error);
}

/* The part of the errors or the classes that the block uses. */
static ae_matrix in_block(const ae_batch_loader *loader, ae_matrix row) {
    row.columns = loader->step_count * loader->batch;
    return row;
}

static bool load_classes(const ae_batch_loader *loader, ae_error *error) {
    const ae_matrix used = in_block(loader, loader->classes);
    uint32_t *classes = loader->host_words;
    for (size_t i = 0; i < used.columns; i++)
        classes[i] = loader->rows->source.classes[loader->current.numbers[i]];
    return ae_matrix_write(&loader->compute->queue, used, classes, error);
}

static bool load_following(void *user, ae_error *error) {
    ae_batch_loader *loader = user;
    return load_spare(loader, loader->following, error);
}

static void prefetch(void *user) {
    ae_batch_loader *loader = user;
    loader->prefetch.failed = !load_spare(loader, loader->prefetch.block, &loader->prefetch.error);
}

/* Makes the block that was aimed at the current one. */
static bool swap_in(ae_batch_loader *loader, ae_plan *plan, ae_error *error) {
    ae_worker_wait(&loader->prefetch.worker);
    if (loader->prefetch.failed) {
        *error = loader->prefetch.error;
        return false;
    }
    if (holds(&loader->current, loader->block))
        return true;
    if (!load_spare(loader, loader->block, error))
        return false;
    const ae_loader_buffer used = loader->current;
    loader->current = loader->spare;
    loader->spare = used;
    ae_plan_replace_buffer(derives(loader) ? loader->derivation.plan : plan, used.device.buffer,
                           loader->current.device.buffer);
    return true;
}

bool ae_loader_run(ae_batch_loader *loader, ae_plan *plan, ae_error *error) {
    if (!swap_in(loader, plan, error))
        return false;
    /* Staging can take as long as all else that a block needs, so it overlaps with more than the launch. */
    const bool in_background = loader->stager.part_count > 1 && loader->following.count;
    if (in_background) {
        loader->prefetch.block = loader->following;
        ae_worker_start(&loader->prefetch.worker, prefetch, loader);
    }
    const ae_host_callback meanwhile = {load_following, loader};
    return (!derives(loader) || ae_derivation_run(&loader->derivation, NULL, error)) &&
           (!loader->loads_classes || load_classes(loader, error)) &&
           ae_plan_run(plan, loader->steps, loader->step_count, in_background ? NULL : &meanwhile, error);
}

bool ae_rows_store_derived(ae_rows *rows, const ae_rows *derived, ae_error *error) {
    ae_batch_loader loader = {0};
    bool ok = ae_rows_open(rows, derived->compute, derived->source, error) &&
              ae_loader_open(&loader, derived, derived->recipe.batch, NULL, error);
    for (size_t first = 0; ok && first < rows->count; first += loader.block.count) {
        aim(&loader, 1, 0, first);
        ok = swap_in(&loader, NULL, error) &&
             ae_derivation_run(&loader.derivation, &(ae_host_callback){load_following, &loader}, error) &&
             ae_rows_store(rows, first, ae_matrix_rows(loader.derived, 0, loader.block.count), error);
    }
    ae_loader_close(&loader);
    return ok;
}

const float *ae_loader_read_errors(const ae_batch_loader *loader, ae_error *error) {
    return ae_matrix_read(&loader->compute->queue, in_block(loader, loader->errors), loader->host_words,
                          error)
               ? loader->host_words
               : NULL;
}
