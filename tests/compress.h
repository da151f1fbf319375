/* Writes compressed files and ZIP archives for the tests. */
#ifndef AE_TESTS_COMPRESS_H
#define AE_TESTS_COMPRESS_H

#include "formats/compression.h"
#include "support.h"

enum { COMPRESSION_COUNT = AE_ZIP + 1 };

/* A ZIP archive gets one member, "rows". */
void write_compressed(const char *path, ae_compression compression, const void *bytes, size_t size);

/* Writes `copies` streams of the same bytes, one after another. ZIP cannot be joined so. */
void write_repeated(const char *path, ae_compression compression, const void *bytes, size_t size,
                    size_t copies);

/* Replaces a file by its compressed form. */
void compress_file(const char *path, ae_compression compression);

/* `members` has pairs of a name and the file to take its content from, and ends with NULL. A name that ends
 * with a slash is a folder. `options` are libarchive's. */
void write_zip(const char *path, const char *options, const char *const *members);

/* The bytes last until the test ends. */
unsigned char *read_bytes(const char *path, size_t *size);

/* Unlike ae_write_bytes, it does not wait for the disk. `mode` is fopen's. */
void put_bytes(const char *path, const char *mode, const void *bytes, size_t size);

#endif
