#include <glob.h>
#include <png.h>
#include <sys/stat.h>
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
    {PNG_COLOR_TYPE_GRAY_ALPHA, 16,
     "\0\0\xFF\xFF\x33\x33\xFF\xFF\0\0\x99\x99\x99\x99\xFF\xFF\xCC\xCC\xFF\xFF\x12\x34\0\0"},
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
    REFUSED(load_rows(".", NULL), "no PNG, JPEG, TIFF or PNM");
    write_jpeg("b.jpg", JCS_RGB, 640, 320);
    ck_assert_int_eq(truncate("b.jpg", 1500), 0);
    REFUSED(load_rows(".", NULL), "b.jpg is a damaged JPEG");
    write_png("a.png", PNG_COLOR_TYPE_GRAY, 8, false, RAMP);
    ck_assert_int_eq(truncate("a.png", 85), 0);
    REFUSED(load_rows(".", NULL), "a.png is a damaged PNG");
    write_text("a.png", "");
    REFUSED(load_rows(".", NULL), "a.png is damaged");
}

#define DARK_RAMP "\0\0\0\1\0\2\x0F\xFD\x0F\xFE\x0F\xFF"
static const double DARK_PIXELS[] = {0, 1 / 257., 2 / 257., 4093 / 257., 4094 / 257., 4095 / 257.};

TEST(a_png_of_16_bits_keeps_its_low_byte) {
    write_png("a.png", PNG_COLOR_TYPE_GRAY, 16, false, DARK_RAMP);
    expect_pixels(load_rows(".", NULL), 1, 2, 3, 1, DARK_PIXELS, 1e-5);
    expect_pixels(load_rows(".", SETTINGS("data.image_shape", "2x1")), 1, 2, 1, 1,
                  (double[]){DARK_PIXELS[1], DARK_PIXELS[4]}, 1e-5);
    const loaded_rows *patches = load_rows(".", SETTINGS("data.patch", "2", "data.patches", "1"));
    OK(patches);
    ck_assert(patches->inputs.files[AE_TRAINING]->pixels);
    ck_assert_double_eq_tol(patches->features[1] - patches->features[0], 1 / 257., 1e-5);
}

static ino_t identity_of_the_entry(void) {
    glob_t entries;
    struct stat status;
    ck_assert(glob("cache/aetrain/data/*pictures", 0, NULL, &entries) == 0 && entries.gl_pathc == 1);
    ck_assert_int_eq(stat(entries.gl_pathv[0], &status), 0);
    globfree(&entries);
    return status.st_ino;
}

TESTS(a_picture_of_8_bits_has_the_same_values_beside_one_of_16, 2) {
    const char *const *settings = SETTINGS("data.image_shape", "1x2", "run.memory", _i ? "1K" : "auto");
    setenv("XDG_CACHE_HOME", "cache", true);
    OK(ae_make_folder("all", &error));
    for (char name[] = "all/a.png"; name[4] < 'j'; name[4]++)
        write_png(name, PNG_COLOR_TYPE_GRAY, 8, false, RAMP);
    const loaded_rows *read = load_rows("all", settings);
    OK(read);
    ck_assert_int_eq(read->inputs.views[AE_TRAINING].values.type, AE_U8);
    const double *alone = read->features;
    write_png("all/z.png", PNG_COLOR_TYPE_GRAY, 16, false, DARK_RAMP);
    ino_t entries[2] = {0};
    for (size_t turn = 0; turn < 2; turn++) {
        OK(read = load_rows("all", settings));
        ck_assert_mem_eq(read->features, alone, 18 * sizeof *alone);
        ck_assert_double_eq_tol(read->features[18], (4093 + 0.5 * (1 + 4094)) / 3 / 257, 1e-5);
        entries[turn] = _i ? identity_of_the_entry() : 0;
    }
    ck_assert_uint_eq(entries[0], entries[1]);
}

static void write_greys(const char *folder, unsigned maxval) {
    const double *values = random_values(1, 20 * 9, 0, 256);
    OK(ae_make_folder(folder, &error));
    for (size_t i = 0; i < 20; i++) {
        char path[32];
        snprintf(path, sizeof path, "%s/%02zu.pgm", folder, i);
        FILE *file = fopen(path, "w");
        fprintf(file, "P2 3 3 %u\n", maxval);
        for (size_t j = 0; j < 9; j++)
            fprintf(file, "%.0f\n", floor(values[9 * i + j]) * maxval / 255);
        ck_assert_int_eq(fclose(file), 0);
    }
}

TESTS(a_model_of_either_depth_sees_the_same_scene_in_the_other, 2) {
    write_greys("bytes", 255);
    write_greys("deep", 4095);
    API_OK(run_config(NULL, "run", 0, NULL,
                      SETTINGS("data.train", _i ? "deep" : "bytes", "network.layers", "4", "pretrain.epochs",
                               "1", "finetune.epochs", "2")));
    API_OK(apply(ae_encode, "bytes", "bytes.npy", NULL));
    API_OK(apply(ae_encode, "deep", "deep.npy", NULL));
    const double *expected = load_rows("bytes.npy", NULL)->features,
                 *found = load_rows("deep.npy", NULL)->features;
    for (size_t i = 0; i < 20 * 4; i++)
        ck_assert_double_eq_tol(found[i], expected[i], 1e-2);
}
