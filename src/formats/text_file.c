#include "formats/text_file.h"

#include <string.h>

#include "base/memory.h"

/* This holds the dozen rows that a dialect needs, unless each has more than a megabyte. */
enum { MOST_KEPT_BYTES = 1 << 24 };

bool ae_text_file_open(ae_text_file *file, const char *path, const char *encoding, ae_error *error) {
    (void)encoding;
    *file = (ae_text_file){.path = path, .stream = ae_gzip_open(path, error)};
    return file->stream != NULL;
}

void ae_text_file_close(ae_text_file *file) {
    if (file->stream)
        gzclose(file->stream);
    free(file->head);
    *file = (ae_text_file){0};
}

void ae_text_file_rewind(ae_text_file *file) {
    file->position = 0;
    if (file->streamed == file->kept)
        return;
    gzclearerr(file->stream);
    gzrewind(file->stream);
    file->streamed = file->kept = 0;
}

/* Running out of memory here costs only a second read. */
static void keep(ae_text_file *file, const char *chunk, size_t size) {
    ae_error ignored;
    char *head = ae_resize(file->head, file->kept + size, 1, &ignored);
    if (!head)
        return;
    memcpy(head + file->kept, chunk, size);
    file->head = head;
    file->kept += size;
}

size_t ae_text_file_read(ae_text_file *file, char chunk[AE_CHUNK_BYTES + 1]) {
    size_t size;
    if (file->position < file->kept) {
        size = ae_min(file->kept - file->position, AE_CHUNK_BYTES);
        memcpy(chunk, file->head + file->position, size);
    } else {
        size = gzfread(chunk, 1, AE_CHUNK_BYTES, file->stream);
        if (!file->last_pass && file->streamed == file->kept && file->kept + size <= MOST_KEPT_BYTES)
            keep(file, chunk, size);
        file->streamed += size;
    }
    file->position += size;
    chunk[size] = '\0';
    return size;
}

void ae_text_file_peek(ae_text_file *file, void *bytes, size_t size) {
    char chunk[AE_CHUNK_BYTES + 1];
    ae_text_file_rewind(file);
    const size_t available = ae_text_file_read(file, chunk);
    memcpy(bytes, chunk, ae_min(size, available));
}
