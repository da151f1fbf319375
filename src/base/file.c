#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdarg.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"

#define PARTIAL ".aetrain-partial"

bool ae_path_format(ae_path *path, ae_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(path->text, sizeof path->text, format, arguments);
    va_end(arguments);
    if (length < 0 || length >= PATH_MAX)
        return ae_fail(error, AE_BAD_INPUT, "the path %.60s... is longer than %d bytes", path->text,
                       PATH_MAX - 1);
    return true;
}

bool ae_path_resolve(ae_path *resolved, const char *path, const char *beside, ae_error *error) {
    const char *home = getenv("HOME");
    if (path[0] == '/')
        return ae_path_format(resolved, error, "%s", path);
    if (home && strncmp(path, "~/", 2) == 0)
        return ae_path_format(resolved, error, "%s%s", home, path + 1);

    const char *slash = beside ? strrchr(beside, '/') : NULL;
    ae_path folder = {"."}, base;
    if (slash && !ae_path_format(&folder, error, "%.*s", (int)(slash - beside) + 1, beside))
        return false;
    if (!realpath(folder.text, base.text))
        return ae_fail(error, AE_SYSTEM, "cannot find the folder %s: %s", folder.text, strerror(errno));
    /* `base` holds no links, so a leading ".." can be taken off it. */
    for (char *last; strncmp(path, "../", 3) == 0 && (last = strrchr(base.text, '/')); path += 3)
        *last = '\0';
    return ae_path_format(resolved, error, "%s/%s", strcmp(base.text, "/") == 0 ? "" : base.text, path);
}

bool ae_is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool ae_same_file(const char *first, const char *second) {
    struct stat a, b;
    return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

bool ae_make_folder(const char *path, ae_error *error) {
    ae_path parents;
    if (!ae_path_format(&parents, error, "%s/", path))
        return false;
    for (char *slash = strchr(parents.text + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        const int cause = mkdir(parents.text, 0777) == 0 ? 0 : errno;
        if (cause && !ae_is_folder(parents.text))
            return ae_fail(error, cause == EEXIST ? AE_BAD_INPUT : AE_SYSTEM, "cannot make the folder %s: %s",
                           parents.text, cause == EEXIST ? "a file has that name" : strerror(cause));
        *slash = '/';
    }
    return true;
}

bool ae_cache_folder(ae_path *folder, const char *name, ae_error *error) {
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    const bool named = cache && *cache;
    if (!named && !home)
        return ae_fail(error, AE_SYSTEM, "there is no folder for a cache; set XDG_CACHE_HOME");
    if (ae_path_format(folder, error, "%s/%saetrain/%s", named ? cache : home, named ? "" : ".cache/",
                       name) &&
        ae_make_folder(folder->text, error))
        return true;
    error->status = AE_SYSTEM;
    return ae_fail_within(error, "set XDG_CACHE_HOME to a folder that can hold a cache: ");
}

/* Grows as it reads, because a pipe has no size to ask for. */
static char *read_stream(FILE *stream, const char *path, size_t limit, size_t *size, ae_error *error) {
    char *bytes = NULL;
    *size = 0;
    for (size_t capacity = 1 << 16;; capacity *= 2) {
        char *larger = ae_resize(bytes, capacity + 1, 1, error);
        if (!larger)
            break;
        bytes = larger;
        *size += fread(bytes + *size, 1, capacity - *size, stream);
        if (ferror(stream)) {
            ae_error_set(error, AE_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
            break;
        }
        if (*size > limit) {
            ae_error_set(error, AE_BAD_INPUT, "%s is larger than the limit of %zu bytes", path, limit);
            break;
        }
        if (*size < capacity) {
            bytes[*size] = '\0';
            return bytes;
        }
    }
    free(bytes);
    return NULL;
}

char *ae_read_file(const char *path, size_t limit, size_t *size, ae_error *error) {
    FILE *stream = fopen(path, "rbe");
    if (!stream) {
        ae_error_set(error, AE_BAD_INPUT, "cannot open %s: %s", path, strerror(errno));
        return NULL;
    }
    char *bytes = read_stream(stream, path, limit, size, error);
    fclose(stream);
    return bytes;
}

static bool cannot_write(const char *path, ae_error *error) {
    return ae_fail(error, AE_SYSTEM, "cannot write %s: %s", path, strerror(errno));
}

bool ae_write_file(const char *path, ae_writer *writer, const void *content, ae_error *error) {
    ae_path partial;
    if (!ae_path_format(&partial, error, "%s.%ld" PARTIAL, path, (long)gettid()))
        return false;
    FILE *stream = fopen(partial.text, "wbe");
    if (!stream)
        return cannot_write(path, error);

    bool ok = writer(stream, content, error);
    if (ok && (fflush(stream) != 0 || ferror(stream) || fsync(fileno(stream)) != 0))
        ok = cannot_write(path, error);
    if (fclose(stream) != 0 && ok)
        ok = cannot_write(path, error);
    if (ok && rename(partial.text, path) != 0)
        ok = cannot_write(path, error);
    if (!ok)
        unlink(partial.text);
    return ok;
}

void ae_remove_partial_files(const char *folder) {
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (fnmatch("*" PARTIAL, entry->d_name, 0) == 0)
            unlinkat(dirfd(listing), entry->d_name, 0);
    closedir(listing);
}

typedef struct {
    const void *bytes;
    size_t size;
} span;

static bool write_span(FILE *stream, const void *content, ae_error *error) {
    (void)error;
    const span *part = content;
    fwrite(part->bytes, 1, part->size, stream);
    return true;
}

bool ae_write_bytes(const char *path, const void *bytes, size_t size, ae_error *error) {
    return ae_write_file(path, write_span, &(span){bytes, size}, error);
}

char *ae_write_string(ae_writer *writer, const void *content, size_t *size, ae_error *error) {
    char *text = NULL;
    size_t unused;
    FILE *stream = open_memstream(&text, size ? size : &unused);
    if (!stream) {
        ae_out_of_memory(error);
        return NULL;
    }
    bool ok = writer(stream, content, error) && (!ferror(stream) || ae_out_of_memory(error));
    if (fclose(stream) != 0 && ok)
        ok = ae_out_of_memory(error);
    if (ok)
        return text;
    free(text);
    return NULL;
}
