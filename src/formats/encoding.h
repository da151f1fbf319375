/* Converts a file's text to UTF-8, through iconv. */
#ifndef AE_FORMATS_ENCODING_H
#define AE_FORMATS_ENCODING_H

#include <iconv.h>

#include "formats/input_file.h"

/* Zeroed means "none". */
typedef struct {
    const char *encoding;
    iconv_t converter;
    char bytes[1 << 14]; /* of the file; `waiting` of them, from `next` on, are yet to be converted */
    size_t next, waiting;
    char problem[96]; /* why the text that follows cannot be converted, or "" */
} ae_decoder;

/* `encoding` must outlive the decoder. It fails if iconv does not know that name. */
bool ae_decoder_open(ae_decoder *decoder, const char *encoding, ae_error *error);
void ae_decoder_close(ae_decoder *decoder);

/* Gives the file's next whole characters. `size` is at least 16. It gives none at the end, and none from the
 * first bytes that are invalid, which `problem` then describes. It fails only if the file cannot be read. */
bool ae_decoder_read(ae_decoder *decoder, ae_input_file *file, char *text, size_t size, size_t *got,
                     ae_error *error);

/* Names the form of Unicode that a file's first four bytes point to, by a byte order mark or by their zeros,
 * or gives NULL. This is only ever advice. */
const char *ae_encoding_by_start(const unsigned char *start);

/* Whether the first four bytes leave room for this encoding. NULL is UTF-8. */
bool ae_encoding_suits(const char *encoding, const unsigned char *start);

#endif
