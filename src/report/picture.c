#include "report/picture.h"

#include <math.h>
#include <nettle/base64.h>

#include "base/memory.h"
#include "formats/png_image.h"

static float level_of(float value, ae_palette palette) {
    const float range = palette.high - palette.low;
    return range > 0 ? fminf(fmaxf((value - palette.low) / range, 0), 1) : 0.5F;
}

static void paint(const float *pixel, size_t channels, ae_palette palette, unsigned char rgb[3]) {
    static const float BLUE[3] = {20, 80, 170}, RED[3] = {190, 30, 40};
    for (size_t i = 0; i < 3; i++) {
        const float level = level_of(pixel[channels == 3 ? i : 0], palette);
        const float end = level < 0.5F ? BLUE[i] : RED[i];
        const bool diverging = palette.diverging && channels == 1;
        rgb[i] = (unsigned char)lroundf(diverging ? 255 + (end - 255) * fabsf(2 * level - 1) : 255 * level);
    }
}

static bool write_element(FILE *stream, const unsigned char *png, size_t size, const char *description,
                          ae_error *error) {
    char *text = ae_alloc(BASE64_ENCODE_RAW_LENGTH(size) + 1, 1, error);
    if (!text)
        return false;
    base64_encode_raw(text, size, png);
    fprintf(stream, "<img alt='%s' src='data:image/png;base64,%s'>", description, text);
    free(text);
    return true;
}

bool ae_picture_write(FILE *stream, const float *values, ae_image_shape shape, ae_palette palette,
                      const char *description, ae_error *error) {
    /* Large pictures are thinned, which keeps the page small. */
    enum { LONGEST_SIDE = 128 };
    const size_t skip = ae_divide_up(ae_max(shape.height, shape.width), LONGEST_SIDE);
    const size_t height = ae_divide_up(shape.height, skip), width = ae_divide_up(shape.width, skip);
    unsigned char pixels[LONGEST_SIDE * LONGEST_SIDE * 3];
    for (size_t y = 0; y < height; y++)
        for (size_t x = 0; x < width; x++)
            paint(values + (y * shape.width + x) * skip * shape.channels, shape.channels, palette,
                  pixels + (y * width + x) * 3);
    size_t size;
    unsigned char *png = ae_png_encode(pixels, width, height, &size, error);
    const bool ok = png && write_element(stream, png, size, description, error);
    free(png);
    return ok;
}

ae_palette ae_palette_of(const float *values, size_t count) {
    ae_palette palette = {INFINITY, -INFINITY, false};
    for (size_t i = 0; i < count; i++) {
        palette.low = fminf(palette.low, values[i]);
        palette.high = fmaxf(palette.high, values[i]);
    }
    return palette;
}
