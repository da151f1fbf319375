/* A set of rows for the network. They stay on the device if the budget allows. Else each block is read from
 * the host, or derived from other rows, when it is needed; engine/batch_loader.h hides which. */
#ifndef AE_ENGINE_ROWS_H
#define AE_ENGINE_ROWS_H

#include "base/host_buffer.h"
#include "data/row_source.h"
#include "engine/compute.h"
#include "ops/op.h"

typedef struct ae_rows ae_rows;

/* How rows are derived from others: by a chain of layers, which always takes batches of one size, because a
 * GPU's order of summing goes with that size. */
typedef struct {
    const ae_rows *origin; /* which are not derived themselves */
    size_t depth, widths[AE_MAX_DEPTH];
    ae_op (*layer)(const void *user, size_t index, ae_matrix input, ae_matrix output);
    const void *user;
    size_t batch; /* a multiple of AE_ROW_ALIGN */
    ae_precision precision;
} ae_row_recipe;

/* Zeroed means "no rows". */
struct ae_rows {
    size_t count, columns; /* the source's */
    ae_row_source source;
    ae_compute *compute;
    ae_matrix values;     /* all rows, with bytes packed four to a word; no matrix if they are streamed */
    ae_matrix constants;  /* the source's */
    ae_host_buffer spill; /* the stored floats, if they are streamed */
    ae_row_recipe recipe; /* zeroed unless each block is derived */
};

static inline bool ae_rows_stay(const ae_rows *rows) {
    return ae_is_matrix(rows->values);
}

/* What the source points to must outlive the rows. Destroy them even if this fails. */
bool ae_rows_open(ae_rows *rows, ae_compute *compute, ae_row_source source, ae_error *error);
void ae_rows_destroy(ae_rows *rows);

/* Rows that take no memory, because they are derived whenever they are read. What the recipe points to must
 * outlive them. */
ae_rows ae_rows_derived(const ae_row_recipe *recipe);

/* Whether the budget has room for these rows on the device. */
bool ae_rows_may_stay(const ae_rows *rows);

/* Copies a block on the device into rows whose source had no reader, from row `first` on. */
bool ae_rows_store(const ae_rows *rows, size_t first, ae_matrix block, ae_error *error);

/* The 32-bit words of a row on the device, before padding. */
size_t ae_rows_words(const ae_rows *rows);

/* Fetches a step's rows from `stored`, through the row numbers in `order` unless that is no matrix. */
ae_op ae_rows_gather(const ae_rows *rows, ae_matrix stored, ae_matrix order, bool fill, ae_matrix batch);

/* Of sparse rows: one plane of `stored`, and the op that gathers a plane's values in full. */
ae_matrix ae_rows_plane(const ae_rows *rows, ae_matrix stored, ae_sparse_plane plane);
ae_op ae_rows_expand(const ae_rows *rows, ae_matrix stored, ae_matrix order, ae_sparse_plane plane,
                     ae_matrix batch);

/* The bytes of such a row, with its padding. */
size_t ae_rows_pitch(const ae_rows *rows);

/* How many rows make a block that the budget has room to stream. */
size_t ae_rows_in_a_block(const ae_rows *rows);

#endif
