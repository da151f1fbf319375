/* An entry is the bytes, the notes as JSON, and the CRC-32 of both. The notes hold a stamp of the input. An
 * entry that is stale, cut short or damaged is made again. */
#include "data/conversion.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <zlib.h>

#include "base/checksum.h"
#include "base/file.h"
#include "base/memory.h"

enum { LAYOUT = 3 /* raise it when any conversion's result changes */, KEPT_DAYS = 30 };

uint32_t ae_stamp_file(uint32_t checksum, const char *path) {
    struct stat status = {0};
    stat(path, &status);
    const int64_t facts[] = {status.st_size,         (int64_t)status.st_ino, status.st_mtim.tv_sec,
                             status.st_mtim.tv_nsec, status.st_ctim.tv_sec,  status.st_ctim.tv_nsec};
    return (uint32_t)crc32_z(checksum, (const Bytef *)facts, sizeof facts);
}

void ae_converted_release(ae_converted *result) {
    ae_host_buffer_release(&result->content);
    json_decref(result->notes);
    result->notes = NULL;
}

static json_t *stamp_of(const ae_conversion *job) {
    return json_sprintf(AE_VERSION " %d %zu %08x", LAYOUT, job->size, ae_stamp_file(job->recipe, job->path));
}

/* The stamp is compared first, so that a stale entry is not read through. */
static json_t *read_verified_notes(const ae_host_buffer *entry, const ae_conversion *job) {
    const char *bytes = entry->bytes;
    uint32_t checksum;
    const size_t covered = entry->size - sizeof checksum;
    memcpy(&checksum, bytes + covered, sizeof checksum);
    json_t *notes = json_loadb(bytes + job->size, covered - job->size, JSON_ALLOW_NUL, NULL),
           *stamp = stamp_of(job);
    const bool ok =
        json_equal(json_object_get(notes, "stamp"), stamp) && ae_crc32(0, bytes, covered) == checksum;
    json_decref(stamp);
    if (!ok)
        json_decref(notes);
    return ok ? notes : NULL;
}

static bool reuse(const ae_conversion *job, const char *entry, ae_converted *result) {
    const int file = open(entry, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ae_error ignored;
    ae_host_buffer whole = {0};
    struct stat status;
    const bool ok = fstat(file, &status) == 0 && (size_t)status.st_size > job->size &&
                    (size_t)status.st_size - job->size > sizeof(uint32_t) &&
                    ae_host_buffer_map(&whole, file, (size_t)status.st_size, false, entry, &ignored) &&
                    (result->notes = read_verified_notes(&whole, job)) &&
                    ae_host_buffer_map(&result->content, file, job->size, false, entry, &ignored);
    ae_host_buffer_release(&whole);
    futimens(file, NULL);
    close(file);
    if (!ok)
        ae_converted_release(result);
    return ok;
}

static void drop_unused_entries(const char *folder) {
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    struct stat status;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (fstatat(dirfd(listing), entry->d_name, &status, 0) == 0 &&
            difftime(time(NULL), status.st_mtime) > KEPT_DAYS * 86400.0)
            unlinkat(dirfd(listing), entry->d_name, 0);
    closedir(listing);
}

static bool append_notes(int file, size_t size, const ae_converted *result) {
    char *text = json_dumps(result->notes, JSON_COMPACT);
    if (!text)
        return false;
    const size_t length = strlen(text);
    const uint32_t checksum = ae_crc32(ae_crc32(0, result->content.bytes, size), text, length);
    const bool ok = pwrite(file, text, length, (off_t)size) == (ssize_t)length &&
                    pwrite(file, &checksum, sizeof checksum, (off_t)(size + length)) == sizeof checksum;
    free(text);
    return ok;
}

/* A new file takes the entry's name, so that whoever has the old one mapped is not disturbed. */
static bool create(const ae_conversion *job, const char *entry, ae_converted *result, ae_error *error) {
    ae_path unique;
    if (!ae_path_format(&unique, error, "%s.XXXXXX", entry))
        return false;
    const int file = mkostemp(unique.text, O_CLOEXEC);
    if (file < 0 || rename(unique.text, entry) != 0) {
        ae_error_set(error, AE_SYSTEM,
                     "cannot write %s, where %s is to be cached: %s. XDG_CACHE_HOME can name another folder",
                     entry, job->path, strerror(errno));
        if (file >= 0) {
            unlink(unique.text);
            close(file);
        }
        return false;
    }
    json_t *stamp = stamp_of(job); /* of the input as it is before it is read */
    const bool ok = ae_host_buffer_map(&result->content, file, job->size, true, entry, error) &&
                    job->convert(result, job->user, error);
    /* An entry without notes still serves this run. */
    if (!ok || json_object_set(result->notes, "stamp", stamp) != 0 || !append_notes(file, job->size, result))
        unlink(entry);
    json_decref(stamp);
    close(file);
    return ok;
}

static bool locate(const ae_conversion *job, ae_path *folder, ae_path *entry, ae_error *error) {
    ae_path source = {""};
    const char *name = realpath(job->path, source.text) ? source.text : job->path;
    return ae_cache_folder(folder, "data", error) &&
           ae_path_format(entry, error, "%s/%08lx.%s", folder->text,
                          crc32_z(0, (const Bytef *)name, strlen(name)), job->kind);
}

bool ae_find_converted(const ae_conversion *job, ae_converted *result) {
    ae_path folder, entry;
    ae_error ignored;
    *result = (ae_converted){0};
    return job->large && locate(job, &folder, &entry, &ignored) && reuse(job, entry.text, result);
}

bool ae_convert_once(const ae_conversion *job, ae_converted *result, ae_error *error) {
    if (ae_find_converted(job, result))
        return true;
    if (!(result->notes = json_object()))
        return ae_out_of_memory(error);
    if (!job->large)
        return ae_host_buffer_create(&result->content, job->size, SIZE_MAX, error) &&
               job->convert(result, job->user, error);
    ae_path folder, entry;
    if (!locate(job, &folder, &entry, error))
        return false;
    drop_unused_entries(folder.text);
    return create(job, entry.text, result, error);
}
