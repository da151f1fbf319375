/* The ways in which a data file may be compressed, and how its first bytes tell them apart. */
#ifndef AE_FORMATS_COMPRESSION_H
#define AE_FORMATS_COMPRESSION_H

#include "base/error.h"

typedef enum { AE_UNCOMPRESSED, AE_GZIP, AE_BZIP2, AE_XZ, AE_ZSTD, AE_ZIP } ae_compression;

/* How much of a file's start decides its format. The start of a shorter file is padded with spaces. */
enum { AE_START_BYTES = 1024 };

/* Where some bytes come from. */
typedef struct {
    const char *path;
    ae_compression compression;
    char *member; /* the file within a ZIP archive, or NULL */
} ae_origin;

ae_compression ae_compression_of(const unsigned char start[AE_START_BYTES]);

/* Such as "a gzip file". */
const char *ae_compression_name(ae_compression compression);

/* Gives the bytes of the dictionary that the first block of an xz file asks for, or 0 if it does not say. */
size_t ae_xz_dictionary_size(const unsigned char start[AE_START_BYTES]);

#define AE_COPY_AGAIN "Download or copy it again"
#define AE_UNPACK_IT "Unpack it, and give aetrain the result"

#endif
