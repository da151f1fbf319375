#include "formats/encoded_stream.h"

#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <string.h>

#include "base/memory.h"

typedef struct {
    FILE *target;
    iconv_t converter;
    char text[1024]; /* `waiting` bytes, of which the last may be part of a character */
    size_t waiting;
    char lacking[5]; /* the first character that could not be converted, or "" */
} encoder;

/* Without a text, it returns to the encoding's first state. Gives 0, or iconv's reason for stopping. */
static int convert(encoder *self, char **text) {
    char bytes[4096], *end = bytes;
    size_t room = sizeof bytes;
    const int cause = iconv(self->converter, text, &self->waiting, &end, &room) == SIZE_MAX ? errno : 0;
    fwrite(bytes, 1, (size_t)(end - bytes), self->target);
    return cause;
}

static void convert_waiting(encoder *self) {
    char *next = self->text;
    int cause = E2BIG;
    while (cause == E2BIG)
        cause = convert(self, &next);
    for (size_t i = 0; cause == EILSEQ && i < ae_min(self->waiting, 4) && (!i || (next[i] & 0xC0) == 0x80);
         i++)
        self->lacking[i] = next[i];
    memmove(self->text, next, self->waiting);
}

static ssize_t take_text(void *cookie, const char *text, size_t size) {
    encoder *self = cookie;
    for (size_t done = 0; done < size && !*self->lacking;) {
        const size_t part = ae_min(size - done, sizeof self->text - self->waiting);
        memcpy(self->text + self->waiting, text + done, part);
        self->waiting += part;
        done += part;
        convert_waiting(self);
    }
    return (ssize_t)size;
}

bool ae_write_encoded(FILE *stream, const char *encoding, ae_text_writer *writer, void *state,
                      ae_error *error) {
    if (!encoding || !*encoding)
        return writer(stream, state, error);
    encoder self = {.target = stream, .converter = iconv_open(encoding, "UTF-8")};
    if ((intptr_t)self.converter == -1)
        return ae_fail(error, AE_BAD_INPUT, "iconv cannot write %s", encoding);
    FILE *text = fopencookie(&self, "w", (cookie_io_functions_t){.write = take_text});
    const bool ok = text ? writer(text, state, error) : ae_out_of_memory(error);
    if (text)
        fclose(text);
    convert(&self, NULL);
    iconv_close(self.converter);
    return ok && (!*self.lacking ||
                  ae_fail(error, AE_BAD_INPUT,
                          "the output has '%s', which %s lacks. Convert the input to UTF-8, and add --set "
                          "data.encoding=utf-8",
                          self.lacking, encoding));
}
