/* Takes a plan through a set of rows, in blocks of whole batches. While the device runs one block, the host
 * prepares the next: its row numbers if the rows are on the device, and else the rows themselves. For derived
 * rows it prepares their origin's, and the device derives each block before it runs it. No result depends on
 * the size of the blocks.
 *
 *     for (size_t first = 0; first < rows->count; first += loader.block.count) {
 *         ae_loader_aim(&loader, plan, epoch, first);
 *         ae_loader_run(&loader, plan, error);
 *     }
 */
#ifndef AE_ENGINE_BATCH_LOADER_H
#define AE_ENGINE_BATCH_LOADER_H

#include "data/row_order.h"
#include "engine/derivation.h"
#include "engine/stager.h"

typedef struct {
    size_t epoch, first, count; /* places in the epoch's order */
} ae_block;

typedef struct {
    ae_block block; /* what it holds */
    ae_matrix device;
    uint32_t *numbers;
} ae_loader_buffer;

/* It must stay where it is. */
typedef struct {
    ae_compute *compute;
    const ae_rows *rows;
    size_t batch;       /* the rows of a step that this rank has room for */
    size_t whole_batch; /* those of all ranks */
    size_t rows_before; /* those of lower ranks */
    size_t most_steps;  /* in a block. A caller may lower it */
    ae_row_order order; /* zeroed for the stored order */
    ae_matrix errors;   /* [1, rows of a block], for the plan to fill */
    /* Set by ae_loader_aim. A caller may add to the steps. */
    ae_block block;
    ae_step *steps;
    size_t step_count;
    /* Private. */
    ae_matrix classes; /* like the errors, if the rows have any */
    bool loads_classes;
    ae_block following;
    ae_loader_buffer current, spare;
    ae_stager stager;
    ae_matrix derived; /* the current block, if the rows are derived */
    ae_derivation derivation;
    void *host_words; /* room for a block's errors or classes */
    struct {
        ae_worker worker; /* which owns the spare buffer, the stager and the order while it runs */
        ae_block block;
        bool failed;
        ae_error error;
    } prefetch;
} ae_batch_loader;

/* `shuffle` is NULL for the stored order. A batch larger than the data is cut down to it. Close it even if
 * this fails. */
bool ae_loader_open(ae_batch_loader *loader, const ae_rows *rows, size_t batch, const ae_stream *shuffle,
                    ae_error *error);

/* The same, where each rank takes its share of every batch. */
bool ae_loader_open_shared(ae_batch_loader *loader, const ae_rows *rows, size_t batch,
                           const ae_stream *shuffle, ae_error *error);
void ae_loader_close(ae_batch_loader *loader);

/* Fetches a step's rows into `batch`, with gaps either filled or left as NaN. A batch loader serves one plan
 * at a time. */
ae_op ae_op_gather(const ae_batch_loader *loader, ae_matrix batch, bool fill);

/* Of sparse rows: fetches one plane as it is, or their counts in full. */
ae_op ae_op_gather_plane(const ae_batch_loader *loader, ae_sparse_plane plane, ae_matrix batch);
ae_op ae_op_gather_counts(const ae_batch_loader *loader, ae_matrix batch);

/* Fetches their classes, one-hot. */
ae_op ae_op_gather_classes(ae_batch_loader *loader, ae_matrix batch);

static inline size_t ae_loader_steps_an_epoch(const ae_batch_loader *loader) {
    return (loader->rows->count + loader->whole_batch - 1) / loader->whole_batch;
}

/* Chooses the block that starts at `first`, a multiple of the batch. Steps are counted through all epochs. */
void ae_loader_aim(ae_batch_loader *loader, const ae_plan *plan, size_t epoch, size_t first);
bool ae_loader_run(ae_batch_loader *loader, ae_plan *plan, ae_error *error);

/* Opens `rows` with the values of derived ones. Destroy them even if this fails. */
bool ae_rows_store_derived(ae_rows *rows, const ae_rows *derived, ae_error *error);

/* The errors of the block that has run, and the number of the row that each belongs to. Both go by the steps'
 * places. */
const float *ae_loader_read_errors(const ae_batch_loader *loader, ae_error *error);

static inline uint32_t ae_loader_row_number(const ae_batch_loader *loader, size_t place) {
    return loader->current.numbers[place];
}

#endif
