/* A set of rows for the network. They stay on the device if the budget allows, and else are read from the
 * host block by block; engine/batch_loader.h hides which. Bytes stay bytes, and are scaled as a batch is
 * gathered. */
#ifndef AE_ENGINE_ROWS_H
#define AE_ENGINE_ROWS_H

#include "base/host_buffer.h"
#include "engine/compute.h"
#include "spec/schema.h"

typedef enum {
    AE_FLOAT_ROWS, /* ready for the network */
    AE_GAPPY_ROWS, /* the same, with NaN for gaps */
    AE_BYTE_ROWS
} ae_rows_kind;

/* Copies the rows with these numbers to `staged`, `pitch` bytes apart. It leaves what lies between alone. */
typedef void ae_row_reader(const void *source, const uint32_t *numbers, size_t count, char *staged,
                           size_t pitch);

/* Zeroed means "no rows". */
typedef struct {
    size_t count, columns;
    ae_rows_kind kind;
    const ae_missing_counts *missing; /* for each row, or NULL */
    size_t cells;                     /* in a row, of which the missing counts count some */
    const uint32_t *classes;          /* for each row, or NULL */
    ae_row_reader *reader;            /* NULL for floats that ae_rows_store fills in */
    const void *source;
    bool read_once; /* so a copy on the device would gain nothing */
    /* Set by ae_rows_open. */
    ae_compute *compute;
    ae_matrix values;     /* all rows, with bytes packed four to a word; no matrix if they are streamed */
    ae_matrix constants;  /* for bytes, rows of offsets and scales; for gaps, a row of what fills them */
    ae_host_buffer spill; /* the stored floats, if they are streamed */
} ae_rows;

/* Takes rows whose first fields are filled in, and `constants` as dense floats. Destroy them even if it
 * fails. */
bool ae_rows_open(ae_rows *rows, ae_compute *compute, const float *constants, ae_error *error);
void ae_rows_destroy(ae_rows *rows);

/* Copies a block on the device into rows that have no reader, from row `first` on. */
bool ae_rows_store(const ae_rows *rows, size_t first, ae_matrix block, ae_error *error);

/* The 32-bit words of a row on the device, before padding. */
size_t ae_rows_words(const ae_rows *rows);

/* How many rows make a block that the budget has room to stream. */
size_t ae_rows_in_a_block(const ae_rows *rows);

/* Reads rows that are not on the device, laid out as they will be there. */
void ae_rows_stage(const ae_rows *rows, const uint32_t *numbers, size_t count, void *staged);

#endif
