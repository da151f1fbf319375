/* IDX: two zero bytes, a type, a rank, and then the sizes and values, big-endian. */
#include <arpa/inet.h>
#include <string.h>

#include "formats/array_file.h"

static const unsigned char CODES[] = {
    [AE_U8] = 0x08, [AE_I8] = 0x09, [AE_I16] = 0x0B, [AE_I32] = 0x0C, [AE_F32] = 0x0D, [AE_F64] = 0x0E};

bool ae_is_idx(const unsigned char *start) {
    return !start[0] && !start[1] && memchr(CODES, start[2], sizeof CODES) && start[3] &&
           start[3] <= AE_MAX_RANK;
}

bool ae_idx_read_header(ae_input_file *file, ae_array_header *header, ae_error *error) {
    unsigned char magic[4];
    uint32_t sizes[AE_MAX_RANK];
    if (!ae_input_file_read_part(file, magic, sizeof magic, "header", error))
        return false;
    const unsigned char *code = memchr(CODES, magic[2], sizeof CODES);
    if (magic[0] || magic[1] || !code || !magic[3])
        return ae_fail(error, AE_BAD_INPUT,
                       "is not an IDX file: it starts with the bytes %02x %02x %02x %02x", magic[0], magic[1],
                       magic[2], magic[3]);
    if (magic[3] > AE_MAX_RANK)
        return ae_fail(error, AE_BAD_INPUT, "has %d dimensions, and the limit is %d", magic[3], AE_MAX_RANK);
    header->layout = (ae_tensor){.type = (ae_type)(code - CODES), .rank = magic[3]};
    header->big_endian = true;
    if (!ae_input_file_read_part(file, sizes, magic[3] * sizeof *sizes, "dimensions", error))
        return false;
    for (size_t axis = 0; axis < magic[3]; axis++)
        header->layout.shape[axis] = ntohl(sizes[axis]);
    return true;
}
