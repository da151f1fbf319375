/* Decompresses bzip2, xz, zstd and ZIP through libarchive. Messages continue a sentence that starts with the
 * file's name. */
#ifndef AE_FORMATS_CONTAINER_H
#define AE_FORMATS_CONTAINER_H

#include "formats/compression.h"

/* Zeroed means "none". */
typedef struct {
    struct archive *archive;
    ae_compression compression;
    size_t file_size;
} ae_container;

/* Reads from the file's start, and leaves the descriptor open. Close it even if this fails. */
bool ae_container_open(ae_container *container, int descriptor, ae_compression compression, ae_error *error);
void ae_container_close(ae_container *container);

/* Moves to the next regular file, and gives its name, which is NULL after the last and lasts until the next
 * call. Only a ZIP archive has several. */
bool ae_container_next(ae_container *container, const char **name, size_t *size, ae_error *error);

/* Gives up to `size` bytes of that file, and 0 once its end has been verified. */
bool ae_container_read(ae_container *container, void *bytes, size_t size, size_t *got, ae_error *error);

#endif
