#include "formats/encoding.h"

#include <errno.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"

static const struct {
    const char *encoding, *bytes;
    size_t length;
} MARKS[] = {{"UTF-8", AE_BOM, 3},
             {"UTF-32", "\xFF\xFE\0\0", 4},
             {"UTF-32", "\0\0\xFE\xFF", 4},
             {"UTF-16", "\xFF\xFE", 2},
             {"UTF-16", "\xFE\xFF", 2}};

bool ae_decoder_open(ae_decoder *decoder, const char *encoding, ae_error *error) {
    *decoder = (ae_decoder){.converter = iconv_open("UTF-8", encoding)};
    if ((intptr_t)decoder->converter == -1)
        return ae_fail(error, AE_BAD_INPUT,
                       "data.encoding is '%s', which is not among the names that `iconv -l` lists", encoding);
    decoder->encoding = encoding;
    return true;
}

void ae_decoder_close(ae_decoder *decoder) {
    if (decoder->encoding)
        iconv_close(decoder->converter);
    decoder->encoding = NULL;
}

/* Gives 0 if all that waited was converted, and else iconv's reason for stopping. */
static int convert(ae_decoder *decoder, char **text, size_t *room) {
    char *next = decoder->bytes + decoder->next;
    const int cause = iconv(decoder->converter, &next, &decoder->waiting, text, room) == SIZE_MAX ? errno : 0;
    decoder->next = (size_t)(next - decoder->bytes);
    if (cause == EILSEQ)
        snprintf(decoder->problem, sizeof decoder->problem,
                 "the byte 0x%02X here starts no character of %.40s", (unsigned char)*next,
                 decoder->encoding);
    return cause;
}

static void finish(ae_decoder *decoder, char **text, size_t *room) {
    if (decoder->waiting)
        snprintf(decoder->problem, sizeof decoder->problem, "the file ends within a character of %.40s",
                 decoder->encoding);
    else /* some converters hold a letter back, in case an accent follows */
        iconv(decoder->converter, NULL, NULL, text, room);
}

bool ae_decoder_read(ae_decoder *decoder, ae_input_file *file, char *text, size_t size, size_t *got,
                     ae_error *error) {
    size_t room = size;
    for (size_t added = 1; added && !*decoder->problem;) {
        const int cause = convert(decoder, &text, &room);
        if (cause && cause != EINVAL)
            break;
        memmove(decoder->bytes, decoder->bytes + decoder->next, decoder->waiting);
        decoder->next = 0;
        if (!ae_input_file_read(file, decoder->bytes + decoder->waiting,
                                sizeof decoder->bytes - decoder->waiting, &added, error))
            return false;
        decoder->waiting += added;
        if (!added)
            finish(decoder, &text, &room);
    }
    *got = size - room;
    return true;
}

static size_t find_mark(const unsigned char *start) {
    size_t i = 0;
    while (i < AE_COUNT(MARKS) && memcmp(start, MARKS[i].bytes, MARKS[i].length) != 0)
        i++;
    return i;
}

const char *ae_encoding_by_start(const unsigned char *start) {
    /* For each pattern of bytes that are not zero, with the first as the highest bit. */
    static const char *const BY_ZEROS[16] = {
        [0xA] = "UTF-16LE", [0x5] = "UTF-16BE", [0x8] = "UTF-32LE", [0x1] = "UTF-32BE"};
    const size_t mark = find_mark(start);
    size_t pattern = 0;
    for (size_t i = 0; i < 4; i++)
        pattern = 2 * pattern + (start[i] != 0);
    return mark < AE_COUNT(MARKS) ? MARKS[mark].encoding : BY_ZEROS[pattern];
}

/* The right encoding drops a byte order mark, or turns it into UTF-8's. */
static bool reads_mark(const char *encoding, size_t mark) {
    char bytes[4], text[32], *from = bytes, *to = text;
    size_t waiting = MARKS[mark].length, room = sizeof text;
    memcpy(bytes, MARKS[mark].bytes, waiting);
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return false;
    const bool converted = iconv(converter, &from, &waiting, &to, &room) != SIZE_MAX;
    iconv_close(converter);
    return converted &&
           (to == text || (to == text + strlen(AE_BOM) && memcmp(text, AE_BOM, strlen(AE_BOM)) == 0));
}

bool ae_encoding_suits(const char *encoding, const unsigned char *start) {
    const size_t mark = find_mark(start);
    if (mark < AE_COUNT(MARKS))
        return encoding ? reads_mark(encoding, mark) : mark == 0;
    return encoding || !ae_encoding_by_start(start);
}
