/* A text for each row, which a matrix has besides its columns: SVMlight's labels, or 10x's barcodes. */
#ifndef AE_DATA_ROW_TAGS_H
#define AE_DATA_ROW_TAGS_H

#include "base/host_buffer.h"
#include "spec/schema.h"

/* Zeroed means "none". */
typedef struct {
    ae_role role;
    const char *name;
    const char *texts; /* `pitch` bytes for each row, with a zero byte */
    size_t pitch;
    ae_host_buffer storage; /* unless they lie in the matrix's */
} ae_row_tags;

static inline const char *ae_row_tag(const ae_row_tags *tags, size_t row) {
    return tags->texts + row * tags->pitch;
}

#endif
