#include "base/checksum.h"

#include <zlib.h>

#include "support.h"

static const size_t SIZES[] = {0, 7, (3 << 20) + 1, (65 << 20) + 3};

TESTS(a_checksum_in_parts_is_that_of_the_whole, AE_COUNT(SIZES)) {
    unsigned char *bytes = scratch(SIZES[_i] + 1, 1);
    for (size_t i = 0; i < SIZES[_i]; i++)
        bytes[i] = (unsigned char)(i % 251);
    ck_assert_uint_eq(ae_crc32(12345, bytes, SIZES[_i]), crc32_z(12345, bytes, SIZES[_i]));
}
