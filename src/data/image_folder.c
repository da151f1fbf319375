#include "data/image_folder.h"

#include <errno.h>
#include <fts.h>
#include <math.h>
#include <string.h>
#include <zlib.h>

#include "base/file.h"
#include "base/memory.h"
#include "formats/bitmap.h"

static bool add_name(ae_image_folder *images, const char *name, ae_error *error) {
    /* The room doubles whenever the count is a power of two. */
    if (!(images->count & (images->count - 1))) {
        char **names = ae_resize(images->names, 2 * images->count + 1, sizeof *names, error);
        if (!names)
            return false;
        images->names = names;
    }
    return (images->names[images->count] = ae_format(error, "%s", name)) && ++images->count;
}

static bool take_entry(ae_image_folder *images, FTS *walk, FTSENT *entry, ae_error *error) {
    const char *name = entry->fts_path + strlen(images->path);
    const bool folder = entry->fts_info == FTS_D || entry->fts_info == FTS_DP || entry->fts_info == FTS_DC;
    if (entry->fts_level && (*entry->fts_name == '.' || strcmp(entry->fts_name, "__MACOSX") == 0)) {
        fts_set(walk, entry, FTS_SKIP);
        return true;
    }
    if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR)
        return ae_fail(error, AE_BAD_INPUT, "cannot read %s: %s", entry->fts_path,
                       strerror(entry->fts_errno));
    if (!folder && entry->fts_info != FTS_DEFAULT && ae_is_named_as_picture(entry->fts_name))
        return add_name(images, name + strspn(name, "/"), error);
    images->strays += !folder;
    return true;
}

static int by_text(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

bool ae_image_folder_open(ae_image_folder *images, const char *path, ae_error *error) {
    *images = (ae_image_folder){.path = path, .single = !ae_is_folder(path)};
    if (images->single)
        return add_name(images, basename(path), error);
    FTS *walk = fts_open((char *const[]){(char *)path, NULL}, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    if (!walk)
        return ae_fail(error, AE_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
    bool ok = true;
    for (FTSENT *entry; ok && (entry = fts_read(walk));)
        ok = take_entry(images, walk, entry, error);
    fts_close(walk);
    if (images->count)
        qsort(images->names, images->count, sizeof *images->names, by_text);
    return ok && (images->count ||
                  ae_fail(error, AE_BAD_INPUT, "the folder %s holds no PNG, JPEG, TIFF or PNM files", path));
}

void ae_image_folder_close(ae_image_folder *images) {
    for (size_t i = 0; i < images->count; i++)
        free(images->names[i]);
    free(images->names);
}

static bool locate(const ae_image_folder *images, size_t index, ae_path *path, ae_error *error) {
    return images->single ? ae_path_format(path, error, "%s", images->path)
                          : ae_path_format(path, error, "%s/%s", images->path, images->names[index]);
}

static bool read_picture(const ae_image_folder *images, size_t index, size_t enough, ae_bitmap *bitmap,
                         ae_error *error) {
    ae_path path;
    *bitmap = (ae_bitmap){0};
    return locate(images, index, &path, error) && ae_bitmap_read(path.text, enough, bitmap, error);
}

static int ascending(const void *a, const void *b) {
    const size_t first = *(const size_t *)a, second = *(const size_t *)b;
    return (first > second) - (first < second);
}

bool ae_image_folder_choose_shape(const ae_image_folder *images, size_t most_pixels, ae_image_shape *shape,
                                  ae_error *error) {
    enum { SAMPLE = 256 };
    const size_t count = ae_min(images->count, SAMPLE);
    size_t heights[SAMPLE], widths[SAMPLE], channels = 1;
    for (size_t i = 0; i < count; i++) {
        ae_bitmap bitmap;
        const bool ok = read_picture(images, i * images->count / count,
                                     (size_t)(4 * sqrt((double)most_pixels)), &bitmap, error);
        const ae_image_shape seen = ok ? ae_bitmap_appearance(&bitmap) : (ae_image_shape){0};
        free(bitmap.pixels);
        if (!ok)
            return false;
        heights[i] = seen.height;
        widths[i] = seen.width;
        channels = ae_max(channels, seen.channels);
    }
    qsort(heights, count, sizeof *heights, ascending);
    qsort(widths, count, sizeof *widths, ascending);
    const size_t middle = count / 2;
    const double height = (double)heights[middle], width = (double)widths[middle],
                 factor = fmin(1, sqrt((double)most_pixels / (height * width)));
    *shape = (ae_image_shape){(size_t)fmax(round(factor * height), 1), (size_t)fmax(round(factor * width), 1),
                              channels};
    return true;
}

typedef struct {
    const ae_image_folder *images;
    ae_image_shape shape;
    ae_type type;
    bool *needs_floats; /* set when a deep picture stops a conversion to bytes */
} resizing;

static bool convert(const ae_converted *result, const void *user, ae_error *error) {
    const resizing *job = user;
    const ae_image_shape shape = job->shape;
    const size_t size = ae_image_values(shape) * ae_type_size(job->type);
    bool ok = true;
    for (size_t i = 0; ok && i < job->images->count; i++) {
        ae_bitmap bitmap;
        ok = read_picture(job->images, i, 2 * ae_max(shape.height, shape.width), &bitmap, error);
        if (ok && ae_bitmap_is_deep(&bitmap) && job->type == AE_U8) {
            *job->needs_floats = true;
            ok = false;
        }
        if (ok)
            ae_bitmap_resize(&bitmap, shape, job->type == AE_F32, (char *)result->content.bytes + i * size);
        free(bitmap.pixels);
    }
    return ok;
}

static ae_conversion job_for(const resizing *request, size_t budget) {
    const size_t size =
        ae_times(request->images->count, ae_image_values(request->shape) * ae_type_size(request->type));
    return (ae_conversion){request->images->path,
                           request->type == AE_U8 ? "pictures" : "deep-pictures",
                           (uint32_t)crc32_z(0, (const Bytef *)&request->shape, sizeof request->shape),
                           size,
                           ae_host_buffer_is_large(size, budget),
                           convert,
                           request};
}

/* Only decoding shows whether any picture is deep, so bytes are tried first, unless the cache has floats. */
bool ae_image_folder_convert(const ae_image_folder *images, ae_image_shape shape, size_t budget,
                             ae_converted *result, ae_type *type, ae_error *error) {
    bool needs_floats = false;
    const resizing as_bytes = {images, shape, AE_U8, &needs_floats},
                   as_floats = {images, shape, AE_F32, NULL};
    ae_conversion bytes = job_for(&as_bytes, budget), floats = job_for(&as_floats, budget);
    for (size_t i = 0; floats.large && i < images->count; i++) {
        ae_path path;
        if (!locate(images, i, &path, error))
            return false;
        bytes.recipe = floats.recipe = ae_stamp_file(floats.recipe, path.text);
    }
    *type = AE_F32;
    if (ae_find_converted(&floats, result))
        return true;
    const bool ok = ae_convert_once(&bytes, result, error);
    if (!needs_floats) {
        *type = AE_U8;
        return ok;
    }
    ae_converted_release(result);
    return ae_convert_once(&floats, result, error);
}
