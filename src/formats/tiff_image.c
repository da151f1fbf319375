/* TIFF, through libtiff. Its RGBA interface has only 8 bits, so the strips and tiles are unpacked here. */
#include "formats/bitmap.h"

#include <stdarg.h>
#include <string.h>
#include <tiffio.h>
#include <unistd.h>

#include "base/memory.h"
#include "formats/python_line.h"

typedef struct {
    TIFF *tiff;
    const char *path;
    char problem[256]; /* libtiff's first complaint */
    uint32_t width, height;
    uint16_t bits, samples, photometric;
    bool planar;
    size_t colours; /* the samples that are not alpha */
    bool premultiplied;
    const uint16_t *palette[3];
    unsigned palette_shift;
} decoder;

/* Returning 1 keeps libtiff from its global handlers, which print. */
__attribute__((format(printf, 4, 0))) static int on_error(TIFF *tiff, void *user, const char *module,
                                                          const char *format, va_list arguments) {
    (void)tiff;
    (void)module;
    decoder *self = user;
    if (!*self->problem)
        vsnprintf(self->problem, sizeof self->problem, format, arguments);
    return 1;
}

/* These codecs only warn of lost data, and fill it in. Other warnings are about tags. */
__attribute__((format(printf, 4, 0))) static int on_warning(TIFF *tiff, void *user, const char *module,
                                                            const char *format, va_list arguments) {
    const bool lost = module && (strcmp(module, "JPEGLib") == 0 || strncmp(module, "Fax", 3) == 0);
    return lost ? on_error(tiff, user, module, format, arguments) : 1;
}

static bool damaged(const decoder *self, ae_error *error) {
    return ae_fail(error, AE_BAD_INPUT, "is a damaged TIFF file: %s",
                   *self->problem ? self->problem : "its tags and its pixels do not agree");
}

static bool refuse(const decoder *self, const char *what, ae_error *error) {
    ae_error_set(error, AE_BAD_INPUT,
                 "is a TIFF file with %s, which aetrain does not read. This line of Python saves it as an "
                 "array, with a row for each page:",
                 what);
    return ae_fail_with_python(error, &(ae_origin){.path = self->path},
                               "import numpy, tifffile; numpy.save({npy}, [page.asarray() for page in "
                               "tifffile.TiffFile({path}).pages])",
                               NULL);
}

static uint16_t short_tag(const decoder *self, uint32_t tag, uint16_t otherwise) {
    uint16_t value;
    return TIFFGetField(self->tiff, tag, &value) ? value : otherwise;
}

static uint32_t long_tag(const decoder *self, uint32_t tag, uint32_t otherwise) {
    uint32_t value;
    return TIFFGetField(self->tiff, tag, &value) ? value : otherwise;
}

/* Thumbnails, the smaller levels of a pyramid, and masks are no pages. */
static bool choose_page(decoder *self, ae_error *error) {
    size_t pages = 0;
    tdir_t chosen = 0, last = 0;
    for (bool more = true; more && pages < 2; last += more) {
        if (!(long_tag(self, TIFFTAG_SUBFILETYPE, 0) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK))) {
            chosen = last;
            pages += long_tag(self, TIFFTAG_IMAGEDEPTH, 1) > 1 ? 2 : 1;
        }
        if ((more = !TIFFLastDirectory(self->tiff)) && !TIFFReadDirectory(self->tiff))
            return damaged(self, error);
    }
    if (pages > 1)
        return refuse(self, "several pages", error);
    return chosen == last || TIFFSetDirectory(self->tiff, chosen) || damaged(self, error);
}

static bool check_codec(decoder *self, ae_error *error) {
    static const uint16_t USUAL[] = {COMPRESSION_NONE,          COMPRESSION_CCITTRLE, COMPRESSION_CCITTFAX3,
                                     COMPRESSION_CCITTFAX4,     COMPRESSION_LZW,      COMPRESSION_JPEG,
                                     COMPRESSION_ADOBE_DEFLATE, COMPRESSION_DEFLATE,  COMPRESSION_PACKBITS,
                                     COMPRESSION_LZMA,          COMPRESSION_ZSTD};
    const uint16_t compression = short_tag(self, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    if (compression == COMPRESSION_JPEG && self->photometric == PHOTOMETRIC_YCBCR && !self->planar &&
        TIFFSetField(self->tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB))
        self->photometric = PHOTOMETRIC_RGB;
    for (size_t i = 0; i < AE_COUNT(USUAL); i++)
        if (compression == USUAL[i] && TIFFIsCODECConfigured(compression))
            return true;
    const TIFFCodec *codec = TIFFFindCODEC(compression);
    char what[96];
    snprintf(what, sizeof what, "%.40s compression (%d)", codec ? codec->name : "an unknown", compression);
    return refuse(self, what, error);
}

static bool check_samples(decoder *self, ae_error *error) {
    const uint16_t format = short_tag(self, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT),
                   space = self->photometric;
    if (format != SAMPLEFORMAT_UINT && format != SAMPLEFORMAT_VOID)
        return refuse(self, format == SAMPLEFORMAT_INT ? "signed samples" : "floating-point samples", error);
    if (self->bits > 16)
        return refuse(self, "more than 16 bits a sample", error);
    if (space > PHOTOMETRIC_PALETTE)
        return refuse(self,
                      space == PHOTOMETRIC_SEPARATED ? "CMYK colours"
                      : space == PHOTOMETRIC_YCBCR   ? "YCbCr colours"
                                                     : "colours that are neither grey, RGB nor a palette",
                      error);
    self->colours = space == PHOTOMETRIC_RGB ? 3 : 1;
    uint16_t count = 0, *extras = NULL;
    TIFFGetField(self->tiff, TIFFTAG_EXTRASAMPLES, &count, &extras);
    if (!self->bits || self->samples < self->colours)
        return damaged(self, error);
    self->premultiplied = count == 1 && extras[0] == EXTRASAMPLE_ASSOCALPHA;
    const bool alpha = self->premultiplied || (count == 1 && extras[0] == EXTRASAMPLE_UNASSALPHA);
    return self->samples <= self->colours + alpha ||
           refuse(self, "channels beside its colours and alpha", error);
}

/* Entries have 16 bits, but some programs write 8. */
static bool read_palette(decoder *self, ae_error *error) {
    if (self->photometric != PHOTOMETRIC_PALETTE)
        return true;
    if (!TIFFGetField(self->tiff, TIFFTAG_COLORMAP, &self->palette[0], &self->palette[1], &self->palette[2]))
        return damaged(self, error);
    for (size_t i = 0; i < (size_t)3 << self->bits; i++)
        self->palette_shift = self->palette[i % 3][i / 3] > UINT8_MAX ? 8 : self->palette_shift;
    return true;
}

/* libtiff has put samples of 16 bits in the host's order. Others are packed from the highest bit down. */
static size_t unpack(const unsigned char *row, size_t index, size_t bits) {
    if (bits == 8 || bits == 16)
        return bits == 8 ? row[index] : row[2 * index] + 256U * row[2 * index + 1];
    const size_t first = index * bits, end = first + bits;
    size_t window = 0;
    for (size_t byte = first / 8; byte < ae_divide_up(end, 8); byte++)
        window = window << 8 | row[byte];
    return window >> (ae_round_up(end, 8) - end) & ((1U << bits) - 1);
}

static void store(const decoder *self, ae_bitmap *bitmap, size_t pixel, size_t sample, size_t value) {
    const size_t first = pixel * bitmap->shape.channels, most = (1U << self->bits) - 1;
    if (sample == self->colours)
        ae_bitmap_set(bitmap, first + bitmap->shape.channels - 1, ae_bitmap_level(bitmap, value, most));
    else if (self->palette[0])
        for (size_t channel = 0; channel < 3; channel++)
            ae_bitmap_set(bitmap, first + channel, self->palette[channel][value] >> self->palette_shift);
    else
        ae_bitmap_set(bitmap, first + sample,
                      ae_bitmap_level(
                          bitmap, self->photometric == PHOTOMETRIC_MINISWHITE ? most - value : value, most));
}

/* A strip or a tile. */
typedef struct {
    size_t width, height, samples, row_bytes;
    uint32_t top, left;
    uint16_t plane;
    unsigned char *bytes;
} block;

static bool read_block(decoder *self, const block *part, ae_bitmap *bitmap) {
    TIFF *tiff = self->tiff;
    const size_t rows = ae_min(part->height, self->height - part->top),
                 columns = ae_min(part->width, self->width - part->left);
    const tmsize_t size = (tmsize_t)((TIFFIsTiled(tiff) ? part->height : rows) * part->row_bytes);
    const tmsize_t got =
        TIFFIsTiled(tiff)
            ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, part->left, part->top, 0, part->plane),
                                  part->bytes, size)
            : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, part->top, part->plane), part->bytes, size);
    if (got != size || *self->problem)
        return false;
    for (size_t y = 0; y < rows; y++)
        for (size_t x = 0, index = 0; x < columns; x++)
            for (size_t sample = 0; sample < part->samples; sample++)
                store(self, bitmap, (part->top + y) * self->width + part->left + x, part->plane + sample,
                      unpack(part->bytes + y * part->row_bytes, index++, self->bits));
    return true;
}

static bool read_blocks(decoder *self, ae_bitmap *bitmap, ae_error *error) {
    const bool tiled = TIFFIsTiled(self->tiff);
    block part = {.width = tiled ? long_tag(self, TIFFTAG_TILEWIDTH, 0) : self->width,
                  .height = tiled ? long_tag(self, TIFFTAG_TILELENGTH, 0)
                                  : ae_min(long_tag(self, TIFFTAG_ROWSPERSTRIP, UINT32_MAX), self->height),
                  .samples = self->planar ? 1 : self->samples};
    part.row_bytes = ae_divide_up(part.width * part.samples * self->bits, 8);
    if (!part.width || !part.height || ae_times(part.width, part.height) > AE_MAX_PIXELS ||
        part.row_bytes != (tiled ? TIFFTileRowSize64(self->tiff) : TIFFScanlineSize64(self->tiff)))
        return damaged(self, error);
    if (!(part.bytes = ae_alloc(part.height, part.row_bytes, error)))
        return false;
    bool ok = true;
    for (part.plane = 0; ok && part.plane < (self->planar ? self->samples : 1); part.plane++)
        for (part.top = 0; ok && part.top < self->height; part.top += (uint32_t)part.height)
            for (part.left = 0; ok && part.left < self->width; part.left += (uint32_t)part.width)
                ok = read_block(self, &part, bitmap);
    free(part.bytes);
    return ok || damaged(self, error);
}

static bool read_page(decoder *self, ae_bitmap *bitmap, ae_error *error) {
    *self->problem = '\0'; /* about a tag that libtiff could do without */
    self->width = long_tag(self, TIFFTAG_IMAGEWIDTH, 0);
    self->height = long_tag(self, TIFFTAG_IMAGELENGTH, 0);
    self->bits = short_tag(self, TIFFTAG_BITSPERSAMPLE, 1);
    self->samples = short_tag(self, TIFFTAG_SAMPLESPERPIXEL, 1);
    self->photometric =
        short_tag(self, TIFFTAG_PHOTOMETRIC, self->samples < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
    self->planar = short_tag(self, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG) == PLANARCONFIG_SEPARATE;
    bitmap->orientation = short_tag(self, TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
    if (!check_codec(self, error) || !check_samples(self, error) || !read_palette(self, error))
        return false;
    const ae_image_shape shape = {self->height, self->width, self->samples + (self->palette[0] ? 2U : 0U)};
    if (!ae_bitmap_create(bitmap, shape, self->palette[0] ? UINT8_MAX : (1U << self->bits) - 1, error) ||
        !read_blocks(self, bitmap, error))
        return false;
    /* Premultiplied ink is on white already, once it is inverted. */
    ae_bitmap_remove_alpha(bitmap, !self->premultiplied                          ? AE_STRAIGHT_ALPHA
                                   : self->photometric == PHOTOMETRIC_MINISWHITE ? AE_IGNORED_ALPHA
                                                                                 : AE_PREMULTIPLIED_ALPHA);
    return true;
}

bool ae_tiff_decode(FILE *stream, const char *path, ae_bitmap *bitmap, ae_error *error) {
    decoder self = {.path = path};
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
        return ae_out_of_memory(error);
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, &self);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, &self);
    TIFFOpenOptionsSetMaxSingleMemAlloc(options, INT32_MAX);
    lseek(fileno(stream), 0, SEEK_SET);
    self.tiff = TIFFFdOpenExt(fileno(stream), "TIFF", "rm", options);
    TIFFOpenOptionsFree(options);
    if (!self.tiff)
        return damaged(&self, error);
    const bool ok = choose_page(&self, error) && read_page(&self, bitmap, error);
    TIFFCleanup(self.tiff); /* which leaves the descriptor open */
    return ok;
}
