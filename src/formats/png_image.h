/* Encodes pictures as PNG, through libpng. */
#ifndef AE_FORMATS_PNG_IMAGE_H
#define AE_FORMATS_PNG_IMAGE_H

#include "base/error.h"

/* Encodes dense RGB bytes. The caller frees the result. */
unsigned char *ae_png_encode(const unsigned char *pixels, size_t width, size_t height, size_t *size,
                             ae_error *error);

#endif
