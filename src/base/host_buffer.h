/* A host buffer is an array that may be larger than memory. A large one is a mapped file, so that it costs
 * only page cache. */
#ifndef AE_BASE_HOST_BUFFER_H
#define AE_BASE_HOST_BUFFER_H

#include "base/file.h"

/* Zeroed means "none". */
typedef struct {
    void *bytes;
    size_t size;
    bool mapped;
} ae_host_buffer;

/* Gives half of the memory that this process may use. */
size_t ae_default_budget(void);

/* Whether a host buffer of this size belongs in a file, when `budget` bytes of data may be held at once. */
bool ae_host_buffer_is_large(size_t size, size_t budget);

/* Gives the descriptor of a new file in the cache, which goes when it is closed; or -1. `folder` is for
 * messages. */
int ae_open_nameless_file(ae_path *folder, ae_error *error);

/* Makes a buffer of zeroed bytes. The file of a large one has no name, and so goes with the process. */
bool ae_host_buffer_create(ae_host_buffer *buffer, size_t size, size_t budget, ae_error *error);

/* Maps a file's first bytes. For writing, it first reserves them on the disk. `path` is for messages. */
bool ae_host_buffer_map(ae_host_buffer *buffer, int file, size_t size, bool writable, const char *path,
                        ae_error *error);

void ae_host_buffer_release(ae_host_buffer *buffer);

#endif
