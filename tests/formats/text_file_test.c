#include "formats/text_file.h"

#include "compress.h"

static void expect_bytes(ae_text_file *file, const char *expected, size_t least) {
    char chunk[AE_CHUNK_BYTES + 1];
    size_t done = 0;
    ae_text_file_rewind(file);
    for (size_t size; done < least && (size = ae_text_file_read(file, chunk)); done += size)
        ck_assert(memcmp(chunk, expected + done, size) == 0);
    ck_assert_uint_ge(done, least);
}

TESTS(a_rewound_file_gives_the_same_bytes_whether_or_not_they_could_be_kept, 3) {
    enum { SIZE = (1 << 24) + 100001 };
    char *bytes = scratch(SIZE, 1);
    for (size_t i = 0; i < SIZE; i++)
        bytes[i] = (char)(i % 251);
    write_compressed("t", (ae_compression[]){AE_UNCOMPRESSED, AE_GZIP, AE_ZIP}[_i], bytes, SIZE);
    ae_text_file file;
    OK(ae_text_file_open(&file, "t", NULL, &error));
    const size_t lengths[] = {1, 100000, 20000, SIZE, 20000, SIZE};
    for (size_t i = 0; i < AE_COUNT(lengths); i++)
        expect_bytes(&file, bytes, lengths[i]);
    OK(ae_text_file_check(&file, 1, &error));
    ae_text_file_close(&file);
}
