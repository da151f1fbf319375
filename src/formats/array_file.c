#include "formats/array_file.h"

#include <string.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "spec/limits.h"

static bool overlong(size_t bytes, ae_error *error) {
    return ae_fail(error, AE_BAD_INPUT,
                   "has more than the %zu bytes of values that its header promises. " AE_COPY_AGAIN, bytes);
}

static bool check_size(const char *path, const ae_array_header *header, ae_error *error) {
    enum { BEST_DEFLATE_RATIO = 1032 };
    const size_t count = ae_tensor_count(&header->layout), rows = header->layout.shape[0],
                 bytes = ae_tensor_bytes(&header->layout);
    struct stat status = {0};
    if (!count)
        return ae_fail(error, AE_BAD_INPUT, "holds no values");
    if (rows > AE_MAX_ROWS || count / rows > AE_MAX_WIDTH)
        return ae_fail(error, AE_BAD_INPUT, "is past the limits of %d rows and %d columns", AE_MAX_ROWS,
                       AE_MAX_WIDTH);
    stat(path, &status);
    const size_t size = (size_t)status.st_size, promised = header->offset + bytes;
    if (promised > ae_times(size, header->compressed ? BEST_DEFLATE_RATIO : 1))
        return ae_fail(error, AE_BAD_INPUT,
                       "is truncated: it has %zu bytes, and its header promises %zu. " AE_COPY_AGAIN, size,
                       promised);
    return header->compressed || size == promised || overlong(bytes, error);
}

bool ae_array_open(const char *path, ae_header_reader *reader, ae_array_header *header, ae_error *error) {
    *header = (ae_array_header){0};
    gzFile file = ae_gzip_open(path, error);
    if (!file)
        return false;
    const bool ok = reader(file, header, error);
    header->offset = (size_t)gztell(file);
    header->compressed = !gzdirect(file);
    gzclose(file);
    return (ok && check_size(path, header, error)) || ae_fail_within(error, "%s ", path);
}

bool ae_array_read(const char *path, const ae_array_header *header, void *values, ae_error *error) {
    const size_t bytes = ae_tensor_bytes(&header->layout);
    gzFile file = ae_gzip_open(path, error);
    if (!file)
        return false;
    gzseek(file, (z_off_t)header->offset, SEEK_SET);
    const bool ok = ae_gzip_read(file, values, bytes, "values", error) &&
                    (gzgetc(file) == -1 || overlong(bytes, error)) && ae_gzip_check(file, error);
    gzclose(file);
    return ok || ae_fail_within(error, "%s ", path);
}

/* Bands of rows keep both sides' pages at hand. */
void ae_array_reorder(const ae_array_header *header, const void *from, void *to) {
    enum { BAND = 1024 };
    const ae_tensor *layout = &header->layout;
    const size_t size = ae_type_size(layout->type), rows = layout->shape[0],
                 columns = ae_tensor_count(layout) / rows;
    for (size_t band = 0; band < rows; band += BAND)
        for (size_t column = 0; column < columns; column++) {
            size_t stored = 0;
            for (size_t axis = layout->rank, rest = column; axis-- > 1; rest /= layout->shape[axis])
                stored = stored * layout->shape[axis] + rest % layout->shape[axis];
            for (size_t row = band; row < ae_min(band + BAND, rows); row++)
                memcpy((char *)to + (row * columns + column) * size,
                       (const char *)from + (stored * rows + row) * size, size);
        }
}
