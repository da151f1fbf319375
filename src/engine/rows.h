/* A set of rows for the network. They stay on the device if the budget allows, and else are read from the
 * host block by block; engine/batch_loader.h hides which. */
#ifndef AE_ENGINE_ROWS_H
#define AE_ENGINE_ROWS_H

#include "base/host_buffer.h"
#include "data/row_source.h"
#include "engine/compute.h"
#include "ops/op.h"

/* Zeroed means "no rows". */
typedef struct {
    size_t count, columns; /* the source's */
    ae_row_source source;
    ae_compute *compute;
    ae_matrix values;     /* all rows, with bytes packed four to a word; no matrix if they are streamed */
    ae_matrix constants;  /* the source's */
    ae_host_buffer spill; /* the stored floats, if they are streamed */
} ae_rows;

/* What the source points to must outlive the rows. Destroy them even if this fails. */
bool ae_rows_open(ae_rows *rows, ae_compute *compute, ae_row_source source, ae_error *error);
void ae_rows_destroy(ae_rows *rows);

/* Copies a block on the device into rows that have no reader, from row `first` on. */
bool ae_rows_store(const ae_rows *rows, size_t first, ae_matrix block, ae_error *error);

/* The 32-bit words of a row on the device, before padding. */
size_t ae_rows_words(const ae_rows *rows);

/* Fetches a step's rows from `stored`, through the row numbers in `order` unless that is no matrix. */
ae_op ae_rows_gather(const ae_rows *rows, ae_matrix stored, ae_matrix order, bool fill, ae_matrix batch);

/* How many rows make a block that the budget has room to stream. */
size_t ae_rows_in_a_block(const ae_rows *rows);

/* Reads rows that are not on the device, laid out as they will be there. */
void ae_rows_stage(const ae_rows *rows, const uint32_t *numbers, size_t count, void *staged);

#endif
