#include "formats/gzip.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "base/memory.h"
#include "formats/compression.h"

enum { GZIP_ONLY = 16 + MAX_WBITS, FIRST_BYTE = 0x1F };

struct ae_gzip {
    z_stream stream;
    int descriptor;
    bool in_member;
    unsigned char buffer[1 << 17];
};

ae_gzip *ae_gzip_open(int descriptor, ae_error *error) {
    ae_gzip *gzip = ae_alloc(1, sizeof *gzip, error);
    if (!gzip)
        return NULL;
    gzip->descriptor = descriptor;
    if (inflateInit2(&gzip->stream, GZIP_ONLY) == Z_OK)
        return gzip;
    free(gzip);
    ae_out_of_memory(error);
    return NULL;
}

void ae_gzip_close(ae_gzip *gzip) {
    if (gzip)
        inflateEnd(&gzip->stream);
    free(gzip);
}

static bool refill(ae_gzip *gzip, ae_error *error) {
    const ssize_t got = TEMP_FAILURE_RETRY(read(gzip->descriptor, gzip->buffer, sizeof gzip->buffer));
    if (got < 0)
        return ae_fail(error, AE_BAD_INPUT, "cannot be read: %s", strerror(errno));
    gzip->stream.next_in = gzip->buffer;
    gzip->stream.avail_in = (uInt)got;
    return got || !gzip->in_member || ae_fail(error, AE_BAD_INPUT, "is truncated. " AE_COPY_AGAIN);
}

static bool inflate_some(ae_gzip *gzip, ae_error *error) {
    z_stream *stream = &gzip->stream;
    if (!gzip->in_member && *stream->next_in != FIRST_BYTE)
        return ae_fail(error, AE_BAD_INPUT, "has other bytes after the end of its gzip data. " AE_COPY_AGAIN);
    if (!gzip->in_member)
        inflateReset(stream);
    const int status = inflate(stream, Z_NO_FLUSH);
    gzip->in_member = status != Z_STREAM_END;
    if (status == Z_MEM_ERROR)
        return ae_out_of_memory(error);
    return status == Z_OK || status == Z_STREAM_END ||
           ae_fail(error, AE_BAD_INPUT, "is a gzip file that is damaged (%s). " AE_COPY_AGAIN,
                   stream->msg ? stream->msg : zError(status));
}

bool ae_gzip_read(ae_gzip *gzip, void *bytes, size_t size, size_t *got, ae_error *error) {
    z_stream *stream = &gzip->stream;
    stream->next_out = bytes;
    stream->avail_out = (uInt)ae_min(size, UINT_MAX);
    while (stream->avail_out) {
        if (!stream->avail_in && !refill(gzip, error))
            return false;
        if (!stream->avail_in)
            break;
        if (!inflate_some(gzip, error))
            return false;
    }
    *got = (size_t)(stream->next_out - (Bytef *)bytes);
    return true;
}
