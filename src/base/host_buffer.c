#include "base/host_buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/resources.h"

size_t ae_default_budget(void) {
    return ae_memory_limit() / 2;
}

bool ae_host_buffer_is_large(size_t size, size_t budget) {
    return size > ae_min(budget / 64, 1 << 26);
}

bool ae_host_buffer_map(ae_host_buffer *buffer, int file, size_t size, bool writable, const char *path,
                        ae_error *error) {
    size = ae_max(size, 1);
    /* A full disk would otherwise show as SIGBUS, at some later store. */
    const int cause = !writable ? 0 : size > INT64_MAX ? EFBIG : posix_fallocate(file, 0, (off_t)size);
    if (cause)
        return ae_fail(error, AE_SYSTEM,
                       "cannot cache %zu bytes in %s: %s. XDG_CACHE_HOME can name another folder", size, path,
                       strerror(cause));
    void *bytes = mmap(NULL, size, PROT_READ | (writable ? PROT_WRITE : 0), MAP_SHARED, file, 0);
    if (bytes == MAP_FAILED)
        return ae_fail(error, AE_SYSTEM, "cannot map %s: %s", path, strerror(errno));
    *buffer = (ae_host_buffer){bytes, size, true};
    return true;
}

int ae_open_nameless_file(ae_path *folder, ae_error *error) {
    ae_path path;
    if (!ae_cache_folder(folder, "data", error) || !ae_path_format(&path, error, "%s/XXXXXX", folder->text))
        return -1;
    const int file = mkostemp(path.text, O_CLOEXEC);
    if (file < 0)
        ae_error_set(error, AE_SYSTEM, "cannot write to %s: %s. XDG_CACHE_HOME can name another folder",
                     folder->text, strerror(errno));
    else
        unlink(path.text);
    return file;
}

bool ae_host_buffer_create(ae_host_buffer *buffer, size_t size, size_t budget, ae_error *error) {
    *buffer = (ae_host_buffer){.size = size};
    if (!ae_host_buffer_is_large(size, budget))
        return (buffer->bytes = ae_alloc(size, 1, error));
    ae_path folder;
    const int file = ae_open_nameless_file(&folder, error);
    if (file < 0)
        return false;
    const bool ok = ae_host_buffer_map(buffer, file, size, true, folder.text, error);
    close(file);
    return ok;
}

void ae_host_buffer_release(ae_host_buffer *buffer) {
    if (buffer->mapped)
        munmap(buffer->bytes, buffer->size);
    else
        free(buffer->bytes);
    *buffer = (ae_host_buffer){0};
}
