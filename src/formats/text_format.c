/* A table may start with a bracket too, as in "[mm],[kg]" or "[0, 1)". So JSON is a first value that has only
 * JSON's own characters and ends its line. No parser is used, as Python writes NaN, which they refuse. */
#include "formats/text_format.h"

#include <string.h>

#include "base/file.h"
#include "formats/unsupported.h"

/* A first value that runs on for this long is taken for a whole JSON file. */
enum { MOST_SCANNED_BYTES = 1 << 22 };

typedef struct {
    ae_text_file *file;
    char chunk[AE_CHUNK_BYTES + 1];
    const char *next;
} scanner;

/* Gives 0 at the end. */
static char take(scanner *text) {
    if (!*text->next) {
        if (text->file->position > MOST_SCANNED_BYTES || !ae_text_file_read(text->file, text->chunk))
            return '\0';
        text->next = text->chunk;
    }
    return (char)(*text->next ? *text->next++ : '\0');
}

static char take_after(scanner *text, const char *skipped) {
    char next;
    while ((next = take(text)) && strchr(skipped, next))
        continue;
    return next;
}

static void skip_string(scanner *text) {
    for (char next; (next = take(text)) && next != '"';)
        if (next == '\\')
            take(text);
}

/* Goes to the end of an object or array whose first bracket has been taken. */
static bool skip_value(scanner *text, char bracket) {
    static const char PLAIN[] = " \t\r\n,:0123456789+-.eE"
                                "true"
                                "false"
                                "null"
                                "NaN"
                                "Infinity";
    char last = bracket;
    for (size_t depth = 1; depth;) {
        const char next = take_after(text, " \t\r\n");
        if (!next)
            return text->file->position > MOST_SCANNED_BYTES;
        if ((last == '{' && next != '"' && next != '}') || (!strchr("\"{[]}", next) && !strchr(PLAIN, next)))
            return false;
        if (next == '"')
            skip_string(text);
        depth += next == '{' || next == '[';
        depth -= next == '}' || next == ']';
        last = next;
    }
    return true;
}

static bool find_format(scanner *text, ae_unsupported_format *format) {
    const char first = take_after(text, " \t\r\n");
    if ((first != '{' && first != '[') || !skip_value(text, first))
        return false;
    const char line_end = take_after(text, " \t"), second = take_after(text, " \t\r\n");
    *format = second ? AE_FORMAT_JSON_LINES : AE_FORMAT_JSON;
    return (!line_end || line_end == '\r' || line_end == '\n') && (!second || second == first);
}

bool ae_check_text_format(ae_text_file *file, ae_error *error) {
    scanner text = {.file = file};
    ae_unsupported_format format;
    ae_text_file_rewind(file);
    ae_text_file_read(file, text.chunk);
    text.next = text.chunk + (strncmp(text.chunk, AE_BOM, strlen(AE_BOM)) == 0 ? strlen(AE_BOM) : 0);
    return !find_format(&text, &format) || ae_refuse_format(format, &file->input.origin, error) ||
           ae_fail_within(error, "%s ", file->path);
}
