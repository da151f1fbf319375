#include "formats/compression.h"

#include <string.h>

/* "BZh" could begin a table, so the mark of the first block, or of the stream's end, must follow. */
static bool is_bzip2(const unsigned char *start) {
    return memcmp(start, "BZh", 3) == 0 &&
           (memcmp(start + 4, "1AY&SY", 6) == 0 || memcmp(start + 4, "\x17rE8P\x90", 6) == 0);
}

/* pzstd starts with a skippable frame. */
static bool is_zstd(const unsigned char *start) {
    return memcmp(start, "\x28\xB5\x2F\xFD", 4) == 0 ||
           (start[0] >> 4 == 5 && memcmp(start + 1, "\x2A\x4D\x18", 3) == 0);
}

ae_compression ae_compression_of(const unsigned char start[AE_START_BYTES]) {
    if (memcmp(start, "\x1F\x8B", 2) == 0)
        return AE_GZIP;
    if (memcmp(start, "\3757zXZ", 6) == 0)
        return AE_XZ;
    if (memcmp(start, "PK\3\4", 4) == 0 || memcmp(start, "PK\5\6", 4) == 0)
        return AE_ZIP;
    return is_bzip2(start) ? AE_BZIP2 : is_zstd(start) ? AE_ZSTD : AE_UNCOMPRESSED;
}

const char *ae_compression_name(ae_compression compression) {
    static const char *const NAMES[] = {"a plain file", "a gzip file", "a bzip2 file",
                                        "an xz file",   "a zstd file", "a ZIP archive"};
    return NAMES[compression];
}

/* A block's header has its length, flags, up to two sizes, and up to four filters, of which LZMA2 is the
 * last. A filter is its number, the length of its properties, and those. */
size_t ae_xz_dictionary_size(const unsigned char start[AE_START_BYTES]) {
    enum { BLOCK = 12, MORE_BYTES = 0x80, MOST_SIZE_BYTES = 9, LZMA2 = 0x21, LARGEST = 40 };
    const unsigned char flags = start[BLOCK + 1], *next = start + BLOCK + 2;
    for (int sizes = (flags >> 6 & 1) + (flags >> 7); sizes > 0; sizes--)
        for (int length = 1; *next++ & MORE_BYTES && length < MOST_SIZE_BYTES;)
            length++;
    for (int others = flags & 3; others > 0; others--)
        next += 2 + next[1];
    if (!start[BLOCK] || next[0] != LZMA2 || next[2] > LARGEST)
        return 0;
    return (size_t)(2 + next[2] % 2) << (next[2] / 2 + 11);
}
