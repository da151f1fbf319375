/* Reads a file that may be compressed with gzip. Messages continue a sentence that starts with its name. */
#ifndef AE_FORMATS_GZIP_H
#define AE_FORMATS_GZIP_H

#include <zlib.h>

#include "base/error.h"

/* Unlike the others, this function's message is a whole sentence. */
gzFile ae_gzip_open(const char *path, ae_error *error);

/* Fails if the stream has met an error. Reading past the end is what makes zlib verify the checksum. */
bool ae_gzip_check(gzFile file, ae_error *error);

/* Reads exactly `size` bytes of the file's `part`, such as "header". */
bool ae_gzip_read(gzFile file, void *bytes, size_t size, const char *part, ae_error *error);

#define AE_COPY_AGAIN "Download or copy it again"

#endif
