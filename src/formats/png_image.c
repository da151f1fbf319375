#include "formats/png_image.h"

#include <png.h>
#include <string.h>

#include "base/memory.h"
#include "formats/bitmap.h"

unsigned char *ae_png_encode(const unsigned char *pixels, size_t width, size_t height, size_t *size,
                             ae_error *error) {
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)width,
                       .height = (png_uint_32)height,
                       .format = PNG_FORMAT_RGB};
    png_alloc_size_t capacity = PNG_IMAGE_PNG_SIZE_MAX(image);
    unsigned char *bytes = ae_alloc(capacity, 1, error);
    if (bytes && !png_image_write_to_memory(&image, bytes, &capacity, 0, pixels, 0, NULL)) {
        ae_error_set(error, AE_SYSTEM, "cannot encode a picture: %s", image.message);
        free(bytes);
        return NULL;
    }
    *size = capacity;
    return bytes;
}

static void on_error(png_structp png, const char *message) {
    ae_error_set(png_get_error_ptr(png), AE_BAD_INPUT, "is a damaged PNG file: %s", message);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, const char *message) {
    (void)png;
    (void)message;
}

static bool read_orientation(png_structp png, png_infop info, ae_bitmap *bitmap, ae_error *error) {
    static const char PREFIX[] = "Exif\0"; /* which PNG leaves out, and libexif wants */
    png_bytep exif;
    png_uint_32 size;
    if (!png_get_eXIf_1(png, info, &size, &exif))
        return true;
    unsigned char *whole = ae_alloc(sizeof PREFIX + size, 1, error);
    if (!whole)
        return false;
    memcpy(mempcpy(whole, PREFIX, sizeof PREFIX), exif, size);
    bitmap->orientation = ae_exif_orientation(whole, sizeof PREFIX + size, 1);
    free(whole);
    return true;
}

/* The stored values are the data, so no gamma is applied. */
static bool read_pixels(png_structp png, png_infop info, ae_bitmap *bitmap, ae_error *error) {
    png_read_info(png, info);
    const size_t height = png_get_image_height(png, info), width = png_get_image_width(png, info);
    if (!ae_check_pixels(height, width, error))
        return false;
    png_set_expand(png);
    png_set_swap(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    if (!ae_bitmap_create(bitmap, (ae_image_shape){height, width, png_get_channels(png, info)},
                          (1U << png_get_bit_depth(png, info)) - 1, error))
        return false;
    for (size_t row = 0; row < (size_t)passes * height; row++)
        png_read_row(png, (png_bytep)bitmap->pixels + row % height * png_get_rowbytes(png, info), NULL);
    png_read_end(png, info);
    ae_bitmap_remove_alpha(bitmap, AE_STRAIGHT_ALPHA);
    return read_orientation(png, info, bitmap, error);
}

static bool read_guarded(png_structp png, png_infop info, ae_bitmap *bitmap, ae_error *error) {
    if (setjmp(png_jmpbuf(png)))
        return false;
    return read_pixels(png, info, bitmap, error);
}

bool ae_png_decode(FILE *stream, ae_bitmap *bitmap, ae_error *error) {
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, error, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, stream);
    const bool ok = info ? read_guarded(png, info, bitmap, error) : ae_out_of_memory(error);
    png_destroy_read_struct(&png, &info, NULL);
    return ok;
}
