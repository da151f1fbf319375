#include <png.h>
#include <unistd.h>

#include <jpeglib.h>

#include "data/texts.h"
#include "support.h"

/* A TIFF header and one entry, the orientation. */
static unsigned char exif[] = "Exif\0\0MM\0*\0\0\0\10\0\1\1\x12\0\3\0\0\0\1\0\1\0\0\0\0\0";
enum { EXIF_PREFIX = 6, ORIENTATION = 25 };

/* Three pixels wide and two high. A palette's entry N is the grey 51 N. */
static void write_png(const char *path, int colour_type, int depth, bool interlaced, const char *rows) {
    FILE *file = fopen(path, "wb");
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_color palette[6];
    for (png_byte i = 0; i < 6; i++)
        palette[i] = (png_color){51 * i, 51 * i, 51 * i};
    png_init_io(png, file);
    png_set_IHDR(png, info, 3, 2, depth, colour_type, interlaced, 0, 0);
    if (colour_type == PNG_COLOR_TYPE_PALETTE)
        png_set_PLTE(png, info, palette, 6);
    png_set_eXIf_1(png, info, sizeof exif - EXIF_PREFIX, exif + EXIF_PREFIX);
    png_set_rows(png, info, (png_bytep[]){(png_bytep)rows, (png_bytep)rows + png_get_rowbytes(png, info)});
    png_write_png(png, info, 0, NULL);
    png_destroy_write_struct(&png, &info);
    ck_assert_int_eq(fclose(file), 0);
}

static void expect_pixels(const loaded_rows *read, size_t rows, size_t height, size_t width, size_t channels,
                          const double *pixels, double tolerance) {
    OK(read);
    const ae_image_shape shape = read->schema.image;
    ck_assert(shape.height == height && shape.width == width && shape.channels == channels);
    ck_assert_uint_eq(read->rows, rows);
    for (size_t i = 0; i < rows * height * width * channels; i++)
        ck_assert_double_eq_tol(read->features[i], pixels[i], tolerance);
}

#define RAMP "\0\x33\x66\x99\xCC\xFF"

static const struct {
    int colour_type, depth;
    const char *rows;
} KINDS[] = {
    {PNG_COLOR_TYPE_GRAY, 8, RAMP},
    {PNG_COLOR_TYPE_GRAY, 4, "\x03\x60\x9C\xF0"},
    {PNG_COLOR_TYPE_GRAY, 16, "\0\0\x33\x33\x66\x66\x99\x99\xCC\xCC\xFF\xFF"},
    {PNG_COLOR_TYPE_PALETTE, 8, "\0\1\2\3\4\5"},
    {PNG_COLOR_TYPE_RGB, 8, "\0\0\0\x33\x33\x33\x66\x66\x66\x99\x99\x99\xCC\xCC\xCC\xFF\xFF\xFF"},
    {PNG_COLOR_TYPE_GRAY_ALPHA, 8, "\0\xFF\x33\xFF\0\x99\x99\xFF\xCC\xFF\x12\0"},
    {PNG_COLOR_TYPE_RGB_ALPHA, 8, "\0\0\0\xFF\0\0\0\xCC\0\0\0\x99\0\0\0\x66\0\0\0\x33\1\2\3\0"},
};

TESTS(every_kind_of_png_gives_the_same_pixels, 2 * AE_COUNT(KINDS)) {
    write_png("a.PNG", KINDS[_i / 2].colour_type, KINDS[_i / 2].depth, _i % 2, KINDS[_i / 2].rows);
    expect_pixels(load_rows(".", NULL), 1, 2, 3, 1, (double[]){0, 51, 102, 153, 204, 255}, 0.5);
}

TESTS(a_picture_is_turned_upright, 8) {
    static const char *const UPRIGHT[] = {"012345", "210543", "543210", "345012",
                                          "031425", "304152", "524130", "251403"};
    double expected[6];
    for (size_t i = 0; i < 6; i++)
        expected[i] = 51 * (UPRIGHT[_i][i] - '0');
    exif[ORIENTATION] = (unsigned char)(_i + 1);
    write_png("a.png", PNG_COLOR_TYPE_GRAY, 8, false, RAMP);
    expect_pixels(load_rows("a.png", NULL), 1, _i < 4 ? 2 : 3, _i < 4 ? 3 : 2, 1, expected, 0.5);
}

TEST(resizing_averages_by_area) {
    write_png("a.png", PNG_COLOR_TYPE_GRAY, 8, false, RAMP);
    expect_pixels(load_rows(".", SETTINGS("data.image_shape", "1 x 2")), 1, 1, 2, 1, (double[]){93.5, 161.5},
                  0.6);
    expect_pixels(load_rows(".", SETTINGS("data.image_shape", "4x1x1")), 1, 4, 1, 1,
                  (double[]){51, 51, 204, 204}, 0.5);
}

/* Red on the left and blue on the right. */
static void write_jpeg(const char *path, J_COLOR_SPACE space, unsigned width, unsigned height) {
    static const unsigned char COLOURS[2][4] = {{255, 0, 0, 255}, {0, 0, 255, 255}};
    struct jpeg_error_mgr handlers;
    struct jpeg_compress_struct codec = {.err = jpeg_std_error(&handlers)};
    FILE *file = fopen(path, "wb");
    const size_t channels = space == JCS_CMYK ? 4 : 3;
    unsigned char *row = scratch(width, channels);
    for (size_t x = 0; x < width; x++)
        memcpy(row + x * channels, COLOURS[2 * x / width], channels);
    jpeg_create_compress(&codec);
    jpeg_stdio_dest(&codec, file);
    codec.image_width = width;
    codec.image_height = height;
    codec.input_components = (int)channels;
    codec.in_color_space = space;
    jpeg_set_defaults(&codec);
    jpeg_start_compress(&codec, TRUE);
    jpeg_write_marker(&codec, JPEG_APP0 + 1, exif, sizeof exif);
    while (codec.next_scanline < height)
        jpeg_write_scanlines(&codec, &row, 1);
    jpeg_finish_compress(&codec);
    jpeg_destroy_compress(&codec);
    ck_assert_int_eq(fclose(file), 0);
}

TESTS(a_photograph_is_turned_and_made_small, 2) {
    exif[ORIENTATION] = 8;
    write_jpeg("a.jpg", _i ? JCS_CMYK : JCS_RGB, 1280, 320);
    const ae_image_shape chosen = load_rows(".", NULL)->schema.image;
    ck_assert(chosen.height == 128 && chosen.width == 32 && chosen.channels == 3);
    expect_pixels(load_rows(".", SETTINGS("data.image_shape", "2x1x3")), 1, 2, 1, 3,
                  (double[]){0, 0, 255, 255, 0, 0}, 4);
    expect_pixels(load_rows(".", SETTINGS("data.image_shape", "2x1x1")), 1, 2, 1, 1, (double[]){29, 76}, 2);
}

TEST(a_folder_is_sorted_labelled_and_rid_of_strays) {
    OK(ae_make_folder("all/dog", &error) && ae_make_folder("all/cat", &error) &&
       ae_make_folder("all/.hidden", &error));
    write_png("all/dog/1.png", PNG_COLOR_TYPE_GRAY, 8, false, "333333");
    write_png("all/cat/b.jpeg", PNG_COLOR_TYPE_GRAY, 8, false, "222222");
    write_png("all/cat/a.png", PNG_COLOR_TYPE_GRAY, 8, false, "111111");
    write_text("all/notes.txt", "x");
    write_text("all/cat/._a.png", "x");
    write_text("all/.hidden/a.png", "x");
    const loaded_rows *read = load_rows("all/", SETTINGS("data.image_shape", "1x1"));
    expect_pixels(read, 3, 1, 1, 1, (double[]){'1', '2', '3'}, 0.5);
    const ae_data *data = read->inputs.files[AE_TRAINING];
    const ae_view *view = &read->inputs.views[AE_TRAINING];
    const ae_phrase name = ae_view_cell(view, 1, AE_FILE_NAMES), label = ae_view_cell(view, 2, AE_SUBFOLDERS);
    ck_assert_str_eq(name.text, "cat/b.jpeg");
    ck_assert_str_eq(label.text, "dog");
    ck_assert_uint_eq(data->image_folder.strays, 1);
}

TEST(a_corrupt_picture_is_named) {
    REFUSED(load_rows(".", NULL), "no PNG or JPEG");
    write_jpeg("b.jpg", JCS_RGB, 640, 320);
    ck_assert_int_eq(truncate("b.jpg", 1500), 0);
    REFUSED(load_rows(".", NULL), "b.jpg is a damaged JPEG");
    write_png("a.png", PNG_COLOR_TYPE_GRAY, 8, false, RAMP);
    ck_assert_int_eq(truncate("a.png", 85), 0);
    REFUSED(load_rows(".", NULL), "a.png is a damaged PNG");
    write_text("a.png", "");
    REFUSED(load_rows(".", NULL), "a.png is damaged");
}
