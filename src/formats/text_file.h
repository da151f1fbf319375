/* Reads a file, plain or gzip, whose start is needed several times. A table's format and dialect are found
 * by trying its first rows in several ways, so those bytes are kept in memory and come from the disk once. */
#ifndef AE_FORMATS_TEXT_FILE_H
#define AE_FORMATS_TEXT_FILE_H

#include "formats/gzip.h"

enum { AE_CHUNK_BYTES = (1 << 14) - 1 };

typedef struct {
    const char *path;
    gzFile stream;
    char *head; /* the first `kept` bytes */
    size_t kept;
    size_t position,
        streamed;   /* the bytes given out since the last rewind, and those taken from the stream */
    bool last_pass; /* a caller sets this once it will not rewind again, so that no more is kept */
} ae_text_file;

/* `path` must outlive the file. `encoding` is a name that iconv knows, or NULL for UTF-8. Close it even if this fails. */
bool ae_text_file_open(ae_text_file *file, const char *path, const char *encoding, ae_error *error);
void ae_text_file_close(ae_text_file *file);

/* Goes back to the start. The file is read again only if more was read than could be kept. */
void ae_text_file_rewind(ae_text_file *file);

/* Gives the next bytes, with a zero byte after them. It returns 0 at the end and on an error, which
 * ae_gzip_check tells apart. */
size_t ae_text_file_read(ae_text_file *file, char chunk[AE_CHUNK_BYTES + 1]);

/* Copies up to `size` of the file's first bytes, and leaves the rest of `bytes` as it was. */
void ae_text_file_peek(ae_text_file *file, void *bytes, size_t size);

#endif
