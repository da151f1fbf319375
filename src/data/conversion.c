/* An entry is the bytes, and then the notes as JSON. The notes hold a stamp of the input, and are written
 * once the bytes are on disk, so an entry that was cut short is never believed. */
#include "data/conversion.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <zlib.h>

#include "base/file.h"
#include "base/memory.h"

enum { LAYOUT = 2 /* raise it when any conversion's result changes */, KEPT_DAYS = 30 };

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

static bool reuse(const char *entry, const json_t *stamp, size_t size, ae_converted *result) {
    ae_error ignored;
    FILE *stream = fopen(entry, "rbe");
    if (!stream)
        return false;
    result->notes = fseeko(stream, (off_t)size, SEEK_SET) == 0 ? json_loadf(stream, 0, NULL) : NULL;
    const bool ok = json_equal(json_object_get(result->notes, "stamp"), stamp) &&
                    ae_host_buffer_map(&result->content, fileno(stream), size, false, entry, &ignored);
    futimens(fileno(stream), NULL);
    fclose(stream);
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

/* A new file takes the entry's name, so that whoever has the old one mapped is not disturbed. */
static bool create(const ae_conversion *job, const char *entry, json_t *stamp, ae_converted *result,
                   ae_error *error) {
    ae_path unique;
    if (!ae_path_format(&unique, error, "%s.XXXXXX", entry))
        return false;
    const int file = mkostemp(unique.text, O_CLOEXEC);
    FILE *stream = file >= 0 && rename(unique.text, entry) == 0 ? fdopen(file, "r+b") : NULL;
    if (!stream) {
        ae_error_set(error, AE_SYSTEM, "cannot write %s: %s. XDG_CACHE_HOME can name another folder", entry,
                     strerror(errno));
        if (file >= 0)
            close(file);
        return false;
    }
    const bool ok = ae_host_buffer_map(&result->content, file, job->size, true, entry, error) &&
                    job->convert(result, job->user, error);
    /* An entry without notes still serves this run. */
    if (!ok || json_object_set(result->notes, "stamp", stamp) != 0 || fsync(file) != 0 ||
        fseeko(stream, (off_t)job->size, SEEK_SET) != 0 ||
        json_dumpf(result->notes, stream, JSON_COMPACT) != 0)
        unlink(entry);
    fclose(stream);
    return ok;
}

bool ae_convert_once(const ae_conversion *job, ae_converted *result, ae_error *error) {
    *result = (ae_converted){0};
    if (!job->large)
        return ae_host_buffer_create(&result->content, job->size, SIZE_MAX, error) &&
               ((result->notes = json_object()) || ae_out_of_memory(error)) &&
               job->convert(result, job->user, error);
    ae_path source = {""}, folder, entry;
    const char *name = realpath(job->path, source.text) ? source.text : job->path;
    if (!ae_cache_folder(&folder, "data", error) ||
        !ae_path_format(&entry, error, "%s/%08lx.%s", folder.text,
                        crc32_z(0, (const Bytef *)name, strlen(name)), job->kind))
        return false;
    json_t *stamp =
        json_sprintf(AE_VERSION " %d %zu %08x", LAYOUT, job->size, ae_stamp_file(job->recipe, job->path));
    bool ok = reuse(entry.text, stamp, job->size, result);
    if (!ok) {
        drop_unused_entries(folder.text);
        ok = ((result->notes = json_object()) || ae_out_of_memory(error)) &&
             create(job, entry.text, stamp, result, error);
    }
    json_decref(stamp);
    return ok;
}
