/* Reads blocks of a source's rows into host memory, laid out as they will be on the device. A GPU takes rows
 * faster than one thread can read them, so it gets several, and memory that it can copy at full speed. */
#ifndef AE_ENGINE_STAGER_H
#define AE_ENGINE_STAGER_H

#include "base/worker.h"
#include "data/row_source.h"
#include "device/pinned.h"
#include "engine/compute.h"

/* One thread's part of a block. */
typedef struct {
    ae_worker worker;
    double *scratch;
    const ae_row_source *source;
    const uint32_t *numbers;
    size_t count, pitch;
    char *staged;
} ae_stager_part;

/* Zeroed means "none". */
typedef struct {
    ae_compute *compute;
    size_t pitch; /* in bytes */
    ae_pinned_memory memory;
    ae_stager_part *parts;
    size_t part_count;
} ae_stager;

/* For blocks of up to `most` rows. Close it even if this fails. */
bool ae_stager_open(ae_stager *stager, ae_compute *compute, const ae_row_source *source, size_t most,
                    size_t pitch, ae_error *error);
void ae_stager_close(ae_stager *stager);

/* The rows stay valid until the next call. */
const void *ae_stager_read(const ae_stager *stager, const ae_row_source *source, const uint32_t *numbers,
                           size_t count);

#endif
