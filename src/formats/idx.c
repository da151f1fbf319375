#include "formats/idx.h"

#include <arpa/inet.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/limits.h"
#include "base/memory.h"

static const char ADVICE[] = "Download or copy it again";

static bool check_stream(gzFile file, ae_error *error) {
    int status;
    gzerror(file, &status);
    if (status == Z_ERRNO)
        return ae_fail(error, AE_BAD_INPUT, "cannot be read: %s", strerror(errno));
    return status == Z_OK || ae_fail(error, AE_BAD_INPUT, "is %s. %s",
                                     status == Z_BUF_ERROR ? "truncated" : "a damaged gzip file", ADVICE);
}

static bool read_exactly(gzFile file, void *bytes, size_t size, const char *part, ae_error *error) {
    const size_t got = gzfread(bytes, 1, size, file);
    int status;
    gzerror(file, &status);
    if (got < size && (status == Z_OK || status == Z_BUF_ERROR))
        return ae_fail(error, AE_BAD_INPUT, "is truncated: it has %zu of the %zu bytes of its %s. %s", got,
                       size, part, ADVICE);
    return got == size || check_stream(file, error);
}

static bool read_header(gzFile file, ae_tensor *tensor, ae_error *error) {
    static const unsigned char CODES[AE_TYPE_COUNT] = {
        [AE_U8] = 0x08, [AE_I8] = 0x09, [AE_I16] = 0x0B, [AE_I32] = 0x0C, [AE_F32] = 0x0D, [AE_F64] = 0x0E};
    unsigned char magic[4];
    uint32_t sizes[AE_MAX_RANK];
    if (!read_exactly(file, magic, sizeof magic, "header", error))
        return false;
    const unsigned char *code = memchr(CODES, magic[2], sizeof CODES);
    if (magic[0] || magic[1] || !code || !magic[3])
        return ae_fail(error, AE_BAD_INPUT,
                       "is not an IDX file: it starts with the bytes %02x %02x %02x %02x", magic[0], magic[1],
                       magic[2], magic[3]);
    if (magic[3] > AE_MAX_RANK)
        return ae_fail(error, AE_BAD_INPUT, "has %d dimensions, and the limit is %d", magic[3], AE_MAX_RANK);
    *tensor = (ae_tensor){.type = (ae_type)(code - CODES), .rank = magic[3]};
    if (!read_exactly(file, sizes, tensor->rank * sizeof *sizes, "dimensions", error))
        return false;
    for (size_t axis = 0; axis < tensor->rank; axis++)
        tensor->shape[axis] = ntohl(sizes[axis]);
    return true;
}

/* A header can promise anything, so it is held against the limits and the file's size before allocating. */
static bool check_size(gzFile file, const char *path, const ae_tensor *tensor, ae_error *error) {
    enum { BEST_DEFLATE_RATIO = 1032 };
    const size_t count = ae_tensor_count(tensor), rows = tensor->shape[0];
    struct stat status;
    if (!count)
        return ae_fail(error, AE_BAD_INPUT, "holds no values");
    if (rows > AE_MAX_ROWS || count / rows > AE_MAX_WIDTH)
        return ae_fail(error, AE_BAD_INPUT, "is past the limits of %d rows and %d columns", AE_MAX_ROWS,
                       AE_MAX_WIDTH);
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
        ae_tensor_bytes(tensor) > ae_times((size_t)status.st_size, gzdirect(file) ? 1 : BEST_DEFLATE_RATIO))
        return ae_fail(error, AE_BAD_INPUT,
                       "is truncated: it has %lld bytes, and its header promises %zu. %s",
                       (long long)status.st_size, ae_tensor_bytes(tensor), ADVICE);
    return true;
}

static void swap_bytes(ae_tensor *tensor) {
    const size_t size = ae_type_size(tensor->type);
    unsigned char *element = tensor->data, *end = element + ae_tensor_bytes(tensor);
    for (; size > 1 && element < end; element += size)
        for (size_t low = 0, high = size - 1; low < high; low++, high--) {
            const unsigned char byte = element[low];
            element[low] = element[high];
            element[high] = byte;
        }
}

static bool read_values(gzFile file, ae_tensor *tensor, ae_error *error) {
    const size_t bytes = ae_tensor_bytes(tensor);
    if (!(tensor->data = ae_alloc(bytes, 1, error)))
        return ae_fail_within(error, "is too large: ");
    if (!read_exactly(file, tensor->data, bytes, "values", error))
        return false;
    /* Reading past the end is also what makes zlib verify the checksum. */
    if (gzgetc(file) != -1)
        return ae_fail(error, AE_BAD_INPUT,
                       "has more than the %zu bytes of values that its header promises. %s", bytes, ADVICE);
    swap_bytes(tensor);
    return check_stream(file, error);
}

bool ae_idx_read(const char *path, ae_tensor *tensor, ae_error *error) {
    *tensor = (ae_tensor){0};
    gzFile file = gzopen(path, "rbe");
    if (!file)
        return ae_fail(error, AE_BAD_INPUT, "cannot open %s: %s.%s", path, strerror(errno),
                       errno == ENOENT ? " Check the path; `make data` fetches MNIST" : "");
    gzbuffer(file, 1 << 18);
    const bool ok = read_header(file, tensor, error) && check_size(file, path, tensor, error) &&
                    read_values(file, tensor, error);
    gzclose(file);
    if (ok)
        return true;
    free(tensor->data);
    tensor->data = NULL;
    return ae_fail_within(error, "%s ", path);
}
