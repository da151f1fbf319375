#include <tiffio.h>
#include <unistd.h>

#include "compress.h"
#include "formats/bitmap.h"

/* Neither side is a multiple of a tile's or a strip's. */
enum { WIDTH = 21, HEIGHT = 19, PIXELS = WIDTH * HEIGHT, SIDE = 16 };

typedef struct {
    uint16_t photometric, bits, samples;
    uint16_t extra; /* what a second or fourth sample is */
} pixel_kind;

typedef struct {
    bool tiled, planar;
    uint16_t compression;
} arrangement;

static const pixel_kind GREY = {PHOTOMETRIC_MINISBLACK, 8, 1, 0};
static const arrangement STRIPS = {false, false, COMPRESSION_NONE};

static void set_tags(TIFF *tiff, pixel_kind kind, arrangement how) {
    TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, WIDTH);
    TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, HEIGHT);
    TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, kind.bits);
    TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, kind.samples);
    TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, kind.photometric);
    TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, how.planar ? PLANARCONFIG_SEPARATE : PLANARCONFIG_CONTIG);
    TIFFSetField(tiff, TIFFTAG_COMPRESSION, how.compression);
    TIFFSetField(tiff, how.tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, SIDE);
    if (how.tiled)
        TIFFSetField(tiff, TIFFTAG_TILEWIDTH, SIDE);
    if (kind.samples % 2 == 0 && kind.photometric <= PHOTOMETRIC_PALETTE)
        TIFFSetField(tiff, TIFFTAG_EXTRASAMPLES, 1, &kind.extra);
    /* A palette's entry N is the colour (N, 2 N, 3 N), modulo 256. */
    uint16_t palette[3][256];
    for (size_t i = 0; i < 3 * 256; i++)
        palette[i % 3][i / 3] = (uint16_t)((i % 3 + 1) * (i / 3) % 256 * 257);
    if (kind.photometric == PHOTOMETRIC_PALETTE)
        TIFFSetField(tiff, TIFFTAG_COLORMAP, palette[0], palette[1], palette[2]);
}

static void pack(unsigned char *row, size_t index, size_t bits, size_t sample) {
    if (bits == 16)
        memcpy(row + 2 * index, &(uint16_t){(uint16_t)sample}, 2);
    for (size_t i = 0, bit = index * bits; bits != 16 && i < bits; i++, bit++)
        row[bit / 8] |= (unsigned char)((sample >> (bits - 1 - i) & 1) << (7 - bit % 8));
}

/* `samples` is [HEIGHT, WIDTH, kind.samples]. */
static void write_page(TIFF *tiff, pixel_kind kind, arrangement how, const double *samples) {
    const size_t width = how.tiled ? SIDE : WIDTH, together = how.planar ? 1 : kind.samples,
                 pitch = ae_divide_up(width * together * kind.bits, 8);
    uint32_t number = 0;
    for (size_t plane = 0; plane < kind.samples; plane += together)
        for (size_t top = 0; top < HEIGHT; top += SIDE)
            for (size_t left = 0; left < WIDTH; left += width, number++) {
                unsigned char *block = scratch(SIDE, pitch);
                const size_t rows = ae_min(SIDE, HEIGHT - top);
                for (size_t y = 0; y < rows; y++)
                    for (size_t i = 0; i < ae_min(width, WIDTH - left) * together; i++)
                        pack(block + y * pitch, i, kind.bits,
                             (size_t)samples[((top + y) * WIDTH + left + i / together) * kind.samples +
                                             plane + i % together]);
                ck_assert_int_gt(how.tiled
                                     ? TIFFWriteEncodedTile(tiff, number, block, (tmsize_t)(SIDE * pitch))
                                     : TIFFWriteEncodedStrip(tiff, number, block, (tmsize_t)(rows * pitch)),
                                 0);
            }
    ck_assert(TIFFWriteDirectory(tiff));
}

static double *random_samples(pixel_kind kind) {
    return random_values(kind.bits, (size_t)PIXELS * kind.samples, 0, ldexp(1, kind.bits));
}

/* One more tag is set, unless it is 0. */
static void write_tiff(const char *mode, pixel_kind kind, arrangement how, uint32_t tag, int value,
                       const double *samples) {
    TIFF *tiff = TIFFOpen("a.tif", mode);
    set_tags(tiff, kind, how);
    ck_assert(!tag || TIFFSetField(tiff, tag, value));
    write_page(tiff, kind, how, samples ? samples : random_samples(kind));
    TIFFClose(tiff);
}

static double shown(pixel_kind kind, const double *pixel, size_t channel) {
    const double most = ldexp(1, kind.bits) - 1, stored = floor(pixel[kind.samples > 2 ? channel : 0]),
                 alpha = kind.samples % 2 ? 1 : floor(pixel[kind.samples - 1]) / most,
                 weight = kind.extra == EXTRASAMPLE_ASSOCALPHA ? 1 : alpha;
    if (kind.photometric == PHOTOMETRIC_MINISWHITE)
        return 255 * (1 - weight * stored / most);
    const double colour = kind.photometric == PHOTOMETRIC_PALETTE
                              ? fmod((double)(channel + 1) * stored, 256) / 255
                              : stored / most;
    return 255 * fmin(weight * colour + 1 - alpha, 1);
}

static const pixel_kind KINDS[] = {
    {PHOTOMETRIC_MINISBLACK, 1, 1, 0},
    {PHOTOMETRIC_MINISBLACK, 4, 1, 0},
    {PHOTOMETRIC_MINISBLACK, 8, 1, 0},
    {PHOTOMETRIC_MINISBLACK, 12, 1, 0},
    {PHOTOMETRIC_MINISBLACK, 16, 1, 0},
    {PHOTOMETRIC_MINISBLACK, 16, 2, EXTRASAMPLE_UNASSALPHA},
    {PHOTOMETRIC_MINISWHITE, 1, 1, 0},
    {PHOTOMETRIC_MINISWHITE, 16, 1, 0},
    {PHOTOMETRIC_MINISWHITE, 8, 2, EXTRASAMPLE_UNASSALPHA},
    {PHOTOMETRIC_MINISWHITE, 8, 2, EXTRASAMPLE_ASSOCALPHA},
    {PHOTOMETRIC_RGB, 8, 3, 0},
    {PHOTOMETRIC_RGB, 14, 3, 0},
    {PHOTOMETRIC_RGB, 16, 3, 0},
    {PHOTOMETRIC_RGB, 8, 4, EXTRASAMPLE_UNASSALPHA},
    {PHOTOMETRIC_RGB, 16, 4, EXTRASAMPLE_ASSOCALPHA},
    {PHOTOMETRIC_PALETTE, 4, 1, 0},
    {PHOTOMETRIC_PALETTE, 8, 1, 0},
    {PHOTOMETRIC_PALETTE, 8, 2, EXTRASAMPLE_UNASSALPHA},
};

TESTS(random_pixels_come_back_from_strips_tiles_and_planes_in_either_byte_order, AE_COUNT(KINDS)) {
    static const uint16_t CODECS[] = {COMPRESSION_NONE, COMPRESSION_LZW, COMPRESSION_ADOBE_DEFLATE,
                                      COMPRESSION_PACKBITS};
    const pixel_kind kind = KINDS[_i];
    const size_t channels = kind.photometric >= PHOTOMETRIC_RGB ? 3 : 1;
    const double *samples = random_samples(kind);
    for (size_t form = 0; form < 12; form++) {
        write_tiff((const char *[]){"wl", "wb", "w8"}[form % 3], kind,
                   (arrangement){form % 2, form / 2 % 2, CODECS[form / 3]}, 0, 0, samples);
        const loaded_rows *read = load_rows("a.tif", NULL);
        OK(read);
        ck_assert(read->schema.image.width == WIDTH && read->schema.features == PIXELS * channels);
        double worst = 0;
        for (size_t i = 0; i < PIXELS * channels; i++)
            worst = fmax(worst, fabs(read->features[i] -
                                     shown(kind, samples + i / channels * kind.samples, i % channels)));
        ck_assert_double_lt(worst, kind.bits > 8 ? 0.5 / 256 : 0.5);
    }
}

TEST(a_picture_is_turned_as_its_tag_says) {
    const double *samples = random_samples(GREY);
    write_tiff("w", GREY, STRIPS, TIFFTAG_ORIENTATION, ORIENTATION_RIGHTTOP, samples);
    const loaded_rows *read = load_rows(".", NULL);
    OK(read);
    ck_assert_uint_eq(read->schema.image.width, HEIGHT);
    for (size_t i = 0; i < PIXELS; i++)
        ck_assert_double_eq(read->features[i],
                            floor(samples[(HEIGHT - 1 - i % HEIGHT) * WIDTH + i / HEIGHT]));
}

TEST(jpeg_within_tiff_gives_rgb) {
    double *samples = scratch(3 * PIXELS, sizeof *samples);
    for (size_t i = 0; i < 3 * PIXELS; i++)
        samples[i] = (double[]){200, 30, 90}[i % 3];
    write_tiff("w", (pixel_kind){PHOTOMETRIC_YCBCR, 8, 3, 0}, (arrangement){false, false, COMPRESSION_JPEG},
               TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB, samples);
    const loaded_rows *read = load_rows(".", NULL);
    OK(read);
    for (size_t i = 0; i < 3 * PIXELS; i++)
        ck_assert_double_eq_tol(read->features[i], samples[i], 3);
}

TEST(a_thumbnail_is_passed_over_and_a_second_page_is_refused) {
    const double *samples = random_values(99, PIXELS, 0, 256);
    write_tiff("w", GREY, STRIPS, TIFFTAG_SUBFILETYPE, FILETYPE_REDUCEDIMAGE, NULL);
    write_tiff("a", GREY, STRIPS, 0, 0, samples);
    write_tiff("a", GREY, STRIPS, TIFFTAG_SUBFILETYPE, FILETYPE_REDUCEDIMAGE, NULL);
    const loaded_rows *read = load_rows("a.tif", NULL);
    OK(read);
    for (size_t i = 0; i < PIXELS; i++)
        ck_assert_double_eq(read->features[i], floor(samples[i]));
    write_tiff("a", GREY, STRIPS, 0, 0, NULL);
    REFUSED(load_rows("a.tif", NULL), "a.tif is a TIFF file with several pages");
    MENTIONS(error.message, "tifffile.TiffFile('/");
}

static const struct {
    pixel_kind kind;
    uint32_t tag;
    int value;
    const char *name;
} UNREAD[] = {
    {{PHOTOMETRIC_MINISBLACK, 32, 1, 0}, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_IEEEFP, "floating-point samples"},
    {{PHOTOMETRIC_MINISBLACK, 16, 1, 0}, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_INT, "signed samples"},
    {{PHOTOMETRIC_MINISBLACK, 32, 1, 0}, 0, 0, "more than 16 bits"},
    {{PHOTOMETRIC_SEPARATED, 8, 4, 0}, 0, 0, "CMYK"},
    {{PHOTOMETRIC_CIELAB, 8, 3, 0}, 0, 0, "neither grey, RGB nor a palette"},
    {{PHOTOMETRIC_RGB, 8, 4, EXTRASAMPLE_UNSPECIFIED}, 0, 0, "channels beside"},
    {{PHOTOMETRIC_MINISBLACK, 8, 5, 0}, 0, 0, "channels beside"},
    {{PHOTOMETRIC_MINISBLACK, 8, 1, 0}, TIFFTAG_COMPRESSION, COMPRESSION_PIXARLOG, "PixarLog compression"},
};

TESTS(what_is_not_read_is_named, AE_COUNT(UNREAD)) {
    write_tiff("w", UNREAD[_i].kind, STRIPS, UNREAD[_i].tag, UNREAD[_i].value, NULL);
    REFUSED(load_rows(".", NULL), UNREAD[_i].name);
    MENTIONS(error.message, "a.tif is a TIFF file with");
}

TESTS(damage_is_named_and_nothing_is_printed, 3) {
    const arrangement how = {false, false,
                             (uint16_t[]){COMPRESSION_LZW, COMPRESSION_JPEG, COMPRESSION_CCITTFAX4}[_i]};
    size_t size, refusals = 0;
    write_tiff("w", (pixel_kind){PHOTOMETRIC_MINISBLACK, _i == 2 ? 1 : 8, 1, 0}, how, 0, 0, NULL);
    unsigned char *bytes = read_bytes("a.tif", &size);
    FILE *printed = tmpfile();
    const int terminal = dup(STDERR_FILENO);
    dup2(fileno(printed), STDERR_FILENO);
    for (size_t i = 4; i < size; i += 3) {
        bytes[i] ^= 0x55;
        put_bytes("a.tif", "wb", bytes, size);
        bytes[i] ^= 0x55;
        ae_bitmap bitmap;
        if (!ae_bitmap_read("a.tif", 0, &bitmap, &error)) {
            MENTIONS(error.message, "a.tif ");
            refusals++;
        }
        free(bitmap.pixels);
    }
    dup2(terminal, STDERR_FILENO);
    ck_assert_int_eq(lseek(fileno(printed), 0, SEEK_END), 0);
    ck_assert_uint_gt(refusals, 10);
    fclose(printed);
}
