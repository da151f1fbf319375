/* Compares text as people do, whatever its letter case and however its accents are encoded. */
#ifndef AE_BASE_UNICODE_H
#define AE_BASE_UNICODE_H

#include "base/error.h"

/* Gives the text in Unicode's NFKC form with its case folded and no spaces at its end, for the caller to
 * free. Texts that are the same to a reader give the same bytes. Fails with AE_BAD_INPUT if it is not UTF-8.
 */
char *ae_fold(const char *text, ae_error *error);

bool ae_is_utf8(const char *text);

/* Counts the code points of UTF-8 text. */
size_t ae_count_characters(const char *text);

#endif
