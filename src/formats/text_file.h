/* Reads text as UTF-8 from a file whose start is needed several times. A table's format and dialect are found
 * by trying its first rows in several ways, so those bytes are kept in memory and come from the disk once. */
#ifndef AE_FORMATS_TEXT_FILE_H
#define AE_FORMATS_TEXT_FILE_H

#include "formats/encoding.h"

enum { AE_CHUNK_BYTES = (1 << 14) - 1 };

typedef struct {
    const char *path;
    ae_input_file input;
    ae_decoder decoder; /* none for UTF-8 */
    char *head;         /* the first `kept` bytes */
    size_t kept, room;
    size_t position, streamed; /* the bytes given out since the last rewind, and those taken from the input */
    bool last_pass;            /* a caller sets this once it will not rewind again, so that no more is kept */
    ae_error failure;          /* unless its status is AE_OK, nothing more is taken from the input */
} ae_text_file;

/* `encoding` is a name that iconv knows, or NULL for UTF-8. It and `path` must outlive the file. Close the
 * file even if this fails. Until text is read, `input` stands at its start, and may be read as binary
 * instead. */
bool ae_text_file_open(ae_text_file *file, const char *path, const char *encoding, ae_error *error);
void ae_text_file_close(ae_text_file *file);

/* Goes back to the start. The file is read again only if more was read than could be kept. */
void ae_text_file_rewind(ae_text_file *file);

/* Gives the next bytes, with a zero byte after them. It returns 0 at the end and on an error, which
 * ae_text_file_check tells apart. */
size_t ae_text_file_read(ae_text_file *file, char chunk[AE_CHUNK_BYTES + 1]);

/* Fails unless the text stopped because it ended. `line` is where it stopped. */
bool ae_text_file_check(const ae_text_file *file, size_t line, ae_error *error);

/* Copies up to `size` of the text's first bytes, and leaves the rest of `bytes` as it was. */
void ae_text_file_peek(ae_text_file *file, void *bytes, size_t size);

/* Makes every later read fail at once, with this error. */
void ae_text_file_fail(ae_text_file *file, const ae_error *failure);

/* Damage to compressed data shows as nonsense before the checksum is reached. After a fault in the text, this
 * reads on for a while, and replaces the error if it finds damage. It returns false. */
bool ae_text_file_blame_damage(ae_text_file *file, ae_error *error);

#endif
