#include "formats/bitmap.h"

#include <errno.h>
#include <libexif/exif-data.h>
#include <string.h>

#include "base/memory.h"

static bool is_jpeg(const unsigned char *start) {
    return memcmp(start, "\xFF\xD8\xFF", 3) == 0;
}

bool ae_is_picture(const unsigned char *start) {
    return is_jpeg(start) || memcmp(start, "\x89PNG", 4) == 0;
}

bool ae_bitmap_read(const char *path, size_t enough, ae_bitmap *bitmap, ae_error *error) {
    *bitmap = (ae_bitmap){.orientation = 1};
    unsigned char start[8] = {0};
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return ae_fail(error, AE_BAD_INPUT, "cannot open %s: %s", path, strerror(errno));
    const bool ok =
        fread(start, sizeof start, 1, stream) == 1 && ae_is_picture(start) && fseek(stream, 0, SEEK_SET) == 0
            ? (is_jpeg(start) ? ae_jpeg_decode(stream, enough, bitmap, error)
                              : ae_png_decode(stream, bitmap, error))
            : ae_fail(error, AE_BAD_INPUT, "is damaged, or neither PNG nor JPEG");
    fclose(stream);
    return ok || ae_fail_within(error, "%s ", path);
}

bool ae_check_pixels(size_t height, size_t width, ae_error *error) {
    return ae_times(height, width) <= AE_MAX_PIXELS ||
           ae_fail(error, AE_BAD_INPUT, "has %zu by %zu pixels, and the limit is %d in all", width, height,
                   AE_MAX_PIXELS);
}

int ae_exif_orientation(const unsigned char *bytes, size_t size, int otherwise) {
    ExifData *data = exif_data_new_from_data(bytes, (unsigned)size);
    const ExifEntry *entry =
        data ? exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : NULL;
    const int found =
        entry && entry->size >= 2 ? exif_get_short(entry->data, exif_data_get_byte_order(data)) : 0;
    exif_data_unref(data);
    return found >= 1 && found <= 8 ? found : otherwise;
}

static bool is_sideways(const ae_bitmap *bitmap) {
    return bitmap->orientation >= 5;
}

ae_image_shape ae_bitmap_appearance(const ae_bitmap *bitmap) {
    const ae_image_shape stored = bitmap->shape;
    const unsigned char *pixel = bitmap->pixels,
                        *end = pixel + stored.height * stored.width * stored.channels;
    while (stored.channels == 3 && pixel < end && pixel[0] == pixel[1] && pixel[0] == pixel[2])
        pixel += 3;
    const size_t channels = pixel < end ? stored.channels : 1;
    return is_sideways(bitmap) ? (ae_image_shape){stored.width, stored.height, channels}
                               : (ae_image_shape){stored.height, stored.width, channels};
}

/* On an axis that has `from` times `to` units, how many an old pixel shares with a new one. */
static size_t overlap(size_t old, size_t new, size_t from, size_t to) {
    return ae_min((old + 1) * to, (new + 1) * from) - ae_max(old * to, new *from);
}

/* One pixel of the picture as it is stored, at another size. */
static void cover(const ae_bitmap *bitmap, ae_image_shape to, size_t row, size_t column,
                  unsigned char *pixel) {
    const ae_image_shape from = bitmap->shape;
    size_t sums[3] = {0}, area = 0;
    for (size_t y = row * from.height / to.height; y * to.height < (row + 1) * from.height; y++)
        for (size_t x = column * from.width / to.width; x * to.width < (column + 1) * from.width; x++) {
            const size_t weight =
                overlap(y, row, from.height, to.height) * overlap(x, column, from.width, to.width);
            const unsigned char *old = bitmap->pixels + (y * from.width + x) * from.channels;
            for (size_t channel = 0; channel < 3; channel++)
                sums[channel] += weight * old[from.channels == 3 ? channel : 0];
            area += weight;
        }
    if (to.channels == 1) {
        sums[0] = 299 * sums[0] + 587 * sums[1] + 114 * sums[2]; /* the luma of Rec. 601 */
        area *= 1000;
    }
    for (size_t channel = 0; area && channel < to.channels; channel++)
        pixel[channel] = (unsigned char)((sums[channel] + area / 2) / area);
}

void ae_bitmap_resize(const ae_bitmap *bitmap, ae_image_shape shape, unsigned char *pixels) {
    const int turn = bitmap->orientation;
    const bool sideways = is_sideways(bitmap), from_bottom = turn == 3 || turn == 4 || turn == 6 || turn == 7,
               from_right = turn == 2 || turn == 3 || turn == 7 || turn == 8;
    const ae_image_shape stored =
        sideways ? (ae_image_shape){shape.width, shape.height, shape.channels} : shape;
    for (size_t y = 0; y < shape.height; y++)
        for (size_t x = 0; x < shape.width; x++, pixels += shape.channels) {
            const size_t row = sideways ? x : y, column = sideways ? y : x;
            cover(bitmap, stored, from_bottom ? stored.height - 1 - row : row,
                  from_right ? stored.width - 1 - column : column, pixels);
        }
}
