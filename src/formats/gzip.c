#include "formats/gzip.h"

#include <errno.h>
#include <string.h>

gzFile ae_gzip_open(const char *path, ae_error *error) {
    gzFile file = gzopen(path, "rbe");
    if (file)
        gzbuffer(file, 1 << 18);
    else
        ae_error_set(error, AE_BAD_INPUT, "cannot open %s: %s", path, strerror(errno));
    return file;
}

bool ae_gzip_check(gzFile file, ae_error *error) {
    int status;
    gzerror(file, &status);
    if (status == Z_ERRNO)
        return ae_fail(error, AE_BAD_INPUT, "cannot be read: %s", strerror(errno));
    return status == Z_OK || ae_fail(error, AE_BAD_INPUT, "is %s. " AE_COPY_AGAIN,
                                     status == Z_BUF_ERROR ? "truncated" : "a damaged gzip file");
}

bool ae_gzip_read(gzFile file, void *bytes, size_t size, const char *part, ae_error *error) {
    const size_t got = gzfread(bytes, 1, size, file);
    int status;
    gzerror(file, &status);
    if (got < size && (status == Z_OK || status == Z_BUF_ERROR))
        return ae_fail(error, AE_BAD_INPUT,
                       "is truncated: it has %zu of the %zu bytes of its %s. " AE_COPY_AGAIN, got, size,
                       part);
    return got == size || ae_gzip_check(file, error);
}
