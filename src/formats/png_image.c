#include "formats/png_image.h"

#include <png.h>

#include "base/memory.h"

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
