#include "formats/array_file.h"

#include <string.h>

#include "base/memory.h"
#include "spec/limits.h"

static bool overlong(size_t bytes, ae_error *error) {
    return ae_fail(error, AE_BAD_INPUT,
                   "has more than the %zu bytes of values that its header promises. " AE_COPY_AGAIN, bytes);
}

static bool check_size(const ae_input_file *file, const ae_array_header *header, ae_error *error) {
    const size_t count = ae_tensor_count(&header->layout), rows = header->layout.shape[0],
                 bytes = ae_tensor_bytes(&header->layout);
    if (!count)
        return ae_fail(error, AE_BAD_INPUT, "holds no values");
    if (rows > AE_MAX_ROWS || count / rows > AE_MAX_WIDTH)
        return ae_fail(error, AE_BAD_INPUT, "is past the limits of %d rows and %d columns", AE_MAX_ROWS,
                       AE_MAX_WIDTH);
    const size_t promised = header->offset + bytes + header->after;
    if (promised > file->most_bytes && header->compressed)
        return ae_fail(
            error, AE_BAD_INPUT,
            "is truncated, or expands past the limit of %d times its size: it has %zu bytes, and its "
            "header promises %zu. " AE_COPY_AGAIN ", or unpack it first",
            AE_MAX_EXPANSION, file->file_size, promised);
    if (promised > file->most_bytes)
        return ae_fail(error, AE_BAD_INPUT,
                       "is truncated: it has %zu bytes, and its header promises %zu. " AE_COPY_AGAIN,
                       file->file_size, promised);
    return header->compressed || file->file_size == promised || overlong(bytes, error);
}

static bool transpose(ae_array_header *header, ae_error *error) {
    size_t *shape = header->layout.shape;
    const size_t rows = shape[1];
    shape[1] = shape[0];
    shape[0] = rows;
    header->column_major = !header->column_major;
    return header->layout.rank == 2 ||
           ae_fail(error, AE_BAD_INPUT,
                   "has %zu dimensions, and data.transpose is for a matrix, which has two",
                   header->layout.rank);
}

bool ae_array_open(ae_input_file *file, ae_header_reader *reader, ae_array_request request,
                   ae_array_header *header, ae_error *error) {
    *header = (ae_array_header){request, .compressed = file->origin.compression != AE_UNCOMPRESSED};
    const bool ok = reader(file, header, error) && (!request.transposed || transpose(header, error));
    header->offset = file->position + header->before;
    return (ok && check_size(file, header, error)) || ae_fail_within(error, "%s ", file->origin.path);
}

static bool skip(ae_input_file *file, size_t size, ae_error *error) {
    char bytes[1 << 14];
    bool ok = true;
    for (size_t done = 0; ok && done < size; done += sizeof bytes)
        ok = ae_input_file_read_part(file, bytes, ae_min(size - done, sizeof bytes), "next tensor", error);
    return ok;
}

bool ae_array_read(ae_input_file *file, const ae_array_header *header, void *values, ae_error *error) {
    const size_t bytes = ae_tensor_bytes(&header->layout);
    size_t more;
    return (skip(file, header->before, error) &&
            ae_input_file_read_part(file, values, bytes, "values", error) &&
            skip(file, header->after, error) && ae_input_file_read(file, &(char){0}, 1, &more, error) &&
            (!more || overlong(bytes, error))) ||
           ae_fail_within(error, "%s ", file->origin.path);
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
