/* Decompresses gzip through zlib. libarchive cannot do this job: it verifies neither a member's CRC nor its
 * length. Messages continue a sentence that starts with the file's name. */
#ifndef AE_FORMATS_GZIP_H
#define AE_FORMATS_GZIP_H

#include "base/error.h"

typedef struct ae_gzip ae_gzip;

/* Reads from where the descriptor stands, and leaves it open. */
ae_gzip *ae_gzip_open(int descriptor, ae_error *error);
void ae_gzip_close(ae_gzip *gzip);

/* Gives up to `size` bytes, and 0 once the last member has been verified. */
bool ae_gzip_read(ae_gzip *gzip, void *bytes, size_t size, size_t *got, ae_error *error);

#endif
