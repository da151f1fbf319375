#include "formats/input_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "formats/unsupported.h"
#include "formats/zip_listing.h"

static bool unreadable(ae_error *error) {
    return ae_fail(error, AE_BAD_INPUT, "cannot be read: %s", strerror(errno));
}

static bool read_some(ae_input_file *file, void *bytes, size_t size, size_t *got, ae_error *error) {
    if (file->gzip)
        return ae_gzip_read(file->gzip, bytes, size, got, error);
    if (file->container.archive)
        return ae_container_read(&file->container, bytes, size, got, error);
    const ssize_t count = TEMP_FAILURE_RETRY(read(file->descriptor, bytes, size));
    *got = (size_t)count;
    return count >= 0 || unreadable(error);
}

/* Adds to `done` until it is `size` or the stream ends. */
static bool fill(ae_input_file *file, char *bytes, size_t size, size_t *done, ae_error *error) {
    for (size_t got; *done < size && !file->ended; *done += got) {
        if (!read_some(file, bytes + *done, size - *done, &got, error))
            return false;
        file->ended = !got;
    }
    return true;
}

static void close_decoder(ae_input_file *file) {
    ae_gzip_close(file->gzip);
    file->gzip = NULL;
    ae_container_close(&file->container);
}

static bool open_decoder(ae_input_file *file, ae_error *error) {
    const ae_compression compression = file->origin.compression;
    if (lseek(file->descriptor, 0, SEEK_SET) != 0)
        return unreadable(error);
    if (compression == AE_UNCOMPRESSED || compression == AE_GZIP)
        return !compression || (file->gzip = ae_gzip_open(file->descriptor, error));
    bool ok = ae_container_open(&file->container, file->descriptor, compression, error);
    const char *name = "";
    for (size_t i = 0, size; ok && name && i <= file->member_index; i++)
        ok = ae_container_next(&file->container, &name, &size, error);
    return ok && (name || ae_fail(error, AE_BAD_INPUT, "changed while it was being read"));
}

bool ae_input_file_rewind(ae_input_file *file, ae_error *error) {
    close_decoder(file);
    memset(file->start, ' ', sizeof file->start);
    file->position = file->start_size = 0;
    file->ended = false;
    return open_decoder(file, error) &&
           fill(file, (char *)file->start, sizeof file->start, &file->start_size, error);
}

static bool find_member(ae_input_file *file, ae_error *error) {
    ae_origin *origin = &file->origin;
    return ae_container_open(&file->container, file->descriptor, AE_ZIP, error) &&
           (origin->member ? ae_zip_find_named(&file->container, origin->member, &file->member_index, error)
                           : ae_zip_find_member(&file->container, origin->path, &origin->member,
                                                &file->member_index, &file->is_sparse_npz, error));
}

static bool open_compressed(ae_input_file *file, ae_compression compression, ae_error *error) {
    enum { EMPTY_XZ_BYTES = 32 };
    ae_origin *origin = &file->origin;
    origin->compression = compression;
    file->most_bytes = ae_max(ae_times(file->file_size, AE_MAX_EXPANSION), AE_ALWAYS_UNPACKED_BYTES);
    if (compression == AE_XZ && file->file_size > EMPTY_XZ_BYTES &&
        ae_xz_dictionary_size(file->start) > AE_MAX_DICTIONARY_BYTES)
        return ae_fail(error, AE_BAD_INPUT,
                       "is an xz file with a dictionary of %zu MiB, and the limit is %d. " AE_UNPACK_IT,
                       ae_xz_dictionary_size(file->start) >> 20, AE_MAX_DICTIONARY_BYTES >> 20);
    return (compression != AE_ZIP || find_member(file, error)) && ae_input_file_rewind(file, error);
}

static bool open_content(ae_input_file *file, ae_error *error) {
    if (!ae_input_file_rewind(file, error))
        return false;
    const ae_compression outer = ae_compression_of(file->start);
    if ((outer && !open_compressed(file, outer, error)) ||
        !ae_check_signature(file->start, &file->origin, error))
        return false;
    const ae_compression inner = ae_compression_of(file->start);
    return !inner ||
           ae_fail(error, AE_BAD_INPUT, "is compressed twice: it is %s that holds %s. " AE_UNPACK_IT,
                   ae_compression_name(outer), ae_compression_name(inner));
}

static bool open_descriptor(ae_input_file *file, const char *path, ae_error *error) {
    struct stat status;
    *file = (ae_input_file){.origin = {.path = path}, .descriptor = open(path, O_RDONLY | O_CLOEXEC)};
    if (file->descriptor < 0 || fstat(file->descriptor, &status) != 0)
        return ae_fail(error, AE_BAD_INPUT, "cannot open %s: %s", path, strerror(errno));
    file->most_bytes = file->file_size = (size_t)status.st_size;
    return true;
}

bool ae_input_file_open(ae_input_file *file, const char *path, ae_error *error) {
    return open_descriptor(file, path, error) &&
           (open_content(file, error) || ae_fail_within(error, "%s ", path));
}

bool ae_input_file_open_member(ae_input_file *file, const char *path, const char *name, ae_error *error) {
    return open_descriptor(file, path, error) && (file->origin.member = ae_format(error, "%s", name)) &&
           (open_compressed(file, AE_ZIP, error) || ae_fail_within(error, "%s ", path));
}

void ae_input_file_close(ae_input_file *file) {
    close_decoder(file);
    if (file->origin.path && file->descriptor >= 0)
        close(file->descriptor);
    free(file->origin.member);
    *file = (ae_input_file){0};
}

/* It goes by the part of the file that has been read, so a large bomb is stopped as early as a small one. */
static bool expands_too_far(const ae_input_file *file) {
    return file->origin.compression && file->position > AE_ALWAYS_UNPACKED_BYTES &&
           file->position > ae_times((size_t)lseek(file->descriptor, 0, SEEK_CUR), AE_MAX_EXPANSION);
}

bool ae_input_file_read(ae_input_file *file, void *bytes, size_t size, size_t *got, ae_error *error) {
    *got = file->position < file->start_size ? ae_min(size, file->start_size - file->position) : 0;
    if (*got)
        memcpy(bytes, file->start + file->position, *got);
    if (!fill(file, bytes, size, got, error))
        return false;
    file->position += *got;
    return !expands_too_far(file) ||
           ae_fail(error, AE_BAD_INPUT,
                   "expands past the limit of %d times its size. If it really is data, unpack it first",
                   AE_MAX_EXPANSION);
}

bool ae_input_file_read_part(ae_input_file *file, void *bytes, size_t size, const char *part,
                             ae_error *error) {
    size_t got;
    return ae_input_file_read(file, bytes, size, &got, error) &&
           (got == size ||
            ae_fail(error, AE_BAD_INPUT,
                    "is truncated: it has %zu of the %zu bytes of its %s. " AE_COPY_AGAIN, got, size, part));
}
