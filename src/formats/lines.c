#include "formats/lines.h"

#include <ctype.h>
#include <stdarg.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "spec/limits.h"

bool ae_lines_refuse(const ae_lines *lines, ae_error *error, const char *format, ...) {
    char problem[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    ae_error_set(error, AE_BAD_INPUT, "%s:%zu: %s", lines->file->path, lines->number, problem);
    return ae_text_file_blame_damage(lines->file, error);
}

/* Keeps the unfinished line, and adds a chunk to it. */
static bool refill(ae_lines *lines, ae_error *error) {
    const size_t kept = lines->filled - lines->next, needed = kept + AE_CHUNK_BYTES + 1;
    if (kept > AE_MAX_LINE_BYTES)
        return ae_lines_refuse(lines, error, "the line is longer than the limit of %d MiB",
                               AE_MAX_LINE_BYTES >> 20);
    if (needed > lines->room) {
        char *larger = ae_resize(lines->buffer, 2 * needed, 1, error);
        if (!larger)
            return false;
        lines->buffer = larger;
        lines->room = 2 * needed;
    }
    if (lines->buffer && lines->next)
        memmove(lines->buffer, lines->buffer + lines->next, kept);
    const size_t size = ae_text_file_read(lines->file, lines->buffer + kept);
    lines->next = 0;
    lines->filled = kept + size;
    lines->ended = !size;
    return size || ae_text_file_check(lines->file, lines->number, error);
}

/* Gives the line's end, which is the end of the buffer if the text stops without one. */
static char *find_end(ae_lines *lines, ae_error *error) {
    for (size_t searched = 0;;) {
        const size_t length = lines->filled - lines->next;
        char *end = lines->buffer ? strchrnul(lines->buffer + lines->next + searched, '\n') : NULL;
        if (end && (*end || lines->ended))
            return end;
        if (end && end < lines->buffer + lines->filled) {
            ae_lines_refuse(lines, error, "the line has a zero byte, so the file is damaged, or is not text");
            return NULL;
        }
        searched = length;
        if (!refill(lines, error))
            return NULL;
    }
}

bool ae_lines_next(ae_lines *lines, char **line, ae_error *error) {
    if (!lines->number++)
        ae_text_file_rewind(lines->file);
    char *end = find_end(lines, error);
    if (!end)
        return false;
    if (lines->next == lines->filled) {
        lines->number--;
        *line = NULL;
        return true;
    }
    *line = lines->buffer + lines->next;
    lines->next = (size_t)(end - lines->buffer) + (*end != '\0');
    end[end > *line && end[-1] == '\r' ? -1 : 0] = '\0';
    if (lines->number == 1 && strncmp(*line, AE_BOM, strlen(AE_BOM)) == 0)
        *line += strlen(AE_BOM);
    return true;
}

void ae_lines_close(ae_lines *lines) {
    free(lines->buffer);
    *lines = (ae_lines){.file = lines->file};
}

static bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

const char *ae_scan_whole(const char *text, size_t *value) {
    const char *next = text;
    size_t sum = 0;
    for (; is_digit(*next); next++)
        sum = sum < SIZE_MAX / 10 ? 10 * sum + (size_t)(*next - '0') : SIZE_MAX;
    *value = sum;
    return next > text ? next : NULL;
}

/* Most values are counts, for which strtod takes several times as long. */
const char *ae_scan_real(const char *text, double *value) {
    size_t whole;
    const char *next = ae_scan_whole(text, &whole);
    if (next && whole < SIZE_MAX && (!*next || ae_is_blank(*next))) {
        *value = (double)whole;
        return next;
    }
    char *end;
    *value = strtod(text, &end);
    return end > text && !isspace((unsigned char)*text) ? end : NULL;
}
