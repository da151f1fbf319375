/* Small files that stand for huge ones. The work of refusing one is measured in bytes and not in time. */
#include <sys/resource.h>
#include <zlib.h>

#include "compress.h"
#include "formats/input_file.h"
#include "spec/limits.h"

enum { MIB = 1 << 20 };

static size_t peak_memory(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (size_t)usage.ru_maxrss * 1024;
}

/* ASan keeps up to 256 MiB of what has been freed. */
static void expect_refusal(const char *path, const char *part, size_t most_bytes) {
    const size_t before = peak_memory();
    REFUSED(load_rows(path, NULL), part);
    MENTIONS(error.message, path);
    ck_assert_uint_lt(peak_memory() - before, most_bytes);
}

/* Streams of a mebibyte each, all filled with the pattern. */
static void write_endless(const char *path, ae_compression compression, const char *pattern,
                          size_t mebibytes) {
    const size_t length = strlen(pattern);
    char *bytes = scratch(MIB, 1);
    for (size_t i = 0; i < MIB; i++)
        bytes[i] = pattern[i % length];
    write_repeated(path, compression, bytes, MIB, mebibytes);
}

TEST(an_endless_line_is_refused_at_the_limit) {
    write_endless("bomb", AE_GZIP, "7", 4096);
    expect_refusal("bomb", ":1: the line has too many bytes", 8 * (size_t)AE_MAX_LINE_BYTES);
}

TESTS(endless_empty_lines_are_refused_at_the_limit, 2) {
    write_endless("bomb", AE_GZIP, _i ? "\r\n" : "\n", 4096);
    expect_refusal("bomb", ":4194305: too many empty rows", 320 * MIB);
}

TEST(a_spreadsheet_may_be_padded_to_its_last_row) {
    write_endless("padding", AE_UNCOMPRESSED, ",,\r\n", 4);
    write_text("t.csv", "a,b,c\r\n1,2,3\r\n4,5,7\r\n");
    put_bytes("t.csv", "ab", read_text("padding"), 4 * MIB);
    const loaded_rows *read = load_rows("t.csv", NULL);
    OK(read);
    ck_assert_uint_eq(read->rows, 2);
}

TESTS(a_stream_stops_at_the_limit_of_expansion_however_long_it_is, 3) {
    const ae_compression compression = (ae_compression)(AE_BZIP2 + _i);
    ae_input_file file;
    size_t got;
    char *bytes = scratch(MIB, 1);
    write_endless("bomb", compression, "7", 16384);
    OK(ae_input_file_open(&file, "bomb", &error));
    while (ae_input_file_read(&file, bytes, MIB, &got, &error))
        ck_assert_uint_eq(got, MIB);
    MENTIONS(error.message, "expands past the limit of 1032 times its size");
    ck_assert(file.position > AE_ALWAYS_UNPACKED_BYTES &&
              file.position < 3 * (size_t)AE_ALWAYS_UNPACKED_BYTES);
    ae_input_file_close(&file);
}

TESTS(a_huge_array_is_refused_by_its_header, AE_ZIP) {
    write_idx("idx", (ae_tensor){AE_F64, 2, {1000000000, 1000}, NULL}, NULL);
    write_npy("npy", "{'descr': '|u1', 'fortran_order': True, 'shape': (100000, 1000)}", "", 0);
    for (const char *const *path = SETTINGS("idx", "npy"); *path; path++) {
        compress_file(*path, (ae_compression)(_i + 1));
        expect_refusal(*path, "its header promises", 32 * MIB);
    }
}

/* The first block's header follows the stream's 12 bytes. It has the dictionary's size, and then its CRC. */
static void write_xz(const char *path, unsigned char dictionary) {
    size_t size;
    write_compressed(path, AE_XZ, "1,2\n3,5\n", 8);
    unsigned char *bytes = read_bytes(path, &size);
    ck_assert_mem_eq(bytes + 12, "\2\0\x21\1", 4);
    bytes[16] = dictionary;
    memcpy(bytes + 20, &(uint32_t){(uint32_t)crc32(0, bytes + 12, 8)}, 4);
    put_bytes(path, "wb", bytes, size);
}

TEST(a_huge_xz_dictionary_is_refused) {
    write_xz("bomb", 37);
    expect_refusal("bomb", "a dictionary of 1536 MiB, and the limit is 128", 32 * MIB);
    write_xz("t.xz", 30);
    OK(load_rows("t.xz", NULL));
    /* With both sizes, as threads write them, and a delta filter. */
    const unsigned char start[AE_START_BYTES] = {[12] = 4, 0xC1, 0x80, 0x80, 1, 5, 3, 1, 0, 0x21, 1, 32};
    ck_assert_uint_eq(ae_xz_dictionary_size(start), 256 * MIB);
}

/* A frame with no content size, a window of 2 to the power of 10 + byte / 8, and one raw block. */
TEST(a_huge_zstd_window_is_refused) {
    char frame[] = "\x28\xB5\x2F\xFD\0\xA8\x41\0\0"
                   "1,2\n3,5\n";
    put_bytes("bomb", "wb", frame, sizeof frame - 1);
    expect_refusal("bomb", "takes too much memory", 32 * MIB);
    frame[5] = (char)0x88;
    put_bytes("t.zst", "wb", frame, sizeof frame - 1);
    OK(load_rows("t.zst", NULL));
}

/* A reader that unpacked the inner layer would skip 4 GiB before it saw a byte. */
TEST(an_inner_layer_is_never_unpacked) {
    char *frame = memcpy(scratch(MIB, 1), "\x50\x2A\x4D\x18\xF8\xFF\x0F\0", 8);
    write_repeated("bomb", AE_ZSTD, frame, MIB, 4096);
    expect_refusal("bomb", "compressed twice", 32 * MIB);
}
