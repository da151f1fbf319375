/* Decodes and resizes pictures from PNG and JPEG files, through libpng, libjpeg-turbo and libexif. */
#ifndef AE_FORMATS_BITMAP_H
#define AE_FORMATS_BITMAP_H

#include <stdio.h>

#include "base/error.h"
#include "spec/architecture.h"

/* Bytes of grey or of red, green and blue, as they are stored. What is transparent is white. */
typedef struct {
    unsigned char *pixels;
    ae_image_shape shape;
    int orientation; /* as in Exif: 1 is upright */
} ae_bitmap;

/* Whether a file that starts with these eight bytes is a picture. */
bool ae_is_picture(const unsigned char *start);

/* Tells the two formats apart by content. If `enough` is not 0, a large picture may come reduced, with no
 * side below that. The caller frees the pixels, also on failure. */
bool ae_bitmap_read(const char *path, size_t enough, ae_bitmap *bitmap, ae_error *error);

/* Its shape once turned upright, with one channel if all pixels are grey. */
ae_image_shape ae_bitmap_appearance(const ae_bitmap *bitmap);

/* Turns it upright, and stretches it to `shape`. Each new pixel is the mean of the area that it covers. */
void ae_bitmap_resize(const ae_bitmap *bitmap, ae_image_shape shape, unsigned char *pixels);

/* These are the codecs behind ae_bitmap_read. Their messages continue a sentence that starts with the file's
 * name. */
bool ae_png_decode(FILE *stream, ae_bitmap *bitmap, ae_error *error);
bool ae_jpeg_decode(FILE *stream, size_t enough, ae_bitmap *bitmap, ae_error *error);
bool ae_check_pixels(size_t height, size_t width, ae_error *error);

/* The orientation in Exif data that starts with "Exif", or `otherwise`. */
int ae_exif_orientation(const unsigned char *bytes, size_t size, int otherwise);

#endif
