#include "formats/text_file.h"

#include <string.h>

#include "base/memory.h"

/* This holds the dozen rows that a dialect needs, unless each has more than a megabyte. */
enum { MOST_KEPT_BYTES = 1 << 24 };

bool ae_text_file_open(ae_text_file *file, const char *path, const char *encoding, ae_error *error) {
    *file = (ae_text_file){.path = path};
    encoding = encoding && *encoding ? encoding : NULL; /* iconv would take "" for the locale's */
    if (!ae_input_file_open(&file->input, path, error))
        return false;
    if (encoding && !ae_decoder_open(&file->decoder, encoding, error))
        return ae_fail_within(error, "cannot read %s: ", path);
    const char *apparent = ae_encoding_by_start(file->input.start);
    if (!ae_encoding_suits(encoding, file->input.start))
        ae_error_set(&file->failure, AE_BAD_INPUT,
                     "%s starts like text in %s, and not in %s. If it is a table, set data.encoding = %s",
                     path, apparent, encoding ? encoding : "UTF-8", apparent);
    return true;
}

void ae_text_file_close(ae_text_file *file) {
    ae_input_file_close(&file->input);
    ae_decoder_close(&file->decoder);
    free(file->head);
    *file = (ae_text_file){0};
}

void ae_text_file_rewind(ae_text_file *file) {
    file->position = 0;
    if (file->streamed == file->kept)
        return;
    file->streamed = file->kept = 0;
    if (file->failure.status != AE_OK)
        return;
    const char *encoding = file->decoder.encoding;
    ae_decoder_close(&file->decoder);
    if (!ae_input_file_rewind(&file->input, &file->failure) ||
        (encoding && !ae_decoder_open(&file->decoder, encoding, &file->failure)))
        ae_error_prefix(&file->failure, "%s ", file->path);
}

static size_t take(ae_text_file *file, char *chunk) {
    size_t size;
    if (file->failure.status != AE_OK)
        return 0;
    if (file->decoder.encoding
            ? ae_decoder_read(&file->decoder, &file->input, chunk, AE_CHUNK_BYTES, &size, &file->failure)
            : ae_input_file_read(&file->input, chunk, AE_CHUNK_BYTES, &size, &file->failure))
        return size;
    ae_error_prefix(&file->failure, "%s ", file->path);
    return 0;
}

/* Running out of memory here costs only a second read. */
static void keep(ae_text_file *file, const char *chunk, size_t size) {
    ae_error ignored;
    if (file->kept + size > file->room) {
        const size_t room = ae_min(2 * (file->kept + size), MOST_KEPT_BYTES);
        char *head = ae_resize(file->head, room, 1, &ignored);
        if (!head)
            return;
        file->head = head;
        file->room = room;
    }
    memcpy(file->head + file->kept, chunk, size);
    file->kept += size;
}

size_t ae_text_file_read(ae_text_file *file, char chunk[AE_CHUNK_BYTES + 1]) {
    size_t size;
    if (file->position < file->kept) {
        size = ae_min(file->kept - file->position, AE_CHUNK_BYTES);
        memcpy(chunk, file->head + file->position, size);
    } else {
        size = take(file, chunk);
        if (size && !file->last_pass && file->streamed == file->kept && file->kept + size <= MOST_KEPT_BYTES)
            keep(file, chunk, size);
        file->streamed += size;
    }
    file->position += size;
    chunk[size] = '\0';
    return size;
}

bool ae_text_file_check(const ae_text_file *file, size_t line, ae_error *error) {
    if (file->failure.status != AE_OK) {
        *error = file->failure;
        return false;
    }
    return !*file->decoder.problem ||
           ae_fail(error, AE_BAD_INPUT, "%s:%zu: %s. Either data.encoding is wrong, or the file is damaged",
                   file->path, line, file->decoder.problem);
}

void ae_text_file_peek(ae_text_file *file, void *bytes, size_t size) {
    char chunk[AE_CHUNK_BYTES + 1];
    ae_text_file_rewind(file);
    const size_t available = ae_text_file_read(file, chunk);
    memcpy(bytes, chunk, ae_min(size, available));
}

void ae_text_file_fail(ae_text_file *file, const ae_error *failure) {
    file->failure = *failure;
    file->position = file->streamed = file->kept = 0;
}

bool ae_text_file_blame_damage(ae_text_file *file, ae_error *error) {
    enum { CHUNKS = 1024 };
    ae_error damage = file->failure;
    char chunk[AE_CHUNK_BYTES];
    if (!file->input.origin.compression || error->status != AE_BAD_INPUT)
        return false;
    for (size_t i = 0, size = 1; damage.status == AE_OK && size && i < CHUNKS; i++)
        if (!ae_input_file_read(&file->input, chunk, sizeof chunk, &size, &damage))
            ae_error_prefix(&damage, "%s ", file->path);
    if (damage.status != AE_OK)
        *error = damage;
    return false;
}
