/* Reads a text line by line, and the numbers that blanks separate in a line. */
#ifndef AE_FORMATS_LINES_H
#define AE_FORMATS_LINES_H

#include "formats/text_file.h"

/* Starts with only its file set. */
typedef struct {
    ae_text_file *file;
    size_t number; /* of the last line given, from 1 */
    char *buffer;
    size_t room, next, filled;
    bool ended;
} ae_lines;

/* Gives the next line without its end, or NULL after the last. It lasts until the next call. */
bool ae_lines_next(ae_lines *lines, char **line, ae_error *error);
void ae_lines_close(ae_lines *lines);

/* Fails with a message that starts with the file and the last line given. */
bool ae_lines_refuse(const ae_lines *lines, ae_error *error, const char *format, ...) AE_PRINTF(3);

static inline bool ae_is_blank(char letter) {
    return letter == ' ' || letter == '\t';
}

static inline const char *ae_skip_blanks(const char *text) {
    while (ae_is_blank(*text))
        text++;
    return text;
}

/* Each returns what follows the number at the very start of `text`, or NULL if there is none. A whole number
 * has only digits, and saturates at SIZE_MAX. */
const char *ae_scan_whole(const char *text, size_t *value);
const char *ae_scan_real(const char *text, double *value);

#endif
