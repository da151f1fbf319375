#include "base/unicode.h"

#include <utf8proc.h>

#include "base/memory.h"

char *ae_fold(const char *text, ae_error *error) {
    utf8proc_uint8_t *folded = NULL;
    const utf8proc_ssize_t length = utf8proc_map((const utf8proc_uint8_t *)text, 0, &folded,
                                                 UTF8PROC_NULLTERM | UTF8PROC_STABLE | UTF8PROC_COMPOSE |
                                                     UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE);
    if (length == UTF8PROC_ERROR_NOMEM)
        ae_out_of_memory(error);
    else if (length < 0)
        ae_error_set(error, AE_BAD_INPUT, "a name or a label is not UTF-8");
    for (utf8proc_ssize_t end = length; end > 0 && folded[end - 1] == ' '; end--)
        folded[end - 1] = '\0';
    return (char *)folded;
}

bool ae_is_utf8(const char *text) {
    return utf8proc_decompose((const utf8proc_uint8_t *)text, 0, NULL, 0, UTF8PROC_NULLTERM) >= 0;
}

size_t ae_count_characters(const char *text) {
    size_t count = 0;
    for (; *text; text++)
        count += (*text & 0xC0) != 0x80;
    return count;
}
