#include "formats/bitmap.h"

#include <errno.h>
#include <fnmatch.h>
#include <libexif/exif-data.h>
#include <string.h>

#include "base/memory.h"

typedef enum { NO_PICTURE, PNG, JPEG, TIFF, PNM } picture_format;

static picture_format format_of(const unsigned char *start, bool might_be_table) {
    if (memcmp(start, "\x89PNG", 4) == 0)
        return PNG;
    if (memcmp(start, "\xFF\xD8\xFF", 3) == 0)
        return JPEG;
    /* The last two are BigTIFF. */
    if (memcmp(start, "II*\0", 4) == 0 || memcmp(start, "MM\0*", 4) == 0 || memcmp(start, "II+\0", 4) == 0 ||
        memcmp(start, "MM\0+", 4) == 0)
        return TIFF;
    return ae_is_pnm(start, might_be_table) ? PNM : NO_PICTURE;
}

bool ae_is_named_as_picture(const char *path) {
    return fnmatch("*.@(png|jpg|jpeg|tif|tiff|pbm|pgm|ppm|pnm)", path, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

bool ae_is_picture(const unsigned char *start, const char *path) {
    return format_of(start, !ae_is_named_as_picture(path)) != NO_PICTURE;
}

static bool decode(FILE *stream, const char *path, size_t enough, ae_bitmap *bitmap, ae_error *error) {
    unsigned char start[4];
    const bool started = fread(start, sizeof start, 1, stream) == 1 && fseek(stream, 0, SEEK_SET) == 0;
    switch (started ? format_of(start, false) : NO_PICTURE) {
    case PNG:
        return ae_png_decode(stream, bitmap, error);
    case JPEG:
        return ae_jpeg_decode(stream, enough, bitmap, error);
    case TIFF:
        return ae_tiff_decode(stream, path, bitmap, error);
    case PNM:
        return ae_pnm_decode(stream, bitmap, error);
    default:
        return ae_fail(error, AE_BAD_INPUT, "is damaged, or is not PNG, JPEG, TIFF or PNM");
    }
}

bool ae_bitmap_read(const char *path, size_t enough, ae_bitmap *bitmap, ae_error *error) {
    *bitmap = (ae_bitmap){.maxval = UINT8_MAX, .orientation = 1};
    FILE *stream = fopen(path, "rbe");
    if (!stream)
        return ae_fail(error, AE_BAD_INPUT, "cannot open %s: %s", path, strerror(errno));
    const bool ok = decode(stream, path, enough, bitmap, error);
    fclose(stream);
    return ok || ae_fail_within(error, "%s ", path);
}

bool ae_check_pixels(size_t height, size_t width, ae_error *error) {
    return ae_times(height, width) <= AE_MAX_PIXELS ||
           ae_fail(error, AE_BAD_INPUT, "has %zu by %zu pixels, and the limit is %d in all", width, height,
                   AE_MAX_PIXELS);
}

bool ae_bitmap_create(ae_bitmap *bitmap, ae_image_shape shape, unsigned maxval, ae_error *error) {
    bitmap->shape = shape;
    bitmap->maxval = maxval > UINT8_MAX ? maxval : UINT8_MAX;
    return ae_check_pixels(shape.height, shape.width, error) &&
           (bitmap->pixels = ae_alloc(ae_image_values(shape), ae_bitmap_is_deep(bitmap) ? 2 : 1, error));
}

static size_t sample_at(const ae_bitmap *bitmap, size_t index) {
    return ae_bitmap_is_deep(bitmap) ? ((const uint16_t *)bitmap->pixels)[index]
                                     : ((const uint8_t *)bitmap->pixels)[index];
}

void ae_bitmap_remove_alpha(ae_bitmap *bitmap, ae_alpha kind) {
    const size_t stored = bitmap->shape.channels, channels = stored < 3 ? 1 : 3, white = bitmap->maxval;
    for (size_t i = 0; stored > channels && i < bitmap->shape.height * bitmap->shape.width; i++) {
        const size_t alpha = kind == AE_IGNORED_ALPHA ? white : sample_at(bitmap, i * stored + channels);
        for (size_t channel = 0; channel < channels; channel++) {
            const size_t colour = sample_at(bitmap, i * stored + channel),
                         covered = kind == AE_STRAIGHT_ALPHA ? (colour * alpha + white / 2) / white : colour;
            ae_bitmap_set(bitmap, i * channels + channel, ae_min(covered + white - alpha, white));
        }
    }
    bitmap->shape.channels = channels;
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
    const size_t count = ae_image_values(stored);
    size_t i = 0;
    while (stored.channels == 3 && i < count && sample_at(bitmap, i) == sample_at(bitmap, i + 1) &&
           sample_at(bitmap, i) == sample_at(bitmap, i + 2))
        i += 3;
    const size_t channels = i < count ? stored.channels : 1;
    return is_sideways(bitmap) ? (ae_image_shape){stored.width, stored.height, channels}
                               : (ae_image_shape){stored.height, stored.width, channels};
}

/* On an axis that has `from` times `to` units, how many an old pixel shares with a new one. */
static size_t overlap(size_t old, size_t new, size_t from, size_t to) {
    return ae_min((old + 1) * to, (new + 1) * from) - ae_max(old * to, new *from);
}

/* One pixel of the picture as it is stored, at another size. */
static void cover(const ae_bitmap *bitmap, ae_image_shape to, size_t row, size_t column, float pixel[3]) {
    const ae_image_shape from = bitmap->shape;
    size_t sums[3] = {0}, area = 0;
    for (size_t y = row * from.height / to.height; y * to.height < (row + 1) * from.height; y++)
        for (size_t x = column * from.width / to.width; x * to.width < (column + 1) * from.width; x++) {
            const size_t weight =
                overlap(y, row, from.height, to.height) * overlap(x, column, from.width, to.width);
            const size_t old = (y * from.width + x) * from.channels;
            for (size_t channel = 0; channel < 3; channel++)
                sums[channel] += weight * sample_at(bitmap, old + (from.channels == 3 ? channel : 0));
            area += weight;
        }
    if (to.channels == 1) {
        sums[0] = 299 * sums[0] + 587 * sums[1] + 114 * sums[2]; /* the luma of Rec. 601 */
        area *= 1000;
    }
    for (size_t channel = 0; area && channel < to.channels; channel++) {
        const size_t rounded = (sums[channel] + area / 2) / area;
        pixel[channel] = ae_bitmap_is_deep(bitmap)
                             ? (float)((double)sums[channel] / (double)area * UINT8_MAX / bitmap->maxval)
                             : (float)rounded;
    }
}

void ae_bitmap_resize(const ae_bitmap *bitmap, ae_image_shape shape, bool as_floats, void *pixels) {
    const int turn = bitmap->orientation;
    const bool sideways = is_sideways(bitmap), from_bottom = turn == 3 || turn == 4 || turn == 6 || turn == 7,
               from_right = turn == 2 || turn == 3 || turn == 7 || turn == 8;
    const ae_image_shape stored =
        sideways ? (ae_image_shape){shape.width, shape.height, shape.channels} : shape;
    for (size_t y = 0, next = 0; y < shape.height; y++)
        for (size_t x = 0; x < shape.width; x++) {
            const size_t row = sideways ? x : y, column = sideways ? y : x;
            float pixel[3] = {0};
            cover(bitmap, stored, from_bottom ? stored.height - 1 - row : row,
                  from_right ? stored.width - 1 - column : column, pixel);
            for (size_t channel = 0; channel < shape.channels; channel++, next++)
                if (as_floats)
                    ((float *)pixels)[next] = pixel[channel];
                else
                    ((uint8_t *)pixels)[next] = (uint8_t)pixel[channel];
        }
}
