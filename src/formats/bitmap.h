/* Decodes and resizes pictures from PNG, JPEG, TIFF and PNM files. */
#ifndef AE_FORMATS_BITMAP_H
#define AE_FORMATS_BITMAP_H

#include <stdint.h>
#include <stdio.h>

#include "base/error.h"
#include "spec/architecture.h"

/* Samples of grey or of red, green and blue, as they are stored. What is transparent is white. */
typedef struct {
    void *pixels; /* bytes if `maxval` is 255, and else uint16_t */
    ae_image_shape shape;
    unsigned maxval; /* the sample that is white; never below 255 */
    int orientation; /* as in Exif: 1 is upright */
} ae_bitmap;

/* Whether it has more than 8 bits a sample. */
static inline bool ae_bitmap_is_deep(const ae_bitmap *bitmap) {
    return bitmap->maxval > UINT8_MAX;
}

/* Whether a file's name ends as a picture's does. */
bool ae_is_named_as_picture(const char *path);

/* Whether a file with these first AE_START_BYTES is a picture. The name counts only where PNM could be a
 * table. */
bool ae_is_picture(const unsigned char *start, const char *path);

/* Tells the formats apart by content. If `enough` is not 0, a large picture may come reduced, with no side
 * below that. The caller frees the pixels, also on failure. */
bool ae_bitmap_read(const char *path, size_t enough, ae_bitmap *bitmap, ae_error *error);

/* Its shape once turned upright, with one channel if all pixels are grey. */
ae_image_shape ae_bitmap_appearance(const ae_bitmap *bitmap);

/* Turns it upright, and stretches it to `shape`. Each new pixel is the mean of the area that it covers, from
 * 0 to 255. The result is bytes, or floats, which are whole numbers unless the bitmap is deep. */
void ae_bitmap_resize(const ae_bitmap *bitmap, ae_image_shape shape, bool as_floats, void *pixels);

/* The rest is for the codecs behind ae_bitmap_read. Their messages continue a sentence that starts with the
 * file's name. */
bool ae_png_decode(FILE *stream, ae_bitmap *bitmap, ae_error *error);
bool ae_jpeg_decode(FILE *stream, size_t enough, ae_bitmap *bitmap, ae_error *error);
bool ae_tiff_decode(FILE *stream, const char *path, ae_bitmap *bitmap, ae_error *error);
bool ae_pnm_decode(FILE *stream, ae_bitmap *bitmap, ae_error *error);
bool ae_is_pnm(const unsigned char *start, bool might_be_table);
bool ae_check_pixels(size_t height, size_t width, ae_error *error);

/* Makes room for a file's samples from 0 to `maxval`. A second or fourth channel is alpha. */
bool ae_bitmap_create(ae_bitmap *bitmap, ae_image_shape shape, unsigned maxval, ae_error *error);

/* Brings a sample from 0 to `maxval` to the bitmap's own range. */
static inline size_t ae_bitmap_level(const ae_bitmap *bitmap, size_t sample, size_t maxval) {
    return maxval == bitmap->maxval ? sample : (sample * bitmap->maxval + maxval / 2) / maxval;
}

static inline void ae_bitmap_set(ae_bitmap *bitmap, size_t index, size_t sample) {
    if (ae_bitmap_is_deep(bitmap))
        ((uint16_t *)bitmap->pixels)[index] = (uint16_t)sample;
    else
        ((uint8_t *)bitmap->pixels)[index] = (uint8_t)sample;
}

typedef enum { AE_STRAIGHT_ALPHA, AE_PREMULTIPLIED_ALPHA, AE_IGNORED_ALPHA } ae_alpha;

/* Lays it on white, if it has an alpha channel. */
void ae_bitmap_remove_alpha(ae_bitmap *bitmap, ae_alpha kind);

/* The orientation in Exif data that starts with "Exif", or `otherwise`. */
int ae_exif_orientation(const unsigned char *bytes, size_t size, int otherwise);

#endif
