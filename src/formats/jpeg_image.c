/* JPEG, through libjpeg-turbo. */
#include "formats/bitmap.h"

#include <jpeglib.h>
#include <setjmp.h>

#include <jerror.h>

#include "base/memory.h"

typedef struct {
    struct jpeg_decompress_struct codec;
    struct jpeg_error_mgr handlers;
    jmp_buf escape;
    ae_error *error;
} decoder;

static void on_error(j_common_ptr codec) {
    decoder *self = codec->client_data;
    char message[JMSG_LENGTH_MAX];
    codec->err->format_message(codec, message);
    ae_error_set(self->error, AE_BAD_INPUT, "is a damaged JPEG file: %s", message);
    longjmp(self->escape, 1);
}

/* libjpeg only warns of lost data, and fills it with grey. Cameras' harmless oddities pass. */
static void on_message(j_common_ptr codec, int level) {
    const int code = codec->err->msg_code;
    if (level < 0 && code != JWRN_EXTRANEOUS_DATA && code != JWRN_JFIF_MAJOR && code != JWRN_ADOBE_XFORM &&
        code != JWRN_NOT_SEQUENTIAL)
        on_error(codec);
}

static bool read_pixels(struct jpeg_decompress_struct *codec, size_t enough, ae_bitmap *bitmap,
                        ae_error *error) {
    jpeg_save_markers(codec, JPEG_APP0 + 1, 0xFFFF);
    jpeg_read_header(codec, TRUE);
    if (!ae_check_pixels(codec->image_height, codec->image_width, error))
        return false;
    for (jpeg_saved_marker_ptr marker = codec->marker_list; marker; marker = marker->next)
        bitmap->orientation = ae_exif_orientation(marker->data, marker->data_length, bitmap->orientation);
    while (enough && codec->scale_denom < 8 &&
           ae_min(codec->image_height, codec->image_width) / codec->scale_denom >= 2 * enough)
        codec->scale_denom *= 2;
    if (codec->out_color_space != JCS_GRAYSCALE && codec->out_color_space != JCS_CMYK)
        codec->out_color_space = JCS_RGB;
    jpeg_start_decompress(codec);
    const size_t height = codec->output_height, width = codec->output_width,
                 stored = (size_t)codec->output_components;
    unsigned char *pixels = bitmap->pixels = ae_alloc(height * width, stored, error);
    if (!pixels)
        return false;
    while (codec->output_scanline < height)
        jpeg_read_scanlines(codec, &(JSAMPROW){pixels + codec->output_scanline * width * stored}, 1);
    /* Inks are stored inverted, so a colour is the product of its ink and the black. */
    for (size_t i = 0; stored == 4 && i < height * width; i++)
        for (size_t channel = 0, black = pixels[4 * i + 3]; channel < 3; channel++)
            pixels[3 * i + channel] = (unsigned char)((pixels[4 * i + channel] * black + 127) / 255);
    bitmap->shape = (ae_image_shape){height, width, ae_min(stored, 3)};
    return true;
}

static bool read_guarded(decoder *self, FILE *stream, size_t enough, ae_bitmap *bitmap) {
    if (setjmp(self->escape))
        return false;
    jpeg_create_decompress(&self->codec);
    jpeg_stdio_src(&self->codec, stream);
    return read_pixels(&self->codec, enough, bitmap, self->error);
}

bool ae_jpeg_decode(FILE *stream, size_t enough, ae_bitmap *bitmap, ae_error *error) {
    decoder self = {.error = error};
    self.codec.err = jpeg_std_error(&self.handlers);
    self.codec.client_data = &self;
    self.handlers.error_exit = on_error;
    self.handlers.emit_message = on_message;
    const bool ok = read_guarded(&self, stream, enough, bitmap);
    jpeg_destroy_decompress(&self.codec);
    return ok;
}
