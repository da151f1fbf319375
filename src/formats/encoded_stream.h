/* Writes text in another encoding than UTF-8, through iconv. */
#ifndef AE_FORMATS_ENCODED_STREAM_H
#define AE_FORMATS_ENCODED_STREAM_H

#include <stdio.h>

#include "base/error.h"

typedef bool ae_text_writer(FILE *stream, void *state, ae_error *error);

/* Runs a writer of UTF-8, whose text reaches the stream in `encoding`, or as it is if that is NULL. Fails if
 * the encoding lacks one of its characters. */
bool ae_write_encoded(FILE *stream, const char *encoding, ae_text_writer *writer, void *state,
                      ae_error *error);

#endif
